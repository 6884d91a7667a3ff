"""A frame's pitch, by the normalised difference function of YIN (de Cheveigné and Kawahara, 2002)."""

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.stft import HOP

LOWEST_HZ, HIGHEST_HZ = 60.0, 500.0
DECIMATION = 2
LOW_RATE = SPEECH_RATE // DECIMATION
SPAN = 200  # samples compared, at the low rate
MIN_LAG, MAX_LAG = int(LOW_RATE / HIGHEST_HZ), int(LOW_RATE / LOWEST_HZ) + 1
VOICED_BELOW = 0.25  # share of the energy that does not repeat
OCTAVE_MARGIN = 0.08  # a shorter period wins if it is nearly as good as the best


def _band_pass() -> Floats:
    time = np.arange(-16, 17)
    low = np.sinc(2 * 1000 / SPEECH_RATE * time) * np.hamming(len(time))
    return np.convolve(low / low.sum(), [1.0, -0.97])  # the tilt keeps rumble and hum from winning


_FILTER = _band_pass()[::-1].copy()
_FRESH = HOP // DECIMATION
_LAGS, _ONES = np.arange(1.0, MAX_LAG + 2), np.ones(SPAN)


class PitchTracker:
    def __init__(self) -> None:
        self._low = np.zeros(SPAN + MAX_LAG + 1)

    def push(self, samples: Floats) -> float:
        """The pitch in Hz at the end of `samples`, which gain a hop each call; 0 if unvoiced."""
        low = self._low
        low[:-_FRESH] = low[_FRESH:]
        low[-_FRESH:] = np.correlate(samples[DECIMATION - HOP - len(_FILTER) :], _FILTER)[::DECIMATION]
        low = low - low[-1]  # or rounding would give a steady offset a pitch
        energies, products = np.correlate(low * low, _ONES), np.correlate(low, low[-SPAN:])
        totals = np.maximum((energies - 2 * products)[-2::-1] + energies[-1], 1e-20)  # squared change, by lag
        difference = (totals * _LAGS / (totals.cumsum() + 1e-20))[MIN_LAG - 2 :]
        if (best := difference[1:-1].min()) > VOICED_BELOW:
            return 0.0
        for place in (difference[1:-1] <= best + OCTAVE_MARGIN).nonzero()[0].tolist():
            left, here, right = difference[place : place + 3].tolist()
            if left > here <= right:
                return LOW_RATE / (MIN_LAG + place + (left - right) / (2 * (left - 2 * here + right)))
        return 0.0
