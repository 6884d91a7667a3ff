"""How measured figures become a verdict."""

import pytest

from benchmarks.protection_report import attribute_level, identity_level


def judge(unaware, clean=1.0, doubt=0.05, aware=None):
    def figures(leak):
        return leak and {"leak": leak, "leak_interval": [leak - doubt, leak + doubt]}

    return {"clean": figures(clean), "unaware": figures(unaware), "aware": figures(aware)}


def test_an_aware_listener_never_learns_less_than_an_unaware_one():
    assert attribute_level([judge(0.6, aware=0.1)], "aware") == "partial"
    assert attribute_level([judge(0.1, aware=0.9)], "aware") == "weak"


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
        ([], None),
    ],
)
def test_the_judge_that_learns_most_decides(rows, level):
    assert attribute_level(rows, "unaware") == level
    assert attribute_level(rows, "aware") is None


@pytest.mark.parametrize(
    ("rates", "level"), [((0.4, 0.36), "good"), ((0.5, 0.3), "partial"), ((0.1, 0.5), "weak")]
)
def test_identity_goes_by_the_better_enrolment(rates, level):
    assert identity_level([{"unaware": {"eer": rates[0]}, "masked_enrolment": {"eer": rates[1]}}]) == level
