"""The pitch judge's feature, by windowed autocorrelation (Boersma, 1993), apart from the engine's own."""

import numpy as np
from scipy import fft

from streamsam.dsp.samples import SPEECH_RATE, Samples

LAGS = np.arange(SPEECH_RATE // 500, SPEECH_RATE // 60 + 1)
FRAME = 800  # three periods of the lowest pitch
HOP = 320
VOICING = 0.6
OCTAVE_COST = 0.04  # a period's multiples correlate as well as it does
QUIET = 0.003  # of the loudest frame's power


def log_median_pitch(samples: Samples) -> np.ndarray:
    """Shape (1,): the log of the voiced frames' median pitch in Hz, or NaN if there are none."""
    track = pitch_track(samples)
    voiced = track[np.isfinite(track)]
    return np.array([np.log(np.median(voiced)) if len(voiced) else np.nan], dtype=np.float32)


def pitch_track(samples: Samples) -> np.ndarray:
    """Each frame's pitch in Hz, or NaN where it has none."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, FRAME // 2), FRAME)[::HOP]
    window = np.hanning(FRAME).astype(np.float32)
    products = _autocorrelation((frames - frames.mean(axis=1, keepdims=True)) * window)
    loud = products[:, 0] > QUIET * products[:, 0].max()
    taper = _autocorrelation(window)
    likeness = products[loud] / products[loud, :1] / (taper / taper[0])
    before, here, after = (likeness[:, LAGS + step] for step in (-1, 0, 1))
    peaks = (here > before) & (here >= after) & (here > VOICING)
    best = np.where(peaks, here - OCTAVE_COST * np.log2(LAGS), -np.inf).argmax(axis=1)
    track = np.full(len(frames), np.nan)
    track[loud] = np.where(peaks.any(axis=1), SPEECH_RATE / LAGS[best], np.nan)
    return track


def _autocorrelation(frames: np.ndarray) -> np.ndarray:
    return fft.irfft(np.abs(fft.rfft(frames, 2 * FRAME)) ** 2)[..., : LAGS[-1] + 2]
