"""`Masker`'s promises, and what revoice must and must not hear."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from streamsam import Masker, SettingsError, mask_array
from streamsam.engines import registry
from streamsam.engines.revoice import features, network, noises, preset, weights
from streamsam.engines.revoice.hearing import NO_SPEECH, UNHEARD_S
from tests.engines.revoice.sounds import band_levels, hears_only, level_db, likeness, revoiced, speech
from tests.voices import hum, melody, sample

pytestmark = pytest.mark.slow

WEIGHTS = weights.describe(None)


@pytest.fixture(scope="module")
def spoken():
    return revoiced(speech())


@settings(max_examples=8)
@given(
    cuts=st.lists(st.integers(0, 12_000), max_size=12),
    rate=st.sampled_from([8000, 16000, 22050, 44100, 48000]),
    hide=st.sampled_from([None, ["identity"]]),
)
def test_output_is_independent_of_block_size(cuts, rate, hide):
    sound, masker = speech(0.6, rate), Masker(preset="revoice", sample_rate=rate, seed=3, hide=hide)
    blocks = np.split(sound, sorted(cuts))
    parts = [masker.process(block) for block in blocks]
    assert [len(part) for part in parts] == [len(block) for block in blocks]
    masker.reset()
    assert np.array_equal(np.concatenate(parts), whole := masker.process(sound))
    assert whole.any()


def test_a_seed_repeats_the_voice_and_no_seed_draws_a_new_one():
    outputs = [revoiced(speech(0.6), seed=seed).tobytes() for seed in (7, 7, 8, None, None)]
    assert outputs[0] == outputs[1]
    assert len(set(outputs)) == 4


@pytest.mark.parametrize("rate", [8000, 8001, 11025, 16000, 44100, 48000, 192000])
@pytest.mark.parametrize("latency", WEIGHTS.look_aheads)
def test_at_most_15_ms_come_on_top_of_the_networks_delay(rate, latency):
    networks_s = (WEIGHTS.hop + WEIGHTS.look_aheads[latency] * features.FRAME) / WEIGHTS.rate_hz
    assert 0.01 < Masker(sample_rate=rate, latency=latency).latency_samples / rate - networks_s <= 0.015


def test_menus_show_the_true_delay():
    assert registry.get("revoice").about.delay == f"{Masker(sample_rate=48000).latency_samples / 48:.0f} ms"


def test_low_latency_is_refused_by_weights_that_lack_it(monkeypatch):
    monkeypatch.setattr(preset, "describe", lambda _: replace(WEIGHTS, look_aheads={"normal": 6}))
    with pytest.raises(SettingsError, match="not trained for --latency low"):
        Masker(latency="low")


@pytest.mark.parametrize("latency", WEIGHTS.look_aheads)
def test_latency_samples_is_the_true_delay(latency):
    before, after = band_levels(speech(), hop=16), band_levels(revoiced(speech(), latency=latency), hop=16)
    lag_ms = signal.fftconvolve(after, before[:, ::-1], axes=1).sum(axis=0).argmax() - before.shape[1] + 1
    assert abs(lag_ms) <= 10


def test_the_same_sounds_come_out_in_another_waveform(spoken):
    assert likeness(spoken, speech()) > 0.7
    assert signal.coherence(spoken, speech(), nperseg=512)[1].mean() < 0.15  # a filtered copy gives 1


def test_with_all_hidden_only_the_networks_features_reach_the_output(monkeypatch):
    vowel = features.SILENCE.astype(float)
    vowel[features.ENVELOPE], vowel[features.VOICING] = -6, 1
    hears_only(vowel, monkeypatch)
    monkeypatch.setattr(noises, "DOUBTFUL", -1)  # beyond the features, the input can only silence them
    outputs = [revoiced(sound) for sound in (speech(1), speech(1, speed=0.6), np.zeros(16000))]
    assert outputs[0].any()
    assert np.array_equal(outputs[0], outputs[1])
    assert np.array_equal(outputs[0], outputs[2])


@pytest.mark.parametrize("input_db", [-50, -5])
def test_a_speaker_is_heard_at_any_level_from_the_first_word(spoken, input_db):
    out = revoiced((speech(1.2) * 10 ** ((input_db - level_db(speech())) / 20)).clip(-1, 1))
    assert likeness(out, spoken[: len(out)]) > 0.85
    assert level_db(out) == pytest.approx(level_db(spoken[: len(out)]), abs=3)


def _keys(rng):
    strokes = signal.lfilter([1], [1, -0.99], rng.random(48000) < 6 / 16000)
    return 0.2 * strokes * rng.standard_normal(48000)


BACKGROUNDS = {
    "fan": lambda rng: 0.005 * signal.lfilter([1], [1, -0.95], rng.standard_normal(48000)),
    "hiss": lambda rng: 0.01 * rng.standard_normal(48000),
    "hum": lambda _: 0.02 * hum(48000, 60),
    "keys": _keys,
}
TUNE = pytest.param(
    lambda _: melody(3.0),
    marks=pytest.mark.xfail(reason="the detector takes this tune for speech, and a note becomes a syllable"),
)


@pytest.mark.parametrize("make", [*BACKGROUNDS.values(), TUNE], ids=[*BACKGROUNDS, "music"])
def test_sound_without_speech_gives_next_to_nothing(make, spoken):
    """After its first second: one note alone can pass for a vowel."""
    assert level_db(revoiced(make(np.random.default_rng(0)))[16000:]) < level_db(spoken) - 25


def test_a_tune_that_goes_on_gives_next_to_nothing(spoken):
    assert level_db(revoiced(melody(8.0))[48000:]) < level_db(spoken) - 25


def test_silence_gives_silence():
    masker = Masker(preset="revoice")
    assert not masker.process(np.zeros(8000, np.float32)).any()
    masker.process(np.pad(speech(1), (0, 16000)))
    assert not masker.process(np.zeros(8000, np.float32)).any()


@pytest.mark.parametrize(("speech_db", "room_db"), [(-25, -55), (-50, -65), (-25, -200)])
def test_the_network_rests_in_a_long_pause_and_hears_the_next_word_whole(speech_db, room_db, monkeypatch):
    words = speech(1.2) * 10 ** ((speech_db - level_db(speech())) / 20)
    sound = np.concatenate([words, np.zeros(6 * 16000), words])
    sound += 10 ** (room_db / 20) * np.random.default_rng(0).standard_normal(len(sound))
    hear, heard = network.Network.hear, []
    monkeypatch.setattr(network.Network, "hear", lambda *args: heard.append(args[1].size) or hear(*args))
    rested = revoiced(sound)[-len(words) :]
    assert sum(heard) / WEIGHTS.rate_hz < len(sound) / 16000 - 2.5
    assert likeness(mask_array(sound, 16000, preset="revoice", seed=1)[-len(words) :], rested) > 0.97

    monkeypatch.setattr("streamsam.engines.revoice.pauses.QUIET_DB", -np.inf)
    awake = revoiced(sound)[-len(words) :]
    assert likeness(rested, awake) > 0.95
    assert likeness(rested[:4000], awake[:4000]) > 0.9


def test_sound_with_no_speech_in_it_gets_a_warning(monkeypatch):
    hears_only(features.SILENCE, monkeypatch)
    masker = Masker(preset="revoice")
    masker.process(np.zeros(round((UNHEARD_S + 0.2) * 16000)))
    assert masker.warnings == ()
    masker.process(0.1 * hum(round((UNHEARD_S + 0.2) * 16000), 100))
    assert masker.warnings == (NO_SPEECH,)


def test_a_whisper_comes_out_as_the_same_sounds(spoken):
    spectra = signal.stft(speech(), nperseg=96, noverlap=72)[2]  # too short to hold the pitch
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectra.shape))
    whisper = signal.istft(np.abs(spectra) * phases, nperseg=96, noverlap=72)[1][: len(spoken)]
    out = revoiced(signal.lfilter([1, -0.9], 1, whisper))
    assert likeness(out, spoken) > 0.7
    assert level_db(out) > level_db(spoken) - 6


@pytest.mark.parametrize("poison", [[np.nan], [np.inf, -np.inf], [1e30]])
def test_bad_samples_do_not_poison_the_state(poison, spoken):
    sound = np.concatenate([np.resize(poison, 3200), np.zeros(32000), speech(1.2)], dtype=np.float32)
    out = revoiced(sound, hide=["identity", "gender"])
    assert np.abs(out).max() <= 1
    assert likeness(out[35200:], spoken[:19200]) > 0.75


def test_a_recording_sounds_as_a_call_does(spoken):
    out = mask_array(speech(), 16000, preset="revoice", seed=1)
    assert len(out) == len(spoken)
    assert likeness(out, spoken) > 0.98


def test_stereo_becomes_one_voice_on_both_channels():
    out = mask_array(np.column_stack([speech(1), 0.5 * np.roll(speech(1), 20)]), 16000, preset="revoice")
    assert out.any()
    assert np.array_equal(*out.T)


def test_the_output_has_sound_up_to_11_khz():
    hz, power = signal.welch(revoiced(sample(48000)[:144_000], sample_rate=48000), 48000)
    assert power[(hz > 10_000) & (hz < 11_000)].mean() > 100 * power[hz > 14_000].mean()


def test_it_runs_without_torch_a_compiler_or_the_profiler():
    program = """
import sys
opened = set()
sys.addaudithook(lambda event, args: event == "open" and opened.add(str(args[0])))
import streamsam
masker = streamsam.Masker(hide=["identity"])
masker.process([0.1] * 4000), masker.warnings
print({"torch", "scipy"} & sys.modules.keys(), [x for x in opened if x.endswith("listen.onnx")])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set() []"
