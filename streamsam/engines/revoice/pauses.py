"""Measures the level of each hop, and finds the long pauses of a call, in which the network may rest."""

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ

BAND_EDGES_HZ = (200, 1_000, 3_000, 7_600)
PAUSE_S = 3.0  # more of a pause than this tells the network nothing
QUIET_DB = -45.0  # steady noise that is louder than this in a band could hide a voice
STIR_DB = 4.0  # above a band's recent mean; steady noise stays below this, and a word's first sound does not
STEADY_S = 0.04  # over less than this, noise itself stirs as much
FLOOR_DB = -100.0


def decibels(powers: Floats) -> Floats:
    return 10 * np.log10(powers + 10 ** (FLOOR_DB / 10))


class Bands:
    def __init__(self, hop: int) -> None:
        taper = np.hanning(hop) * np.sqrt(2 / hop) / np.linalg.norm(np.hanning(hop))  # bins sum to the power
        self._taper, self._edges = taper.astype(np.float32), np.array(BAND_EDGES_HZ) * hop // SAMPLE_RATE_HZ

    def powers(self, hops: Floats) -> Floats:
        """(..., hop) -> (..., bands)."""
        spectra = np.fft.rfft(hops * self._taper)[..., : self._edges[-1]]
        return np.add.reduceat(spectra.real**2 + spectra.imag**2, self._edges[:-1], axis=-1, dtype=float)


class Pauses:
    def __init__(self, state: RowState, hop_s: float) -> None:
        bands = len(BAND_EDGES_HZ) - 1
        self._powers = state.column(np.zeros((bands, max(1, round(STEADY_S / hop_s)))))
        self._levels_db = state.column(np.zeros((bands, round(PAUSE_S / hop_s) + 1)))  # loud: no pause yet

    def resting(self, rows: RowNumbers, powers: Floats) -> NDArray[np.bool_]:
        """(rows, bands) of one hop -> for each row, whether it and the time before are quiet and steady."""
        self._powers[rows] = powers = shifted(self._powers[rows], powers)
        self._levels_db[rows] = recent_db = shifted(self._levels_db[rows], decibels(powers.mean(axis=-1)))
        return (recent_db.max(axis=-1) < np.minimum(recent_db.mean(axis=-1) + STIR_DB, QUIET_DB)).all(axis=1)


def shifted(past: Floats, newest: Floats) -> Floats:
    """`past` without its oldest value along the last axis, and with `newest` at its end."""
    return np.concatenate([past[..., 1:], newest[..., None]], axis=-1)
