"""Moves pitch, formants and mean spectrum to those of another voice, and keeps the intonation."""

import math

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.envelope import RATIO_RANGE, envelope, resampled, stretched
from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import BINS, FRAME_RATE, FREQUENCIES, NEPERS_PER_DB
from streamsam.engines.spectral.target_voice import NEUTRAL_HZ, TargetVoice
from streamsam.speech.analysis import Analysis
from streamsam.speech.habits import ENVELOPE_CURVES, ENVELOPE_HZ, Habits

FORMANT_STEP = 0.085  # log ratio of the formants between a neutral voice and a typical man's or woman's
# The speaker's own are moved further than that, which makes up for the other signs of gender.
OWN_FORMANT_STEP = 0.12
REGISTER_WIDTH = 0.2  # log pitch over which a speaker's likely register turns from low to high
GLIDE = 0.25  # share of the way to a new ratio that one frame covers
LEVELLING_LIMIT_DB = 12.0
LEVELLING_DOUBT = 0.3 * FRAME_RATE  # voiced frames; the first vowel is not the speaker's mean spectrum
RETUNE_EVERY = 4  # frames

_LAGS = np.subtract.outer(np.arange(len(ENVELOPE_HZ)), np.arange(len(ENVELOPE_HZ)))
_BLUR = bands.averages(np.exp(-0.5 * (_LAGS / 1.5) ** 2) * (abs(_LAGS) < 6))
_WIDTHS = ENVELOPE_CURVES.sum(axis=1)


class Shift:
    def __init__(self, average_envelope_db: Floats) -> None:
        self._average_db = average_envelope_db
        self._tone = np.ones(BINS)
        self._log_ratio: float | None = None
        self._log_formants = 0.0
        self._frames = 0

    @property
    def semitones(self) -> float:
        """By how much the pitch is being moved."""
        return 12 * (self._log_ratio or 0.0) / math.log(2)

    def process(self, power: Floats, frame: Analysis, habits: Habits, voice: TargetVoice) -> None:
        """Write into `power` the frame as `voice` would have said it."""
        self._follow(habits, voice)
        # Until a pitch is heard, as in a whisper, only the drawn part of the voice applies.
        ratio = math.exp(self._log_ratio) if self._log_ratio is not None else voice.pitch_hz / NEUTRAL_HZ
        formants = math.exp(self._log_formants)
        if self._frames % RETUNE_EVERY == 0:
            self._tune(habits, voice, formants)
        self._frames += 1
        moved = stretched(frame.samples, ratio)
        harmonics = moved / (envelope(moved, ratio * frame.last_pitch_hz) + 1e-30)
        power[:] = harmonics * resampled(frame.envelope, 1 / formants) * self._tone

    def _tune(self, habits: Habits, voice: TargetVoice, formants: float) -> None:
        """Set the fixed colouring that gives the speaker's shifted mean spectrum what it lacks."""
        trust = voice.levelling * habits.frames / (habits.frames + LEVELLING_DOUBT)
        size = math.exp(FORMANT_STEP * voice.register)
        wanted_db = np.interp(ENVELOPE_HZ / size, ENVELOPE_HZ, self._average_db)
        own_db = np.interp(ENVELOPE_HZ / formants, ENVELOPE_HZ, habits.envelope_db) if trust else wanted_db
        lacking_db = (_BLUR @ (wanted_db - own_db)).clip(-LEVELLING_LIMIT_DB, LEVELLING_LIMIT_DB)
        tone_db = trust * lacking_db + voice.colour_db
        before, after = np.exp(2 * NEPERS_PER_DB * np.array([own_db, own_db + tone_db])) @ _WIDTHS
        self._tone = before / after * np.exp(2 * NEPERS_PER_DB * np.interp(FREQUENCIES, ENVELOPE_HZ, tone_db))

    def _follow(self, habits: Habits, voice: TargetVoice) -> None:
        if not habits.frames:
            self._log_formants = FORMANT_STEP * voice.register
            return
        ratio = math.log(min(max(voice.pitch_hz / habits.pitch_hz, RATIO_RANGE[0]), RATIO_RANGE[1]))
        register = math.tanh(math.log(habits.pitch_hz / NEUTRAL_HZ) / REGISTER_WIDTH)
        formants = FORMANT_STEP * voice.register - OWN_FORMANT_STEP * register
        if self._log_ratio is None:  # no glide from the true voice
            self._log_ratio, self._log_formants = ratio, formants
        self._log_ratio += GLIDE * (ratio - self._log_ratio)
        self._log_formants += GLIDE * (formants - self._log_formants)
