"""Speaks text in a stock Piper voice. The same text always gives the same sound."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from streamsam.dsp.resample import Resampler
from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.speech.text.transcript import TONES, parts
from streamsam.typed_text import parse_json

# Shares of the voice's own phoneme lengths. Stock voices were trained on unhurried reading.
USUAL, BRISK, FASTEST = 0.85, 0.7, 0.5
PEAK = 0.7
AUDIBLE = 0.005  # of the peak; quieter ends are trimmed
SENTENCE_GAP_S, TONE_GAP_S = 0.15, 0.05
RATE_STEP_HZ = 50  # rates with a common factor need a small table of filter taps
TONE_S, TONE_HZ, TONE_PEAK = 0.25, 440.0, 0.15


class StockVoice:
    """Holds no state, so threads may share one."""

    def __init__(self, file: Path, threads: int) -> None:
        from piper import PiperConfig, PiperVoice

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            card = parse_json(Path(f"{file}.json").read_bytes())
            session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
            self._piper = PiperVoice(session, PiperConfig.from_dict(card))
            if (kind := card.get("phoneme_type", "espeak")) not in ("espeak", "text"):
                raise ValueError(f"its phonemes are {kind!r}, for which Piper would download more")
            self.language: str = card.get("language", {}).get("family") or card["espeak"]["voice"][:2]
            self.speak("Ready.", self._piper.config.sample_rate)
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise StreamSamError(f"cannot use {file} as a Piper voice: {error}") from error

    def speak(self, text: str, sample_rate: int, stretch: float = USUAL, semitones: float = 0.0) -> Samples:
        """The words, with a tone for each of `TONES`. Empty if `text` has nothing to pronounce.

        `semitones` moves the pitch and the formants together, as for a smaller or larger person.
        """
        gap = np.zeros(round(TONE_GAP_S * sample_rate), np.float32)
        sounds = [
            tone(sample_rate) if part in TONES else self._say(part, sample_rate, stretch, semitones)
            for part in parts(text)
        ]
        return np.concatenate([gap[:0], *[piece for sound in sounds for piece in (gap, sound)][1:]])

    def speak_within(self, text: str, sample_rate: int, room: int, semitones: float = 0.0) -> Samples:
        """As `speak`, but hurried to fit `room` samples if it can be, and never cut short."""
        stretch, sound = USUAL, self.speak(text, sample_rate, USUAL, semitones)
        while len(sound) > room and stretch > FASTEST and text not in TONES:
            # Phonemes last whole frames, so the sound shrinks less than it is asked to.
            stretch = max(FASTEST, 0.96 * stretch * (max(room, 0) / len(sound)) ** 1.4)
            sound = self.speak(text, sample_rate, stretch, semitones)
        return sound

    def _say(self, words: str, sample_rate: int, stretch: float, semitones: float) -> Samples:
        from piper import SynthesisConfig

        # Played faster, the voice is higher, so it is asked to speak that much more slowly.
        config, speed = self._piper.config, 2 ** (semitones / 12)
        scale = config.length_scale * stretch * speed
        rate = round(config.sample_rate * speed / RATE_STEP_HZ) * RATE_STEP_HZ
        manner = SynthesisConfig(length_scale=scale, noise_scale=0.0, noise_w_scale=0.0)
        # Piper reads [[...]] as phonemes, and eSpeak takes control characters as commands.
        plain = "".join(c if c.isprintable() and c not in "[]" else " " for c in words)
        gap, sentences = np.zeros(round(SENTENCE_GAP_S * rate)), self._piper.synthesize(plain, manner)
        pieces = [piece for sentence in sentences for piece in (gap, _trimmed(sentence.audio_float_array))]
        if not pieces:
            return np.zeros(0, np.float32)
        sound: np.ndarray = np.concatenate(
            [*pieces[1:], np.zeros(rate // 100)]
        )  # room for the resampler's delay
        return (PEAK * Resampler(rate, sample_rate).process(sound)).astype(np.float32)


@lru_cache(maxsize=1)
def load_voice(file: Path, threads: int = 1) -> StockVoice:
    return StockVoice(file, threads)


def tone(sample_rate: int) -> Samples:
    time = np.arange(round(TONE_S * sample_rate)) / sample_rate
    fade = np.minimum(1, np.minimum(time, TONE_S - time) / 0.02)
    return (TONE_PEAK * fade * np.sin(2 * np.pi * TONE_HZ * time)).astype(np.float32)


def _trimmed(sound: Samples) -> Samples:
    loud = np.flatnonzero(np.abs(sound) > AUDIBLE)
    return sound[loud[0] : loud[-1] + 1] if len(loud) else sound[:0]
