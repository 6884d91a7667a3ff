"""Identities of the signal processing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from streamsam.dsp.limiter import CEILING, LOOK_AHEAD, Limiter
from streamsam.dsp.pitch import PitchTracker
from streamsam.dsp.resample import Resampler, least_delay_s
from streamsam.dsp.stft import HOP, Slider
from streamsam.engines.spectral.stream import Stream
from tests.voices import sample, vowels

RATES = st.sampled_from([8000, 11025, 16000, 22050, 44100, 47999, 48000, 96000])


def through(sound, latency, keep_phase):
    stream = Stream(16000, latency)
    padded = np.pad(sound, (0, stream.latency_samples))
    return stream.process(padded, lambda frame: frame.power, keep_phase=keep_phase)[-len(sound) :]


@pytest.mark.parametrize("latency", ["normal", "low"])
def test_analysis_then_synthesis_gives_the_input(latency):
    sound = vowels(0.5)
    follow = 2 * np.pi * 8 / 16000
    without_dc = signal.lfilter([1, -1], [1, follow - 1], sound)
    assert np.abs(through(sound, latency, True) - without_dc).max() < 1e-5


@pytest.mark.parametrize(("latency", "error_db"), [("normal", -18), ("low", -9)])
def test_pghi_rebuilds_a_sound_with_the_same_magnitudes(latency, error_db):
    sounds = sample()[:48000], through(sample()[:48000], latency, False)
    before, after = (abs(signal.stft(x[50:], nperseg=512, noverlap=384)[2]) for x in sounds)
    assert 20 * np.log10(np.linalg.norm(after - before) / np.linalg.norm(before)) < error_db


@given(RATES, RATES, st.floats(50, 3000), st.lists(st.integers(0, 2000), max_size=5))
def test_resampling_a_tone_only_delays_it(rate_in, rate_out, hz, cuts):
    resampler = Resampler(rate_in, rate_out)
    blocks = np.split(np.sin(2 * np.pi * hz * np.arange(2000) / rate_in), sorted(cuts))
    out = np.concatenate([resampler.process(block) for block in blocks])
    time = np.arange(len(out)) / rate_out - least_delay_s(rate_in, rate_out)
    assert len(out) == -(-2000 * rate_out // rate_in)
    assert np.abs(out - np.sin(2 * np.pi * hz * time))[time > 0.004].max() < 3e-3


@given(st.lists(st.floats(0.01, 50), min_size=2, max_size=8))
def test_the_limiter_holds_the_ceiling_and_only_delays_quiet_sound(sizes):
    rng, limiter = np.random.default_rng(0), Limiter()
    sound = rng.uniform(-1, 1, (len(sizes) + 100, HOP)) * np.array(sizes + [0.5] * 100)[:, None]
    out = sound.copy()
    for hop in out:
        limiter.process(hop)
    assert np.abs(out).max() <= CEILING + 1e-9
    assert np.array_equal(out[-1, LOOK_AHEAD:], sound[-1, :-LOOK_AHEAD])


@given(st.floats(70, 450))
def test_the_pitch_is_found(pitch_hz):
    slider, tracker, found = Slider(), PitchTracker(), []
    for hop in vowels(0.912, pitch_hz=pitch_hz).astype(float).reshape(-1, HOP):
        slider.push(hop)
        found.append(tracker.push(slider.samples))
    voiced = np.array([hz for hz in found if hz])
    assert len(voiced) > 0.5 * len(found)
    assert np.mean(abs(voiced / pitch_hz - 1) < 0.1) > 0.9


@pytest.mark.parametrize("offset", [0.0, 0.3, -0.9])
def test_a_steady_offset_has_no_pitch(offset):
    tracker = PitchTracker()
    found = [tracker.push(np.full(4 * HOP, offset)) for _ in range(20)]
    assert found[10:] == [0.0] * 10
