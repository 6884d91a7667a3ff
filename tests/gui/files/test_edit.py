"""The edits of an interview, without a window."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streamsam_gui.files.editor.edit import Edit
from streamsam_gui.files.editor.interview import Order, Result
from streamsam_gui.files.editor.interview_view import headline

from streamsam.settings import Settings
from streamsam.speech.turns import Turn

stretches = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(lambda s: tuple(sorted(s)))
people = st.integers(1, 3)
turns = st.builds(
    lambda stretch, *rest: Turn(*stretch, *rest), stretches, people, st.booleans(), st.booleans()
)
quickly = settings(max_examples=60, deadline=None, derandomize=True)
MOMENTS = [second + 0.5 for second in range(20)]


@st.composite
def edits(draw):
    edit = Edit().found_anew(draw(st.lists(turns, max_size=6))).keeping(draw(people), True)
    for stretch in draw(st.lists(stretches, max_size=2)):
        edit = edit.bleeping(stretch, True)
    return edit


def holds(many, moment):
    return any(start < moment < end for start, end in many)


def speaking(edit, moment):
    return {(turn.person, turn.sure) for turn in edit.turns if turn.start_s < moment < turn.end_s}


@quickly
@given(edits(), stretches, people)
def test_reassigning_changes_that_stretch_alone(edit, stretch, person):
    after = edit.reassigned(stretch, person)
    for moment in MOMENTS:
        assert speaking(after, moment) == (
            {(person, True)} if holds([stretch], moment) else speaking(edit, moment)
        )
    assert after.kept <= edit.kept.intersection(after.people)
    assert after.only != []


@quickly
@given(edits(), stretches)
def test_nothing_stays_raw_where_the_user_is_not_sure(edit, stretch):
    assert not any(holds(edit.doubted(stretch).raw, m) for m in MOMENTS if holds([stretch], m))


@quickly
@given(edits(), stretches, st.booleans())
def test_each_moment_is_drawn_as_exactly_one_of_masked_raw_and_bleeped(edit, stretch, on):
    after = edit.bleeping(stretch, on)
    assert after.is_bleeped(stretch) == on
    for moment in MOMENTS:
        assert holds(after.bleeps, moment) == (on if holds([stretch], moment) else holds(edit.bleeps, moment))
        assert sum(holds(kind, moment) for kind in (after.masked(20), after.raw, after.bleeps)) == 1


@quickly
@given(edits(), st.booleans(), st.data())
def test_an_answer_makes_raw_nothing_but_the_piece_that_was_kept(edit, keep, data):
    piece = data.draw(st.sampled_from(edit.turns or [Turn(0, 1, 1)]))
    after = edit.answered(piece, keep=keep)
    for moment in MOMENTS:
        if holds(after.raw, moment):
            assert keep if piece.start_s < moment < piece.end_s else holds(edit.raw, moment)


def test_people_who_are_found_anew_are_all_masked():
    edit = Edit((Turn(0, 2, 1), Turn(3, 5, 2))).keeping(1, True).bleeping((1, 2), True)
    assert (edit.only, edit.found_anew(edit.turns).only) == ([2], None)
    assert edit.found_anew(edit.turns).bleeps == ((1, 2),)


@pytest.mark.parametrize(
    ("changes", "tone"),
    [
        ({}, "good"),
        ({"passed": None}, "warning"),
        ({"passed": False}, "danger"),
        ({"order": Order(Edit(), Settings(), keep_picture=True)}, "warning"),
    ],
)
def test_only_a_checked_result_of_the_present_edit_is_green(changes, tone):
    order = Order(Edit(), Settings())
    result = Result(order, Path("out.wav"), 0, [], transcript=None, passed=True)
    assert headline(replace(result, **changes), order)[1] == tone
