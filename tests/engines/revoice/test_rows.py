"""Streams that share one state, and know nothing of each other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam import Masker, MaskerPool, StreamSamError
from streamsam.engines.revoice.network import Network
from tests.engines.revoice.sounds import speech

pytestmark = pytest.mark.slow

SAMPLES = 9600
NEIGHBOURS = {
    "silence": np.zeros(SAMPLES),
    "noise": np.random.default_rng(0).standard_normal(SAMPLES),
    "nan": np.resize([np.nan, np.inf, 1e300], SAMPLES),
    "speech": speech(0.6, speed=0.6),
}


@pytest.fixture(scope="module")
def alone():
    return Masker(seed=1).process(speech(0.6))


@settings(max_examples=6)
@given(
    names=st.lists(st.sampled_from(list(NEIGHBOURS)), min_size=1, max_size=3),
    event=st.sampled_from(["remove", "reset", "flush", "wait", "add"]),
    when=st.integers(0, 9),
    lag=st.integers(0, 700),
)
def test_a_row_does_not_depend_on_its_neighbours(alone, names, event, when, lag):
    pool, out = MaskerPool(), []
    others = {pool.add(hide=["identity"]): NEIGHBOURS[name] for name in names}
    mine, first = pool.add(seed=1), min(others)
    pool.process({first: others[first][:lag]})
    for index, span in enumerate(np.split(np.arange(SAMPLES), 10)):
        if index == when and event == "add":
            others[pool.add()] = NEIGHBOURS["speech"]
        elif index == when:
            getattr(pool, event, lambda _: None)(first)
            if event in ("remove", "wait"):
                del others[first]
        blocks = {stream: sound[span] for stream, sound in (others | {mine: speech(0.6)}).items()}
        out.append(pool.process(blocks)[mine])
    assert alone.any()
    assert np.array_equal(np.concatenate(out), alone)


def test_rows_with_a_whole_hop_share_one_run_of_the_network(monkeypatch):
    pool, hear, runs = MaskerPool(sample_rate=8000), Network.hear, []
    monkeypatch.setattr(Network, "hear", lambda *args: runs.append(len(args[2])) or hear(*args))
    lengths = [pool.block_samples + more for more in (0, 7, -1, 100)]
    outs = pool.process({pool.add(): np.zeros(length) for length in lengths})
    assert ([len(out) for out in outs.values()], runs) == (lengths, [3])


def test_a_freed_row_keeps_nothing(alone):
    pool = MaskerPool()
    last = pool.add(seed=9, hide=["identity"], pitch=3)
    pool.process({last: speech(1)[:-77]})
    ended, rows = pool[last], pool._rows
    pool.remove(last)
    for column in (
        column for state in (rows._sound, rows._speaker, rows._choice) for column in state.columns
    ):
        assert np.array_equal(column[0], column.blank)
    with pytest.raises(StreamSamError, match="has ended"):
        ended.process(speech(0.1))
    following = pool.add(seed=1)
    assert pool[following]._engine.row == 0
    assert np.array_equal(pool.process({following: speech(0.6)})[following], alone)


def test_streams_without_a_seed_have_voices_of_their_own():
    pool = MaskerPool()
    assert not np.array_equal(*pool.process({pool.add(): speech(0.5) for _ in range(2)}).values())


def test_a_refused_stream_takes_no_row():
    pool = MaskerPool()
    for options, cause in ({"device": "cuda"}, "one model and device"), ({"goal": {"age": "old"}}, "goal"):
        with pytest.raises(StreamSamError, match=cause):
            pool.add(**options)
    assert pool[pool.add()]._engine.row == 0
