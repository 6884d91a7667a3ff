"""The editor's one player, and the buttons that play the selection before and after masking."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.files.editor.interview import Interview
from streamsam_gui.files.editor.sound import Sound
from streamsam_gui.files.player import Player
from streamsam_gui.pages.output_choice import OutputChoice
from streamsam_gui.widgets.parts import Growing, button, label, row

from streamsam.files.interview.times import Stretch


class Transport(QWidget):
    finished = pyqtSignal(object)  # the stretch of the original that has played to its end

    def __init__(self, controller: Controller, interview: Interview) -> None:
        super().__init__()
        self._interview = interview
        self.selection: Stretch = (0.0, 0.0)  # with no length, it is where playing starts
        self._original: Stretch | None = None
        self.player, self.output = Player(self, controller), OutputChoice(controller)
        self.before = button("", partial(self.toggle, masked=False), "slim")
        self.after = button("", partial(self.toggle, masked=True), "slim")
        on = label("on", "dim", wrap=False)
        self.setLayout(row(self.before, self.after, on, Growing(self.output), spacing=6))
        self.player.finished.connect(lambda: self.finished.emit(self._original))
        for signal in (self.player.moved, interview.changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def playing(self) -> Stretch | None:
        """What `play` was given, while that plays."""
        return self._original if self.player.sound else None

    def play(self, stretch: Stretch) -> None:
        """Of the original."""
        if sound := self._interview.sound:
            self._original = stretch
            self.player.play(sound, stretch, self.output.name, private=True)

    def toggle(self, *, masked: bool = False) -> None:
        """Pressing the other button goes on from the same moment, which is the best way to compare."""
        sound, playing = self._sound(masked=masked), self.player.sound
        self._original = None
        if sound is None or sound is playing:
            self.player.stop()
            return
        (start_s, end_s), now_s, result = self.selection, self.player.position_s, self._interview.result
        start_s = now_s if playing else start_s
        stretch = start_s, end_s if end_s > max(start_s, self.selection[0]) else sound.seconds
        holds_raw = not masked or bool(result and result.order.edit.raw)
        self.player.play(sound, stretch, self.output.name, private=holds_raw)

    def _sound(self, *, masked: bool) -> Sound | None:
        result = self._interview.result
        return (result.sound if result else None) if masked else self._interview.sound

    def _refresh(self) -> None:
        playing = self.player.sound
        for control, masked, name in ((self.before, False, "Before"), (self.after, True, "After")):
            sound = self._sound(masked=masked)
            control.setEnabled(sound is not None)
            control.setText(f"{'■' if playing and sound is playing else '▶'} {name}")
