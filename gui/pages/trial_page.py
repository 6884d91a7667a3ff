"""The Voice page: one recording, played in any voice. It also guides the first run."""

import time

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QLayout, QProgressBar, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.scopes import Meter
from streamsam_gui.pages.voice_chooser import VoiceChooser
from streamsam_gui.pages.voices import CHOOSING
from streamsam_gui.presets import preset_of
from streamsam_gui.widgets.parts import (
    MARGIN,
    Growing,
    Lines,
    button,
    column,
    keeps_its_place,
    label,
    restyle,
    row,
)

from streamsam.live.audio.figures import Trial
from streamsam.live.control.paths import calibration_file
from streamsam.live.devices.system import VIRTUAL_LABEL
from streamsam.live.routing.records import GuardState
from streamsam.typed_text import listed

SECONDS = 6
SCRIPT = "“Hello, can you hear me? I am just checking my microphone before we start the call.”"


class Step(QFrame):
    def __init__(self, number: int, title: str, controls: QLayout) -> None:
        super().__init__()
        self.setObjectName("step")
        self.title, self.words = label(title, "heading"), Lines(2, "small")
        self._number = label(str(number), wrap=False)
        self._number.setObjectName("number")
        self._number.setFixedSize(26, 26)
        self._number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        body = column(3, self.title, self.words, 3, controls, spacing=3)
        line = row(self._number, body, spacing=12, margin=8)
        line.setAlignment(self._number, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)

    def mark(self, *, current: bool) -> None:
        restyle(self, current=current)
        restyle(self._number, current=current)


class CalibrationRow(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.words = label(role="small")
        self.keep = button("Keep calibration", lambda: controller.ask(lambda client: client.keep_trial()))
        self.forget = button("Delete calibration", controller.forget_calibration)
        buttons = keeps_its_place(self.keep), keeps_its_place(self.forget)
        self.setLayout(row(Growing(self.words), *buttons, margin=10))

    def refresh(self, *, recorded: bool) -> None:
        status, settings = self._controller.situation.running, self._controller.settings
        calibrated = status.calibrated if status else calibration_file().exists()
        useful = recorded and preset_of(settings).uses_calibration(settings)
        self.setVisible(calibrated or useful)
        self.keep.setVisible(useful)
        self.forget.setVisible(calibrated)
        self.words.setText(
            "A calibration is stored: your usual pitch and timbre, and no audio."
            if calibrated
            else "Optional: store your usual pitch and timbre, never audio, so that your first syllable "
            "sounds like the rest."
        )


class TrialPage(QWidget):
    finished = pyqtSignal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._recording_since: float | None = None
        self._record_once_started = False
        self._meter, self._progress = Meter("Microphone level"), keeps_its_place(QProgressBar())
        self._progress.setAccessibleName("Recording")
        self._progress.setTextVisible(False)
        self.record = button(f"Record {SECONDS} seconds", self._record)
        self.chooser, self.calibration = VoiceChooser(controller), CalibrationRow(controller)
        self.done = button("Done", self._finish)
        self.done.setToolTip("Forgets the recording, and shows the Live page.")
        self.steps = [
            Step(1, "Say something", row(self.record, 4, self._progress, None, self._meter)),
            Step(2, "Listen and choose", column(self.chooser)),
            Step(3, "", row(self.done, None)),
        ]
        self.steps[1].words.setText(f"Each button plays what a call would hear. {CHOOSING}")
        self.setLayout(column(*self.steps, self.calibration, None, spacing=0, margin=MARGIN - 10))
        controller.changed.connect(self._refresh)
        controller.engine.fed.connect(lambda feed: self._meter.show_peak(feed.input_db))
        self._refresh()

    def _record(self) -> None:
        if self._controller.situation.running:
            self._controller.ask(lambda client: client.record_trial(SECONDS))
        else:
            self._controller.start()
            self._record_once_started = True

    def _finish(self) -> None:
        if self._controller.situation.running:
            self._controller.ask(lambda client: client.forget_trial())
        self.finished.emit()

    def _refresh(self) -> None:
        now = self._controller.situation
        status = now.running
        if self._record_once_started and not now.transition:
            self._record_once_started = False
            if status:
                self._record()
        trial = status.trial if status else Trial.NONE
        recorded = now.has_recording
        self._show_recording(trial == Trial.RECORDING)
        self.calibration.refresh(recorded=recorded)
        if not status:
            self._meter.clear()

        current = 0 if not recorded else 2 if self.chooser.heard else 1
        for index, step in enumerate(self.steps):
            step.mark(current=index == current)
        restyle(self.record, role="" if recorded else "primary")
        self._show_last_step()

    def _show_last_step(self) -> None:
        now = self._controller.situation
        status = now.running
        title = f"Choose {status.output if status else VIRTUAL_LABEL} in your call app"
        words = "It is in the app's audio settings. With any other microphone, the app hears your raw voice."
        if now.guard.state == GuardState.ON or (not status and now.will_guard):
            title, words = "Make your call", "While StreamSAM runs, apps get this voice with no setting up."
        if status and status.listeners and not status.raw_listeners:
            words = f"That worked for {listed(status.listeners)}."
        self.steps[2].title.setText(title)
        self.steps[2].words.setText(words)

    def _show_recording(self, recording: bool) -> None:
        self._recording_since = (self._recording_since or time.monotonic()) if recording else None
        self._progress.setVisible(recording)
        if self._recording_since:
            share = (time.monotonic() - self._recording_since) / SECONDS
            self._progress.setValue(min(100, round(100 * share)))
        status = self._controller.situation.running
        in_call = status and status.listeners and not status.muted
        caution = "Mute first, or the call hears it." if in_call else "It is never saved."
        self.steps[0].words.setText(f"{'Recording.' if recording else caution} Say: {SCRIPT}")
