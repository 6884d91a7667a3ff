"""The path of the sound around a fixed-delay engine: resampling, whole hops, limiting, and back."""

from collections.abc import Callable
from math import ceil

import numpy as np

from streamsam.dsp.limiter import LOOK_AHEAD, Limiter
from streamsam.dsp.resample import Resampler, least_delay_s
from streamsam.dsp.samples import Floats, Samples
from streamsam.dsp.streaming.intake import Intake, pieces


class FixedDelay:
    """Gives as many samples as it takes, whatever the sizes of the blocks.

    The engine works at `rate` on hops of `hop` samples, and its output lags its input by `delay` of those
    samples. To that, `latency_samples` adds the wait for a whole hop, the limiter and the two resamplers.
    """

    def __init__(self, sample_rate: int, *, rate: int, hop: int, delay: int) -> None:
        inward_s = (hop + delay + LOOK_AHEAD) / rate + least_delay_s(sample_rate, rate)
        self.latency_samples = ceil(round((inward_s + least_delay_s(rate, sample_rate)) * sample_rate, 6))
        self._intake, self._limiter = Intake(sample_rate, rate, hop), Limiter(rate)
        # The last filter's delay is stretched to make the whole a whole number of the caller's samples.
        self._outlet = Resampler(rate, sample_rate, self.latency_samples / sample_rate - inward_s)
        self._outlet.put(np.zeros(hop))

    def rest(self) -> Samples:
        """The block that pushes out what is inside. Zeros would be a step, after input with an offset."""
        return np.full(self.latency_samples, self._intake.offset, np.float32)

    def process(self, block: Floats, transform: Callable[[Floats], Floats]) -> Samples:
        """`transform` takes one or more whole hops, (hops, hop), and returns as many in their place."""
        parts = pieces(block)
        out, done = np.empty(sum(map(len, parts)), np.float32), 0
        for part in parts:
            if len(heard := self._intake.hops(part)):
                spoken = self._outlet.put(transform(heard).reshape(heard.size))
                self._limiter.process(spoken.reshape(heard.shape))
            out[done : done + len(part)] = self._outlet.take(len(part))
            done += len(part)
        np.minimum(out, 1.0, out=out)  # resampling can overshoot the limiter's ceiling
        return np.maximum(out, -1.0, out=out)
