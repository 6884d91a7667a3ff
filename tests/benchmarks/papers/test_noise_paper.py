import json
from pathlib import Path

import jiwer
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import noise_paper
from benchmarks.papers.listening import errors_by_clip
from benchmarks.papers.noise import attackers
from benchmarks.papers.noise.noises import Anonymiser, Method
from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.evaluation.material.assembly import read_part
from tests.voices import vowels

pytestmark = pytest.mark.slow

sentences = st.lists(st.sampled_from("abc"), max_size=6).map(" ".join)


def test_quick_run_makes_every_table_and_plot_and_resumes(corpus, tmp_path, deaf_whisper, capsys):
    flags = ["--corpus", str(corpus), "--out", str(tmp_path), "--quick"]
    assert noise_paper.main(flags) == 0
    printed, heard = capsys.readouterr().out, len(deaf_whisper)
    rows = {row["name"]: row for row in json.loads((tmp_path / "noise_paper.json").read_bytes())["rows"]}
    assert {"clean", "McAdams", "strong, hiding identity"} < rows.keys()
    for scope in ("", ", per speaker", ", causal"):
        row = rows[f"mixture, n = 3, γ = 0.1{scope}"]
        assert row["snr_db"] == pytest.approx(10, abs=2)
        assert len(set(row["described"]["seeds"])) == 3
        assert 0.8 < row["words"]["wer"][0] < 1
    assert printed.count("## Noise") == 5 and len(list(tmp_path.glob("*.png"))) == 3
    assert noise_paper.main(flags) == 0
    assert (capsys.readouterr().out, len(deaf_whisper)) == (printed, heard)


def test_a_corpus_without_speakers_is_refused(corpus, tmp_path, capsys):
    (manifest := tmp_path / "manifest.csv").write_text(f"path\n{corpus / '0-0.wav'}\n")
    assert noise_paper.main(f"--quick --whisper none --corpus={manifest} --out={tmp_path}".split()) == 1
    assert "needs two speakers" in capsys.readouterr().err


def test_noise_follows_the_utterance_or_the_speaker(corpus):
    clips = read_corpus(corpus)[:2]
    quiet = read_part(clips[0]) / 10
    own, speakers = (
        Anonymiser(clips).treat(Method("adaptive", 0.1, scope=scope), 0, clips[0], quiet) - quiet
        for scope in ("utterance", "speaker")
    )
    assert own.var() == pytest.approx(0.1 * quiet.var(), rel=0.1)
    assert speakers.var() == pytest.approx(0.1 * np.concatenate([*map(read_part, clips)]).var(), rel=0.1)


def test_the_described_attacker_tells_voices_apart_and_is_at_chance_on_noise():
    sounds = [vowels(1.6, pitch_hz=pitch, seed=seed) for pitch in (90, 150, 260) for seed in (0, 1)]
    frames, speakers = attackers.first_frames(sounds), np.repeat([0, 1, 2], 2)
    noise = np.random.default_rng(0).standard_normal(frames.shape)
    assert attackers.described_eer(frames, speakers, 0, 100) < 0.15
    assert attackers.described_eer(noise, speakers, 0, 100) == pytest.approx(0.5, abs=0.1)


def test_the_verifier_tries_only_other_clips_of_the_same_gender():
    clips = [Clip(Path(), "", str(n // 2), labels={"gender": "fm"[n // 4]}) for n in range(8)]
    twins_across_genders = np.eye(2)[[0, 0, 1, 1, 0, 0, 1, 1]]
    assert attackers.verifier_draws(twins_across_genders, twins_across_genders, clips)[0] == 0
    assert attackers.verifier_draws(np.eye(8), np.eye(8), clips)[0] == 0.5


def test_with_one_baseline_the_t_test_is_the_papers():
    values = [0.45, 0.5, 0.58]
    assert noise_paper.across_seeds(values, [0.41] * 3)["p"] == pytest.approx(
        stats.ttest_1samp(values, 0.41).pvalue
    )
    assert noise_paper.across_seeds(values, values)["p"] is None


@given(st.lists(sentences, min_size=1, max_size=4).filter(any), sentences)
def test_the_clips_errors_add_up_to_the_windows(said, heard):
    errors, words = errors_by_clip(said, heard).sum(axis=0)
    assert errors / words == pytest.approx(jiwer.wer(" ".join(said), heard))


def test_errors_go_to_the_clip_that_has_them():
    assert errors_by_clip(["a b", "c d e", "f g"], "a x b c d e f").tolist() == [[1, 2], [0, 3], [1, 2]]
