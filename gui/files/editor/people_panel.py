"""Introduces the people of an interview, and asks of each: masked or not, and in which voice."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QIcon, QPixmap
from PyQt6.QtWidgets import QFrame, QLineEdit, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.files.editor.interview import Interview
from streamsam_gui.files.editor.people_menu import PeopleButton
from streamsam_gui.files.editor.sound import duration
from streamsam_gui.files.editor.transport import Transport
from streamsam_gui.glance import explain
from streamsam_gui.presets import preset_of
from streamsam_gui.widgets.dialogs import ask_for_name
from streamsam_gui.widgets.inputs import Choice, Switch
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, refill, restyle, row, scrolled
from streamsam_gui.widgets.theme import person_colour

from streamsam.engines.verdicts import exposure
from streamsam.errors import SettingsError
from streamsam.files.interview.times import Stretch
from streamsam.files.interview.turns.confirming import sample_of
from streamsam.files.interview.words.captions import LONGEST_PSEUDONYM, checked_pseudonym
from streamsam.live.control.voices import LONGEST_NAME, add_voice
from streamsam.speech.text.transcript import clock
from streamsam.speech.text.words import spoken, words_in

ALL_MASKED = "Everyone is masked, each in a voice of their own. That is the safest."
SOME_KEPT = "Only what you have listened to and confirmed stays as recorded."
NAMING = "Choose it again in a later recording, and listeners hear the same person. Only you see the name."
NEW_NAME = object()


class PersonCard(QFrame):
    def __init__(
        self,
        controller: Controller,
        interview: Interview,
        transport: Transport,
        person: int,
        confirm: Callable[[], object],
    ) -> None:
        super().__init__()
        self._controller, self._interview, self._transport = controller, interview, transport
        self._person = person
        self._sample: Stretch = (0.0, 0.0)
        self.name = QLineEdit()
        self.name.setAccessibleName(f"Pseudonym of person {person}")
        self.name.setPlaceholderText(f"Person {person}")
        self.name.setToolTip("Type a pseudonym. Saved transcripts use it.")
        self.name.setMaxLength(LONGEST_PSEUDONYM)
        self.name.setFixedWidth(8 * self.fontMetrics().height())
        (dot := QPixmap(10, 10)).fill(person_colour(person))
        self.name.addAction(QIcon(dot), QLineEdit.ActionPosition.LeadingPosition)
        self.name.editingFinished.connect(self._rename)
        self.listen, self.switch = button("", self._toggle_sample, "slim"), Switch("Mask")
        self.switch.setAccessibleDescription(f"Person {person}")
        self.switch.toggled.connect(self._switch)
        self.voice, self.confirm = Choice(f"Voice of person {person}"), button("", confirm, "slim")
        self.voice.chosen.connect(self._choose_voice)
        self.about, self.words = label(role="small"), label()
        choices = row(self.name, self.listen, None, self.switch, self.voice, self.confirm, spacing=6)
        for part in (self.voice, self.confirm):
            part.setFixedWidth(10 * self.fontMetrics().height())
        self.setObjectName("card")
        self.setLayout(column(choices, self.words, self.about, spacing=3, margin=8))
        transport.player.moved.connect(self._show_playing)

    def refresh(self) -> None:
        interview, person = self._interview, self._person
        edit, words = interview.edit, interview.transcript.words
        sample = sample_of(edit.turns, person, words)
        self._sample = sample.start_s, sample.end_s
        said = spoken(words_in(words, *self._sample))
        self.words.setText(f"“{said}”")
        self.words.setVisible(bool(said))
        total = duration(sum(turn.seconds for turn in edit.turns if turn.person == person))
        which = "Their longest sure turn" if sample.sure else "All their turns are in doubt. The longest"
        own_label = "".join(f"“{name}” in the file of turns. " for n, name in edit.labels if n == person)
        self.about.setText(f"{own_label}{total} in all. {which} starts at {clock(sample.start_s)}.")
        if not self.name.isModified():
            self.name.setText(dict(edit.pseudonyms).get(person, ""))
        is_kept, left = person in edit.kept, sum(turn.person == person for turn in interview.unconfirmed())
        self.switch.select(not is_kept)
        self.confirm.setVisible(is_kept)
        self.confirm.setText(f"Confirm ({left})…" if left else "Confirm…")
        self.voice.setVisible(not is_kept)
        self._show_voices()
        self._show_playing()

    def _show_voices(self) -> None:
        voices = dict(self._interview.edit.voices)
        own, can_choose = voices.pop(self._person, None), preset_of(self._controller.settings).draws_voice
        names = [name for name in self._controller.preferences.voices.seeds if name not in voices.values()]
        named: dict[object, str] = {name: name for name in [*names, own] if name}
        offered: dict[object, str] = {None: "A new voice", **named, NEW_NAME: "A new named voice…"}
        self.voice.offer(offered if can_choose else {None: "The preset's voice"})
        self.voice.select(own if can_choose else None)
        self.voice.setEnabled(can_choose)

    def _show_playing(self) -> None:
        self.listen.setText("■ Stop" if self._transport.playing == self._sample else "▶ Listen")

    def _toggle_sample(self) -> None:
        if self._transport.playing == self._sample:
            self._transport.player.stop()
        else:
            self._transport.play(self._sample)

    def _rename(self) -> None:
        self.name.setModified(False)
        try:
            name = self.name.text().strip() and checked_pseudonym(self.name.text())
            self._interview.change(self._interview.edit.calling(self._person, name))
        except SettingsError as error:
            self._controller.noticed.emit(explain(error))
            self.refresh()

    def _switch(self, masked: bool) -> None:
        edit = self._interview.edit
        if not masked and edit.kept | {self._person} == set(edit.people):
            self._controller.noticed.emit("At least one person stays masked. Switch another on first.")
            self.refresh()
        else:
            self._interview.change(edit.keeping(self._person, not masked))

    def _choose_voice(self, choice: object) -> None:
        interview, person = self._interview, self._person

        def give(name: str | None) -> None:
            interview.change(interview.edit.voiced(person, name))

        def add(name: str) -> None:
            self._controller.ask(lambda _: add_voice(name), partial(give, name))

        if choice is NEW_NAME:
            self._show_voices()
            ask_for_name(self, "Name a new voice", NAMING, add, longest=LONGEST_NAME)
        else:
            give(choice if isinstance(choice, str) else None)


class PeoplePanel(QWidget):
    def __init__(
        self,
        controller: Controller,
        interview: Interview,
        transport: Transport,
        confirm: Callable[[], object],
    ) -> None:
        super().__init__()
        self._controller, self._interview = controller, interview
        self._card = partial(PersonCard, controller, interview, transport, confirm=confirm)
        self.cards: dict[int, PersonCard] = {}
        self.summary, self.count = label(), PeopleButton(interview)
        self._holder = column()
        heading = row(Growing(self.summary), self.count)
        self.setLayout(column(heading, scrolled(frame("", column(self._holder, None)))))

    def refresh(self) -> None:
        edit = self._interview.edit
        exposed = exposure(self._controller.settings)
        self.summary.setText(exposed or (SOME_KEPT if edit.kept else ALL_MASKED if edit.turns else ""))
        restyle(self.summary, tone="danger" if exposed else "")
        if list(self.cards) != edit.people:
            self.cards = {person: self._card(person) for person in edit.people}
            refill(self._holder, *self.cards.values())
        for card in self.cards.values():
            card.refresh()
