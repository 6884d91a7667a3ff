"""The engine for calls: each phrase is spoken again as soon as a second thread has it ready."""

from __future__ import annotations

import os
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.preset import check_hide
from streamsam.engines.protocol import Change, Engine
from streamsam.engines.respeak.cutter import Cutter, Utterance
from streamsam.engines.respeak.models import locate, same_models
from streamsam.engines.respeak.recogniser import Recogniser, load_recogniser
from streamsam.engines.respeak.stock_voice import BRISK, USUAL, StockVoice, load_voice, tone
from streamsam.errors import SettingsError
from streamsam.speech.text.transcript import SKIPPED

if TYPE_CHECKING:
    from streamsam.settings import Settings

GAP_S = 0.12  # after each phrase
MAX_WAIT_S = 20.0  # a phrase that has not begun this long after it was said is skipped
JOINED_S = 10.0  # waiting utterances are recognised together up to this length, which costs little more
SLOW_WORK_S = 6.0  # from a phrase's end until its sound is ready
WARNING_S = 60.0
PHRASES_SHOWN = 8

_ADVICE = "Close busy programs, or choose a smaller recogniser: streamsam set --recogniser tiny"
TOO_SLOW = f"This machine is too slow for respeak, so you are heard late. {_ADVICE}"
FELL_BEHIND = f"Respeak fell behind, and a tone replaced some of your words. Pause more often. {_ADVICE}"


class _Ready(NamedTuple):
    said_s: float  # when its last word ended, on the stream's clock
    text: str
    sound: Samples


class _Job(NamedTuple):
    said_s: float
    result: Future[tuple[str, Samples]]


class CallEngine(Engine):
    """Meets `Engine` with a delay that varies. `process` never waits for the models.

    Time is counted in samples taken. Only text goes from the recogniser to the voice, so no sample of the
    input can reach the output. `phrases`, `warnings`, `wait_s` and `busy` may be read from any thread.
    """

    latency_samples = 0
    queues = True  # `discard` loses whole phrases here, not a few milliseconds

    def __init__(
        self, recogniser: Recogniser, voice: StockVoice, settings: Settings, sample_rate: int
    ) -> None:
        self.sample_rate = sample_rate
        self.phrases: tuple[str, ...] = ()  # the last few, each from the moment when it begins
        self.wait_s = 0.0  # from the end of the last phrase to its first sound
        self._recogniser, self._voice, self.settings = recogniser, voice, settings
        self._worker = ThreadPoolExecutor(1, "respeak")
        self._unwanted = threading.Event()
        self._taken = 0
        self._warning: tuple[str, float] = ("", 0.0)  # and until when
        self.discard()

    @classmethod
    def load(cls, settings: Settings, sample_rate: int) -> CallEngine:
        """Takes seconds, and leaves nothing to load later."""
        folder, file = locate(settings)
        threads = min(max((os.cpu_count() or 1) // 2, 1), 4)  # the rest is for the audio and the call
        voice = load_voice(file, threads)
        engine = cls(load_recogniser(folder, voice.language, threads), voice, settings, sample_rate)
        voice.speak("Ready.", sample_rate)
        engine.process(np.zeros(sample_rate // 10, np.float32))
        return engine

    @property
    def warnings(self) -> tuple[str, ...]:
        text, until_s = self._warning
        return (text,) if self._now_s < until_s else ()

    @property
    def busy(self) -> bool:
        """Whether something that was said has yet to come out."""
        return bool(self._cutter.hearing or self._heard or self._job or self._ready or len(self._playing))

    @property
    def working(self) -> bool:
        """Whether the models are at work on a phrase."""
        return self._job is not None and not self._job.result.done()

    def process(self, block: Samples) -> Samples:
        self._hear(self._cutter.cut(block))
        self._taken += len(block)
        self._collect()
        self._submit()
        self._skip_stale()
        return self._play(len(block))

    def prepare(self, settings: Settings) -> Change:
        if not same_models(self.settings, settings):
            raise SettingsError("another preset, recogniser or voice needs another engine")
        check_hide(settings)

        def change() -> None:
            self.settings = settings

        return change

    def flush(self) -> Samples:
        """Wait for the models, and give all that is left to say."""
        self._hear(self._cutter.finish())
        self._submit()
        while self._job:
            self._job.result.exception()
            self._collect()
            self._submit()
        tail = np.concatenate([self._playing, *(ready.sound for ready in self._ready)])
        self.reset()
        return tail

    def reset(self) -> None:
        self.discard()
        self.phrases, self.wait_s = (), 0.0

    def discard(self) -> None:
        """Drop whatever is being heard, worked on, queued or spoken."""
        self._unwanted.set()
        self._unwanted = threading.Event()
        self._cutter, self._cutter_s = Cutter(self.sample_rate), self._now_s
        self._heard: deque[Utterance] = deque()
        self._job: _Job | None = None
        self._owes_tone = False  # for utterances that were skipped behind the job
        self._ready: deque[_Ready] = deque()
        self._playing: Samples = np.zeros(0, np.float32)

    def close(self) -> None:
        self.discard()
        self._worker.shutdown(wait=False, cancel_futures=True)

    @property
    def _now_s(self) -> float:
        return self._taken / self.sample_rate

    def _hear(self, utterances: list[Utterance]) -> None:
        self._heard.extend(replace(u, end_s=self._cutter_s + u.end_s) for u in utterances)

    def _submit(self) -> None:
        if self._job or not self._heard:
            return
        joined = [self._heard.popleft()]
        while (
            self._heard and sum(len(u.samples) for u in (*joined, self._heard[0])) <= JOINED_S * SPEECH_RATE
        ):
            joined.append(self._heard.popleft())
        queued = len(self._playing) + sum(len(ready.sound) for ready in self._ready)
        behind = queued > SLOW_WORK_S * self.sample_rate or self._now_s > joined[0].end_s + SLOW_WORK_S
        speech = np.concatenate([utterance.samples for utterance in joined])
        result = self._worker.submit(self._work, speech, BRISK if behind else USUAL, self._unwanted)
        self._job = _Job(joined[-1].end_s, result)

    def _work(self, speech: Samples, stretch: float, unwanted: threading.Event) -> tuple[str, Samples]:
        """On the second thread."""
        text = "" if unwanted.is_set() else self._recogniser.words(speech)
        return text, self._voice.speak("" if unwanted.is_set() else text, self.sample_rate, stretch)

    def _collect(self) -> None:
        if not (job := self._job):
            return
        if self._now_s > job.said_s + SLOW_WORK_S and FELL_BEHIND not in self.warnings:
            self._warn(TOO_SLOW)
        if job.result.done():
            self._job = None
            text, sound = job.result.result()
            if len(sound):
                self._ready.append(_Ready(job.said_s, text, sound))
            if self._owes_tone:
                self._ready.append(_Ready(job.said_s, SKIPPED, tone(self.sample_rate)))
                self._owes_tone = False

    def _skip_stale(self) -> None:
        """One tone stands for all that is too old to say, and the newest words get their turn."""
        # An utterance that has waited half its time would be stale before the models were through with it.
        while self._heard and self._heard[0].end_s < self._now_s - MAX_WAIT_S / 2:
            self._heard.popleft()
            self._owes_tone = True
            self._warn(FELL_BEHIND)
        oldest_s = self._now_s - MAX_WAIT_S
        if any(ready.said_s < oldest_s and ready.text != SKIPPED for ready in self._ready):
            fresh = [ready for ready in self._ready if ready.said_s >= oldest_s]
            self._ready = deque([_Ready(oldest_s, SKIPPED, tone(self.sample_rate)), *fresh])
            self._warn(FELL_BEHIND)

    def _play(self, count: int) -> Samples:
        if self._ready and not len(self._playing):
            said_s, text, sound = self._ready.popleft()
            if text != SKIPPED:
                self.wait_s = self._now_s - said_s
            self.phrases = (*self.phrases, text)[-PHRASES_SHOWN:]
            self._playing = np.pad(sound, (0, round(GAP_S * self.sample_rate)))
        out, self._playing = np.split(self._playing, [count])
        return np.pad(out, (0, count - len(out)))

    def _warn(self, text: str) -> None:
        self._warning = text, self._now_s + WARNING_S
