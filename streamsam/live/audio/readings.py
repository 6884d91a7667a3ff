"""The profiler's guesses about the sound before and after masking, for the window."""

import logging
import threading

from streamsam.dsp.samples import Samples
from streamsam.live.audio.figures import Reading
from streamsam.live.devices.system import DEVICE_RATE
from streamsam.speech.profiler import Profiler, ProfilerStream

_log = logging.getLogger(__name__)


class Readings:
    """The profiler loads in the background, so that no call waits for it. Until then there is no reading."""

    def __init__(self, model: str | None) -> None:
        self.model = model
        self._listeners: list[ProfilerStream] = []
        threading.Thread(target=self._load, name="profiler", daemon=True).start()

    def read(self, before: Samples, after: Samples) -> tuple[Reading | None, Reading | None]:
        if not (listeners := self._listeners):
            return None, None
        listeners[0].hear(before)
        listeners[1].hear(after)
        return listeners[0].reading(), listeners[1].reading()

    def _load(self) -> None:
        try:
            profiler = Profiler(self.model)
            self._listeners = [profiler.listener(DEVICE_RATE), profiler.listener(DEVICE_RATE)]
        except Exception:
            _log.exception("The profiler cannot be loaded, so there are no readings.")
