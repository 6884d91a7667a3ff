import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from streamsam import mask_file
from streamsam.cli.main import main
from streamsam.files.api import check_file
from streamsam.files.interview.checking.check_report import CheckReport, PersonCheck
from tests.files.helpers import read, write, write_container
from tests.files.interview.scenes import RATE, during, write_tracks


def verdicts(report):
    return [person.verdict for person in report.people]


def test_the_kept_person_is_recognisable_and_the_masked_one_is_not(talk, capsys):
    mask_file("in.wav", "out.m4a", preset="toy", turns="in.rttm", only=1, seed=0)
    assert main(["check", "in.wav", "out.m4a", "--turns", "in.rttm", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert [person["verdict"] for person in result["people"]] == ["not recognised", "recognisable"]
    assert (result["version"], result["passed"], result["tags"]) == (1, False, [])
    raw = [(stretch["start_s"], stretch["end_s"]) for stretch in result["raw"]]
    np.testing.assert_allclose(raw, [(turn.start_s, turn.end_s) for turn in talk[1][1::2]], atol=0.3)
    assert main(["check", "in.wav", "out.m4a", "--turns", "in.rttm", "--only", "1"]) == 0
    assert "evidence, not proof" in capsys.readouterr().out


def test_half_a_second_of_raw_speech_on_one_channel_fails(talk):
    mask_file("in.wav", "out.wav", preset="toy", turns="in.rttm", seed=0)
    leaky = read("out.wav")[0].repeat(2, axis=1)
    leaky[6 * RATE : round(6.5 * RATE), 1] = -0.2 * np.roll(talk[0], 400)[6 * RATE : round(6.5 * RATE)]
    report = check_file("in.wav", write(Path("leaky.wav"), leaky), turns="in.rttm")
    assert verdicts(report) == ["not recognised", "recognisable"]
    np.testing.assert_allclose(report.raw, [(6, 6.5)], atol=0.15)


@pytest.fixture
def masked():
    mask_file("in.wav", "out.wav", preset="toy", turns="in.rttm", seed=0)
    return read("out.wav")[0][:, 0]


@pytest.mark.parametrize("change", [{"confirmed": False}, {"sure": False}, {"end_s": 7.0}])
def test_raw_sound_outside_confirmed_turns_fails_whoever_it_is(talk, change):
    mask_file("in.wav", "out.wav", preset="toy", turns="in.rttm", only=1, seed=0)
    turns = [replace(turn, **change) if turn.start_s == 5 else turn for turn in talk[1]]
    report = check_file("in.wav", "out.wav", turns=turns, only=1)
    assert not report.passed and verdicts(report) == ["not recognised", "not checked"]
    assert report.stray[0][0] < 7.5 and report.stray[-1][1] == pytest.approx(9.5, abs=0.2)


EDITS = {
    "late": lambda sound: np.pad(sound, (123_457, 0)),
    "early": lambda sound: sound[30_003:],
    "cut": lambda sound: np.delete(sound, np.s_[8 * RATE : 10 * RATE + 7]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_recordings_are_lined_up_through_an_edit(talk, masked, edit):
    assert check_file("in.wav", write(Path("a.wav"), EDITS[edit](masked)), turns="in.rttm", only=1).passed
    masked[15 * RATE : 16 * RATE] = talk[0][15 * RATE : 16 * RATE]
    report = check_file("in.wav", write(Path("b.wav"), EDITS[edit](masked)), turns="in.rttm")
    assert report.people[1].raw_seconds >= 0.9 and report.stray[-1] == pytest.approx((15, 16), abs=0.11)


def test_raw_sound_is_found_far_from_its_place_and_under_the_masked_voice(talk, masked):
    moved, under = masked.copy(), masked + 0.1 * talk[0]
    moved[RATE : 2 * RATE] = talk[0][6 * RATE + 3 : 7 * RATE + 3]
    for name, sound in ("moved.wav", moved), ("under.wav", under):
        assert check_file("in.wav", write(Path(name), sound), turns="in.rttm").stray


def test_sound_that_is_not_in_the_original_does_not_pass(talk, masked):
    longer = np.concatenate([masked, talk[0][3 * RATE : RATE : -1]])
    report = check_file("in.wav", write(Path("longer.wav"), longer), turns="in.rttm")
    assert not report.passed and report.not_lined_up[-1][1] == pytest.approx(20.5, abs=0.1)


def test_every_track_is_searched(talk, masked):
    report = check_file("in.wav", write_tracks("two.mkv", [masked, talk[0]]), turns="in.rttm")
    assert [(person.rank, person.raw_seconds > 5) for person in report.people] == [(1, True)] * 2


def test_a_confirmed_turn_that_sounds_like_someone_masked_fails(talk):
    turns = [*talk[1][:3], replace(talk[1][3], person=1)]
    mask_file("in.wav", "out.wav", preset="toy", turns=turns, only=2, trust_turns=True, seed=0)
    assert "sounds like Person 2" in check_file("in.wav", "out.wav", turns=turns, only=2).findings[-1]


def test_a_pass_never_stands_beside_a_finding():
    clean = CheckReport((PersonCheck(1, None, "not recognised", 9.0, 0.0, 50, 187, 0.1),), (), (), False)
    assert clean.passed and replace(clean, has_picture=True, picture_watched=True).passed
    stretch = ((1.0, 2.0),)
    for finding in {"tags": ("a: b",)}, {"has_picture": True}, {"stray": stretch}, {"not_lined_up": stretch}:
        report = replace(clean, **finding)
        assert report.lines()[-1] == "FAILED." and not report.to_json()["passed"] and report.findings


def test_the_json_keeps_every_field_of_the_first_release():
    released = json.loads(Path(__file__).with_name("version_1").joinpath("check.json").read_text())
    people = tuple(PersonCheck(**person) for person in released["people"])
    written = CheckReport(people, ((0.6, 3.0),), ("artist: Ann",), False).to_json()
    assert set(released.pop("notes")) <= set(written["notes"]) and released.items() <= written.items()


def test_the_same_voice_is_recognised_though_no_sample_is_raw(talk):
    sound, turns = talk
    other = sound.copy()
    during(other, turns[0])[:] = during(sound, turns[0])[::-1]
    during(other, turns[2])[:] = during(sound, turns[0])[: round(3.5 * RATE)][::-1]
    (person, _) = check_file("in.wav", write(Path("other.wav"), other), turns=turns, only=1).people
    assert (person.verdict, person.raw_seconds) == ("recognisable", 0)


def test_too_little_speech_does_not_pass(talk):
    report = check_file("in.wav", write(Path("silent.wav"), 0 * talk[0]), turns="in.rttm")
    assert verdicts(report) == ["not judged"] * 2 and not report.passed


def test_tags_and_cover_art_are_listed_as_plain_text(talk):
    path = write_container(
        Path("tagged.mp3"), talk[0], "libmp3lame", rate=RATE, tag="Ann\x1b[2J", picture="cover"
    )
    tags = check_file("in.wav", path, turns="in.rttm").tags
    assert "artist: Ann [2J" in tags and "cover art" in tags
