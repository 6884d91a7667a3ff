"""Coarser views of a spectrum: the bands that the networks hear, and smooth gain curves."""

import math

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import FRAME_RATE, FREQUENCIES, STRIDE

BANDS = 64
LISTEN_RATE = FRAME_RATE / STRIDE
LOW_HZ, HIGH_HZ = 60.0, 7000.0  # resamplers and codecs differ above this
BAND_FLOOR = 1e-7  # of the frame's power: empty bands read as 70 dB down, whatever the level
SILENT_LEVEL_DB = -80.0
LOUDNESS_EXPONENT = 0.35  # a frame counts by this power of its energy in a profiler's answer


def spaced(count: int, low_hz: float, high_hz: float, knee_hz: float = 700.0) -> Floats:
    """Frequencies evenly spaced below the knee and geometrically above; 700 Hz gives the mel scale."""
    return np.geomspace(low_hz + knee_hz, high_hz + knee_hz, count) - knee_hz


def curves(points_hz: Floats) -> Floats:
    """(points, bins): values at the points, times this, are joined by straight lines."""
    return np.stack([np.interp(FREQUENCIES, points_hz, row) for row in np.eye(len(points_hz))])


def averages(triangles: Floats) -> Floats:
    """The same rows, each scaled to take a mean."""
    return triangles / triangles.sum(axis=1, keepdims=True)


def gain_points(count: int) -> Floats:
    """Frequencies for `count` gains, no closer at the low end than the window can resolve."""
    return spaced(count, LOW_HZ, HIGH_HZ, knee_hz=1500.0)


MEL = averages(curves(spaced(BANDS + 2, LOW_HZ, HIGH_HZ))[1:-1])  # (BANDS, BINS)
FIRST_BIN, LAST_BIN = np.flatnonzero(MEL.any(axis=0))[[0, -1]].tolist()


def total(power: Floats) -> float:
    return float(power[FIRST_BIN : LAST_BIN + 1].sum()) + 1e-12


def measure(power: Floats, out_db: Floats) -> float:
    """Write the bands' levels, and return the level of them all in dB."""
    whole = total(power)
    out_db[:] = 10 * np.log10(MEL @ power + BAND_FLOOR * whole)
    return 10 * math.log10(whole)


def loudness(level_db: float) -> float:
    """How much a frame at this level counts."""
    return 10 ** (LOUDNESS_EXPONENT * level_db / 10) if level_db > SILENT_LEVEL_DB else 0.0
