import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from streamsam.evaluation.judges.probes import (
    contrast,
    fit_probe,
    kernel_classifier,
    linear_classifier,
    probe_scores,
)
from streamsam.evaluation.judges.verification import Lessons, similarity
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.profiler import selective_changes

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 50))
def test_auc_agrees_with_scikit_learn_on_the_sample_and_on_resamples(seed, levels):
    rng = np.random.default_rng(seed)
    speakers = np.repeat(np.arange(20), 3)
    truth, scores = speakers % 2 == 0, rng.integers(levels, size=60).astype(float)
    draws = statistics.auc_draws(scores[:, None], truth[:, None], speakers)
    numbers, counts = statistics.resamples(speakers)
    for draw in range(3):
        assert draws[draw] == pytest.approx(roc_auc_score(truth, scores, sample_weight=counts[numbers, draw]))


@given(seeds)
def test_balanced_accuracy_agrees_with_scikit_learn(seed):
    truth, guesses = np.arange(30) % 7 % 3, np.random.default_rng(seed).integers(3, size=30)
    draws = statistics.balanced_accuracy_draws(guesses, truth, np.arange(30))
    assert draws[0] == pytest.approx(balanced_accuracy_score(truth, guesses))


@given(seeds)
def test_more_clips_of_the_same_speakers_narrow_neither_interval_nor_floor(seed):
    truth = (np.arange(16) % 2 == 0)[:, None]
    sample = np.random.default_rng(seed).normal(size=(16, 1)) + truth, truth, np.arange(16)
    repeated = [np.repeat(x, 10, axis=0) for x in sample]
    assert statistics.auc_draws(*repeated) == pytest.approx(statistics.auc_draws(*sample), nan_ok=True)
    assert statistics.leak_floor(*repeated) == pytest.approx(statistics.leak_floor(*sample))


def test_floor_matches_the_null_distribution_of_the_rank_sum():
    scores, truth = np.random.default_rng(0).normal(size=(200, 1)), (np.arange(200) < 100)[:, None]
    expected = 2 * 1.96 * np.sqrt(201 / (12 * 100 * 100))
    assert statistics.leak_floor(scores, truth, np.arange(200)) == pytest.approx(expected, rel=0.12)


@pytest.mark.parametrize("distance", [0.0, 1.0, 3.0])
def test_eer_of_two_normal_distributions(distance):
    speakers = np.repeat(np.arange(20), 10)
    similarity = np.random.default_rng(1).normal(size=(200, 200)) + distance * (speakers[:, None] == speakers)
    figures = statistics.estimate(statistics.eer_draws(similarity, ~np.eye(200, dtype=bool), speakers))
    assert figures["value"] == pytest.approx(norm.cdf(-distance / 2), abs=0.015)
    assert figures["interval"][0] < figures["value"] < figures["interval"][1]


def test_a_leak_interval_starts_at_zero_when_it_spans_chance():
    assert statistics.auc_figures(np.linspace(0.3, 0.9, 101), 0)["leak_interval"][0] == 0
    assert statistics.auc_figures(np.full(9, 0.1), 0)["leak_interval"] == pytest.approx([0.8, 0.8])


def test_a_probe_balances_classes_and_bears_unmeasured_features():
    classes = np.array(["many"] * 950 + ["few"] * 50)
    features = np.random.default_rng(0).normal(size=(1000, 1)) + 2.0 * (classes == "few")[:, None]
    features[0] = np.nan
    scores = probe_scores(fit_probe(features, classes), np.array([[0.6], [1.4], [np.nan]]))
    assert scores[0, 0] < 0 < scores[1, 0]
    assert np.isfinite(scores).all()


def test_age_is_young_against_old_and_accent_is_us_against_the_rest():
    assert contrast("age", np.array(["young", "adult", "old"])).tolist() == ["young", "", "old"]
    assert contrast("accent", np.array(["us", "in", ""])).tolist() == ["us", "other", ""]


def test_smsr_needs_the_target_to_change_and_the_held_heads_to_stay():
    before = {"gender": np.array(list("ffff")), "age": np.array(list("yyyy"))}
    after = {"gender": np.array(["m", "m", "f", ""]), "age": np.array(list("yoyy"))}
    changed, success = selective_changes(before, after, "gender", ["age"])
    assert changed.tolist() == [True, True, False, False]
    assert success.tolist() == [True, False, False, False]


def test_the_kernel_head_learns_what_no_line_can():
    first, second = np.random.default_rng(0).normal(size=(2, 400, 1))
    classes = np.where((first * second)[:, 0] > 0, "alike", "unlike")

    def auc(fit):
        scores = fit([first[:200], second[:200]], classes[:200])([first[200:], second[200:]])
        return roc_auc_score(classes[200:] == "unlike", scores[:, 1])

    assert auc(linear_classifier) < 0.65 < 0.95 < auc(kernel_classifier)


@given(seeds)
def test_a_retrained_verifier_sees_through_a_random_disguise(seed):
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(60), 2)
    features = rng.normal(size=(60, 30))[speakers] + 0.3 * rng.normal(size=(120, 30))
    features[:, :3] += 10 * rng.normal(size=(120, 3))  # each recording's own drawn voice

    def eer(lessons):
        scores = similarity(features[80:], features[80:], is_embedding=True, lessons=lessons)
        return statistics.eer_draws(scores, ~np.eye(40, dtype=bool), speakers[80:])[0]

    assert eer(Lessons(features[:80], speakers[:80])) < eer(None) - 0.15


def test_a_verifier_takes_the_best_candidate_and_averages_enrolments():
    axes = np.eye(3)
    candidates = np.array([[axes[2], axes[0]], [axes[2], axes[2]]])
    assert similarity(axes[:2], candidates, is_embedding=True) == pytest.approx(np.array([[1, 0], [0, 0]]))
    averaged = similarity(axes[:2], candidates, is_embedding=True, models=np.array([0, 0]))
    assert averaged == pytest.approx(np.array([[0.5**0.5, 0]]))
