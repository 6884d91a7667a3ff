import numpy as np
import pytest

from streamsam.speech.diarisation.grouping import _to_join
from streamsam.speech.diarisation.listening import Heard
from streamsam.speech.diarisation.neighbours import other_voice, unbroken_share

STEPS = 500
AUDIBLE = np.ones(STEPS, bool)


def heard(voices):
    """`voices` holds the local voice of each step, or -1 in a pause."""
    chances = (np.asarray(voices)[:, None] == np.arange(3)).astype(np.float16)
    return Heard(None, chances.sum(axis=1), np.zeros(STEPS), None, None, None, chances[None])


def test_a_word_in_another_voice_stands_out_of_a_turn():
    voices = np.repeat([2, 0, 2], [200, 30, 270])
    np.testing.assert_array_equal(other_voice(heard(voices), np.zeros(STEPS, int), AUDIBLE), voices == 0)


@pytest.mark.parametrize(("voices", "share"), [([1, 1, 1], 1), ([1, -1, 1], 0), ([1, 1, 2], 0)])
def test_two_groups_are_one_person_only_if_they_change_inside_one_voice(voices, share):
    sound, floor = heard(np.repeat(voices, [290, 20, 190])), np.repeat([0, 1], [300, 200])
    assert unbroken_share(sound, floor, (0, 1), AUDIBLE) == share


def test_a_voice_that_is_plainly_another_is_not_joined_however_little_it_says():
    sizes = np.array([30, 30, 4])
    assert _to_join(np.eye(3), sizes, is_counting=False) is None
    assert _to_join(np.array([[1, 0, 0], [0, 1, 0], [0, 0.8, 0.6]]), sizes, is_counting=False) == (1, 2)
