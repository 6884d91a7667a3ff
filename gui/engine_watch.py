"""Polls the engine, the sound system and the microphone guard, and keeps the `Situation` that they show."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import psutil
from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.glance import Situation, explain
from streamsam_gui.threads import Poll

from streamsam.live.audio.figures import Fault, Feed
from streamsam.live.control import guarding
from streamsam.live.control.client import Client, NotRunning
from streamsam.live.control.config import Config
from streamsam.live.control.paths import log_file
from streamsam.live.control.status import Status
from streamsam.live.devices.connect import open_server, open_system
from streamsam.live.devices.system import Survey
from streamsam.live.routing.records import GuardReport

STATUS_MS, HIDDEN_STATUS_MS, FEED_MS, SURVEY_MS = 250, 1000, 40, 2000
ANSWER_S = 3.0

SOUND_SYSTEM = threading.Lock()  # opening PortAudio again would end a stream that is playing
NO_MICROPHONE = Fault("No microphone", "none is plugged in", "Plug one in; it appears here by itself.")


def survey_devices(config: Config) -> Survey:
    needs_server = sys.platform == "linux" and config.output is None  # for the virtual microphone
    with SOUND_SYSTEM, (open_server if needs_server else open_system)() as system:
        return system.survey()


class EngineWatch(QObject):
    changed = pyqtSignal()  # `situation`
    answered = pyqtSignal()  # the engine was asked for its status, and `situation` holds the outcome
    fed = pyqtSignal(Feed)

    def __init__(self, parent: QObject, config: Callable[[], Config]) -> None:
        super().__init__(parent)
        self.situation = Situation()
        self.quick = Client(timeout_s=ANSWER_S)
        self.process: psutil.Process | None = None
        self.started_here = False
        self.failure: Fault | None = None  # of the engine; it stands until the next start
        self._device_trouble: Fault | None = None
        self._feed_wanted = self._readings = False
        self.status = Poll(self, self.quick.status, self.take_status)
        self.guard = Poll(self, guarding.guard_report, self._take_guard)
        self._feed = Poll(self, lambda: self.quick.feed(readings=self._readings), self._take_feed)
        self._survey = Poll(self, lambda: survey_devices(config()), self._take_survey)

    def watch(self, *, visible: bool, feed: bool, readings: bool) -> None:
        self._feed_wanted, self._readings = visible and feed, readings
        if not visible:
            self._device_trouble = None  # nothing would tell that it is over
        self.status.set_pause(STATUS_MS if visible else HIDDEN_STATUS_MS)
        for poll in (self._survey, self.guard):
            poll.set_pause(SURVEY_MS if visible else None)

    def note(self, **changes: Any) -> None:
        """Change fields of `situation`, without a signal."""
        now = replace(self.situation, **changes)
        # Missing devices are the likely cause of a failure, unless the engine is there and stuck.
        trouble = self.failure if now.unanswered else self._device_trouble or self.failure
        self.situation = replace(now, trouble=trouble)
        self._feed.set_pause(FEED_MS if self._feed_wanted and now.running else None)

    def forget_engine(self) -> None:
        """For when the user has stopped it."""
        self.failure, self.started_here = None, False
        survey = replace(self.situation.survey, raw_listeners=())  # it may be old, and is made again
        self.note(status=None, transition=None, unanswered=False, survey=survey)
        self._survey.refresh()

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):  # psutil refuses an id that has been given out again
            if self.process:
                self.process.kill()

    def take_status(self, outcome: Status | Exception) -> None:
        if isinstance(outcome, Status):
            if self.process is None or self.process.pid != outcome.pid:
                with suppress(psutil.Error):
                    self.process = psutil.Process(outcome.pid)
            self.failure = None
            self.note(status=outcome, unanswered=False)
        elif isinstance(outcome, NotRunning):
            if self.situation.engine_exists and not self.situation.transition:
                next_step = f"Press Start. If you did not stop it, the cause may be in {log_file()}"
                self.failure = Fault("Engine stopped", "the engine has ended: nothing is masked.", next_step)
                self.started_here = False
            self.process = None
            self.note(status=None, unanswered=False)
        elif not self.situation.transition:  # loading models keeps it from answering
            self.failure = Fault("Engine not answering", explain(outcome), "Press Stop, then Start.")
            self.note(unanswered=True)
        self.answered.emit()

    def _take_feed(self, outcome: Feed | Exception) -> None:
        if isinstance(outcome, Feed):  # the status tells of a failure
            self.fed.emit(outcome)

    def _take_guard(self, outcome: GuardReport | Exception) -> None:
        if isinstance(outcome, GuardReport) and outcome != self.situation.idle_guard:
            self.note(idle_guard=outcome)
            self.changed.emit()

    def _take_survey(self, outcome: Survey | Exception) -> None:
        if isinstance(outcome, Survey):
            self._device_trouble = None if outcome.microphones else NO_MICROPHONE
            self.note(survey=outcome)
        else:
            name = "No sound server" if sys.platform == "linux" else "No sound system"
            self._device_trouble = Fault(name, explain(outcome), "Then press Start.")
            self.note(survey=Survey())
        self.changed.emit()
