"""What the tests of revoice put in, and how they listen to what comes out. All sound is at 16 kHz."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from streamsam import Masker
from streamsam.engines.revoice import features, network, prosody
from tests.voices import sample


def speech(seconds=2.5, rate=16000, speed=1.0):
    """A high voice, or at a `speed` of 0.6 a low one."""
    return sample(round(rate / speed / 50) * 50)[: round(seconds * rate)]


def revoiced(sound, **options):
    """In step with `sound`."""
    masker = Masker(**{"preset": "revoice", "seed": 1} | options)
    return np.concatenate([masker.process(sound), masker.flush()])[masker.latency_samples :]


def at_level(sound, wanted_db):
    return sound * 10 ** ((wanted_db - level_db(sound)) / 20)


def hears_only(frame, monkeypatch):
    """The network answers with that frame of features, whatever it is given."""

    def hear(_, sound, rows, latencies):
        return np.tile(frame.astype(float), (len(rows), sound.shape[1] // features.FRAME, 1))

    monkeypatch.setattr(network.Network, "hear", hear)


def level_db(sound):
    return 10 * np.log10(np.mean(np.square(sound, dtype=float)) + 1e-30)


def log_pitches(sound):
    """One for each 10 ms; NaN where there is no voice."""
    windows = sliding_window_view(signal.resample_poly(sound, 1, 2), prosody.WINDOW + prosody.LAGS)[::80]
    return np.where(windows.std(axis=1) > 0.1 * sound.std(), prosody.log_pitches(windows), np.nan)


def pitch_hz(sound):
    return np.exp(np.nanmedian(log_pitches(sound)))


def band_levels(sound, hop=160):
    """The log power of each `hop` in 12 bands, less each band's mean: what is said, more than by whom."""
    hz, _, spectra = signal.stft(sound, 16000, nperseg=400, noverlap=400 - hop)
    edges = np.searchsorted(hz, 700 * np.expm1(np.linspace(0.2, 2.3, 13)))
    power = np.add.reduceat(np.abs(spectra) ** 2, edges)[:-1]
    levels = np.log(power + 1e-3 * power.mean(axis=1, keepdims=True))
    return levels - levels.mean(axis=1, keepdims=True)


def likeness(one, other):
    return np.corrcoef(band_levels(one).ravel(), band_levels(other).ravel())[0, 1]
