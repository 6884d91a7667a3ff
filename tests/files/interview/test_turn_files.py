from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import StreamSamError
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.turns.turn_files import MAX_BYTES, read_turns_file, write_turns
from streamsam.speech.turns import Turn
from tests.files.helpers import write, write_container
from tests.files.interview.scenes import RATE

RELEASED = Path(__file__).with_name("version_1")
TURNS = [(0.5, 4.0, 1, True), (3.75, 64.5, 2, True), (70.0, 70.25, 1, False)]


def read_text(text, recording=None):
    Path("turns.txt").write_bytes(text.encode())
    return read_turns_file("turns.txt", recording).turns


@pytest.mark.parametrize("name", ["turns.rttm", "turns.txt"])
@given(doubt=st.integers(0, 49))
def test_turns_come_back_as_they_were_written(name, doubt):
    turns = [
        Turn(0.5, 4, 1).confirm(),
        Turn(3.75, 64.5, 2, doubt=doubt / 100),
        Turn(65, 66, 2, sure=False, doubt=(99 - doubt + (doubt == 49)) / 100),
        Turn(70, 70.25, 1).reject(),
    ]
    write_turns(name, turns, overwrite=True)
    assert read_turns_file(name).turns == turns


@pytest.mark.parametrize("name", ["in.rttm", "in.txt"])
def test_what_the_first_release_wrote_opens_whole_as_proposals(name):
    turns = read_turns_file(RELEASED / name, Passes("in.wav")).turns
    assert [astuple(turn)[:5] for turn in turns] == [
        (0.56, 4.5, 1, True, False),
        (5.0, 9.48, 2, True, False),
        (9.48, 9.6, 1, False, False),
    ]


@pytest.mark.parametrize(
    ("label", "alone", "under_the_heading"),
    [
        ("Host", True, True),
        ("2", True, True),
        ("person 1", False, True),
        ("SPEAKER_00", False, True),
        ("person 1 (confirmed)", True, True),
        ("Person 1 OK", True, True),
        ("person 1 (confirmed 12% doubt)", True, True),
        ("Host (proposed 12% doubt)", False, False),
        ("Host proposed", False, False),
        ("Host (not confirmed)", False, False),
        ("Host not ok", False, False),
        ("Host? (confirmed)", False, False),
        ("person 2? check this", False, False),
    ],
)
def test_a_turn_is_confirmed_only_by_what_a_person_wrote(label, alone, under_the_heading):
    for heading, confirmed in ("", alone), ("0\t0\tStreamSAM turns version 2\n", under_the_heading):
        assert [turn.confirmed for turn in read_text(f"{heading}1\t2\t{label}\n")] == [confirmed]


@pytest.mark.parametrize("name", ["turns.rttm", "turns.txt"])
def test_turns_follow_their_recording_into_another_codec_but_fit_no_other(talk, name):
    sound, turns = talk
    write_turns(name, turns, recording=Passes("in.wav"))
    copy = write_container(Path("copy.mp3"), 0.3 * sound, "libmp3lame", rate=RATE)
    assert read_turns_file(name, Passes(copy)).turns == turns
    with pytest.raises(StreamSamError, match="made for another recording"):
        read_turns_file(name, Passes(write(Path("in.flac"), np.roll(sound, 5 * RATE))))


def test_rttm_that_names_another_recording_is_refused():
    with pytest.raises(StreamSamError, match="another recording, episode1"):
        read_text("SPEAKER episode1 1 0 5 <NA> <NA> Host <NA> <NA>\n", Passes("in.wav"))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0,500000\t4,000000\tHost\r\n\\\t100.0\t900.0\r\n3,75\t64,5\tMrs Ö\r\n\r\n70\t70,25\thost?\n",
        '"0.5"\t"4"\t"A"\n3,75;64,5;B\n;;\n70,70.25,a?\n',
        "0,5 4,0 A\n3,75 64,5 B\n70 70,25 A?\n",
        "# corrected\n1:10 1:10.25 A?\n0:00.5  0:04  a\n3.75 0:01:04.5 B\n",
        ";; a note\nSPKR-INFO x 1 <NA> <NA> <NA> unknown SPEAKER_01 <NA>\n"
        "SPEAKER x 1 0.5 3.5 <NA> <NA> SPEAKER_01 <NA> <NA>\n"
        "SPEAKER\tx\t1\t3.75\t60.75\t<NA>\t<NA>\tSPEAKER_00\n"
        "SPEAKER x 1 70 0.25 <NA> <NA> SPEAKER_01 0.2\n",
    ],
)
def test_turns_read_the_same_however_they_were_saved(text):
    assert [astuple(turn)[:4] for turn in read_text(text)] == TURNS


def test_numbers_stand_even_if_person_2_now_speaks_first():
    assert [turn.person for turn in read_text("0 1 Person 2\n1 2 1\n2 3 person2\n")] == [2, 1, 2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("5 4 a", "not after its start"),
        ("5 5 a", "not after its start"),
        ("5 6", "names no person"),
        ("-1 6 a", "'-1' is not a time"),
        ("5 nan a", "'nan' is not a time"),
        ("5 1:75 a", "'1:75' is not a time"),
        ("5 99 a", "the recording at 0:18.50"),
        ("#N/A 6 a", "is not a turn"),
        ("Total: 2 turns", "is not a turn"),
        ("SPEAKER x 1 5 1", "8 to 10 fields"),
        ("SPEAKER x 1 5 1 <NA> <NA> Ann Lee <NA>", "no space"),
        ("SPEAKER y 1 5 1 <NA> <NA> a", "those above of x"),
    ],
)
def test_a_wrong_turn_is_named_by_its_line(line, message):
    with pytest.raises(StreamSamError, match=f"turns.txt, line 3: .*{message}"):
        read_text(f"SPEAKER x 1 0 1 <NA> <NA> a\n\n{line}\n", Passes("in.wav"))


def test_what_is_no_list_of_turns_is_refused():
    with pytest.raises(StreamSamError, match="holds no turns"):
        read_text("\n")
    with pytest.raises(StreamSamError, match=r"line 9: .*limit of 8"):
        read_text("".join(f"{n} {n + 1} name{n}\n" for n in range(9)))
    with pytest.raises(StreamSamError, match="has version 3"):
        read_text(";; StreamSAM turns version 3\n0 1 a\n")
    with pytest.raises(StreamSamError, match="too large"):
        read_text("#" * (MAX_BYTES + 1))
    with pytest.raises(StreamSamError, match="is a recording"):
        read_turns_file("in.wav")
