"""Plays a stretch of a recording on the chosen output, and never where a call would hear the original."""

import threading
import time
from contextlib import closing

import numpy as np
from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from streamsam_gui.controller import Controller
from streamsam_gui.engine_watch import SOUND_SYSTEM
from streamsam_gui.files.editor.sound import Sound
from streamsam_gui.glance import explain
from streamsam_gui.threads import Lane

from streamsam.dsp.resample import Resampler
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.errors import StreamSamError
from streamsam.files.interview.times import Stretch
from streamsam.live.devices.connect import open_system
from streamsam.live.devices.system import DEVICE_RATE, Playback, SoundSystem, Survey
from streamsam.typed_text import listed

AHEAD = DEVICE_RATE // 5  # samples that wait in the sound system
PIECE = SPEECH_RATE // 50
STALLED_S = 3.0


class Player(QObject):
    moved = pyqtSignal()  # `sound` or `position_s`
    finished = pyqtSignal()  # it has played to the end

    def __init__(self, parent: QObject, controller: Controller) -> None:
        super().__init__(parent)
        self._controller, self._lane = controller, Lane(self)
        self._stopped = threading.Event()
        self.sound: Sound | None = None  # what is playing
        self.position_s = 0.0
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.moved)

    def play(self, sound: Sound, stretch: Stretch, output: str | None, *, private: bool) -> None:
        """What is `private` is not played while any app records the output, as a screen share does."""

        def work() -> None:
            with SOUND_SYSTEM, open_system() as system:
                speakers = (survey := system.survey()).speakers(output)
                if to_call and to_call.casefold() in (speakers.name.casefold(), speakers.label.casefold()):
                    raise StreamSamError(f"{speakers.label} leads to the call; choose another output")
                if private:
                    _refuse_listeners(survey)
                with closing(system.open_playback(speakers)) as playback:
                    self._feed(system, playback, sound, stretch, stopped, private)

        def ended(outcome: object) -> None:
            if isinstance(outcome, Exception):
                self._controller.noticed.emit(explain(outcome))
            if not stopped.is_set():
                self.stop()
                if not isinstance(outcome, Exception):
                    self.finished.emit()

        self.stop()
        stopped, to_call = threading.Event(), self._controller.config.output
        self._stopped, self.sound, self.position_s = stopped, sound, stretch[0]
        self._lane.submit(work, ended)
        self._timer.start(40)

    def stop(self) -> None:
        self._stopped.set()
        self._timer.stop()
        self.sound = None
        self.moved.emit()

    def close(self) -> None:
        self._stopped.set()
        self._timer.stop()
        self._lane.close()

    def _feed(
        self,
        system: SoundSystem,
        playback: Playback,
        sound: Sound,
        stretch: Stretch,
        stopped: threading.Event,
        private: bool,
    ) -> None:
        first, last = (round(seconds * SPEECH_RATE) for seconds in stretch)
        resampler = Resampler(SPEECH_RATE, DEVICE_RATE)
        for start in range(first, last + SPEECH_RATE // 4, PIECE):  # closing drops what is still queued
            deadline = time.monotonic() + STALLED_S
            while playback.queued() > AHEAD and not stopped.is_set():
                if system.wait(0.01) and private:
                    _refuse_listeners(system.survey())
                if time.monotonic() > deadline:
                    raise StreamSamError("the output takes no more sound; choose another")
            if stopped.is_set():
                return
            piece = sound.samples(start, min(start + PIECE, last))
            playback.write(resampler.process(np.pad(piece, (0, PIECE - len(piece)))).astype(np.float32))
            heard_s = start / SPEECH_RATE - playback.queued() / DEVICE_RATE
            self.position_s = min(max(heard_s, stretch[0]), stretch[1])


def _refuse_listeners(survey: Survey) -> None:
    if apps := survey.output_listeners:
        raise StreamSamError(f"{listed(apps)} records what is played, and would hear the raw voices")
