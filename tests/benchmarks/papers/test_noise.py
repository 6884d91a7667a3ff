import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.papers.noise.mixture_timing import compare_fits
from streamsam.dsp.mixture import fit, histogram
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.dsp.stft import HOP
from streamsam.engines.spectral.noise import DEFAULT_LEVELS, Noise
from tests.voices import vowels

SPEECH = vowels(4.0).astype(float)
kinds = pytest.mark.parametrize("kind", DEFAULT_LEVELS)


def noise_of(sound, kind, level=None, seed=0):
    noisy = sound.copy()
    Noise(kind, level, seed).process(noisy)
    return noisy - sound


@given(st.sampled_from(list(DEFAULT_LEVELS)), st.lists(st.integers(0, 60), max_size=8))
def test_noise_is_independent_of_how_hops_are_grouped(kind, cuts):
    sound = SPEECH[: 60 * HOP].copy()
    sound[20 * HOP : 25 * HOP] = 0
    noisy, noise = sound.copy(), Noise(kind, None, 0)
    for part in np.split(noisy, HOP * np.array(sorted(cuts), int)):
        noise.process(part)
    assert np.array_equal(noisy - sound, noise_of(sound, kind))


@kinds
def test_noise_does_not_depend_on_the_future(kind):
    louder = np.concatenate([SPEECH[:SPEECH_RATE], 3 * SPEECH[SPEECH_RATE:]])
    assert np.array_equal(noise_of(louder, kind)[:SPEECH_RATE], noise_of(SPEECH, kind)[:SPEECH_RATE])


@kinds
def test_seeds_give_unrelated_noise(kind):
    assert abs(np.corrcoef(noise_of(SPEECH, kind), noise_of(SPEECH, kind, seed=1))[0, 1]) < 0.02


@kinds
def test_digital_silence_stays_silent_and_is_not_remembered(kind):
    noise = noise_of(np.insert(SPEECH, SPEECH_RATE, np.zeros(SPEECH_RATE)), kind)
    assert not noise[SPEECH_RATE : 2 * SPEECH_RATE].any()
    assert np.array_equal(noise[2 * SPEECH_RATE :], noise_of(SPEECH, kind)[SPEECH_RATE:])


def test_uniform_level_is_the_deviation():
    assert noise_of(SPEECH, "uniform", 0.03).std() == pytest.approx(0.03, rel=0.02)


@pytest.mark.parametrize("kind", ["adaptive", "mixture"])
@pytest.mark.parametrize(("level", "gain"), [(0.03, 1), (0.3, 1), (0.1, 0.003)])
def test_level_is_the_share_of_the_sounds_variance(kind, level, gain):
    sound = gain * SPEECH
    assert noise_of(sound, kind, level).var() / sound.var() == pytest.approx(level, rel=0.35)


def test_mixture_noise_has_the_heavy_tails_of_the_sound():
    sound = np.random.default_rng(0).laplace(0, 0.05, 4 * SPEECH_RATE)
    assert stats.kurtosis(noise_of(sound, "mixture")) > 1.5
    assert abs(stats.kurtosis(noise_of(sound, "adaptive"))) < 0.2


@pytest.mark.parametrize("kind", ["adaptive", "mixture"])
def test_the_first_word_after_a_long_pause_gets_its_noise(kind):
    room, word = np.random.default_rng(0).normal(0, 1e-4, 20 * SPEECH_RATE), SPEECH[10 * HOP : 12 * HOP]
    assert noise_of(np.concatenate([room, word]), kind, 0.1)[len(room) :].var() > 0.1 * word.var() / 25


@given(st.sampled_from(list(DEFAULT_LEVELS)), st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=12))
def test_flat_tiny_and_huge_sounds_get_finite_noise(kind, levels):
    assert np.isfinite(noise_of(np.repeat(levels, HOP), kind)).all()


def test_fit_finds_a_known_mixture():
    rng = np.random.default_rng(0)
    sound = np.concatenate([rng.normal(0, 0.01, 70_000), rng.normal(0.05, 0.2, 30_000)])
    known = np.array([[0.7, 0, 0.01**2], [0.3, 0.05, 0.2**2]])
    assert fit(histogram(sound), 2, 1e-12, 1e-7) == pytest.approx(known, rel=0.06, abs=2e-4)


@given(st.lists(st.floats(-2, 2), min_size=1, max_size=50), st.integers(1, 8))
def test_fit_keeps_the_mean_and_the_power(samples, components):
    sound = np.array(samples)
    weights, means, variances = fit(histogram(sound), components, 1e-9, 1e-4).T
    moments = weights.sum(), weights @ means, weights @ (variances + means**2)
    assert moments == pytest.approx((1, sound.mean(), np.mean(sound**2)), abs=1e-6)


@pytest.mark.parametrize("components", [3, 8])
def test_fit_is_as_likely_as_scikit_learns(components):
    assert compare_fits([vowels(0.6)], components, 0)["worst_likelihood_gain"] > -0.01
