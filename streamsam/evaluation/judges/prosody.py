"""Features of timing and intonation alone: nothing of timbre, and nothing of how high the voice is."""

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.judges.pitch import HOP, pitch_track

PAUSE_DB = 25  # below the loud frames
RHYTHM_EDGES_HZ = (0.5, 2, 3, 4, 5.5, 7, 10, 15, 25)  # of the loudness curve; syllables lie near 4
LONGEST_STEP = 4  # semitones from frame to frame; a longer one is the tracker's error
WIDEST_MELODY = 10  # semitones from the median; the tracker's octave errors would tell how high a voice is
PERCENTILES = (5, 25, 75, 95)


def prosody_features(samples: Samples) -> np.ndarray:
    semitones = 12 * np.log2(pitch_track(samples))
    voiced = np.isfinite(semitones)
    melody = semitones[voiced] - np.median(semitones[voiced]) if voiced.any() else np.zeros(0)
    melody = melody[np.abs(melody) < WIDEST_MELODY]
    steps = np.diff(semitones)
    steps = steps[np.abs(steps) < LONGEST_STEP]
    power = np.square(np.pad(samples, (0, -len(samples) % HOP))).reshape(-1, HOP).mean(axis=1)
    level_db = 10 * np.log10(power + 1e-12)
    level_db = np.maximum(level_db - np.percentile(level_db, 95), -PAUSE_DB)
    speaking = level_db > -PAUSE_DB
    spreads = [_spread(x) for x in (melody, steps, level_db[speaking], np.diff(level_db))]
    lengths = [_run_lengths(x) for x in (voiced, speaking, ~speaking)]
    return np.concatenate([*spreads, *lengths, _rhythm(level_db)]).astype(np.float32)


def _spread(values: np.ndarray) -> np.ndarray:
    values = values if len(values) else np.zeros(1)
    return np.array([values.mean(), values.std(), *np.percentile(values, PERCENTILES)])


def _run_lengths(flags: np.ndarray) -> np.ndarray:
    """The share of frames flagged, the runs per frame, and the mean and deviation of their log lengths."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    logs = np.log(edges[1::2] - edges[::2]) if len(edges) else np.zeros(1)
    return np.array([flags.mean(), len(edges) / 2 / len(flags), logs.mean(), logs.std()])


def _rhythm(level_db: np.ndarray) -> np.ndarray:
    """How the loudness curve's variance is shared among slow and fast changes."""
    size = max(len(level_db), 4 * SPEECH_RATE // HOP)
    power = np.abs(np.fft.rfft(level_db - level_db.mean(), size)) ** 2
    bands = np.histogram(np.fft.rfftfreq(size, HOP / SPEECH_RATE), RHYTHM_EDGES_HZ, weights=power)[0]
    return np.sqrt(bands / (bands.sum() + 1e-9))
