import os
from pathlib import Path

import numpy as np
import pytest

from streamsam import SettingsError, mask_file
from streamsam.cli.main import main
from streamsam.files.api import check_file, find_turns
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.timeline import kept_stretches
from streamsam.files.interview.turns.turn_files import read_turns_file
from streamsam.files.interview.words import hearing
from streamsam.live.control.voices import add_voice
from streamsam.speech.turns import trusted
from tests.files.helpers import likeness, listing, read, write
from tests.files.interview.scenes import RATE, conversation, during, pitch_hz, voice, write_tracks
from tests.toy_preset import toy_pitch_hz


def kept_share(masked, sound):
    """Of the samples in which `sound` is audible."""
    return np.isclose(masked, sound, atol=1e-5)[np.abs(sound) > 0.01].mean()


@pytest.mark.slow
def test_turns_that_were_found_stay_raw_only_on_trust(talk, capsys):
    sound, truth = talk
    assert main(["turns", "in.wav", "--out", "found.txt"]) == 0
    printed = capsys.readouterr().out
    assert "Person 2: " in printed and "best heard at 0:" in printed and "proposals" in printed
    assert {(t.person, t.confirmed) for t in read_turns_file("found.txt").turns} == {(1, False), (2, False)}
    assert main(["mask", "in.wav", "all.wav", "--preset", "toy", "--turns", "found.txt", "--only", "2"]) == 0
    assert "To confirm turns" in capsys.readouterr().out
    masked = read("all.wav")[0][:, 0]
    assert kept_share(masked, sound) < 0.002
    assert abs(pitch_hz(during(masked, truth[0])) - pitch_hz(during(masked, truth[1]))) > 2
    mask_file("in.wav", "out.wav", preset="toy", turns="found.txt", only=2, trust_turns=True, seed=1)
    masked = read("out.wav")[0][:, 0]
    shares = [kept_share(during(masked, turn), during(sound, turn)) for turn in truth]
    assert np.mean(shares[::2]) > 0.8 and max(shares[1::2]) < 0.002


@pytest.mark.slow
def test_one_speaker_is_one_person_and_silence_is_nobody():
    assert {turn.person for turn in find_turns(write(Path("one.wav"), voice(1)))} == {1}
    for samples in (10, RATE):
        assert find_turns(write(Path("none.wav"), np.zeros(samples))) == []


@pytest.mark.slow
def test_one_speaker_who_is_taken_for_two_is_not_left_half_raw(caplog):
    sound = np.tile(voice(1), 2)
    turns = trusted(find_turns(write(Path("one.wav"), sound), people=2))
    assert (
        len({turn.person for turn in turns}) == 1
        or kept_stretches(turns, [1]) == kept_stretches(turns, [2]) == []
    )
    assert "hard to tell" in caplog.text or "found 1 of the 2" in caplog.text


def test_each_person_gets_one_voice_of_their_own(talk):
    report = mask_file("in.wav", "out.wav", preset="toy", turns="in.rttm", seed=3)
    first, second, first_again, second_again = (pitch_hz(during(read("out.wav")[0], t)) for t in talk[1])
    assert abs(first - first_again) < 2 and abs(second - second_again) < 2 < abs(first - second)
    assert [(p.number, p.sample, p.seconds, p.masked) for p in report.people] == [
        (1, (0.5, 4.5), 7.5, True),
        (2, (5.0, 9.5), 8.5, True),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["subtle", "strong", "revoice"])
def test_with_any_preset_nothing_raw_is_left_of_the_masked_person(preset):
    tracks, turns = conversation((1.5, 2.0))
    sound = tracks.sum(axis=1)
    mask_file(
        write(Path("short.wav"), sound, subtype="FLOAT"), "out.wav", preset=preset, turns=turns, only=[2]
    )
    masked = read("out.wav")[0][:, 0]
    host, guest = ([during(each, turn, margin_s=0.02) for each in (masked, sound)] for turn in turns)
    assert len(masked) == len(sound) and kept_share(*host) > 0.95
    assert kept_share(*guest) < 0.01 and guest[0].std() > 0.2 * guest[1].std()


def test_whoever_is_kept_keeps_the_full_bandwidth_and_both_channels(talk):
    sound = np.random.default_rng(0).uniform(-0.3, 0.3, (18 * 48_000, 2))
    source = write(Path("wide.wav"), sound, 48_000)
    mask_file(source, "out.wav", preset="toy", turns=talk[1], only="2")
    before, after = (during(read(path)[0], talk[1][2], 48_000, 0.1) for path in (source, "out.wav"))
    np.testing.assert_array_equal(before, after)


def test_channels_are_people_and_the_bleed_of_the_masked_one_is_not_kept():
    tracks, truth = conversation()
    source = write(Path("two.wav"), tracks + 0.2 * np.roll(tracks[:, ::-1], 60, axis=0), subtype="FLOAT")
    mask_file(source, "out.wav", preset="toy", people="channels", only=2, trust_turns=True)
    sound, masked = read(source)[0], read("out.wav")[0]
    for host, guest in zip(truth[::2], truth[1::2], strict=True):
        assert kept_share(during(masked, host)[:, 0], during(sound, host)[:, 0]) > 0.9
        for channel in during(masked, guest).T:
            assert not channel.any() or abs(likeness(channel, during(tracks, guest)[:, 1])) < 0.1
        assert during(masked, guest)[:, 0].std() < 0.02 * during(masked, guest)[:, 1].std()


def test_the_command_says_who_is_left_as_recorded(capsys):
    Path("named.txt").write_text("0.5\t4.5\tHost\n5\t9.5\tGuest\n")
    assert (
        main(["mask", "in.wav", "out.wav", "--preset", "toy", "--turns", "named.txt", "--only", "guest"]) == 0
    )
    assert capsys.readouterr().out.splitlines() == [
        "Person 1 (Host): 4 s in all, best heard at 0:00.50-0:04.50; LEFT AS RECORDED.",
        "Person 2 (Guest): 4 s in all, best heard at 0:05.00-0:09.50; masked.",
    ]


def test_a_named_voice_stays_with_its_person_whatever_their_number(talk, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path.cwd()))
    add_voice("Anna", 11)
    Path("alone.txt").write_text("0.5 4.5 Guest\n")
    command = ["mask", "in.wav", "out.wav", "--preset", "toy", "--overwrite"]
    for flags, turn in [
        ("--named-voice anna", 0),
        ("--turns alone.txt --named-voice Guest=Anna", 0),
        ("--turns in.rttm --named-voice 2=Anna", 1),
        ("--turns in.rttm --only 2 --named-voice Anna", 3),
    ]:
        assert main([*command, *flags.split()]) == 0
        assert pitch_hz(during(read("out.wav")[0], talk[1][turn])) == pytest.approx(toy_pitch_hz(11), abs=2)
    for flags, message in [
        ("--turns in.rttm --named-voice Anna", "say whose voice it is"),
        ("--turns in.rttm --only 2 --named-voice 1=Anna", "whom --only does not mask"),
        ("--named-voice Anna --seed 1", "give only one"),
        ("--named-voice Ann", "no voice is named 'Ann'"),
    ]:
        assert main([*command, *flags.split()]) == 2 and message in capsys.readouterr().err


def test_tracks_are_people_as_channels_are():
    tracks, turns = conversation((2, 2))
    source = write_tracks("two.mkv", tracks.T, layout="stereo")
    with pytest.raises(SettingsError, match="use --people tracks"):
        find_turns(source, people="channels")
    found = trusted(find_turns(source, people="tracks"))
    mask_file(source, "out.mkv", preset="toy", people="tracks", turns=found, only=2)
    masked = np.concatenate(list(Passes("out.mkv", mono_tracks=True).blocks()))
    host, guest = (likeness(*(during(x, t)[:, t.person - 1] for x in (masked, tracks))) for t in turns)
    assert host > 0.95 and abs(guest) < 0.1
    assert not check_file(source, "out.mkv", people="tracks", turns=found, only=2).stray


def test_the_page_is_private_and_never_replaces_the_recording(capsys, monkeypatch):
    monkeypatch.setattr(hearing, "can_hear", lambda settings: False)
    write(Path("two.wav"), conversation((2, 2))[0])
    assert main(["turns", "two.wav", "--people", "channels", "--page", "two.wav", "--overwrite"]) == 2
    assert main(["turns", "two.wav", "--people", "channels", "--page", "confirm.html"]) == 0
    assert "StreamSAM turns version 2 recording 5.50s" in Path("confirm.html").read_text(encoding="utf-8")
    assert os.name != "posix" or Path("confirm.html").stat().st_mode & 0o077 == 0


def test_the_progress_rises_once_over_all_passes():
    seen = []
    source = write(Path("two.wav"), conversation((2, 2))[0])
    mask_file(source, "out.wav", preset="toy", people="channels", progress=lambda *pair: seen.append(pair))
    done, totals = np.transpose(seen)
    assert (np.diff(done) >= 0).all() and done[0] == 0 and done[-1] == totals[-1] == 5.5
    assert np.diff(done).max() < 1


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--people 0", 2, "a number from 1 to 8, auto, channels or tracks"),
        ("--people two", 2, "not 'two'"),
        ("--people 2 --only 3", 2, "people count from 1 to 2"),
        (f"--people 2 --only {'9' * 5000}", 2, "people count from 1 to 2"),
        ("--people ²", 2, "not '²'"),
        ("--people 2 --trust-turns", 2, "goes with --only"),
        ("--people channels", 2, "needs a channel for each person"),
        ("--turns in.rttm --only 3", 2, "the people are 1"),
        ("--turns in.rttm --only Ann", 2, "--only names Ann"),
        ("--turns in.rttm --only ,", 2, "--only is empty"),
        ("--turns in.rttm --people 3", 2, "the turns have 2"),
        ("--turns absent.rttm", 1, "cannot read absent.rttm"),
        ("--bleep-at 5-4", 2, "must end after it starts"),
        ("--bleep-at 1:02", 2, "is not a start and an end"),
        ("--bleep-at 1:02-1:04", 2, "the recording ends at 0:18.50"),
        ("--picture keep", 2, "cannot write .wav files with a picture"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_no_file(tmp_path, capsys, flags, status, message):
    assert main(["mask", "in.wav", "out.wav", "--preset", "toy", *flags.split()]) == status
    assert message in capsys.readouterr().err and listing(tmp_path) == ["in.rttm", "in.wav"]


def test_two_copies_of_one_channel_are_not_two_people(talk, capsys):
    write(Path("mono.wav"), np.column_stack([talk[0], 0.7 * talk[0]]))
    assert (
        main(["mask", "mono.wav", "out.wav", "--preset", "toy", "--people", "channels", "--only", "2"]) == 1
    )
    assert "hold the same sound" in capsys.readouterr().err
