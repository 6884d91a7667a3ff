import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from streamsam.dsp.streaming.row_state import RowState
from streamsam.engines.revoice import features as layout
from streamsam.engines.revoice.vocoder import Vocoder
from tests.engines.revoice.sounds import level_db, pitch_hz

FRAMES = 4  # in a hop
ONE = np.arange(1)


def make_vocoder(seeds=(0,)):
    vocoder = Vocoder(state := RowState())
    state.grow(len(seeds))
    for row, seed in enumerate(seeds):
        vocoder.seed(row, np.random.default_rng(seed))
    return vocoder


def babble(seed, audible):
    """(hops, FRAMES, features)."""
    rng = np.random.default_rng(seed)
    hops = np.tile(layout.SILENCE.astype(float), (len(audible), FRAMES, 1))
    hops[audible, :, layout.ENVELOPE] = -6
    hops[..., layout.APERIODICITY] = -30
    hops[..., layout.LOG_PITCH] = np.log(rng.uniform(80, 300, hops.shape[:2]))
    hops[..., layout.VOICING] = rng.uniform(0, 1, hops.shape[:2])
    return hops


def sustained(envelope=-6.0, hz=200.0, voicing=1.0, hops=12):
    frames = np.tile(layout.SILENCE.astype(float), (FRAMES, 1))
    frames[:, layout.ENVELOPE], frames[:, layout.APERIODICITY] = envelope, -30
    frames[:, layout.LOG_PITCH], frames[:, layout.VOICING] = np.log(hz), voicing
    return make_vocoder().speak(ONE, np.tile(frames, (1, hops, 1)))[0, FRAMES * layout.FRAME :]


@settings(max_examples=10)
@given(st.floats(70, 400))
def test_the_pitch_is_as_asked_and_leaves_the_level_alone(hz):
    like_a_vowel = sustained(-3 - layout.ENVELOPE_HZ / 500, hz)
    assert pitch_hz(signal.resample_poly(like_a_vowel, 2, 3)) == pytest.approx(hz, rel=0.02)
    assert level_db(sustained(hz=hz)) == pytest.approx(level_db(sustained(voicing=0)), abs=1)


def test_the_spectrum_follows_the_envelope():
    envelope = -7 + 2 * np.cos(layout.ENVELOPE_HZ / 700)
    hz, power = signal.welch(sustained(envelope, voicing=0, hops=50), layout.SAMPLE_RATE_HZ)
    band = (hz > 200) & (hz < 10_500)
    assert (np.log(power) - np.interp(hz, layout.ENVELOPE_HZ, envelope))[band].std() < 0.15


def test_a_silent_envelope_gives_digital_silence():
    assert not sustained(layout.SILENCE[layout.ENVELOPE]).any()


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.lists(st.booleans(), min_size=2, max_size=8))
def test_several_hops_at_once_sound_as_they_do_one_by_one(seed, audible):
    hops, single = babble(seed, audible), make_vocoder()
    one_by_one = np.hstack([single.speak(ONE, hop[None]) for hop in hops])
    np.testing.assert_allclose(make_vocoder().speak(ONE, np.concatenate(hops)[None]), one_by_one, atol=1e-4)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 2**32), min_size=2, max_size=5))
def test_a_row_among_others_is_exactly_what_it_is_alone(seeds):
    rows = np.array([np.concatenate(babble(seed, [True, seed % 2 == 0])) for seed in seeds])
    together = make_vocoder(seeds).speak(np.arange(len(seeds)), rows)
    assert np.array_equal(together[-1], make_vocoder(seeds[-1:]).speak(ONE, rows[-1:])[0])


def test_the_noise_has_no_pitch():
    hiss = sustained(voicing=0, hops=50)
    correlations = signal.correlate(hiss, hiss)[len(hiss) - 1 :]
    assert np.abs(correlations[48:2400]).max() < 0.03 * correlations[0]
