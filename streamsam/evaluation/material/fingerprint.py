"""A fingerprint of what an engine makes of a fixed input, to tell when a measurement is out of date."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.material.masking import Stream, run_streams
from streamsam.runtime.sample import read_sample
from streamsam.settings import Settings

SEED = 1
VOICE_SAMPLES = 6 * SPEECH_RATE
SLOWING = 0.62  # makes a man's pitch of the sample's voice
FRAME, HOP = 512, 128
BAND_EDGES = np.unique(np.geomspace(3, FRAME // 2, 17).astype(int))[:-1]
SEGMENTS = 2  # of each voice
QUIETEST = 1e-3  # a band's power, some 50 dB under speech; below it, rounding would show
LEAST_TOLERANCE_DB = 0.3
CACHE_TOLERANCE_DB = 0.1
# Another processor rounds differently, and PGD or an 8-bit network amplifies that. So does faint noise.
DITHERS = (1e-6, 1e-5, 3e-5, 1e-4)
DITHER_MARGIN = 2.0


@dataclass(frozen=True)
class Fingerprint:
    levels_db: list[float]
    tolerance_db: float

    @classmethod
    def of(cls, settings: Settings) -> Fingerprint:
        """With a tolerance that suits how much this engine amplifies rounding errors."""
        levels = band_levels(settings)
        spread = max(distance_db(levels, band_levels(settings, dither)) for dither in DITHERS)
        return cls(levels.round(2).tolist(), round(max(LEAST_TOLERANCE_DB, DITHER_MARGIN * spread), 2))

    def distance_db(self, settings: Settings) -> float:
        """How far today's engine is from this. Beyond `tolerance_db`, it must be measured again."""
        return distance_db(np.array(self.levels_db), band_levels(settings))

    def matches(self, other: Fingerprint) -> bool:
        return distance_db(np.array(self.levels_db), np.array(other.levels_db)) <= self.tolerance_db


def distance_db(levels: np.ndarray, others: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(levels - others))))


def sound_alike(levels: np.ndarray, others: np.ndarray) -> bool:
    """For the cache, where a false alarm costs only time."""
    return distance_db(levels, others) <= CACHE_TOLERANCE_DB


def band_levels(settings: Settings, dither: float = 0.0) -> np.ndarray:
    """The output's mean level in dB, by band and segment: a high voice as a file, and a low one as a call."""
    rng = np.random.default_rng(0)
    high, low = (x + np.float32(dither) * rng.standard_normal(len(x), np.float32) for x in _voices())
    settings = settings.changed(seed=SEED)
    outputs = run_streams([Stream(settings, high, [high]), Stream(settings, low, [])])
    return np.concatenate([_levels(output) for output in outputs])


def run_engine(settings: Settings, samples: Samples, *, preview: Iterable[Samples]) -> Samples:
    """`samples` through a new engine, which may first study `preview`, with its delay taken out."""
    return run_streams([Stream(settings, samples, preview)])[0]


@cache
def _voices() -> tuple[Samples, Samples]:
    sample = read_sample()
    slowed = np.interp(np.arange(0, len(sample) - 1, SLOWING), np.arange(len(sample)), sample)
    return sample[:VOICE_SAMPLES], slowed[-VOICE_SAMPLES:].astype(np.float32)


def _levels(output: Samples) -> np.ndarray:
    frames = np.lib.stride_tricks.sliding_window_view(output[:VOICE_SAMPLES], FRAME)[::HOP]
    power = np.add.reduceat(np.abs(np.fft.rfft(frames * np.hanning(FRAME))) ** 2, BAND_EDGES, axis=1)
    decibels = 10 * np.log10(power + QUIETEST)
    return np.concatenate([segment.mean(axis=0) for segment in np.array_split(decibels, SEGMENTS)])
