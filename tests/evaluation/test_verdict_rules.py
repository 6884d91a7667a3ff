"""How measured figures become a verdict."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.engines.verdicts import UNSURE
from streamsam.evaluation.report.verdict_rules import findings, telling


def judge(unaware, clean=1.0, doubt=0.05, aware=None, floor=0.1, view="clips"):
    def figures(leak):
        interval = leak and [leak - doubt, leak + doubt]
        return leak and {"auc": (1 + leak) / 2, "leak": leak, "leak_interval": interval, "floor": floor}

    head = {"view": view, "attribute": "gender", "hidden": True, "informative": clean >= 0.4}
    return head | {"clean": figures(clean), "unaware": figures(unaware), "aware": figures(aware)}


def gender(*rows):
    return dict(findings({"attributes": list(rows), "identity": []}))["gender"]


def verifier(name, retrained, doubt=0.03, view="clips"):
    def figures(eer):
        return {"eer": eer, "interval": [eer - doubt, eer + doubt]}

    head = {"judge": name, "view": view, "hidden": True, "informative": True}
    return head | {
        "unaware": figures(0.5),
        "masked_enrolment": figures(0.48),
        "retrained": figures(retrained),
    }


def identity(*rows):
    return dict(findings({"attributes": [], "identity": list(rows)}))["identity"]


def test_an_aware_listener_never_learns_less_than_an_unaware_one():
    assert gender(judge(0.6, aware=0.1)).aware == "partial"
    assert gender(judge(0.1, aware=0.9)).aware == "weak"
    assert gender(judge(0.1, aware=0.9)).unaware == "good"


@pytest.mark.parametrize(
    ("rows", "level"),
    [
        ([judge(0.1), judge(0.3)], "good"),
        ([judge(0.1), judge(0.5)], "partial"),
        ([judge(0.1), judge(0.8)], "weak"),
        ([judge(0.5, clean=0.6)], "weak"),
        ([judge(0.28, clean=0.42)], "partial"),
        ([judge(0.2, clean=0.42, doubt=0.25)], "partial"),
        ([judge(0.28, clean=0.42, doubt=0.25)], "weak"),
        ([judge(0.1, clean=0.42)], "partial"),
        ([judge(0.1, clean=0.42), judge(0.1)], "good"),
        ([judge(0.1, clean=0.2)], UNSURE),
    ],
)
def test_the_judge_that_learns_most_decides(rows, level):
    assert (gender(*rows).unaware, gender(*rows).aware in (None, UNSURE)) == (level, True)


def test_a_judge_who_learns_only_from_masked_speech_counts():
    idle, taught = judge(0.1, clean=0.1, aware=0.1), judge(0.1, clean=0.1, aware=0.8)
    assert telling([idle, taught]) == [taught]
    assert gender(judge(0.1, aware=0.1), taught).level == "weak"


def test_the_luckiest_of_many_judges_on_few_speakers_is_no_verdict():
    lucky, others = judge(0.5, clean=0.6, floor=0.4), [judge(0.1, clean=0.6, floor=0.4)] * 9
    assert gender(lucky).unaware == "weak"
    assert gender(lucky, *others).unaware == UNSURE


def test_a_small_sample_of_one_situation_counts_only_by_the_leaks_that_it_shows():
    clips = judge(0.1, aware=0.1)
    assert gender(clips, judge(0.6, aware=0.1, floor=0.6, view="call-whole")).level == "good"
    assert gender(clips, judge(0.9, aware=0.1, floor=0.6, view="call-whole")).level == "weak"


@given(st.floats(0.01, 1), st.floats(0.01, 0.9))
def test_no_protection_is_claimed_that_the_sample_could_not_have_disproved(leak, floor):
    level = gender(judge(leak, floor=floor)).unaware
    assert max(leak, floor) <= {"good": 0.3, "partial": 0.7}.get(level, 1) + 1e-9


def test_judges_who_only_guess_seldom_earn_the_lowest_verdict():
    leaks = np.abs(np.random.default_rng(0).normal(0, 0.2, (200, 14)))
    levels = [gender(*(judge(x, clean=0.6, floor=0.39) for x in own)).unaware for own in leaks.tolist()]
    assert levels.count("weak") <= 0.08 * len(levels) < np.sum(leaks.max(axis=1) > 0.42)


@pytest.mark.parametrize(("eer", "level"), [(0.1, "weak"), (0.3, "partial"), (0.36, "good")])
def test_identity_goes_by_the_worst_attacker_in_the_worst_situation(eer, level):
    rows = verifier("mfcc", 0.45), verifier("ecapa", 0.4), verifier("ecapa", eer, view="call-whole")
    assert (identity(*rows).unaware, identity(*rows).level) == ("good", level)


def test_identity_is_never_well_hidden_without_a_trained_network_or_enough_trials():
    assert identity(verifier("mfcc", 0.45)).level == "partial"
    assert identity(verifier("ecapa", 0.45, doubt=0.3)).level == UNSURE
