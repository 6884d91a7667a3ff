"""A speaker's usual pitch and mean spectrum, and the moment when someone else takes over."""

import math

import numpy as np

from streamsam.calibration import ENVELOPE_POINTS, Calibration
from streamsam.dsp import bands
from streamsam.dsp.pitch import HIGHEST_HZ, LOWEST_HZ
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.stft import FRAME_RATE, TINY

ENVELOPE_HZ = bands.spaced(ENVELOPE_POINTS, 0, SPEECH_RATE / 2)
ENVELOPE_CURVES = bands.curves(ENVELOPE_HZ)
_ENVELOPE_MEANS = bands.averages(ENVELOPE_CURVES)

CELLS_PER_SEMITONE = 2
CELLS = round(12 * math.log2(HIGHEST_HZ / LOWEST_HZ) * CELLS_PER_SEMITONE) + 1
MEMORY = 12 * FRAME_RATE  # voiced frames; long enough that a sentence's melody does not move the median
CALIBRATION_WORTH = 4 * FRAME_RATE

# Another speaker shows as a pitch that stays far from the median (Page's cumulative sum, in semitones).
CHANGE_SLACK = 5.5
CHANGE_CAP = 11.0
CHANGE_THRESHOLD = 150.0
SAME_SPEAKER_SEMITONES = 4.0

LEAST_VOICED_S = 0.2


def semitones(pitch_hz: float, above_hz: float) -> float:
    return 12 * math.log2(pitch_hz / above_hz)


def _count(counts: Floats, cell: float, keep: float) -> float:
    """Add a pitch to a fading histogram, and return the median cell."""
    counts *= keep
    counts[int(cell + 0.5)] += 1
    below = counts.cumsum()
    index = int(below.searchsorted(half := below[-1] / 2))
    return index + 0.5 - float((below[index] - half) / counts[index])


def _cell(pitch_hz: float) -> float:
    return min(max(semitones(pitch_hz, LOWEST_HZ) * CELLS_PER_SEMITONE, 0.0), CELLS - 1.0)


class Habits:
    """A fading median of the pitch and mean of the envelope, over voiced frames."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        self.frames = 0.0
        self.pitch_hz = 0.0
        self.envelope_db = np.zeros(ENVELOPE_POINTS)
        self._counts = np.zeros(CELLS)
        if calibration is not None:
            self.frames, self.pitch_hz = CALIBRATION_WORTH, calibration.pitch_hz
            self.envelope_db += calibration.envelope_db
            spread = np.exp(
                -0.5 * ((np.arange(CELLS) - _cell(self.pitch_hz)) / (2 * CELLS_PER_SEMITONE)) ** 2
            )
            self._counts += self.frames * spread / spread.sum()

    def add(self, pitch_hz: float, envelope_db: Floats, keep: float = 1 - 1 / MEMORY) -> None:
        self.frames = self.frames * keep + 1
        median = _count(self._counts, _cell(pitch_hz), keep)
        self.pitch_hz = LOWEST_HZ * 2 ** (median / CELLS_PER_SEMITONE / 12)
        self.envelope_db += (envelope_db - self.envelope_db) / self.frames

    def calibration(self) -> Calibration | None:
        if self.frames < LEAST_VOICED_S * FRAME_RATE:
            return None
        return Calibration(self.pitch_hz, tuple(self.envelope_db.round(2).tolist()))


def envelope_shape(envelope: Floats) -> Floats:
    """The envelope in dB at `ENVELOPE_HZ`, less its mean."""
    means = _ENVELOPE_MEANS @ envelope
    levels_db = 10 * np.log10(means + (1e-7 * means.max() + TINY))
    return levels_db - levels_db.sum() / ENVELOPE_POINTS


class Follower:
    """The habits of whoever speaks now. The one before is remembered, for people who take turns."""

    def __init__(self, calibration: Calibration | None = None) -> None:
        self.habits = Habits(calibration)
        self._other = Habits()
        self._newcomer = Habits()
        self._evidence = 0.0  # of a higher voice if positive, of a lower one if negative

    def add(self, pitch_hz: float, shape_db: Floats) -> None:
        self.habits.add(pitch_hz, shape_db)
        away = min(max(semitones(pitch_hz, self.habits.pitch_hz), -CHANGE_CAP), CHANGE_CAP)
        side = math.copysign(1.0, self._evidence or away)
        evidence = max(0.0, abs(self._evidence) + side * away - CHANGE_SLACK)
        if evidence and not self._evidence:
            self._newcomer = Habits()
        self._evidence = side * evidence
        if evidence:
            self._newcomer.add(pitch_hz, shape_db)
        if evidence > CHANGE_THRESHOLD:
            self._hand_over()

    def _hand_over(self) -> None:
        other, newcomer = self._other, self._newcomer
        returns = other.frames and abs(semitones(newcomer.pitch_hz, other.pitch_hz)) < SAME_SPEAKER_SEMITONES
        self.habits, self._other = other if returns else newcomer, self.habits
        self._evidence = 0.0


class Accumulator(Follower):
    """For a recording of one person: nobody takes over, and nothing fades."""

    def add(self, pitch_hz: float, shape_db: Floats) -> None:
        self.habits.add(pitch_hz, shape_db, keep=1.0)
