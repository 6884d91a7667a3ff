"""The engine's contract, whatever the models make it say."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from streamsam import Masker, SettingsError, mask_array
from streamsam.dsp import pcm
from tests.voices import vowels

EVERYTHING = ["gender", "age", "accent", "emotion", "identity"]
KINDS = {
    "subtle": {"preset": "subtle"},
    "subtle by pghi": {"preset": "subtle", "phase": "pghi", "goal": "flip"},
    "strong": {"preset": "strong"},
    "filter alone": {"preset": "strong", "hide": ["age"]},
    "all five": {"preset": "strong", "hide": EVERYTHING},
    "low delay": {"preset": "strong", "latency": "low"},
    "subtle, low delay": {"preset": "subtle", "latency": "low"},
    "noise": {"preset": "none", "noise": "adaptive"},
}
each_kind = pytest.mark.parametrize("options", KINDS.values(), ids=KINDS)


def masked(sound, **options):
    masker = Masker(**{"preset": "strong", "seed": 1} | options)
    return np.concatenate([masker.process(sound), masker.flush()])[masker.latency_samples :]


def level_db(sound):
    return 10 * np.log10(np.mean(np.square(sound, dtype=float)) + 1e-30)


@each_kind
def test_output_is_causal(options):
    sound, other = vowels(1.0), vowels(1.0, pitch_hz=230, seed=5)
    outputs = [Masker(seed=1, **options).process(x) for x in (sound, np.append(sound[:9001], other[9001:]))]
    assert np.array_equal(outputs[0][:9001], outputs[1][:9001])
    assert not np.array_equal(*outputs)


@given(
    cuts=st.lists(st.integers(0, 8000), max_size=12),
    rate=st.sampled_from([8000, 16000, 22050, 44100, 48000]),
    options=st.sampled_from(list(KINDS.values())),
)
def test_output_is_independent_of_block_size(cuts, rate, options):
    sound = vowels(0.4, sample_rate=rate)
    masker = Masker(sample_rate=rate, seed=3, **options)
    blocks = np.split(sound, sorted(cuts))
    parts = [masker.process(block) for block in blocks]
    assert [(len(part), part.dtype) for part in parts] == [(len(block), np.float32) for block in blocks]
    masker.reset()
    assert np.array_equal(np.concatenate(parts), masker.process(sound))


def test_a_seed_repeats_the_voice_and_no_seed_draws_a_new_one():
    sound = vowels(0.6)
    same = [masked(sound, hide=["identity"], seed=7) for _ in range(2)]
    others = [masked(sound, hide=["identity"], seed=seed) for seed in (8, None, None)]
    assert np.array_equal(*same)
    assert len({output.tobytes() for output in [same[0], *others]}) == 4


def test_flush_forgets_the_sound_and_keeps_the_drawn_voice():
    masker, sound = Masker(preset="strong", hide=["identity"]), vowels(0.6)
    first = masker.process(sound)
    assert len(masker.flush()) == masker.latency_samples
    assert masker.learned() is None
    assert np.array_equal(masker.process(sound), first)


@pytest.mark.parametrize("latency", ["normal", "low"])
@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000, 192000])
def test_latency_samples_is_the_true_delay(rate, latency):
    sound = signal.lfilter([1, -0.95], 1, vowels(0.5, sample_rate=rate)).astype(np.float32)
    masker = Masker(sample_rate=rate, preset="subtle", limit_db=0.5, latency=latency)
    delay = np.argmax(signal.correlate(masker.process(sound), sound)) - len(sound) + 1
    assert abs(delay - masker.latency_samples) <= rate // 48000  # the DC filter turns the phase a little


@pytest.mark.parametrize(("latency", "most_ms", "slack_ms"), [("normal", 45, 2), ("low", 20, 4)])
def test_a_shifted_voice_keeps_to_the_delay(latency, most_ms, slack_ms):
    sound = vowels(2.0, pitch_hz=200, sample_rate=48000)
    masker = Masker(preset="strong", sample_rate=48000, latency=latency, seed=0)
    before, after = (
        signal.fftconvolve(x**2, np.hanning(960)).clip(0) ** 0.5 for x in (sound, masker.process(sound))
    )
    delay = np.argmax(signal.correlate(after, before)) - len(before) + 1
    assert masker.latency_samples <= most_ms * 48
    assert abs(delay - masker.latency_samples) <= slack_ms * 48


@each_kind
def test_silence_gives_silence(options):
    masker = Masker(**options)
    assert not masker.process(np.zeros(4000, np.float32)).any()
    masker.process(np.pad(vowels(0.5), (0, 16000)))
    assert not masker.process(np.zeros(4000, np.float32)).any()


@pytest.mark.parametrize("options", [KINDS[k] for k in ("subtle", "all five", "low delay")])
@pytest.mark.parametrize("poison", [[np.nan], [np.inf, -np.inf], [1e30], [1.0] * 40 + [-1.0] * 40, [0.9]])
def test_bad_samples_do_not_poison_the_state(options, poison):
    speech = vowels(1.0)
    out = masked(
        np.concatenate([np.resize(poison, 4000), np.zeros(8000), speech], dtype=np.float32), **options
    )
    assert np.abs(out).max() <= 1
    assert level_db(out[-8000:]) == pytest.approx(level_db(masked(speech, **options)[-8000:]), abs=6)


@pytest.mark.parametrize("poison", [np.nan, np.inf, 1e30])
def test_adaptive_noise_forgets_bad_samples_as_it_does_any_loud_sound(poison):
    speech = np.tile(vowels(1.0), 40)
    out = masked(np.concatenate([np.full(4000, poison), speech], dtype=np.float32), **KINDS["noise"])
    assert np.abs(out).max() <= 1
    assert level_db(out[-8000:]) == pytest.approx(level_db(speech[-8000:]), abs=1)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_an_offset_is_removed_without_a_thump_at_either_end(rate):
    speech = np.pad(0.1 * vowels(0.6, sample_rate=rate), rate // 4)
    plain, offset = (masked(speech + np.float32(level), sample_rate=rate) for level in (0, 0.4))
    assert level_db(offset) == pytest.approx(level_db(plain), abs=1)
    assert max(np.abs(offset[: rate // 8]).max(), np.abs(offset[-rate // 8 :]).max()) < 1e-4


@pytest.mark.parametrize("shape", [(-1,), (-1, 1), (1, -1)])
@pytest.mark.parametrize("kind", [np.int16, np.float32, np.float64])
def test_a_block_is_answered_in_kind(shape, kind):
    whole, is_int16 = np.rint(vowels(0.2) * 32768).astype(np.int16), kind is np.int16
    block, masker = (
        (whole if is_int16 else whole / 32768).astype(kind).reshape(shape),
        Masker(preset="strong", seed=1),
    )
    out, tail = masker.process(block), masker.flush()
    assert (out.shape, tail.shape) == (block.shape, np.zeros(masker.latency_samples).reshape(shape).shape)
    assert out.dtype == tail.dtype == (np.int16 if is_int16 else np.float32)
    assert np.abs(out.ravel() / (32768 if is_int16 else 1) - masker.process(whole / 32768)).max() <= 2**-16


@given(st.sampled_from(list(pcm.SAMPLE_BYTES)), st.lists(st.integers(0, 2000), max_size=6))
def test_bytes_are_answered_in_their_format_wherever_they_are_cut(sample_format, cuts):
    data, edges = pcm.encode(vowels(0.15), sample_format), [0, *sorted(cuts), None]
    masker = Masker(preset="strong", seed=1, sample_format=sample_format)
    out = b"".join([*(masker.process(data[start:end]) for start, end in pairwise(edges)), masker.flush()])
    floats = np.concatenate([masker.process(pcm.decode(data, sample_format)), masker.flush()])
    assert out == pcm.encode(floats, sample_format)


def test_with_no_options_identity_is_hidden_and_otherwise_that_is_said_first():
    assert (Masker().settings.preset, Masker().warnings) == ("revoice", ())
    masker = Masker(preset="strong")
    assert masker.warnings[0].startswith("Identity is not hidden")
    masker.update(hide=["identity"])
    assert masker.warnings == ()


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("noise", ["uniform", "adaptive", "mixture"])
def test_added_noise_never_comes_twice_to_be_subtracted(noise, seed):
    """Two channels, and one stream before and after a mute."""
    first, second, options = (
        vowels(0.5),
        vowels(0.5, seed=1),
        {"preset": "none", "noise": noise, "seed": seed},
    )
    clean = [masked(x, preset="none", noise="uniform", noise_level=1e-4) for x in (first, second)]
    masker = Masker(**options)
    before = masker.process(np.pad(first, (0, masker.latency_samples)))
    masker.discard()
    after = masker.process(np.pad(second, (0, masker.latency_samples)))
    channels = mask_array(np.column_stack([first, second]), 16000, **options).T
    for outputs in (channels, [before[-8000:], after[-8000:]]):
        assert abs(np.corrcoef(np.subtract(outputs, clean))[0, 1]) < 0.1


@each_kind
def test_nothing_above_8_khz_passes(options):
    hiss = np.random.default_rng(0).normal(0, 0.1, 24000).astype(np.float32)
    hz, power = signal.welch(masked(hiss, sample_rate=48000, **options), 48000, "blackmanharris", 1024)
    assert power[hz > 8300].max() < 1e-6 * power.max()


@given(
    first=st.sampled_from(list(KINDS.values())),
    second=st.sampled_from(list(KINDS.values())),
    at=st.integers(0, 300),
)
def test_an_update_makes_no_click_and_no_gap(first, second, at):
    """A click would spread into the top of the band, which this sound leaves empty."""
    time = np.arange(12000) / 16000
    hum = (0.05 * sum(np.cos(2 * np.pi * 150 * k * time + k * k) / k for k in range(1, 8))).astype(np.float32)
    usual = {"preset": "strong", "hide": ["gender"], "phase": "auto", "goal": "neutral"}
    quiet = {"latency": first.get("latency", "normal"), "noise": "adaptive", "noise_level": 1e-4}
    masker = Masker(seed=2, **usual | first | quiet)
    start = masker.process(hum[: 6000 + at])
    masker.update(**usual | second | quiet)
    out = np.append(start, masker.process(hum[6000 + at :]))[3000:]
    top = signal.sosfilt(signal.butter(8, 4000, "high", fs=16000, output="sos"), out)[200:]
    assert np.abs(top).max() < 0.06 * np.abs(out).max()
    assert min(level_db(part) for part in out.reshape(-1, 300)) > level_db(hum) - 15


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"hide": []}, "nothing to hide"),
        ({"hide": ["height"]}, "choose from gender"),
        ({"hide": ["identity"], "preset": "subtle"}, "needs another preset"),
        ({"preset": "respeak"}, "mask_array"),
        ({"preset": "none"}, "unmasked"),
        ({"phase": "input"}, "old pitch"),
        ({"goal": {"age": "ancient"}}, "choose from young"),
        ({"goal": {"identity": "bob"}}, "no classes"),
        ({"steps": 0}, "steps must be"),
        ({"limit_db": float("nan")}, "limit_db must be"),
        ({"noise_level": 0.1}, "needs a noise"),
        ({"seed": -1}, "seed must be"),
        ({"sample_format": "mp3"}, "choose from s16le"),
        ({"pitch": 2}, "no use for --pitch"),
        ({"sample_rate": 100}, "from 8000"),
    ],
)
def test_wrong_options_are_refused_with_their_cause(options, cause):
    with pytest.raises(SettingsError, match=cause):
        Masker(**{"preset": "strong"} | options)


@pytest.mark.parametrize("change", [{"hide": []}, {"latency": "low"}, {"sample_rate": 8000}, {"colour": 1}])
def test_a_refused_update_changes_nothing(change):
    masker, sound = Masker(preset="strong", seed=1), vowels(0.4)
    with pytest.raises(SettingsError):
        masker.update(**change)
    assert np.array_equal(masker.process(sound), Masker(preset="strong", seed=1).process(sound))


@pytest.mark.parametrize(("block", "cause"), [(np.zeros((9, 2)), "mono"), (np.zeros(9, np.int32), "floats")])
def test_a_wrong_block_is_refused(block, cause):
    with pytest.raises(SettingsError, match=cause):
        Masker().process(block)


def test_the_seed_stays_out_of_logs():
    assert "31337" not in repr(Masker(seed=31337).settings)


def test_masking_needs_nothing_outside_the_base_install():
    code = """
import sys
sys.modules.update(dict.fromkeys(["torch", "onnx", "sklearn", "PyQt6", "transformers"]))
import numpy, streamsam
print(len(streamsam.mask_array(numpy.ones(999, "f4"), 16000, hide="gender,age")))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "999\n"
