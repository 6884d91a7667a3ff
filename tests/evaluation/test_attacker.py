"""The attacker who trains speaker networks from scratch."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.evaluation.api import Function, evaluate
from streamsam.evaluation.judges.trained import training
from streamsam.evaluation.judges.trained.inputs import durations
from streamsam.evaluation.judges.trained.spectrogram import spectrogram
from streamsam.evaluation.material.assembly import stage
from streamsam.evaluation.material.pieces import training_pieces
from streamsam.evaluation.report.tables import as_text
from tests.voices import vowels

TINY = {"measures": "identity", "attacker_steps": 40, "attacker_channels": 16}


def hissing_by_speaker(samples, labels, seed):
    """Replaces the voice by noise, whose beat gives the speaker away, as no clean speech shows."""
    rng, time = np.random.default_rng(seed), np.arange(len(samples)) / 16000
    return 0.1 * rng.normal(size=len(time)) * (1.05 + np.sin(2 * np.pi * float(labels["beat"]) * time))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(training, "BATCH", 24)


@pytest.mark.slow
def test_a_network_that_trains_on_masked_speech_finds_what_others_miss(corpus, options, tmp_path):
    clips = [
        replace(clip, labels={**clip.labels, "beat": str(2 * 1.13 ** int(clip.speaker))})
        for clip in read_corpus(corpus)
    ]
    leaking = Function(hissing_by_speaker, hide=("identity",))
    result = evaluate(clips, leaking, options(**TINY, attacker=tmp_path))
    rows = {row["judge"]: row for row in result["identity"]}
    assert list(rows) == ["ecapa", "durations"]
    assert rows["ecapa"]["retrained"]["eer"] < 0.2 < 0.35 < rows["ecapa"]["unaware"]["eer"]
    assert rows["ecapa"]["clean"]["eer"] < 0.35
    assert result["samples"]["attacker"]["speakers"] == 12
    assert "Barely hidden from speaker verifiers that were retrained" in as_text(result)


@pytest.mark.slow
def test_a_stopped_training_goes_on_and_nothing_is_masked_twice(corpus, options, tmp_path, monkeypatch):
    def counted(*arguments):
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        steps.append(1)
        return crops(*arguments)

    seeds, steps, stop_at, crops = [], [], 8, training._crops
    noting = Function(lambda samples, labels, seed: seeds.append(seed) or samples, version="1")
    chosen = options(**TINY | {"attacker_steps": 4}, attacker=tmp_path, cache=tmp_path / "cache")
    monkeypatch.setattr(training, "_crops", counted)
    monkeypatch.setattr("streamsam.training.loop.SAVE_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt):
        evaluate(corpus, noting, chosen)
    stop_at = None
    assert len(evaluate(corpus, noting, chosen)["identity"]) == 2
    assert len(steps) == 2 * (4 + 1)
    assert len(seeds) == len(set(seeds))


def test_without_the_attacker_a_note_says_that_it_is_missing(corpus, options):
    result = evaluate(corpus, Function(lambda samples, *_: samples), options(measures="identity"))
    assert any("--attacker" in note for note in result["notes"])


def test_pieces_cover_each_speaker_in_many_voices_and_leave_common_voice_out(tmp_path):
    soundfile.write(file := tmp_path / "long.wav", vowels(9.0), 16000)
    clips = [
        Clip(file, f"{who}{n}", who) for who, count in {"ann": 1, "bea": 5}.items() for n in range(count)
    ]
    pieces = training_pieces([*clips, Clip(file, "cat", "cat", corpus="common_voice")], 4, 1, 0)
    assert Counter(piece.clips[0].speaker for piece in pieces) == {"ann": 9, "bea": 15}
    assert len({piece.seed(0) for piece in pieces}) == len(pieces)
    once = [stage(x, 0).samples for x in pieces if x.clips[0].speaker == "ann" and not x.repeat]
    assert sum(map(len, once)) == pytest.approx(9 * 16000, rel=0.05)
    few = training_pieces(clips, 4, 13 / 3600, 0)
    assert Counter(piece.clips[0].speaker for piece in few) == {"ann": 2, "bea": 2}


@settings(max_examples=10, deadline=None)
@given(st.floats(90, 260), st.floats(0.01, 1))
def test_durations_follow_the_pauses_whatever_the_pitch_and_level(pitch_hz, gain):
    time = np.arange(32000) / 16000
    speaking = time % 0.5 < 0.3
    sound = gain * (pitch_hz * time % 1 - 0.5) * speaking
    flags = durations(spectrogram(sound.astype(np.float32))[None])[0, :200]
    assert set(flags.unique().tolist()) == {0, 1}
    assert (flags[:, 0] == torch.from_numpy(~speaking[::160])).float().mean() > 0.9
