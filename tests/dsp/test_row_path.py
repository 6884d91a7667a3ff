import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.dsp.limiter import CEILING
from streamsam.dsp.streaming.row_path import RowPath
from streamsam.dsp.streaming.row_state import RowState

SHAPES = st.tuples(
    st.sampled_from([8000, 11025, 12347, 16000, 24000, 44100, 192000]),
    st.sampled_from([480, 960]),
    st.sampled_from([1, 3]),
)


def make_path(sample_rate, hop=960, hops=1, rows=1):
    path = RowPath(state := RowState(), sample_rate, rate=24000, hop=hop, hops=hops)
    state.grow(rows)
    return path


def unchanged(_, sound):
    return sound


@settings(max_examples=25)
@given(SHAPES, st.sampled_from([300, 1000, 3000]))
def test_a_tone_comes_out_after_the_stated_delay(shape, hz):
    path, rate = make_path(*shape), shape[0]
    time_s, delay = np.arange(rate // 2) / rate, path.latency_samples(0)
    out = path.process({0: 0.5 * np.sin(2 * np.pi * hz * time_s)}, unchanged)[0][rate // 4 :]
    phases = 2 * np.pi * hz * (time_s[rate // 4 :] - delay / rate)
    (sine, cosine), residue, *_ = np.linalg.lstsq(np.array([np.sin(phases), np.cos(phases)]).T, out)
    assert abs(np.hypot(sine, cosine) - 0.5) < 0.005
    assert abs(np.arctan2(cosine, sine)) < 2 * np.pi * hz * 0.51 / rate
    assert residue / len(out) < 1e-6


@settings(max_examples=25)
@given(SHAPES, st.integers(0, 2**32))
def test_a_row_is_the_same_however_it_and_its_neighbours_are_cut(shape, seed):
    rng, length = np.random.default_rng(seed), shape[0] // 3
    sounds = [rng.normal(0, 0.5, length), np.full(length, np.nan), rng.normal(0, 9, length)]
    cut = [np.split(sound, np.sort(rng.integers(length, size=6))) for sound in sounds]
    path = make_path(*shape, rows=3)
    outs = [path.process(dict(enumerate(blocks)), unchanged) for blocks in zip(*cut, strict=True)]
    for row, sound in enumerate(sounds):
        alone = make_path(*shape).process({0: sound}, unchanged)[0]
        assert np.array_equal(np.concatenate([out[row] for out in outs]), alone)
        assert np.abs(alone).max() <= 1


def test_a_loud_engine_is_limited():
    out = make_path(24000).process({0: np.sin(np.arange(9000) / 9)}, lambda _, sound: 5 * sound)[0]
    assert 0.9 < np.abs(out).max() <= CEILING + 1e-6


def test_an_offset_makes_no_thump_at_either_end():
    path = make_path(16000)
    out = path.process({0: np.full(8000, 0.4)}, unchanged)[0]
    tail = path.process({0: path.rest(0, 2000)}, unchanged)[0]
    assert max(np.abs(out).max(), np.abs(tail).max()) < 1e-6
