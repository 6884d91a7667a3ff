"""Records through the sound server's echo canceller without trusting it to stay on the microphone."""

from contextlib import ExitStack

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.live.devices.system import DEVICE_RATE, Capture, Device, DeviceError, SoundSystem

STUCK = "the echo canceller passes no sound"
AUDIBLE = 10 ** (-50 / 20)
STUCK_AFTER = DEVICE_RATE // 2  # audible samples; a canceller that has just begun lets some of them through


class EchoCancelledCapture(Capture):
    """When a microphone is unplugged, the server moves the canceller to another one.

    So a second stream, which cannot move, is held on the microphone itself, and its end ends both.
    That stream also shows when the canceller is stuck: PipeWire's now and then starts so, and stays so.
    """

    def __init__(self, system: SoundSystem, microphone: Device, cancelled: Device) -> None:
        self.glitches = self._swallowed = 0
        self._has_worked = False
        with ExitStack() as streams:
            self._witness = system.open_capture(microphone)
            streams.callback(self._witness.close)
            self._cancelled = system.open_capture(cancelled)
            streams.callback(self._cancelled.close)
            self._streams = streams.pop_all()

    def read(self, timeout_s: float) -> Samples:
        block = self._cancelled.read(timeout_s)
        heard = self._witness.read(0)
        self._has_worked = self._has_worked or bool(block.any())
        if not self._has_worked and np.abs(heard).max(initial=0) > AUDIBLE:
            self._swallowed += len(heard)
            if self._swallowed > STUCK_AFTER:
                raise DeviceError(STUCK)
        self.glitches = self._cancelled.glitches
        return block

    def close(self) -> None:
        self._streams.close()
