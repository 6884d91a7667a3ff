"""Splits a voice's spectrum into envelope and harmonics, and stretches each by itself."""

import math

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.stft import BINS, HOP, WINDOW, squared

FFT_SIZES = (1024, 2048)  # over twice the window at usual ratios, so that bins can be interpolated
RATIO_RANGE = (0.35, 3.0)
HISTORY = int(WINDOW * RATIO_RANGE[1]) + HOP
BIN_HZ = SPEECH_RATE / WINDOW
_FINE_HANN = np.hanning(4097).astype(np.float32)
_PLACES = np.arange(FFT_SIZES[1] + 1.0)
WIDEST = 20  # bins that a mean may span
_OFFSETS = abs(np.arange(-WIDEST // 2, WIDEST // 2 + 1))
_MIRRORED = np.pad(np.arange(BINS), WIDEST // 2, "reflect")


def resampled(values: Floats, step: float) -> Floats:
    """`values` at every `step` of their indices, for each bin. They are mirrored beyond the last."""
    places, last = _PLACES[:BINS] * step, len(values) - 1
    if places[-1] > last:
        places = abs((places + last) % (2 * last) - last)
    return np.interp(places, _PLACES[: last + 1], values)


def _mean_over(values: Floats, width: float) -> Floats:
    weights = np.interp(_OFFSETS, (width / 2 - 0.5, width / 2 + 0.5), (1 / width, 0.0))
    return np.correlate(values[_MIRRORED], weights)


def envelope(power: Floats, pitch_hz: float) -> Floats:
    """The power without its harmonics: a mean over one harmonic's spacing cancels their ripple."""
    spacing = min(max(pitch_hz / BIN_HZ, 2.0), WIDEST)
    smooth = _mean_over(power, spacing)
    # Nothing of the voice lies below the first harmonic, and a lowered pitch must not fall into that gap.
    first = int(spacing + 0.5)
    smooth[:first] = smooth[first]
    return _mean_over(smooth, spacing / 2)


def stretched(samples: Floats, ratio: float) -> Floats:
    """The power that the newest samples would have if played `ratio` times as fast, at any level.

    The window is `ratio` times as long as usual, so harmonics keep the width that PGHI expects.
    Stretching the usual frame would widen them too, which sounds rough.
    """
    length, size = WINDOW * ratio, FFT_SIZES[1 if ratio > 0.8 else 0]
    centre = len(samples) - max(length, WINDOW) / 2
    start = math.ceil(centre - length / 2)
    part = samples[start : start + int(length)]
    places = (_PLACES[: len(part)] + (start - centre)) * (4096 / length) + 2048.5
    spectrum = np.fft.rfft(part * _FINE_HANN[places.astype(np.intp)], size)
    return resampled(squared(spectrum), size / length)
