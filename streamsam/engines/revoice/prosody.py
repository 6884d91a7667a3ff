"""Measures the little that a user may choose to keep: the register, the intonation and the loudness.

Apart from the network, this is all that hears the input. It runs only when something is to be kept.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats
from streamsam.engines.revoice.choices import Register
from streamsam.engines.revoice.features import FRAME, SAMPLE_RATE_HZ

DECIMATION = 3
WINDOW, LAGS = 240, 136  # decimated samples: 30 ms, and periods down to 60 Hz
SHORTEST_LAG = 16  # 500 Hz
NEIGHBOURS = 2  # frames on each side, whose median removes slips of an octave
DIVIDING_HZ, MARGIN = 162.0, 1.04  # between the registers, and how far past it the pitch must go to change
MEMORY_FRAMES = 800  # of voiced speech: the time constant of what is usual for the speaker
USUAL_SPREAD, USUAL_SPREAD_FRAMES = 0.16, 150  # of log pitch, until the speaker's own is known
LOUDNESS_RANGE_DB = 9.0
LOUDNESS_FOLLOW = 1 / 16  # for each frame; slow, since the network gives each syllable its own loudness

_LOG_PITCHES = np.linspace(np.log(55), np.log(520), 192)
_STEP = FRAME // DECIMATION
_LEAST_LAG = NEIGHBOURS + (WINDOW + LAGS) // 2 // _STEP  # frames; a later window would need sound to come


@dataclass(frozen=True)
class Prosody:
    register: Register
    intonation: Floats  # each frame's pitch, in the speaker's own standard deviations from their median
    loudness_db: float  # against the speaker's usual level


class ProsodyTracker:
    def __init__(self, hop: int, look_ahead: int, usual_pitch_hz: float | None = None) -> None:
        # Each window is centred on a frame that the network has just answered for, or on a neighbour.
        lag = max(look_ahead, _LEAST_LAG)
        self._kept = (hop + (lag + NEIGHBOURS) * FRAME) // DECIMATION + (WINDOW + LAGS) // 2
        self._level_sum = self._level_count = 0.0
        self.calibrate(usual_pitch_hz)
        self.discard()

    def calibrate(self, usual_pitch_hz: float | None) -> None:
        """Forget the pitches that were heard, and start from this one."""
        self._counts = np.zeros(len(_LOG_PITCHES))
        self._register: Register = "any"
        if usual_pitch_hz:
            self._count(np.log(usual_pitch_hz) + USUAL_SPREAD * np.linspace(-1.5, 1.5, USUAL_SPREAD_FRAMES))

    def discard(self) -> None:
        self._sound = np.zeros(self._kept)
        self._intonation = self._loudness_db = 0.0

    def hear(self, hop: Floats, is_voiced: NDArray[np.bool_]) -> Prosody:
        """`is_voiced` is the network's word on its newest frames, so that nothing is learned from music."""
        self._sound = np.concatenate([self._sound, hop.reshape(-1, DECIMATION).mean(axis=1)])[-self._kept :]
        windows = sliding_window_view(self._sound, WINDOW + LAGS)[::_STEP][: len(is_voiced) + 2 * NEIGHBOURS]
        near = sliding_window_view(log_pitches(windows), 2 * NEIGHBOURS + 1)
        found = is_voiced & (np.isfinite(near).sum(axis=1) > NEIGHBOURS)
        intonation = np.full(len(is_voiced), self._intonation)
        if found.any():
            pitches = np.nanmedian(near[found], axis=1)
            median, spread = self._count(pitches)
            places, scores = np.flatnonzero(found), ((pitches - median) / spread).clip(-2.5, 3)
            intonation = np.interp(range(len(is_voiced)), [-1, *places], [self._intonation, *scores])
            self._follow_loudness(10 * np.log10(windows.var() + 1e-12), len(pitches))
        self._intonation = intonation[-1]
        return Prosody(self._register, intonation, self._loudness_db)

    def _count(self, pitches: Floats) -> tuple[float, float]:
        """Learn from log pitches. Returns the speaker's median and spread."""
        self._counts *= np.exp(-len(pitches) / MEMORY_FRAMES)
        np.add.at(self._counts, np.searchsorted(_LOG_PITCHES[:-1], pitches), 1)
        total = self._counts.sum()
        low, median, high = _LOG_PITCHES[
            np.searchsorted(self._counts.cumsum(), total * np.array([0.16, 0.5, 0.84]))
        ]
        if self._register == "any" or abs(median - np.log(DIVIDING_HZ)) > np.log(MARGIN):
            self._register = "high" if median > np.log(DIVIDING_HZ) else "low"
        spread = np.average([(high - low) / 2, USUAL_SPREAD], weights=[total, USUAL_SPREAD_FRAMES])
        return float(median), float(spread)

    def _follow_loudness(self, level_db: float, frames: int) -> None:
        fading = np.exp(-frames / MEMORY_FRAMES)
        self._level_sum = fading * self._level_sum + frames * level_db
        self._level_count = fading * self._level_count + frames
        above_db = np.clip(
            level_db - self._level_sum / self._level_count, -LOUDNESS_RANGE_DB, LOUDNESS_RANGE_DB
        )
        self._loudness_db += frames * LOUDNESS_FOLLOW * (above_db - self._loudness_db)


def log_pitches(windows: Floats) -> Floats:
    """The log pitch of each row, or NaN, by YIN's normalised difference (de Cheveigné and Kawahara, 2002)."""
    size = 512
    products = np.fft.irfft(np.fft.rfft(windows, size) * np.fft.rfft(windows[:, :WINDOW], size).conj())
    energies = np.cumsum(np.pad(windows**2, ((0, 0), (1, 0))), axis=1)
    energies = energies[:, WINDOW : WINDOW + LAGS] - energies[:, :LAGS]
    differences = (energies[:, :1] + energies - 2 * products[:, :LAGS]).clip(1e-12)
    normalised = differences * np.arange(LAGS) / differences.cumsum(axis=1)
    before, at, after = (normalised[:, SHORTEST_LAG + shift : LAGS - 1 + shift] for shift in (-1, 0, 1))
    best = at.min(axis=1, keepdims=True)
    rows = np.arange(len(windows))
    first = ((at <= best + 0.1) & (at <= before) & (at <= after)).argmax(axis=1)
    before, at, after = before[rows, first], at[rows, first], after[rows, first]
    lags = SHORTEST_LAG + first + (0.5 * (before - after) / (before - 2 * at + after + 1e-9)).clip(-1, 1)
    return np.where(at < 0.35, np.log(SAMPLE_RATE_HZ / DECIMATION / lags), np.nan)
