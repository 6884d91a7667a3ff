"""The button that counts an interview's people, and loads or saves their turns."""

from functools import partial

from PyQt6.QtWidgets import QFileDialog, QMenu, QPushButton
from streamsam_gui.commands import action
from streamsam_gui.files.editor.interview import Interview

from streamsam.files.interview.choices import AUTO, CHANNELS, TRACKS
from streamsam.speech.turns import MAX_PEOPLE

FILTER = "Turns as RTTM or Audacity labels (*.rttm *.txt)"


class PeopleButton(QPushButton):
    def __init__(self, interview: Interview) -> None:
        super().__init__()
        self._interview = interview
        self.setProperty("role", "slim")
        self.setToolTip("If that is wrong, say how many people there are.")
        counts: dict[int | str, str] = {AUTO: "Count Them Again", 1: "1 Person"}
        counts |= {number: f"{number} People" for number in range(2, MAX_PEOPLE + 1)}
        counts |= {CHANNELS: "One on Each Channel", TRACKS: "One on Each Sound Track"}
        self.counts = {n: action(self, text, partial(interview.find_people, n)) for n, text in counts.items()}
        self.load = action(self, "&Load Turns…", self._load)
        self.save = action(self, "&Save Turns…", self._save)
        menu = QMenu(self)
        menu.addActions(self.counts.values())
        menu.addSeparator()
        menu.addActions([self.load, self.save])
        self.clicked.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))
        interview.changed.connect(self._refresh)
        self._refresh()

    def _load(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Load turns", "", FILTER)[0]:
            self._interview.load_turns(path)

    def _save(self) -> None:
        usual = str(self._interview.source.with_suffix(".rttm"))
        if path := QFileDialog.getSaveFileName(self, "Save turns", usual, FILTER)[0]:
            self._interview.save_turns(path)

    def _refresh(self) -> None:
        sound, count = self._interview.sound, len(self._interview.edit.people)
        self.setText(f"{count} {'person' if count == 1 else 'people'}…" if count else "People…")
        self.setEnabled(sound is not None and not self._interview.step)
        self.counts[CHANNELS].setEnabled(sound is not None and sound.channels > 1)
        self.counts[TRACKS].setEnabled(sound is not None and sound.tracks > 1)
        self.save.setEnabled(bool(count))
