"""The 84 numbers that describe 10 ms of the trained voice. The network gives them; the vocoder takes them."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE_HZ = 24_000
FRAME = 240  # samples for one row of features

ENVELOPE = slice(0, 80)  # natural log of the power at ENVELOPE_HZ
APERIODICITY = slice(80, 82)  # the share of noise at APERIODICITY_HZ, in dB
LOG_PITCH = 82  # natural log of the pitch in Hz
VOICING = 83  # from 0 to 1
FEATURES = 84

TOP_HZ = 11_025
ENVELOPE_HZ = 700 * np.expm1(np.linspace(0, np.log1p(TOP_HZ / 700), ENVELOPE.stop))  # even in mels
APERIODICITY_HZ = (3_000, 6_000)
SILENT_POWER = 1e-8
SILENCE = np.array([np.log(SILENT_POWER)] * ENVELOPE.stop + [0, 0, np.log(210), 0], np.float32)

Features = NDArray[np.floating]  # (frames, FEATURES)


def interpolation(known: NDArray[np.floating], wanted: NDArray[np.floating]) -> NDArray[np.float64]:
    """The matrix that takes rows of values at the places `known` to rows at `wanted`, linearly."""
    return np.stack([np.interp(wanted, known, row) for row in np.eye(len(known))])


_WIDTHS = np.gradient(ENVELOPE_HZ) / TOP_HZ


def log_power(envelopes: NDArray[np.floating]) -> NDArray[np.float64]:
    """The natural log of each envelope's total power: (frames, 80) -> (frames, 1)."""
    return np.log(np.exp(envelopes) @ _WIDTHS)[:, None]
