"""The timeline with its controls: zooming, and changing the selected stretch."""

from functools import partial

from PyQt6.QtWidgets import QLineEdit, QMenu, QWidget
from streamsam_gui.commands import action
from streamsam_gui.controller import Controller
from streamsam_gui.files.editor.interview import Interview
from streamsam_gui.files.editor.timeline import Timeline
from streamsam_gui.files.editor.transport import Transport
from streamsam_gui.glance import sentence
from streamsam_gui.widgets.parts import button, column, label, row

from streamsam.files.interview.choices import CHANNELS, TRACKS
from streamsam.files.interview.times import parse_time
from streamsam.speech.text.transcript import clock
from streamsam.speech.turns import MAX_PEOPLE

HINT = (
    "Click a turn, or drag, to select. Red stays as recorded. Dotted turns are in doubt. "
    "Saying who speaks in a stretch confirms it, so listen first."
)


class TimelinePanel(QWidget):
    def __init__(self, controller: Controller, interview: Interview, transport: Transport) -> None:
        super().__init__()
        self._controller, self._interview, self._transport = controller, interview, transport
        self.timeline = Timeline()
        self.ends = (QLineEdit(), QLineEdit())
        for field, name in zip(self.ends, ("Start of the selection", "End of the selection"), strict=True):
            field.setAccessibleName(name)
            field.setFixedWidth(self.fontMetrics().horizontalAdvance("0:00:00.00") + 24)
            field.editingFinished.connect(self._take_typed_times)
        self.give = button("Who speaks here…", self._offer_people, "slim")
        self.bleep = button("", self._toggle_bleep, "slim")
        zooms = [button(sign, partial(self.timeline.zoom, by), "slim") for sign, by in (("−", 0.5), ("+", 2))]
        for zoom, name in zip(zooms, ("Zoom out", "Zoom in"), strict=True):
            zoom.setAccessibleName(name)
            zoom.setToolTip(name)

        times = (self.ends[0], label("to", "dim", wrap=False), self.ends[1])
        editing = row(*times, 4, self.give, self.bleep, None, *zooms, spacing=6)
        hint = label(HINT, "small")
        self.setLayout(column(self.timeline, self.timeline.scroll_bar, editing, 4, hint, None, spacing=2))
        self.timeline.selected.connect(self._show_selection)
        self.timeline.play_asked.connect(transport.toggle)
        self.timeline.bleep_asked.connect(self._toggle_bleep)
        self.timeline.person_asked.connect(self._give_to)
        transport.player.moved.connect(self._show_playing)
        interview.changed.connect(self._refresh)
        self._show_selection()

    def people_menu(self) -> QMenu:
        menu, edit = QMenu(self), self._interview.edit
        for person in self._people_on_offer():
            text = f"Person &{person}" if person in edit.people else "Someone &else"
            menu.addAction(action(menu, text, partial(self._give_to, person)))
        menu.addSeparator()
        doubted = edit.doubted(self.timeline.selection)
        menu.addAction(action(menu, "&Not sure, so mask it", partial(self._interview.change, doubted)))
        return menu

    def _people_on_offer(self) -> list[int]:
        """Those who are there, and one more if there is room."""
        edit, sound = self._interview.edit, self._interview.sound
        limits = {CHANNELS: sound.channels, TRACKS: sound.tracks} if sound else {}
        most = limits.get(edit.microphones or "", MAX_PEOPLE)
        return edit.people + [person for person in range(1, most + 1) if person not in edit.people][:1]

    def _offer_people(self) -> None:
        menu = self.people_menu()
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.give.mapToGlobal(self.give.rect().bottomLeft()))

    def _give_to(self, person: int) -> None:
        if self.give.isEnabled() and person in self._people_on_offer():
            self._interview.change(self._interview.edit.reassigned(self.timeline.selection, person))

    def _toggle_bleep(self) -> None:
        edit, stretch = self._interview.edit, self.timeline.selection
        if self.bleep.isEnabled():
            self._interview.change(edit.bleeping(stretch, not edit.is_bleeped(stretch)))

    def _take_typed_times(self) -> None:
        if not any(field.isModified() for field in self.ends):
            return
        try:
            start_s, end_s = (parse_time(field.text()) for field in self.ends)
        except ValueError as error:
            self._controller.noticed.emit(sentence(str(error)))
            start_s, end_s = self.timeline.selection
        self.timeline.select(start_s, max(start_s, end_s))

    def _show_playing(self) -> None:
        player = self._transport.player
        self.timeline.show_playhead(player.position_s if player.sound else None)

    def _show_selection(self) -> None:
        self._transport.selection = self.timeline.selection
        for field, seconds in zip(self.ends, self.timeline.selection, strict=True):
            field.setText(clock(seconds))
        self._refresh()

    def _refresh(self) -> None:
        interview, (start_s, end_s) = self._interview, self.timeline.selection
        self.timeline.show_content(interview.sound, interview.edit)
        self.give.setEnabled(end_s > start_s)
        self.bleep.setEnabled(end_s > start_s)
        self.bleep.setText(
            "Remove bleep" if end_s > start_s and interview.edit.is_bleeped((start_s, end_s)) else "Bleep"
        )
