"""The queue of a call, with stand-in models whose work the test lets through."""

import threading

import numpy as np
import pytest

from streamsam.engines import registry
from streamsam.engines.respeak import call_engine as module
from streamsam.engines.respeak.call_engine import FELL_BEHIND, MAX_WAIT_S, TOO_SLOW, CallEngine
from streamsam.engines.respeak.cutter import Utterance
from streamsam.errors import SettingsError
from streamsam.settings import Settings
from streamsam.speech.text.transcript import SKIPPED
from tests.rigs.sound_server import wait_for

SPEECH_RATE = 16000
BLOCK = SPEECH_RATE // 10
RESPEAK = Settings(preset="respeak")


class Blocks:
    """In the cutter's place: a block of a level other than 0 is an utterance of 4 s that says that number."""

    hearing = False

    def __init__(self, sample_rate):
        self.seconds = 0.0

    def cut(self, block):
        self.seconds += len(block) / SPEECH_RATE
        return [Utterance(0, self.seconds, np.full(4 * SPEECH_RATE, block[0]), 0)] if block.any() else []

    def finish(self):
        return []


class Call:
    """The recogniser, the voice, and the one who calls the engine."""

    def __init__(self):
        self.free, self.spoken_s, self.error, self.heard = threading.Event(), 1.0, None, []
        self.free.set()
        self.engine = CallEngine(self, self, RESPEAK, SPEECH_RATE)

    def words(self, speech):
        assert self.free.wait(60)
        if self.error:
            raise self.error
        return " ".join(f"{level:.0f}" for level in speech[:: 4 * SPEECH_RATE])

    def speak(self, text, sample_rate, stretch):
        return np.full(round(self.spoken_s * SPEECH_RATE) if text else 0, 0.5, np.float32)

    def run(self, seconds, say=0):
        out = []
        for index in range(round(seconds * 10)):
            before = self.engine.phrases
            out.append(self.engine.process(np.full(BLOCK, 0 if index else say, np.float32)))
            self.heard += self.engine.phrases[-1:] if self.engine.phrases is not before else ()
            if self.free.is_set():
                wait_for(lambda: not self.engine.working)
        assert {len(block) for block in out} == {BLOCK}
        return np.concatenate(out)


@pytest.fixture
def call(monkeypatch):
    monkeypatch.setattr(module, "Cutter", Blocks)
    call = Call()
    yield call
    call.free.set()
    call.engine.close()


def test_a_phrase_is_shown_when_it_is_spoken_and_process_does_not_wait(call):
    call.free.clear()
    assert not call.run(2, say=7).any()
    assert (call.engine.busy, call.engine.phrases) == (True, ())
    call.free.set()
    out = call.run(2)
    assert (set(out), (out == 0.5).sum()) == ({0, 0.5}, SPEECH_RATE)
    assert (call.engine.busy, call.engine.phrases, call.engine.warnings) == (False, ("7",), ())
    assert call.engine.wait_s == pytest.approx(2.05, abs=0.1)


def test_discard_drops_what_is_spoken_queued_and_in_work(call):
    call.spoken_s = 5
    assert call.run(0.5, say=1).any()
    call.run(0.5, say=2)
    call.free.clear()
    call.run(0.5, say=3)
    call.run(0.5, say=4)
    call.engine.discard()
    call.free.set()
    assert not call.run(10).any()
    assert call.run(1, say=5).any()
    assert call.heard == ["1", "5"]
    assert call.engine.wait_s < 0.5


def test_utterances_that_wait_are_recognised_together(call):
    call.free.clear()
    for number in (1, 2, 3, 4):
        call.run(0.5, say=number)
    call.free.set()
    call.run(5)
    assert call.heard == ["1", "2 3", "4"]


def test_slow_models_are_reported_and_old_words_give_way_to_a_tone(call):
    call.free.clear()
    call.run(7, say=1)
    assert call.engine.warnings == (TOO_SLOW,)
    for number in range(2, 10):
        call.run(4, say=number)
    assert call.engine.warnings == (FELL_BEHIND,)
    call.free.set()
    call.run(5)
    assert (set(call.heard[:-1]), call.heard[-1]) == ({SKIPPED}, "8 9")
    call.run(module.WARNING_S)
    assert call.engine.warnings == ()


def test_a_voice_that_is_slower_than_the_speaker_never_lags_without_bound(call):
    call.spoken_s = 6
    for number in range(1, 31):
        call.run(2, say=number)
        assert call.engine.wait_s <= MAX_WAIT_S
    assert call.engine.warnings == (FELL_BEHIND,)
    call.run(MAX_WAIT_S + 7)
    assert not call.engine.busy
    numbers = [int(text) for text in call.heard if text != SKIPPED]
    assert SKIPPED in call.heard
    assert numbers == sorted(set(numbers))
    assert numbers[-1] > 26


def test_a_failure_of_the_models_reaches_the_caller_once(call):
    call.error = RuntimeError("out of memory")
    with pytest.raises(RuntimeError, match="out of memory"):
        call.run(1, say=1)
    call.error = None
    call.engine.reset()
    assert call.run(1, say=2).any()


def test_flush_gives_all_that_is_left(call):
    out = [call.engine.process(np.full(BLOCK, number, np.float32)) for number in (1, 2)]
    assert (np.concatenate([*out, call.engine.flush()]) == 0.5).sum() == 2 * SPEECH_RATE
    assert not call.engine.busy


def test_only_other_models_need_another_engine(call):
    call.engine.prepare(RESPEAK.changed(hide=["age"]))()
    assert not registry.get("respeak").needs_rebuild(RESPEAK, RESPEAK.changed(hide=["age"]))
    for change in ({"preset": "strong"}, {"recogniser": "small"}, {"voice": "en_US-john-medium"}):
        assert registry.get("respeak").needs_rebuild(RESPEAK, RESPEAK.changed(**change))
        with pytest.raises(SettingsError, match="another engine"):
            call.engine.prepare(RESPEAK.changed(**change))
    assert registry.get("strong").needs_rebuild(strong := Settings(preset="strong"), RESPEAK)
    assert registry.get("strong").needs_rebuild(strong, strong.changed(latency="low"))
