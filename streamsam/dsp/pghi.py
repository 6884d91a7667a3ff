"""Streaming phase gradient heap integration (Průša and Søndergaard, 2016)."""

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import BINS, HOP, SILENT, TINY, WINDOW

GAMMA = 0.25645  # times the window's length squared: the Gaussian nearest to a Hann window
RANGE = 11.5  # nepers (100 dB); further below the loudest bin, slopes are noise
TURN = 4096  # a table of this many phases errs by under -60 dB
_CIRCLE = np.exp(2j * np.pi * np.arange(TURN) / TURN)


def integrate(frames: Floats, phase: Floats, hop: int, look_ahead: bool) -> None:
    """Advance `phase` by a frame, given three frames of log-magnitudes: to the second, or else the third.

    The heap hands each bin the phase that arrives by the path whose quietest bin is loudest.
    On one row of bins, a sweep up and a sweep down find the same paths in linear time.
    """
    bins = len(phase)
    window = 2 * (bins - 1)
    scale = hop / (2 * GAMMA * window)
    a, b, c = np.maximum(frames, frames.max() - RANGE)
    both = a + b if look_ahead else b + c
    phase[1:-1] += scale / 2 * (both[2:] - both[:-2])
    phase += 2 * np.pi * hop / window * np.arange(bins)
    # π a bin, because the window is centred in the frame and not on its first sample
    across = np.pi - (c - a if look_ahead else 3 * c - 4 * b + a) / (4 * scale)
    climbed = across.cumsum() - across / 2
    before, now = (frames[:2] if look_ahead else frames[1:]).tolist()
    sources = _sources(before, now)
    phase[:] = (phase - climbed)[sources] + climbed
    phase -= 2 * np.pi * np.floor(phase / (2 * np.pi))


def _sources(reach: list[float], now: list[float]) -> list[int]:
    """For each bin, the one that it takes its phase from. `reach` starts as the frame before."""
    sources = list(range(len(now)))
    for order in (range(len(now)), reversed(range(len(now)))):
        carried, source = -np.inf, 0
        for m in order:
            if carried > reach[m]:
                reach[m], sources[m] = carried, source
            else:
                carried, source = reach[m], sources[m]
            if now[m] < carried:
                carried = now[m]
    return sources


class Phaser:
    """Gives each frame a phase: the input's, or one built from the magnitudes.

    With `look_ahead`, `spectrum` and `rebuilt` describe the frame before the one pushed last.
    """

    def __init__(self, look_ahead: bool = True) -> None:
        self.spectrum, self._waiting = np.zeros((2, BINS), np.complex128)
        self.rebuilt, self._waiting_is_own = True, False
        self._look_ahead = look_ahead
        self._sizes = np.zeros(BINS)  # the magnitudes of the frame pushed last
        self._logs = np.full((3, BINS), 0.5 * np.log(TINY))
        self._phase = np.zeros(BINS)

    def push(self, power: Floats, own: tuple[np.ndarray, Floats] | None = None) -> None:
        """`own` is the input's spectrum and the power that `power` was made from, to keep its phase."""
        earlier, self._sizes = self._sizes, np.sqrt(power) * (power > SILENT)
        self._logs[:2] = self._logs[1:]
        self._logs[2] = 0.5 * np.log(power + TINY)
        is_own = self._waiting_is_own if self._look_ahead else own is not None
        if not is_own:
            if not self.rebuilt:
                self._phase[:] = np.angle(self.spectrum)
                if not self._look_ahead:  # the late window peaks a hop after the usual one
                    self._phase += 2 * np.pi * HOP / WINDOW * np.arange(BINS)
            integrate(self._logs, self._phase, HOP, self._look_ahead)
            turns = _CIRCLE[(self._phase * (TURN / (2 * np.pi)) + 0.5).astype(np.intp) & (TURN - 1)]
            self.spectrum = (earlier if self._look_ahead else self._sizes) * turns
        elif self._look_ahead:
            self.spectrum = self._waiting
        if own is not None:
            self._waiting = own[0] * (self._sizes / np.sqrt(own[1] + TINY))
            if not self._look_ahead:
                self.spectrum = self._waiting
        self.rebuilt, self._waiting_is_own = not is_own, own is not None
