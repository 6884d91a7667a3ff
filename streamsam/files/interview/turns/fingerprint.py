"""Tells one recording from another, whatever its name, codec or level, so that turns stay with their own."""

from dataclasses import dataclass

import numpy as np

from streamsam.dsp.samples import Floats

BITS = 64
MOST_WRONG_BITS = 14  # two unrelated recordings come this close once in 280,000 times
LENGTH_SLACK_S = 0.3  # a codec may pad the sound


@dataclass(frozen=True)
class Fingerprint:
    """The length, and whether each of BITS parts is louder than the one before: nothing of a voice."""

    seconds: float
    contour: int

    @classmethod
    def of(cls, energies: Floats, seconds: float) -> "Fingerprint":
        """`energies` are those of equal steps that cover the recording."""
        totals = np.concatenate([[0.0], np.cumsum(energies, dtype=float)])
        parts = np.diff(np.interp(np.linspace(0, len(energies), BITS + 2), np.arange(len(totals)), totals))
        rises = np.diff(np.maximum(parts, 1e-3 * parts.mean())) > 0  # a codec changes the pauses
        return cls(round(seconds, 2), int.from_bytes(np.packbits(rises).tobytes()))

    def matches(self, other: "Fingerprint") -> bool:
        is_as_long = abs(self.seconds - other.seconds) <= LENGTH_SLACK_S
        return is_as_long and (self.contour ^ other.contour).bit_count() <= MOST_WRONG_BITS
