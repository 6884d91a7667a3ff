import json
import pickle
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile

from streamsam.corpora.corpus import read_corpus
from streamsam.errors import SettingsError, StreamSamError
from streamsam.evaluation.api import Folder, Function, Masking, Options, evaluate
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.report.page import as_html
from streamsam.evaluation.report.tables import as_text, verdict
from streamsam.files.api import mask_array
from streamsam.settings import Settings
from tests.toy_preset import toy_preset
from tests.voices import vowels

pytestmark = pytest.mark.slow

COPY = Function(lambda samples, labels, seed: samples, "copy", hide=("gender",))


def revoiced(pitch_of):
    def speak(samples, labels, seed):
        return vowels(len(samples) / 16000, pitch_hz=pitch_of(labels, np.random.default_rng(seed)), seed=seed)

    return Function(speak, hide=("gender",))


INVERTED = revoiced(lambda labels, rng: rng.uniform(100, 120) * (2 if labels["gender"] == "male" else 1))
RANDOM = revoiced(lambda labels, rng: rng.uniform(100, 240))


def rows(result, attribute="gender"):
    return [row for row in result["attributes"] if row["attribute"] == attribute]


def test_a_copy_shows_no_protection_in_any_view_or_channel(corpus, options):
    chosen = options(
        views="clips,start,call,turns,hard", channels="plain,opus", call_seconds=6, call_speakers=8
    )
    result = evaluate(corpus, COPY, chosen)
    assert len(rows(result)) == 7 * 2
    for row in rows(result):
        assert row["clean"] == row["unaware"] == row["aware"]
        assert row["unaware"]["leak"] > (0.5 if row["view"] == "hard" else 0.999)
        assert row["aware_minus_clean"] == {"value": 0, "interval": [0, 0]}
    assert verdict(rows(result)[0]) == "no protection shown"
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_an_inverted_label_is_a_leak(corpus, options):
    for row in rows(evaluate(corpus, INVERTED, options(judges="pitch,mfcc"))):
        assert row["unaware"]["auc"] < 0.1
        assert row["unaware"]["leak"] > row["unaware"]["floor"]
        assert row["aware"]["auc"] > 0.9
        assert verdict(row) == "leaks, inverted"


def test_a_random_voice_hides_gender_and_identity(corpus, options):
    result = evaluate(corpus, RANDOM, options(judges="pitch,mfcc", measures="attributes,identity"))
    for row in rows(result):
        assert row["unaware"]["interval"][0] < 0.5 < row["unaware"]["interval"][1]
        assert row["aware_minus_clean"]["interval"][1] < 0
    (identity,) = result["identity"]
    assert (identity["target_trials"], identity["impostor_trials"]) == (12 * 2, 2 * 12 * 10)
    assert identity["clean"]["eer"] < identity["unaware"]["eer"]
    assert min(identity["unaware"]["eer"], identity["masked_enrolment"]["eer"]) > 0.35
    assert identity["retrained"]["eer"] > 0.3


def test_a_judge_at_chance_proves_nothing_but_shows_an_added_leak(corpus, options):
    telling = revoiced(lambda labels, rng: 200 if labels["age"] == "old" else 100)
    (row,) = rows(evaluate(corpus, telling, options()), "age")
    assert not row["informative"]
    assert verdict(row) == "proves nothing; masking adds a leak"


@pytest.mark.parametrize(
    ("floor", "aware_leak", "words"),
    [(0.2, 0.1, "under the floor"), (0.7, 0.1, "too few speakers"), (0.2, 0.9, "leaks if retrained")],
)
def test_only_a_low_floor_counts_as_protection(floor, aware_leak, words):
    def figures(leak):
        return {"auc": (1 + leak) / 2, "interval": [0.4, 0.9], "leak": leak, "floor": floor}

    row = {"clean": figures(1), "unaware": figures(0.1), "aware": figures(aware_leak)}
    assert verdict(row | {"informative": True, "hidden": True}) == words


def test_each_take_is_treated_once_with_its_own_seed_and_then_cached(corpus, options, tmp_path):
    seeds = []
    noting = Function(lambda samples, labels, seed: seeds.append(seed) or samples, version="1")
    chosen = options(cache=tmp_path, channels="plain,denoiser", measures="attributes,identity", judges="mfcc")
    first = evaluate(corpus, noting, chosen)
    assert len(seeds) == len(set(seeds)) == 48
    assert evaluate(corpus, noting, chosen) | {"seconds": 0} == first | {"seconds": 0}
    assert len(seeds) == 48
    evaluate(corpus, noting, replace(chosen, seed=1, channels=("plain",)))
    assert len(set(seeds)) == 96
    assert max(file.stat().st_size for file in tmp_path.rglob("*.npy")) < 4000  # no audio
    assert (tmp_path / "arrays").stat().st_mode & 0o077 == 0
    for file in tmp_path.rglob("*.npy"):
        file.write_bytes(file.read_bytes()[: int(file.name[0], 16) * 8])  # as a kill may leave them
    assert evaluate(corpus, noting, chosen) | {"seconds": 0} == first | {"seconds": 0}


def test_workers_give_the_same_figures(corpus, options, tmp_path):
    here, there = (
        evaluate(corpus, RANDOM, options(jobs=jobs, cache=tmp_path / str(jobs))) for jobs in (1, 2)
    )
    assert here["attributes"] == there["attributes"]


def test_a_folder_is_cached_by_content_and_must_hold_the_scored_clips(corpus, options, tmp_path):
    scored = [clip for clip in read_corpus(corpus) if clip.split == "test"]
    for clip in scored:
        shutil.copy(clip.path, tmp_path)
    result = evaluate(corpus, Folder(tmp_path), options())
    assert (rows(result)[0]["unaware"]["auc"], rows(result)[0]["aware"]) == (1, None)
    assert "No retrained judges" in as_text(result)
    for clip in scored:
        (tmp_path / clip.name).unlink()
        with pytest.raises(StreamSamError, match="holds no masked copy of"):
            evaluate(corpus, Folder(tmp_path), options())
        soundfile.write(
            (tmp_path / clip.name).with_suffix(".flac"), INVERTED.function([0] * 8000, clip.labels, 0), 16000
        )
    assert rows(evaluate(corpus, Folder(tmp_path), options()))[0]["unaware"]["auc"] == 0


def test_settings_mask_a_clip_as_a_file_is_masked(corpus):
    treatment = pickle.loads(pickle.dumps(Masking(Settings(preset="strong"))))
    take, samples = Take("clip", (read_corpus(corpus)[0],)), vowels(1.0)
    assert np.array_equal(
        treatment.apply(take, samples, 7), mask_array(samples, 16000, preset="strong", seed=7)
    )
    cold = treatment.apply(replace(take, kind="start"), samples, 7)
    assert cold.shape == samples.shape
    assert not np.array_equal(cold, treatment.apply(take, samples, 7))


def test_asking_for_the_other_gender_inverts_the_pitch_judge(corpus, options):
    chosen = options(
        views="clips,start", measures="attributes,profiler,quality", aware=False, clips_per_speaker=1
    )
    result = evaluate(corpus, Masking(Settings(preset="strong"), other_class=("gender",)), chosen)
    by_view = {row["view"]: row["unaware"]["auc"] for row in rows(result)}
    assert set(by_view) == {"clips", "start-cold", "start-calibrated"}
    assert max(by_view["clips"], by_view["start-calibrated"]) < 0.2
    assert result["quality"] == []
    assert {row["attribute"] for row in result["smsr"]} == {"gender", "age", "accent"}


def test_a_copy_has_full_quality_and_changes_no_guess(corpus, options):
    result = evaluate(corpus, COPY, options(measures="profiler,quality", quality_clips=3))
    assert {row["smsr"]["value"] for row in result["smsr"]} == {0}
    assert all(row["clean"] == row["unaware"] for row in result["profiler"])
    assert {row["attribute"] for row in result["profiler_accuracy"]} == {"gender", "age"}
    assert find_spec("pesq") is None or result["quality"][0]["pesq"]["value"] > 4.5
    assert result["quality"][0]["stoi"]["value"] == pytest.approx(1)


def test_silence_is_scored_without_failing(corpus, options):
    chosen = options(measures="attributes,identity,profiler,quality", judges="pitch,mfcc", quality_clips=2)
    result = evaluate(corpus, Function(lambda samples, labels, seed: 0 * samples), chosen)
    assert {row["unaware"]["auc"] for row in result["attributes"] + result["profiler"]} == {0.5}
    assert result["identity"][0]["masked_enrolment"]["eer"] == 0.5
    assert result["quality"][0]["stoi"]["value"] == 0


def test_what_cannot_be_measured_is_said(corpus, options):
    clips = [replace(clip, corpus="common_voice", speaker=None) for clip in read_corpus(corpus)]
    chosen = options(measures="attributes,identity,wer", judges="mfcc")
    result = evaluate(clips, replace(COPY, hide=("accent",)), chosen)
    assert result["identity"] == result["wer"] == []
    assert all(
        word in " ".join(result["notes"]) for word in ("identity", "WER", "accent", "without a speaker")
    )


def test_the_page_escapes_users_text_and_needs_nothing_else(corpus, options):
    label = "<script>$\\x$"
    clips = [replace(clip, labels={label: clip.labels["gender"]}) for clip in read_corpus(corpus)]
    page = as_html(evaluate(clips, replace(COPY, name="<b>copy"), options()))
    assert "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script", "<b>", "http:", "https:"))
    assert 'src="data:image/svg+xml' in page


def test_a_function_that_returns_no_sound_is_named(corpus, options):
    with pytest.raises(StreamSamError, match="broken did not return finite mono samples"):
        evaluate(corpus, Function(lambda samples, labels, seed: samples * np.nan, "broken"), options())


@pytest.mark.parametrize(
    "wrong", [{"views": "clip"}, {"judges": ""}, {"jobs": 0}, {"speakers": 2.5}, {"wer_minutes": np.nan}]
)
def test_wrong_options_are_refused(wrong):
    with pytest.raises(SettingsError):
        Options(**wrong)


def test_the_cache_follows_the_engines_sound_and_not_its_rounding(corpus, options, tmp_path, monkeypatch):
    from streamsam.engines import registry

    def masked_takes(gain):
        def scaled(engine, block):
            engines.add(engine)
            return gain * process(engine, block)

        engines = set()
        monkeypatch.setattr(kind, "process", scaled)
        chosen = options(
            cache=tmp_path, speakers=4, fit_speakers=4, clips_per_speaker=1, voices_per_speaker=1
        )
        evaluate(corpus, Masking(Settings(preset="toy")), chosen)
        return len(engines) - 2  # those two take the fingerprint

    with toy_preset():
        kind = type(registry.get("toy").build(Settings(preset="toy"), 16000))
        process = kind.process
        assert [masked_takes(gain) for gain in (1.0, 1.0, 1.0001, 0.7, 1.0)] == [8, 0, 0, 8, 0]


def test_speakers_whose_voice_contradicts_their_label_are_left_out(corpus, options):
    if find_spec("resemblyzer") is None:
        pytest.skip("the check needs Resemblyzer's weights")
    clips = [replace(c, labels={"gender": "female"}) if c.speaker == "2" else c for c in read_corpus(corpus)]
    alone, checked = (
        evaluate(clips, COPY, options(judges=judges, aware=False))
        for judges in ("pitch", "pitch,mfcc,resemblyzer")
    )
    assert rows(alone)[0]["clean"]["auc"] < 0.9
    assert rows(checked)[-1]["clean"]["auc"] == 1
    assert "Left out for gender: 1 scored and 0 training speakers" in checked["notes"][0]


def test_without_pesq_the_rest_is_measured_and_a_note_says_why(corpus, options, monkeypatch):
    for module in ("judges.extractors", "judges.pesq_stoi", "measures.sound_quality"):
        monkeypatch.setattr(
            f"streamsam.evaluation.{module}.find_spec", lambda x: None if x == "pesq" else find_spec(x)
        )
    result = evaluate(corpus, COPY, options(measures="quality", quality_clips=2))
    assert result["quality"][0]["pesq"] is None
    assert result["quality"][0]["stoi"]["value"] == pytest.approx(1)
    assert "pesq package is not installed" in as_text(result)
    assert all(row["clean"] == row["masked"] for row in result["dnsmos"])


def test_emotion_gets_its_unweighted_average_recall(corpus, options):
    moods = {"female": "happy", "male": "sad"}
    clips = [
        replace(clip, labels={**clip.labels, "emotion": moods[clip.labels["gender"]]})
        for clip in read_corpus(corpus)
    ]
    result = evaluate(clips, INVERTED, options())
    (row,) = rows(result, "emotion")
    assert [row[side]["uar"]["value"] for side in ("clean", "unaware", "aware")] == [1, 0, 1]
    assert "Unweighted average recall" in as_text(result)


def test_a_speaker_with_few_clips_is_scored_in_several_voices(corpus, options):
    def segments(settings):
        chosen = options(speakers=4, fit_speakers=4, clips_per_speaker=1, aware=False)
        return rows(evaluate(corpus, Masking(settings), chosen))[0]["segments"]

    assert [segments(Settings(preset="strong", seed=seed)) for seed in (None, 1)] == [12, 4]


def test_the_report_starts_with_the_verdicts(corpus, options):
    lines = as_text(evaluate(corpus, COPY, options())).splitlines()
    assert lines[3] == "Verdicts"
    assert any(line.split()[:3] == ["gender", "Barely", "hidden."] for line in lines)


def test_a_released_result_still_makes_a_report():
    result = json.loads((Path(__file__).parent / "released" / "result-1.json").read_bytes())
    for report in (as_text(result), as_html(result)):
        assert all(title in report for title in ("Attributes", "Identity", "Word error rate", "PESQ"))
