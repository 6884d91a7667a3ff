import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from streamsam.corpora.clip import Clip
from streamsam.errors import StreamSamError
from streamsam.evaluation.api import Function, evaluate
from streamsam.evaluation.judges import models
from streamsam.evaluation.judges.extractors import dnsmos_extractor, feature_extractor
from streamsam.evaluation.judges.pitch import log_median_pitch
from streamsam.evaluation.judges.prosody import prosody_features
from streamsam.evaluation.material import surroundings
from streamsam.evaluation.material.channels import transmit
from tests.voices import sample, vowels


@pytest.fixture(scope="module")
def local_models(tmp_path_factory):
    """A small wav2vec2 with random weights, in float16."""
    from transformers import Wav2Vec2Config, Wav2Vec2Model

    folder = tmp_path_factory.mktemp("models")
    config = Wav2Vec2Config(
        hidden_size=16, num_hidden_layers=6, num_attention_heads=2, intermediate_size=16, conv_dim=[8] * 7
    )
    Wav2Vec2Model(config).half().save_pretrained(folder / "wav2vec2-base-960h")
    return folder


@given(st.floats(75, 380))
def test_the_pitch_judge_finds_the_median(pitch_hz):
    assert np.exp(log_median_pitch(vowels(1.0, pitch_hz=pitch_hz))[0]) == pytest.approx(pitch_hz, rel=0.04)


def test_silence_and_noise_have_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    assert np.isnan([log_median_pitch(noise), log_median_pitch(0 * noise)]).all()


@pytest.mark.parametrize("channel", ["opus", "denoiser"])
def test_a_channel_changes_the_sound_but_not_its_timing(channel):
    speech = sample()[:40_000]
    out = transmit(channel, speech)
    assert abs(signal.correlate(out, speech).argmax() - (len(speech) - 1)) <= 1
    assert 0 < np.std(out - speech) < 0.5 * speech.std()


@given(st.sampled_from(["opus", "denoiser"]), st.integers(1, 2000))
def test_a_channel_keeps_any_length(channel, length):
    out = transmit(channel, np.full(length, 0.1, np.float32))
    assert out.shape == (length,)
    assert np.isfinite(out).all()


@pytest.mark.parametrize("level", [0.001, 0.03])
def test_the_denoiser_takes_out_steady_noise(level):
    noisy = np.pad(vowels(1.0), 16000) + np.random.default_rng(0).normal(0, level, 48000).astype(np.float32)
    assert transmit("denoiser", noisy)[-8000:].std() < level / 4


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["mfcc", "resemblyzer", "wav2vec2"])
def test_features_depend_on_neither_the_batch_nor_the_level(judge, options, local_models):
    try:
        extractor = feature_extractor(judge, options(models=local_models))
    except StreamSamError as error:
        pytest.skip(str(error))
    voices = [
        vowels(2.0),
        vowels(0.5),
        vowels(2.0, pitch_hz=220),
        np.tile(vowels(1.0), 11),
        np.zeros(4000, "f"),
    ]
    together = extractor.hear(voices, voices)
    assert np.isfinite(together).all()
    assert not np.allclose(together[0], together[2], atol=0.01)
    for voice, row in zip(voices, together, strict=True):
        assert extractor.hear([voice / 2], [voice])[0] == pytest.approx(row, abs=0.01, rel=0.01)


@pytest.mark.slow
def test_broken_weights_are_named(options, tmp_path):
    (tmp_path / "resemblyzer").mkdir()
    (tmp_path / "resemblyzer" / "pretrained.pt").write_text("not weights")
    with pytest.raises(StreamSamError, match="does not hold Resemblyzer's weights"):
        feature_extractor("resemblyzer", options(models=tmp_path)).hear([vowels()], [vowels()])


@pytest.mark.slow
def test_wav2vec2_with_too_few_layers_is_refused(options, local_models, tmp_path):
    from safetensors.torch import load_file, save_file

    weights = shutil.copytree(local_models, tmp_path / "copy") / "wav2vec2-base-960h" / "model.safetensors"
    save_file({k: v.clone() for k, v in load_file(weights).items() if "layers.5.att" not in k}, weights)
    with pytest.raises(StreamSamError, match="lacks weights"):
        feature_extractor("wav2vec2", options(models=tmp_path / "copy")).hear([vowels()], [vowels()])


def test_nothing_is_downloaded_unasked(options, monkeypatch):
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("downloaded"))
    with pytest.raises(StreamSamError, match="add --download"):
        models.wav2vec2_folder(options(models=None))


@pytest.mark.slow
def test_wer_rises_when_the_words_are_lost(options, tmp_path):
    from streamsam.evaluation.judges.recogniser import transcribe

    chosen = options(measures="wer", whisper="tiny", download=True)
    Path(chosen.cache).mkdir(exist_ok=True)
    try:
        folder = models.whisper_folder(chosen)
    except StreamSamError as error:
        pytest.skip(str(error))
    soundfile.write(tmp_path / "a.wav", sample(), 16000)
    clips = [Clip(tmp_path / "a.wav", "a.wav", "ann", "test", text=transcribe(sample(), folder).upper())]
    halved = Function(lambda samples, labels, seed: samples * (np.arange(len(samples)) < len(samples) / 2))
    clips.append(Clip(tmp_path / "a.wav", "b.wav", "bea", "train"))
    row, hard = evaluate(clips, halved, replace(chosen, views="clips,hard"))["wer"]
    assert (hard["view"], hard["clean"]) == ("hard", row["clean"])
    assert hard["unmasked"]["value"] < hard["masked"]["value"]  # the other speaker's words are cut off
    assert row["words"] > 10
    assert row["clean"]["value"] < 0.15
    assert 0.25 < row["rise"]["value"] < 0.75


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [2, 9.5])
def test_dnsmos_is_that_of_the_speechmos_package(seconds):
    package = pytest.importorskip("speechmos.dnsmos")
    speech = sample()[: round(seconds * 16000)]
    noisy = speech + np.random.default_rng(0).normal(0, 0.03, len(speech)).astype(np.float32)
    clean, spoiled = dnsmos_extractor().hear([speech, noisy], [])
    assert spoiled < clean - 0.5
    assert clean == pytest.approx(package.run(speech, 16000)["p808_mos"], abs=0.01)


def test_prosody_hears_the_melody_and_not_the_height_or_level():
    def tone(pitch_hz, vibrato):
        time = np.arange(32000) / 16000
        phase = 2 * np.pi * np.cumsum(pitch_hz * (1 + vibrato * np.sin(2 * np.pi * time))) / 16000
        return (np.sin(phase) * (1.1 + np.sin(8 * np.pi * time))).astype(np.float32)

    low, high, lively = (prosody_features(x) for x in (tone(110, 0.05), tone(220, 0.05) / 30, tone(110, 0.2)))
    assert high == pytest.approx(low, rel=0.02, abs=0.3)
    assert np.abs(lively - low).max() > 2


@given(st.integers(1, 5000), st.sampled_from([0.0, 0.1]))
def test_prosody_is_finite_for_any_sound(length, level):
    assert np.isfinite(prosody_features(np.random.default_rng(0).normal(0, level, length).astype("f"))).all()


@pytest.mark.slow
def test_undoing_a_shift_tries_each_likely_pitch():
    from streamsam.evaluation.judges import unshift

    pitches = [np.exp(log_median_pitch(x)[0]) for x in unshift.candidates(vowels(1.0, pitch_hz=160))]
    assert pitches == pytest.approx(unshift.CANDIDATES_HZ, rel=0.05)


@given(st.integers(0, 1000))
def test_surroundings_lie_12_db_down_or_are_an_echo(seed):
    speech = np.pad(vowels(0.4), (3200, 3200))
    heard = surroundings.surrounded(speech, np.random.default_rng(seed))
    assert heard.shape == speech.shape
    assert heard[-3000:].any()
    if np.abs(heard[:3000]).max() > 1e-6:  # an echo cannot come before the speech
        assert 20 * np.log10(speech.std() / np.std(heard - speech)) == pytest.approx(12, abs=0.01)
