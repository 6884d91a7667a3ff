"""Editing by the words: hearing them, bleeping them here or everywhere, and saving them as subtitles."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QLocale, QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QLineEdit, QMenu, QWidget
from streamsam_gui.commands import action
from streamsam_gui.controller import Controller
from streamsam_gui.files.editor.interview import Interview
from streamsam_gui.files.editor.transport import Transport
from streamsam_gui.files.editor.words_view import KEYS, WordsView
from streamsam_gui.glance import Tone, explain
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, restyle, row

from streamsam.drafts import drafting
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.words.bleeps import NameSearch, around, bleeped_places, search_names
from streamsam.files.interview.words.captions import format_words, speakers
from streamsam.settings import Settings
from streamsam.speech.text.transcript import clock
from streamsam.speech.text.words import Word, spoken

INVITATION = (
    "See the words by person, click one to hear it, and select names to bleep them. The speech recogniser "
    "for this is downloaded once, and runs on this computer."
)
FORMATS = {"SubRip subtitles (*.srt)": ".srt", "WebVTT subtitles (*.vtt)": ".vtt", "Text (*.txt)": ".txt"}
LANGUAGES = "ar zh cs nl en fi fr de el he hi hu id it ja ko fa pl pt ro ru es sv th tr uk vi"
CLICK_MARGIN_S = 0.1
MOST_SOUGHT_WORDS = 8


class WordsPanel(QWidget):
    selected = pyqtSignal(float, float)  # its start and end

    def __init__(self, controller: Controller, interview: Interview, transport: Transport) -> None:
        super().__init__()
        self._controller, self._interview, self._transport = controller, interview, transport
        self._shown: object = None  # all that the view depends on
        self._drawn: object = None  # and its text alone
        self._bleeped: set[int] = set()
        self.view, self.names = WordsView(), QLineEdit()
        self.names.setAccessibleName("Names to bleep")
        self.names.setPlaceholderText("Or type names: Madge, Elm Street")
        self.names.returnPressed.connect(self.bleep_typed_names)
        self.here = button("", self._toggle_here, "slim")
        self.everywhere = button("Bleep everywhere", self._bleep_everywhere, "slim")
        self.save = button("Save…", self._save, "slim")
        self.save.setToolTip("As subtitles or text, with pseudonyms and without the bleeped words.")
        self.language = button("", self._offer_languages, "slim")
        self.language.setToolTip("If that is wrong, choose the recording's language.")
        self.note, self.invitation = label(KEYS, "small"), label(role="dim")
        self.hear = button("Get the transcript", partial(self._hear, None))
        self.stop = button("Stop", interview.transcript.cancel)
        self.view.addActions([action(self, "Bleep &Here, or Remove the Bleep", self.here.click)])
        self.view.addActions([action(self, "Bleep &Everywhere", self.everywhere.click)])
        notes = row(Growing(self.note), self.language, self.save, spacing=6)
        self._editor = frame(
            "", column(row(self.here, self.everywhere, self.names, spacing=6), self.view, notes)
        )
        self._empty = frame("", column(self.invitation, row(self.hear, self.stop, None), None, spacing=10))
        self.setLayout(column(self._empty, self._editor))
        keys = {" ": transport.toggle, "b": self.here.click, "e": self.everywhere.click}
        self.view.pressed.connect(lambda key: keys[key]())
        self.view.clicked.connect(self._play_word)
        for signal in (self.view.cursorPositionChanged, self.view.selectionChanged):
            signal.connect(self._take_selection)
        transport.player.moved.connect(self._show_playing)
        interview.changed.connect(self._refresh)
        self._refresh()

    def bleep_typed_names(self) -> bool:
        """False if one was not found. It stays in the field, and nothing is saved until it is settled."""
        try:
            names = Choices.of(bleep=self.names.text().strip(" ,;") or None).names
        except SettingsError as error:
            self._say(explain(error).replace("--bleep", "This field"), "danger")
            return False
        searches = self._bleep_names(names) if names else []
        missing = [search for search in searches if not (search.bleeps or search.is_optional)]
        self.names.setText(", ".join(search.name for search in missing))
        if missing:
            self._show_missing(missing[0])
        return not missing

    @property
    def _words(self) -> Sequence[Word]:
        return self._interview.transcript.words

    def _chosen(self) -> Sequence[Word]:
        return self._words[self.view.chosen.start : self.view.chosen.stop]

    def _hear(self, language: str | None) -> None:
        def ready(finding: Settings) -> None:
            if finding.recogniser != controller.settings.recogniser:
                controller.change(recogniser=finding.recogniser)
            self._interview.transcript.hear(finding.recogniser, language)

        controller = self._controller
        finder = Settings(preset=registry.word_finder().name, recogniser=controller.settings.recogniser)
        controller.when_ready(finder, ready)

    def _offer_languages(self) -> None:
        menu = QMenu(self)
        for code in sorted(LANGUAGES.split(), key=_language_name):
            menu.addAction(action(menu, _language_name(code), partial(self._hear, code)))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.language.mapToGlobal(self.language.rect().bottomLeft()))

    def _play_word(self) -> None:
        word = self._chosen()[0]
        self._transport.play((max(0, word.start_s - CLICK_MARGIN_S), word.end_s + CLICK_MARGIN_S))

    def _toggle_here(self) -> None:
        edit, places, words = self._interview.edit, self.view.chosen, self._words
        if not self._bleeped.issuperset(places):
            self._interview.change(edit.bleeping(around(self._chosen()), True))
            return
        start_s, end_s = around(self._chosen())
        edit = edit.bleeping((start_s, end_s), False)
        for word in (words[place] for place in self._bleeped - set(places)):
            if start_s < word.end_s and word.start_s < end_s:  # the margin has taken a part of it
                edit = edit.bleeping((word.start_s, word.end_s), True)
        self._interview.change(edit)

    def _bleep_everywhere(self) -> None:
        self._bleep_names([spoken(self._chosen()).strip(' .,;:!?"')], self._chosen())

    def _bleep_names(self, names: Sequence[str], chosen: Sequence[Word] = ()) -> list[NameSearch]:
        searches, edit = search_names(names, self._words), self._interview.edit
        bleeps = [bleep for search in searches for bleep in search.bleeps]
        for stretch in [*((b.start_s, b.end_s) for b in bleeps), *([around(chosen)] if chosen else [])]:
            edit = edit.bleeping(stretch, True)
        self._interview.change(edit)
        counts = Counter(bleep.heard for bleep in bleeps)
        spellings = ", ".join(f"“{text}” {count}×" for text, count in counts.most_common(6))
        doubts = " ".join(filter(None, (search.doubt() for search in searches)))
        advice = doubts or "The recogniser can miss a name, so listen to the result."
        self._say(f"Bleeped {spellings or 'nothing'}. {advice}", "warning" if doubts else "plain")
        return searches

    def _show_missing(self, search: NameSearch) -> None:
        nearest = ", ".join(f"“{bleep.heard}” at {clock(bleep.start_s)}" for bleep in search.others[:3])
        advice = f"The nearest: {nearest}. " * bool(nearest) + "Bleep it by hand, then clear the field."
        self._say(f"“{search.name}” was not found. {advice}", "danger")
        if search.others and (places := bleeped_places(self._words, search.others[:1])):
            self.view.setTextCursor(self.view.cursor_over(range(min(places), max(places) + 1)))

    def _save(self) -> None:
        if not self.bleep_typed_names():
            return
        interview, edit = self._interview, self._interview.edit
        usual = interview.source.with_name(f"{interview.source.stem}-masked.srt")
        name, kind = QFileDialog.getSaveFileName(self, "Save the transcript", str(usual), ";;".join(FORMATS))
        if not name:
            return
        is_whole = Path(name).suffix.lower() in FORMATS.values()  # then the dialog has asked about replacing
        path = Path(name if is_whole else name + FORMATS.get(kind, usual.suffix))
        text = format_words(path, self._words, edit.turns, edit.word_bleeps, dict(edit.pseudonyms))
        try:
            with drafting(path, overwrite=is_whole, mode=0o600) as draft:
                draft.write_text(text, encoding="utf-8")
            self._say(f"Saved as {path.name}. Proofread it before you publish it.", "plain")
        except StreamSamError as error:
            self._controller.noticed.emit(explain(error))

    def _say(self, words: str, tone: Tone) -> None:
        self.note.setText(words)
        restyle(self.note, tone=tone)

    def _take_selection(self) -> None:
        if chosen := self._chosen():
            start_s, end_s = around(chosen)
            self.selected.emit(start_s, end_s if self.view.textCursor().hasSelection() else start_s)
        self._show_choice()

    def _show_choice(self) -> None:
        places = self.view.chosen
        self.here.setText("Remove bleep" if places and self._bleeped.issuperset(places) else "Bleep here")
        self.here.setEnabled(bool(places))
        self.everywhere.setEnabled(0 < len(places) <= MOST_SOUGHT_WORDS)

    def _show_playing(self) -> None:
        player, words = self._transport.player, self._words
        place = bisect_left(words, player.position_s, key=lambda word: word.end_s)
        is_said = player.sound and place < len(words) and words[place].start_s <= player.position_s
        self.view.show_playing(place if is_said else None)

    def _refresh(self) -> None:
        transcript, edit = self._interview.transcript, self._interview.edit
        has_words = bool(transcript.words) and not transcript.busy
        self._editor.setVisible(has_words)
        self._empty.setVisible(not has_words)
        self.hear.setVisible(not transcript.busy)
        self.stop.setVisible(transcript.busy)
        self.hear.setEnabled(self._interview.sound is not None)
        resting = transcript.problem or ("No words were heard." if transcript.is_heard else INVITATION)
        self.invitation.setText(
            f"Hearing the words: {transcript.share or 0:.0%}" if transcript.busy else resting
        )
        if has_words and transcript.problem:
            self._say(transcript.problem, "danger")
        if has_words and self._shown != (transcript.words, edit):
            self._shown = transcript.words, edit
            self._show_words()

    def _show_words(self) -> None:
        words, edit = self._words, self._interview.edit
        content = words, speakers(words, edit.turns), {person: edit.called(person) for person in edit.people}
        if content != self._drawn:
            self._drawn = content
            with QSignalBlocker(self.view):  # or its cursor would move the timeline's selection
                self.view.show_words(*content)
            self.language.setText(
                _language_name(Counter(word.language for word in words).most_common(1)[0][0])
            )
        self._bleeped = bleeped_places(words, edit.word_bleeps)
        self.view.show_bleeps(self._bleeped)
        self._show_choice()


def _language_name(code: str) -> str:
    return QLocale.languageToString(QLocale.codeToLanguage(code))
