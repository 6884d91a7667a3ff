"""The types of sound and of other arrays, and the rates that sound may have."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsam.errors import SettingsError

Samples = NDArray[np.float32]
Floats = NDArray[np.floating[Any]]

SPEECH_RATE = 16_000  # of the spectral engine, the profiler and the recogniser
RATE_RANGE_HZ = (8_000, 192_000)


def check_sample_rate(sample_rate: object) -> int:
    """`sample_rate` as an int, or an error that states the supported range."""
    low, high = RATE_RANGE_HZ
    if sample_rate is None:
        raise SettingsError("sample_rate is missing")
    if not (isinstance(sample_rate, Integral) and low <= int(sample_rate) <= high):
        raise SettingsError(f"sample_rate must be a whole number from {low} to {high}, not {sample_rate!r}")
    return int(sample_rate)
