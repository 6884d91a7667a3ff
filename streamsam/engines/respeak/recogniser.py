"""Turns an utterance into its words, or says why it will not vouch for any."""

import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import SettingsError, StreamSamError
from streamsam.speech.text.transcript import FOREIGN, MAX_CHARACTERS, UNCLEAR
from streamsam.speech.text.words import Word

# Whisper was trained on 30 s windows. Half of one takes a third of the time, but now and then makes it
# say a phrase twice, so an answer that repeats itself is checked in a full one.
SHORT_WINDOW_S, FULL_WINDOW_S = 15, 30
LEAD_S, PEAK = 0.2, 0.5
TOKENS_PER_S, SPARE_TOKENS = 8, 16  # fast English has about 5 a second
OTHER_SCRIPT_TOKENS, MOST_TOKENS = 3, 224  # times as many, in Hindi or Greek; and all that Whisper writes
COMMON_TOKENS = 12_000  # Whisper's vocabulary is in order of frequency

# Probabilities:
NO_SPEECH, PERHAPS_NO_SPEECH = 0.6, 0.3
OWN_LANGUAGE, OTHER_LANGUAGE = 0.5, 0.9
# Mean log-probabilities of a token:
CONFIDENT, CONFIDENT_IN_DOUBT, GUESSING = -0.8, -0.7, -1.5
TRANSLATION_MARGIN = 0.1
LOOP_RATIO = 2.4  # text that compresses better than this is a loop; faster-whisper's own limit
CHANT_WORDS = 4  # one word this often, and no other, is what Whisper makes of humming


class _Reading(NamedTuple):
    text: str
    confidence: float
    no_speech: float
    finished: bool
    tokens: list[int]

    @property
    def is_noise(self) -> bool:
        most = PERHAPS_NO_SPEECH if self.confidence < GUESSING else NO_SPEECH
        return self.no_speech > most or not _words(self.text)

    @property
    def loops(self) -> bool:
        data, words = self.text.encode(), _words(self.text)
        chant = len(words) >= CHANT_WORDS and len(set(words)) == 1
        return chant or len(data) > LOOP_RATIO * len(zlib.compress(data))


class Encoded(NamedTuple):
    """An utterance as Whisper has taken it in, to be read in any language."""

    speech: Samples
    limit: int
    features: Any
    chances: dict[str, float]  # of each language


class Recogniser:
    """Each utterance is heard by itself, so that one mistake cannot prompt the next."""

    def __init__(self, folder: Path, language: str, threads: int) -> None:
        from faster_whisper import WhisperModel
        from faster_whisper.tokenizer import Tokenizer

        try:
            self._whisper = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)
        except Exception as error:  # the tokenizer's errors have no narrower class
            raise StreamSamError(f"cannot use {folder} as a model for faster-whisper: {error}") from error
        if not self._whisper.model.is_multilingual:
            raise StreamSamError(
                f"{folder} knows English alone, so it could not tell when you speak another language; "
                "use a multilingual model"
            )
        if language not in self._whisper.supported_languages:
            raise StreamSamError(f"the recogniser does not know the voice's language, {language!r}")
        self._language = f"<|{language}|>"
        self._tokens = tokens = Tokenizer(self._whisper.hf_tokenizer, True, "transcribe", language)
        self._suppressed = [-1, *tokens.non_speech_tokens, tokens.translate, tokens.transcribe]

    def words(self, speech: Samples) -> str:
        """Of up to 14 s at 16 kHz: the words, `UNCLEAR`, `FOREIGN`, or "" if nobody speaks."""
        speech, limit = _prepared(speech)
        encoded, reading = self._hear(speech, self._encode(speech, SHORT_WINDOW_S), self._language, limit)
        if reading.is_noise:
            return ""
        others = dict(self._whisper.model.detect_language(encoded)[0])
        in_doubt = others.pop(self._language) < OWN_LANGUAGE
        if in_doubt and self._is_foreign(encoded, reading, others, limit):
            return FOREIGN
        whole = reading.finished and not reading.loops and len(reading.text) <= MAX_CHARACTERS
        confident = reading.confidence >= (CONFIDENT_IN_DOUBT if in_doubt else CONFIDENT)
        return reading.text if whole and confident else UNCLEAR

    def check_language(self, language: str) -> None:
        if language not in (known := self._whisper.supported_languages):
            raise SettingsError(f"unknown language {language!r}; choose from {', '.join(sorted(known))}")

    def encode(self, speech: Samples) -> Encoded:
        speech, limit = _prepared(speech)
        features = self._encode(speech, SHORT_WINDOW_S)
        chances = self._whisper.model.detect_language(features)[0]
        return Encoded(speech, limit, features, {token.strip("<|>"): chance for token, chance in chances})

    def timed_words(self, utterance: Encoded, language: str) -> list[Word]:
        """The likeliest words, doubtful ones too, with their times in the utterance."""
        from faster_whisper.tokenizer import Tokenizer

        limit = min(utterance.limit * (1 if language == "en" else OTHER_SCRIPT_TOKENS), MOST_TOKENS)
        encoded, reading = self._hear(utterance.speech, utterance.features, f"<|{language}|>", limit)
        if not _words(reading.text):
            return []
        tokens = Tokenizer(self._whisper.hf_tokenizer, True, "transcribe", language)
        frames = len(utterance.speech) // self._whisper.feature_extractor.hop_length
        (aligned,) = self._whisper.find_alignment(tokens, [reading.tokens], encoded, frames)
        words: list[Word] = []
        for found in aligned:
            text = found["word"].strip()
            if _words(text):
                start_s, end_s = (max(float(found[edge]) - LEAD_S, 0.0) for edge in ("start", "end"))
                words.append(Word(start_s, end_s, text, language, self._is_common(text)))
            elif words:
                words[-1] = replace(words[-1], text=words[-1].text + text)
        return words

    def _is_common(self, word: str) -> bool:
        first, *more = self._tokens.encode(f" {max(_words(word), key=len)}")
        return not more and first < COMMON_TOKENS

    def _hear(self, speech: Samples, encoded: Any, language: str, limit: int) -> tuple[Any, _Reading]:
        reading = self._read(encoded, language, limit)
        if not reading.is_noise and (repeats(reading.text) or not reading.finished):
            encoded = self._encode(speech, FULL_WINDOW_S)
            reading = self._read(encoded, language, limit)
        return encoded, reading

    def _is_foreign(self, encoded: Any, reading: _Reading, others: dict[str, float], limit: int) -> bool:
        """Told to write one language, Whisper translates any other, and with great confidence.

        Its guess of the language is no test alone, since it takes an accent for the language behind it.
        So the words must read better in the voice's language than in the likeliest of the `others`.
        """
        other = max(others, key=others.__getitem__)
        if others[other] >= OTHER_LANGUAGE:
            return True
        rival = self._read(encoded, other, limit)
        margin = 0.0 if _words(rival.text) == _words(reading.text) else TRANSLATION_MARGIN
        return not rival.loops and rival.confidence + margin > reading.confidence

    def _encode(self, speech: Samples, window_s: int) -> Any:
        padded = np.pad(speech, (0, window_s * SPEECH_RATE - len(speech)))
        return self._whisper.encode(self._whisper.feature_extractor(padded, padding=0))

    def _read(self, encoded: Any, language: str, limit: int) -> _Reading:
        tokens = self._tokens
        prompt = [tokens.sot, tokens.tokenizer.token_to_id(language), tokens.transcribe, tokens.no_timestamps]
        (result,) = self._whisper.model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=2 * limit,  # CTranslate2 keeps half for the prompt
            suppress_tokens=self._suppressed,
            return_scores=True,
            return_no_speech_prob=True,
        )
        count = len(result.sequences_ids[0])
        text = " ".join(tokens.decode(result.sequences_ids[0]).split())
        confidence = result.scores[0] * count / (count + 1)  # the end of the text is a token too
        return _Reading(text, confidence, result.no_speech_prob, count < limit, result.sequences_ids[0])


@lru_cache(maxsize=1)
def load_recogniser(folder: Path, language: str, threads: int = 1) -> Recogniser:
    return Recogniser(folder, language, threads)


def repeats(text: str) -> bool:
    """Whether `text` says its opening twice over, or any three words twice."""
    words = _words(text)
    triples = list(zip(words, words[1:], words[2:], strict=False))
    twice = any(words[:count] == words[count : 2 * count] for count in (1, 2) if len(words) >= 2 * count)
    return twice or len(set(triples)) < len(triples)


def _prepared(speech: Samples) -> tuple[Samples, int]:
    """The speech at a usual level and after a moment of silence, and the most tokens that it can hold."""
    speech = np.pad(speech * (PEAK / (np.abs(speech).max() + 1e-4)), (round(LEAD_S * SPEECH_RATE), 0))
    return speech, SPARE_TOKENS + TOKENS_PER_S * len(speech) // SPEECH_RATE


def _words(text: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in text.lower()).split()
