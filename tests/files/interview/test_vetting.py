from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from streamsam import StreamSamError, mask_file
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.turns.vetting import without_strangers
from streamsam.speech.turns import Turn
from tests.files.helpers import read, write
from tests.files.interview.scenes import RATE, conversation, during, voice


def test_a_kept_turn_that_sounds_like_someone_masked_is_refused(talk):
    turns = [*talk[1][:3], replace(talk[1][3], person=1)]
    with pytest.raises(StreamSamError, match=r"0:14.00-0:18.00 sounds like Person 2, who is masked"):
        mask_file("in.wav", "out.wav", preset="toy", turns=turns, only=2)
    assert not Path("out.wav").exists()
    mask_file("in.wav", "out.wav", preset="toy", turns=[*turns[:3], turns[3].reject()], only=2)


def test_another_voice_on_a_kept_channel_is_masked_even_if_it_was_confirmed(caplog):
    tracks, turns = conversation((4, 2, 4, 2, 4, 2, 3))
    during(tracks, turns[-1])[:, 0] = 0.5 * voice(2)[-3 * RATE :]
    source = write(Path("two.wav"), tracks, subtype="FLOAT")
    mask_file(source, "out.wav", preset="toy", people="channels", turns=turns, only=2)
    is_raw = [
        np.allclose(*(during(x, t, margin_s=0.1) for x in (tracks, read("out.wav")[0])), atol=1e-5)
        for t in turns
    ]
    assert is_raw == [True, False] * 3 + [False] and "holds another voice" in caplog.text


def test_turns_that_are_too_short_to_judge_stay_as_they_are():
    turns = [Turn(0.5, 1, 1), Turn(18, 19.2, 1)]
    assert without_strangers(Passes("in.wav"), turns, [1]) == turns
