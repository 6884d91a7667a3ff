from pathlib import Path

import pytest

from streamsam import SettingsError
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.turns.people import find_people


def kept(labels, only, people=None):
    """The places among `labels` of the turns that may stay raw. Earlier turns are longer."""
    lines = [f"{3 * n}\t{3 * n + 2.5 - n / 10}\t{label}\n" for n, label in enumerate(labels)]
    Path("turns.txt").write_text("".join(lines))
    found = find_people(Passes("in.wav"), Choices.of(people, "turns.txt", only))
    return [int(turn.start_s) // 3 for turn in found.kept_turns]


@pytest.mark.parametrize(
    "slip",
    ["Guest:", "Geust", "Gust", "guest (laughs)", "Guest + Host", "both", "Hots", "3", "Guest? check", "…"],
)
def test_a_slip_makes_nobody_to_keep(slip):
    assert kept(["Host", "Guest", "Host", slip], "Guest") == [0, 2]


@pytest.mark.parametrize("slip", ["Guest:", "Geust", "Geust (confirmed)"])
def test_a_near_miss_is_masked_even_if_it_is_counted_and_says_most(slip, caplog):
    assert kept([slip, "Guest"], "Guest", people=2) == [] and "is taken for 'Guest'" in caplog.text


@pytest.mark.parametrize(
    "labels",
    [("Interviewer", "Interviewee"), ("Guest 1", "Guest 2"), ("Speaker A", "Speaker B"), ("主持", "来宾")],
)
def test_names_of_a_pair_are_two_people(labels):
    assert kept(labels, labels[1]) == [0]


def test_a_further_person_is_kept_once_counted_or_marked(caplog):
    assert kept(["Ann", "Bob", "Guest"], "Guest") == [0] and "add --people 3" in caplog.text
    assert kept(["Ann", "Bob", "Guest"], "Guest", people=3) == [0, 1]
    assert kept(["music", "Ann ok", "Bob ok", "Guest"], "Guest") == [1, 2]


@pytest.mark.parametrize(
    ("labels", "only"),
    [(["0", "1"], 1), (["SPEAKER_00", "SPEAKER_01"], 1), (["1", "0"], 2), (["person 2", "Host"], 2)],
)
def test_a_number_that_could_mean_two_people_is_refused(labels, only):
    with pytest.raises(SettingsError, match=f"--only {only} is unclear"):
        kept(labels, only)


def test_a_whole_label_is_never_unclear():
    assert kept(["SPEAKER_00 ok", "SPEAKER_01"], "SPEAKER_01") == [0]
