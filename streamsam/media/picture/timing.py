"""Gives frames times that every container takes: rising, and never the same twice."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import av
import numpy as np

from streamsam.media.track import BROADCAST_FORMATS, CLOCK_JUMP_S

LEAST_STEP_S = Fraction(1, 1000)  # Matroska counts in milliseconds
USUAL_RATE = 25  # frames a second, for a picture that does not say


def ratio(value: Any) -> Fraction:
    """PyAV's fractions differ in type by its release. An unknown one counts as 1."""
    return Fraction(value.numerator, value.denominator) if value else Fraction(1)


class Clock:
    """Reads a stream's times in `unit`, and closes the jumps that are closed in its sound."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._scale = math.ceil(ratio(stream.time_base) / LEAST_STEP_S)
        self.unit = ratio(stream.time_base) / self._scale
        self.rate = ratio(stream.guessed_rate or USUAL_RATE)
        self.least_step = math.ceil(LEAST_STEP_S / self.unit)
        self.usual_step = max(self.least_step, round(1 / self.rate / self.unit))
        self._is_broadcast = stream.container.format.name in BROADCAST_FORMATS
        self._last: int | None = None
        self._shift = 0

    def read(self, shown: int | None, decoded: int | None = None) -> int:
        """When the next frame is shown. `decoded` is its time in the order in which it is given."""
        if shown is None:
            self._last = 0 if self._last is None else self._last + self.usual_step
            return self._last + self._shift
        now = (shown if decoded is None else decoded) * self._scale
        step_s = 0 if self._last is None else (now - self._last) * self.unit
        if self._last is not None and self._is_broadcast and not -CLOCK_JUMP_S / 10 <= step_s <= CLOCK_JUMP_S:
            self._shift += self._last + self.usual_step - now
        self._last = now
        return shown * self._scale + self._shift

    def ticks(self, seconds: float) -> int:
        return round(seconds / self.unit)


def schedule(times: Sequence[int], least_step: int, usual_step: int, *, reorders: bool) -> np.ndarray:
    """For frames in the order of decoding, rows of when each is shown, when it is decoded, and for how long.

    Unless the codec `reorders`, they are shown in that order too, whatever their `times` say.
    """
    index = np.arange(len(times))
    order = np.argsort(times, kind="stable") if reorders else index
    rising = np.maximum.accumulate(np.asarray(times)[order] - index * least_step) + index * least_step
    rank = np.argsort(order)
    delay = (index - rank).max()  # in frames, so that none is shown before it is decoded
    decoded = np.concatenate([rising[0] - usual_step * np.arange(delay, 0, -1), rising])[: len(times)]
    return np.column_stack([rising[rank], decoded, np.diff(rising, append=rising[-1] + usual_step)[rank]])
