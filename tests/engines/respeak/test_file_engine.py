"""Where phrases land in a recording. A stand-in voice holds each phrase's number as its level."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.driver import Driver
from streamsam.engines.respeak import file_engine
from streamsam.engines.respeak.stock_voice import FASTEST, USUAL, StockVoice
from streamsam.errors import StreamSamError
from streamsam.files.channels import mask_channels
from streamsam.settings import Settings
from streamsam.speech.text.transcript import Phrase

RATE = 2000


class Levels(StockVoice):
    def __init__(self):
        pass

    def speak(self, text, sample_rate, stretch=USUAL, semitones=0):
        number, seconds = map(float, text.split())
        return np.full(round(seconds * sample_rate * stretch / USUAL), number, np.float32)


def dub(rows, seconds, block=4096):
    """`rows` are each phrase's start and spoken length."""
    script = [Phrase(start, f"{number} {length}") for number, (start, length) in enumerate(rows, 1)]
    with mock.patch.multiple(file_engine, locate_voice=mock.DEFAULT, load_voice=lambda file: Levels()):
        engine = file_engine.FileEngine(Settings(preset="respeak"), RATE, script)
    sound = np.full((round(seconds * RATE), 1), -1, np.float32)
    blocks = (sound[start : start + block] for start in range(0, len(sound), block))
    driver = Driver(engine.settings, 16_000)  # an adopted engine keeps its own rate
    masked = mask_channels(blocks, driver, {driver.adopt(engine): slice(0, 1)}, "test")
    return np.concatenate([np.zeros((0, 1)), *masked])[:, 0]


def span(out, number):
    where = np.flatnonzero(out == number)
    return (where[0] / RATE, (where[-1] + 1) / RATE) if len(where) else None


@given(st.lists(st.tuples(st.floats(0, 15), st.floats(0.2, 20)), max_size=12), st.floats(0, 60))
def test_phrases_stay_whole_in_order_and_near_their_time(steps, rest):
    starts = np.cumsum([step for step, _ in steps]).round(2)
    rows, seconds = [(s, n) for s, (_, n) in zip(starts, steps, strict=True)], max(starts, default=0) + rest
    out = dub(rows, seconds)
    assert len(out) == round(seconds * RATE)
    assert not (out == -1).any()
    np.testing.assert_array_equal(out, dub(rows, seconds, block=777))
    last_end = 0
    for number, (start, length) in enumerate(rows, 1):
        if found := span(out, number):
            assert found[0] >= last_end
            assert abs(found[0] - start) <= file_engine.MAX_DRIFT_S + 0.001
            assert (out == number).sum() / RATE == pytest.approx(found[1] - found[0])
            assert found[1] - found[0] >= length * FASTEST / USUAL - 0.001
            last_end = found[1]


def test_a_phrase_with_room_starts_on_time_at_the_usual_pace():
    out = dub([(1, 2), (70, 3), (118, 1)], 120)
    assert [span(out, number) for number in (1, 2, 3)] == [(1, 3), (70, 73), (118, 119)]


def test_a_fast_talker_is_hurried_and_does_not_drift():
    out = dub([(4 * n, 5) for n in range(30)], 120)
    assert all(abs(span(out, n + 1)[0] - 4 * n) <= file_engine.SLACK_S for n in range(30))


def test_the_last_phrase_starts_early_rather_than_lose_its_end():
    assert span(dub([(3, 2.5)], 5), 1) == (2.5, 5)


def test_a_phrase_that_cannot_fit_becomes_a_tone_and_is_reported(caplog):
    out = dub([(1, 20), (3, 1)], 10)
    assert (span(out, 1), span(out, 2)) == (None, (3, 4))
    assert 0.1 < np.abs(out[RATE : 2 * RATE]).max() < 0.2
    assert "the phrase at 0:01.00 was left out" in caplog.text


def test_the_transcript_of_a_longer_recording_is_refused():
    with pytest.raises(StreamSamError, match=r"phrase at 1:01\.00, but the recording ends at 0:10\.00"):
        dub([(61, 1)], 10)
