"""Stands between the engine and the call: what comes out is masked sound or silence, whatever happens."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.engines.protocol import Engine
from streamsam.live.audio.figures import Fault
from streamsam.live.audio.switches import Clock
from streamsam.live.devices.system import DEVICE_RATE

WINDOW_S = 0.5  # the load is judged this often; a single stall spoils only one window, and it takes two
SHED_LOAD, SILENCE_LOAD = 0.7, 0.95
FIRST_RETRY_WINDOWS, LAST_RETRY_WINDOWS = 20, 640  # from shedding load until full effort is tried again
REST_S = 2.0

OVERLOADED = Fault(
    "Overloaded",
    "the processor cannot keep up",
    "Close busy programs, or plug in the laptop. Masking resumes by itself.",
)
AFTER_FAILURE = "It tries again by itself. If this stays, choose other settings or run: streamsam doctor"


class Guard:
    """After a fault the engine rests, then runs unheard for a window, and is heard if that went well.

    Whatever load is tolerated is also good enough to recover at, so one spike never leaves a lasting mark.
    """

    def __init__(self, engine: Engine, clock: Clock = time.monotonic) -> None:
        self.engine = engine
        self.fault: Fault | None = None
        self.last_failure: str | None = None
        self.errors: deque[Exception] = deque(maxlen=4)  # for another thread to take and log
        self.shedding = False
        self.replacing = False  # another engine is being built; nothing is heard meanwhile
        self.load = 0.0
        self._clock = clock
        self._rest_until = 0.0
        self._mend: Callable[[], None] | None = None
        self._busy_s = self._sound_s = 0.0
        self._heavy_windows = self._calm_windows = 0
        self._retry_windows = FIRST_RETRY_WINDOWS

    def process(self, block: Samples) -> Samples:
        start = self._clock()
        if start < self._rest_until:
            return np.zeros(len(block), np.float32)
        try:
            if self._mend:
                self._mend()
                self._mend = None
            masked = self.engine.process(block)
            if masked.shape != block.shape or not np.isfinite(masked).all():
                raise ValueError("the engine returned something other than sound")
            self._weigh(self._clock() - start, len(block) / DEVICE_RATE)
        except Exception as error:
            self.errors.append(error)
            self.last_failure = f"{type(error).__name__}: {error}"
            self._rest(Fault("Masking failed", self.last_failure, AFTER_FAILURE), self.engine.reset)
        return np.zeros(len(block), np.float32) if self.fault else masked

    def discard(self) -> None:
        """Have the engine forget the sound inside before the next block."""
        self._mend = self._mend or self.engine.discard

    def reset(self) -> None:
        """Have it forget the speaker too."""
        self._mend = self.engine.reset

    def replace(self, engine: Engine) -> Engine:
        """Go on with another engine, and return the old one. A fault stays until the new one runs well."""
        old, self.engine = self.engine, engine
        self.shedding, self._mend, self._rest_until = False, None, 0.0
        self._heavy_windows = self._calm_windows = 0
        self._retry_windows = FIRST_RETRY_WINDOWS
        return old

    def _weigh(self, busy_s: float, sound_s: float) -> None:
        self._busy_s += busy_s
        self._sound_s += sound_s
        if max(self._busy_s, self._sound_s) < WINDOW_S:
            return
        self.load, self._busy_s, self._sound_s = self._busy_s / self._sound_s, 0.0, 0.0
        can_shed = self.engine.can_shed_load and not self.shedding
        heavy = self.load > (SHED_LOAD if can_shed else SILENCE_LOAD)
        self._heavy_windows = self._heavy_windows + 1 if heavy else 0
        self._calm_windows = self._calm_windows + 1 if self.load <= SHED_LOAD else 0
        if not heavy:
            self.fault = None
        if self._heavy_windows >= 2 and can_shed:
            self._shed(True)
        elif self._heavy_windows >= 2:
            self._rest(OVERLOADED, self.engine.discard)
        elif self._calm_windows >= self._retry_windows and self.shedding:
            self._shed(False)
            # Tries grow rarer, since one that fails can be heard.
            self._retry_windows = min(2 * self._retry_windows, LAST_RETRY_WINDOWS)
        elif self._calm_windows >= self._retry_windows:
            self._retry_windows = FIRST_RETRY_WINDOWS

    def _shed(self, on: bool) -> None:
        self.engine.shed_load(on)
        self.shedding, self._heavy_windows, self._calm_windows = on, 0, 0

    def _rest(self, fault: Fault, mend: Callable[[], None]) -> None:
        self.fault, self._mend, self._rest_until = fault, mend, self._clock() + REST_S
        self._busy_s = self._sound_s = 0.0
