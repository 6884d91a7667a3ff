"""The engine for recordings: each phrase is spoken again at the time when it was said."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.dsp.streaming.intake import pieces
from streamsam.engines.protocol import Change, TranscriptEngine
from streamsam.engines.respeak.cutter import Cutter, Utterance
from streamsam.engines.respeak.models import locate, locate_voice
from streamsam.engines.respeak.recogniser import load_recogniser
from streamsam.engines.respeak.stock_voice import load_voice, tone
from streamsam.errors import SettingsError, StreamSamError
from streamsam.speech.text.transcript import Phrase, clock

if TYPE_CHECKING:
    from streamsam.settings import Settings

GAP_S = 0.12  # between phrases
SLACK_S = 0.6  # the voice hurries rather than move a phrase further than this
MAX_DRIFT_S = 3.0  # and no phrase moves further than this
LONGEST_S = 30.0
LOOK_AHEAD_S = 50.0  # the drift, a longest phrase, and the wait for the next one to be cut
NO_SPEECH = "No speech was recognised, so the output is silent."

log = logging.getLogger(__name__)


class FileEngine(TranscriptEngine):
    """Meets `Engine` with a long fixed delay, in which it sees how much room each phrase has.

    With a `script`, that is spoken and the input only gives the length. The output is made from
    `Phrase`s alone, so no sample of the input can reach it.
    """

    def __init__(
        self,
        settings: Settings,
        sample_rate: int,
        script: Sequence[Phrase] | None = None,
        semitones: float = 0.0,
    ) -> None:
        self.settings, self.sample_rate = settings, sample_rate
        self.latency_samples = self._samples(LOOK_AHEAD_S)
        self.transcript: list[Phrase] = []  # of the stream that was flushed last
        self._script, self._semitones = script, semitones
        if script is None:
            recogniser, voice = locate(settings)
            self._voice = load_voice(voice)
            self._recogniser = load_recogniser(recogniser, self._voice.language)
        else:
            self._voice = load_voice(locate_voice(settings))
        self.reset()

    @property
    def warnings(self) -> tuple[str, ...]:
        return (NO_SPEECH,) if self._cutter and not (self._phrases or self._cutter.hearing) else ()

    def process(self, block: Samples) -> Samples:
        out = [np.zeros(0, np.float32)]
        for piece in pieces(block):
            if self._cutter:
                self._recognise(self._cutter.cut(piece))
            self._taken += len(piece)
            due = self._taken - self.latency_samples + self._samples(MAX_DRIFT_S)
            while self._waiting and self._start(self._waiting[0]) < due:
                self._placed.append(self._place_next(end=None))
            out.append(self._emit(len(piece)))
        return np.concatenate(out)

    def prepare(self, settings: Settings) -> Change:
        raise SettingsError("respeak's settings cannot change in the middle of a recording")

    def flush(self) -> Samples:
        if self._cutter:
            self._recognise(self._cutter.finish())
        if self._script and self._start(self._script[-1]) > self._taken:
            late, end = clock(self._script[-1].start_s), clock(self._taken / self.sample_rate)
            raise StreamSamError(f"the transcript has a phrase at {late}, but the recording ends at {end}")
        self._place_last()
        tail, self.transcript = self._emit(self.latency_samples), self._phrases
        self.reset()
        return tail

    def discard(self) -> None:
        self._cutter = Cutter(self.sample_rate) if self._script is None else None
        self._phrases = list(self._script or ())
        self._waiting = deque(self._phrases)
        self._placed: deque[tuple[int, Samples]] = deque()  # each sound, and the sample where it begins
        self._taken = self._free = 0
        self._given = -self.latency_samples

    def _recognise(self, utterances: list[Utterance]) -> None:
        for utterance in utterances:
            if text := self._recogniser.words(utterance.samples):
                self._phrases.append(Phrase(round(utterance.start_s, 2), text))
                self._waiting.append(self._phrases[-1])

    def _place_next(self, end: int | None) -> tuple[int, Samples]:
        """Speak the first waiting phrase as soon after its time as the voice is free."""
        phrase, gap, slack = self._waiting.popleft(), self._samples(GAP_S), self._samples(SLACK_S)
        begin = max(self._start(phrase), self._free)
        wish = limit = begin + self._samples(LONGEST_S)
        if self._waiting:
            following = self._start(self._waiting[0]) - gap
            wish, limit = min(wish, following + slack), min(limit, following + self._samples(MAX_DRIFT_S))
        if end is not None:
            wish = min(wish, end + min(slack, begin - self._free))
        sound = self._voice.speak_within(phrase.text, self.sample_rate, wish - begin, self._semitones)
        if begin + len(sound) > limit:
            sound = self._skip(phrase, limit - begin)
        if len(sound):
            self._free = begin + len(sound) + gap
        return begin, sound

    def _place_last(self) -> None:
        """Place what is left, then pull it back from the end of the recording as far as it overhangs."""
        phrases, floor, gap = list(self._waiting), self._free, self._samples(GAP_S)
        placed = [self._place_next(self._taken) for _ in phrases]
        earliest = []
        for phrase, (_, sound) in zip(phrases, placed, strict=True):
            earliest.append(max(floor, self._start(phrase) - self._samples(MAX_DRIFT_S)))
            floor = earliest[-1] + len(sound) + gap if len(sound) else floor
        end, pulled = self._taken, []
        for phrase, (begin, sound), first in reversed(list(zip(phrases, placed, earliest, strict=True))):
            if first + len(sound) > end:
                sound = self._skip(phrase, end - first)
            if len(sound):
                pulled.append((min(begin, end - len(sound)), sound))
                end = pulled[-1][0] - gap
        self._placed.extend(reversed(pulled))

    def _skip(self, phrase: Phrase, room: int) -> Samples:
        """Half a phrase could mean its opposite, so one that does not fit is left out whole."""
        log.warning(
            "the phrase at %s was left out: it has more words than fit its time", clock(phrase.start_s)
        )
        sound = tone(self.sample_rate)
        return sound if len(sound) <= room else sound[:0]

    def _emit(self, count: int) -> Samples:
        out, first = np.zeros(count, np.float32), self._given
        self._given += count
        while self._placed and self._placed[0][0] < self._given:
            begin, sound = self._placed.popleft()
            now, later = np.split(sound, [self._given - begin])
            out[begin - first : begin - first + len(now)] = now
            if len(later):
                self._placed.appendleft((self._given, later))
        return out

    def _start(self, phrase: Phrase) -> int:
        return self._samples(phrase.start_s)

    def _samples(self, seconds: float) -> int:
        return round(seconds * self.sample_rate)
