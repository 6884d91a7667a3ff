"""A look-ahead peak limiter."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.streaming.row_state import RowNumbers, RowState

CEILING = 0.95
LOOK_AHEAD = 16  # samples
RELEASE_S = 0.06
RELEASED = 1e-4  # a smaller cut is ended, so that quiet sound passes exactly


class Limiter:
    def __init__(self, rate: int = SPEECH_RATE) -> None:
        self._rate = rate
        self._past: Floats = np.zeros(LOOK_AHEAD)
        self._cuts: Floats = np.zeros(LOOK_AHEAD)  # one less the gain, at each sample of the past

    def process(self, hops: Floats) -> None:
        """Limit a hop, or (hops, hop), in place, delaying by `LOOK_AHEAD` samples."""
        samples = np.concatenate((self._past, hops.reshape(-1)))
        delayed, self._past = samples[:-LOOK_AHEAD].reshape(hops.shape), samples[-LOOK_AHEAD:]
        hops[:] = delayed
        if self._cuts.any() or np.abs(samples).max() > CEILING:  # nearly always, there is only the delay
            length = hops.shape[-1]
            for index, hop in enumerate(np.atleast_2d(hops)):
                seen = samples[index * length : (index + 1) * length + LOOK_AHEAD]
                gains, self._cuts = _gains(seen, self._cuts, self._rate)
                hop *= gains


class RowLimiter:
    """The same for many streams."""

    def __init__(self, state: RowState, rate: int) -> None:
        self._rate = rate
        self._past, self._cuts = state.column(np.zeros(LOOK_AHEAD)), state.column(np.zeros(LOOK_AHEAD))

    def process(self, rows: RowNumbers, sound: Floats) -> Floats:
        """(rows, samples) -> the same, `LOOK_AHEAD` samples later."""
        samples, cuts = np.concatenate((self._past[rows], sound), axis=1), self._cuts[rows]
        self._past[rows] = samples[:, -LOOK_AHEAD:]
        for index in np.flatnonzero(cuts.any(axis=1) | (np.abs(samples).max(axis=1) > CEILING)):
            gains, self._cuts[rows[index]] = _gains(samples[index], cuts[index], self._rate)
            samples[index, :-LOOK_AHEAD] *= gains
        return samples[:, :-LOOK_AHEAD]


def _gains(samples: Floats, past_cuts: Floats, rate: int) -> tuple[Floats, Floats]:
    """The gains of all but the last `LOOK_AHEAD` samples, and the next `past_cuts`."""
    peaks = sliding_window_view(np.abs(samples), LOOK_AHEAD + 1).max(axis=1)
    needed = 1 - CEILING / np.maximum(peaks, CEILING)
    # Each cut is the larger of what is needed now and of the last cut, decayed: a running maximum.
    decay = (1 - 1 / (RELEASE_S * rate)) ** np.arange(1, len(needed) + 1)
    cuts = decay * np.maximum(np.maximum.accumulate(needed / decay), past_cuts[-1])
    cuts[(cuts < RELEASED) & (needed == 0)] = 0.0
    cuts = np.concatenate((past_cuts, cuts))
    # Each of the averaged cuts has seen the sample that leaves, so their mean holds it under the ceiling.
    return 1 - sliding_window_view(cuts, LOOK_AHEAD + 1).mean(axis=1), cuts[-LOOK_AHEAD:]
