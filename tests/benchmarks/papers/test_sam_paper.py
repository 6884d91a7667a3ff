import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy

from benchmarks import sam_paper
from benchmarks.papers.sam import data as sam_data
from benchmarks.papers.sam.attack import Aim, Attack, perturb
from benchmarks.papers.sam.data import ATTRIBUTES, BINARY, MULTI_CLASS
from benchmarks.papers.sam.models import Classifier, Panel, by_head
from benchmarks.papers.sam.privacy import successes
from benchmarks.papers.sam.spectrogram import BINS, BOUND, Spectrogram
from benchmarks.papers.sam.training import Recipe, train
from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.evaluation.material.assembly import read_part
from tests.voices import vowels

pytestmark = pytest.mark.slow

FEATURES = Spectrogram.of(vowels(0.4)).features


@pytest.fixture(scope="module")
def panel():
    torch.manual_seed(0)
    return Panel([Classifier(MULTI_CLASS, 4)])


def equation_1(panel, features, aim):
    heads = zip(ATTRIBUTES, by_head(panel(features[None]), panel.heads), aim.labels, strict=True)
    losses = {head: cross_entropy(logits[0], torch.tensor(label)) for head, logits, label in heads}
    return losses.pop(aim.target) - aim.attack.hold_weight * sum(losses.values())


def test_quick_run_makes_every_table_and_plot_and_resumes(corpus, tmp_path, deaf_whisper, capsys):
    flags = ["--corpus", str(corpus), "--out", str(tmp_path), "--quick"]
    assert sam_paper.main(flags) == 0
    printed, heard = capsys.readouterr().out, len(deaf_whisper)
    result = json.loads((tmp_path / "sam_paper.json").read_bytes())
    assert len({(own["model"], own["split"]) for own in result["models"]}) == 6 and not result["notes"]
    for own in result["models"]:
        gender, accent, age = (own["heads"][head]["accuracy"][0] for head in ATTRIBUTES)
        assert own["heads"]["age"]["random_baseline"] == pytest.approx((1 - age) * gender * accent, abs=1e-3)
        assert [own["smsr"][0][head]["spectrogram"][0] for head in ATTRIBUTES] == [0, 0, 0]  # at ε = 0
    assert result["words"].keys() == {"MHBC", "MHMC", "SHC"}
    assert result["streaming"]["smsr"].keys() == {"rebuilt", "paper", "subtle", "strong"}
    for method, changed in result["streaming"]["changed"].items():
        assert all(changed[head][0] >= smsr[0] for head, smsr in result["streaming"]["smsr"][method].items())
    assert printed.count("## Masking") == 9 and len(list(tmp_path.glob("*.png"))) == 3
    assert sam_paper.main(flags) == 0
    again = capsys.readouterr()
    assert (again.out, len(deaf_whisper)) == (printed, heard) and "training" not in again.err


def test_a_corpus_without_the_labels_is_refused(corpus, tmp_path, capsys):
    (manifest := tmp_path / "manifest.csv").write_text(f"path,gender\n{corpus / '0-0.wav'},female\n")
    assert sam_paper.main(["--corpus", str(manifest), "--out", str(tmp_path)]) == 1
    assert "too few clips have all three labels" in capsys.readouterr().err


def test_the_recipe_learns_gender_on_unseen_speakers(corpus):
    parts, heads = sam_data.divide(read_corpus(corpus), "speaker", 0), {"gender": BINARY["gender"]}
    features = {clip: Spectrogram.of(read_part(clip)).features for part in parts for clip in part}
    model, _ = train(
        heads, parts, features.get, Recipe(epochs=3, width=8, frames=32, least_clips=1024), 0, "cpu"
    )
    guesses = Panel([model]).guess(torch.stack([features[clip] for clip in parts.test]))
    assert np.mean(guesses.numpy() == [sam_data.labels_of(clip, heads) for clip in parts.test]) > 0.8


@given(st.lists(st.tuples(st.none() | st.sampled_from("abcdefghijkl"), st.sampled_from(BINARY["age"]))))
def test_splits_lose_no_clip_and_share_no_speaker(rows):
    labels = {"gender": "male", "accent": "us"}
    clips = [Clip(Path(), str(n), who, labels=labels | {"age": age}) for n, (who, age) in enumerate(rows)]
    for split in ("utterance", "speaker"):
        parts = sam_data.divide(clips, split, 0)
        assert sorted(int(clip.name) for part in parts for clip in part) == list(range(len(clips)))
    taught, checked, tested = ({clip.speaker for clip in part} for part in parts)
    assert not (taught & checked or taught & tested or checked & tested) and None not in checked | tested


def test_selection_is_even_where_the_corpus_allows(corpus):
    chosen = sam_data.select(read_corpus(corpus)[:-9], BINARY, 16, 0)
    counts = np.unique([sam_data.labels_of(clip, BINARY) for clip in chosen], axis=0, return_counts=True)[1]
    assert counts.tolist() == [4] * 4


@pytest.mark.parametrize("target", ATTRIBUTES)
def test_fgsm_is_the_sign_of_equation_1s_gradient(panel, target):
    aim, features = Aim(Attack("fgsm", 0.05, 5.0), target, (1, 2, 0)), FEATURES.clone().requires_grad_()
    (gradient,) = torch.autograd.grad(equation_1(panel, features, aim), features)
    expected = (FEATURES + 0.05 * gradient.sign()).clamp(-BOUND, BOUND)
    assert torch.isclose(next(perturb(panel, FEATURES, [aim], 0)), expected).float().mean() > 0.999


def test_pgd_climbs_equation_1_and_reaches_each_limit_but_no_further(panel):
    aims = [Aim(Attack("pgd", epsilon), "age", (0, 0, 0)) for epsilon in (0.01, 0.1, 0.2)]
    before = equation_1(panel, FEATURES, aims[0])
    for aim, moved in zip(aims, perturb(panel, FEATURES, aims, 0), strict=True):
        assert float((moved - FEATURES).abs().max()) == pytest.approx(aim.attack.epsilon, abs=1e-5)
        assert moved.abs().max() <= BOUND
        after = equation_1(panel, moved, aim)
        assert after > before
        before = after


def test_success_needs_the_target_to_change_and_the_others_to_stay():
    after = np.array([[0, 1, 0], [0, 0, 0], [1, 1, 0], [0, 2, 1], [1, 0, 0]])
    assert successes(np.zeros_like(after), after, "accent").tolist() == [True, False, False, False, False]


def test_rebuilt_sound_has_the_magnitudes_that_were_asked_for():
    clean = Spectrogram.of(vowels(1.0))
    for gain_db in (0, 6):
        rebuilt = Spectrogram.of(clean.rebuild(clean.features + gain_db / clean.deviation_db))
        wanted, made = 10 ** ((clean.db + gain_db) / 20), 10 ** (rebuilt.db / 20)
        assert rebuilt.length == clean.length and (made - wanted).norm() < 0.25 * wanted.norm()


@pytest.mark.parametrize("length", [1, 200, 4000])
def test_short_and_silent_clips_are_read_and_rebuilt(panel, length):
    silence = Spectrogram.of(np.zeros(length, np.float32))
    assert silence.features.shape[1] == BINS and panel(silence.features[None]).isfinite().all()
    assert np.abs(silence.rebuild(silence.features + 0.2)).max() < 1e-6
