"""Streaming polyphase resampling with a fixed, short delay."""

from functools import lru_cache
from math import ceil, gcd

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsam.dsp.samples import Floats

HALF_LENGTH = 24  # samples at the lower rate
CUTOFF = 0.456  # of the lower rate; with this Kaiser window, 70 dB down from half that rate upward
KAISER_BETA = 7.0
MAX_PHASES = 2048  # odd pairs of rates take the nearest phase, an error under -60 dB
ROWS_PER_CALL = 32  # with this many outputs of each phase, a call per phase beats copying their windows
GATHERED_ROWS = 256  # copied at once, so that they stay in the cache


def least_delay_s(rate_in: int, rate_out: int) -> float:
    return 0.0 if rate_in == rate_out else HALF_LENGTH / min(rate_in, rate_out)


@lru_cache(maxsize=8)
def _taps(rate_in: int, rate_out: int, delay_s: float, half_s: float) -> Floats:
    """(phases, taps), the oldest sample's tap first."""
    if rate_in == rate_out:
        return np.eye(1, round(delay_s * rate_in) + 1)
    phases = min(rate_out // gcd(rate_in, rate_out), MAX_PHASES)
    ages = np.arange(ceil((delay_s + half_s) * rate_in) + 1)[::-1] + np.arange(phases)[:, None] / phases
    time_s = ages / rate_in - delay_s
    inside = np.clip(1 - (time_s / half_s) ** 2, 0, None)
    window = np.i0(KAISER_BETA * np.sqrt(inside)) * (inside > 0)
    taps = np.sinc(2 * CUTOFF * min(rate_in, rate_out) * time_s) * window
    return taps / taps.sum(axis=1, keepdims=True)


class Polyphase:
    """The filter, which has no state. It reaches `half_s` to each side of the moment `delay_s` ago.

    Each output is one dot product. A matrix product would be rounded differently for each size of block.
    """

    def __init__(self, rate_in: int, rate_out: int, delay_s: float, half_s: float) -> None:
        common = gcd(rate_in, rate_out)
        self.down, self.up = rate_in // common, rate_out // common
        self._taps = _taps(rate_in, rate_out, delay_s, half_s)
        self.past = self._taps.shape[1] - 1

    def windows(self, samples: Floats) -> Floats:
        """A view for `apply` of (..., samples), which begin with `past` samples of the past."""
        return sliding_window_view(samples, self.past + 1, axis=-1)

    def apply(self, windows: Floats, position: int, count: int) -> Floats:
        """(..., count) outputs. The first lies at `position` after the past, in 1/up of an input sample."""
        if self.up == self.down:
            return windows[..., :count, 0].copy()
        out = np.empty((*windows.shape[:-2], count))
        if out.size >= ROWS_PER_CALL * self.up:
            for first in range(min(self.up, count)):
                start, part = divmod(position + first * self.down, self.up)
                same, taps = out[..., first :: self.up], self._taps[part * len(self._taps) // self.up]
                np.vecdot(windows[..., start :: self.down, :][..., : same.shape[-1], :], taps, out=same)
            return out
        starts, parts = np.divmod(position + np.arange(count) * self.down, self.up)
        phases = parts * len(self._taps) // self.up
        for first in range(0, count, GATHERED_ROWS):
            some = slice(first, first + GATHERED_ROWS)
            np.vecdot(windows[..., starts[some], :], self._taps[phases[some]], out=out[..., some])
        return out


class Resampler:
    """Has each output sample ready as soon as the input has reached its time."""

    def __init__(self, rate_in: int, rate_out: int, delay_s: float | None = None) -> None:
        half_s = least_delay_s(rate_in, rate_out)
        self._filter = Polyphase(rate_in, rate_out, half_s if delay_s is None else delay_s, half_s)
        self._down, self._up = self._filter.down, self._filter.up
        self._past = self._held = self._filter.past
        self._use(np.zeros(self._held + 1))  # grows to the largest block, and is then reused
        self._position = 0  # of the next output after the past, in 1/up of an input sample

    @property
    def ready(self) -> int:
        return max(0, -((self._position - (self._held - self._past) * self._up) // self._down))

    def put(self, block: Floats) -> Floats:
        """Take in `block`. Returns its copy, which may be changed until the next call."""
        start, self._held = self._held, self._held + len(block)
        if self._held > len(self._samples):
            self._use(np.resize(self._samples, 2 * self._held))
        copy = self._samples[start : self._held]
        copy[:] = block
        return copy

    def fill_past(self, value: float) -> None:
        """Before the first block: take the input to have rested at `value`, so that it has no step."""
        self._samples[: self._past] = value

    def take(self, count: int) -> Floats:
        """The next `count` samples, which must be ready."""
        assert count <= self.ready
        out = self._filter.apply(self._windows, self._position, count)
        self._position += count * self._down
        spent = min(self._position // self._up, self._held - self._past)
        self._samples[: self._held - spent] = self._samples[spent : self._held]
        self._position -= spent * self._up
        self._held -= spent
        return out

    def process(self, block: Floats) -> Floats:
        self.put(block)
        return self.take(self.ready)

    def _use(self, samples: Floats) -> None:
        self._samples, self._windows = samples, self._filter.windows(samples)
