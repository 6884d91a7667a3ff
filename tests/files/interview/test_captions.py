from itertools import pairwise
from pathlib import Path

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.interview.words.bleeps import Bleep
from streamsam.files.interview.words.captions import format_words, read_pseudonyms
from streamsam.speech.text.transcript import Phrase, read_transcript
from streamsam.speech.text.words import Word
from streamsam.speech.turns import Turn

TURNS = [Turn(0, 3, 1), Turn(3, 3700, 2)]
WORDS = [
    Word(0.5, 1.0, "Who"),
    Word(1.0, 1.5, "are"),
    Word(1.5, 2.0, "you?"),
    Word(2.2, 3.3, "I'm"),
    Word(3.3, 3.8, "Adam"),
    Word(3.8, 4.4, "Diggard,"),
    Word(4.4, 5.0, "R&D."),
    Word(3661.0, 3661.5, "<i>Bye"),
]
BLEEPS = [Bleep(3.05, 4.65, "Adam Duguid")]


def saved(name, words=WORDS, bleeps=BLEEPS):
    Path(name).write_text(format_words(name, words, TURNS, bleeps, {2: "Anna"}), encoding="utf-8")
    return Path(name)


def cue_times(path):
    """As FFmpeg reads them."""
    with av.open(path) as file:
        return [(packet.pts, packet.pts + packet.duration) for packet in file.demux() if packet.size]


def test_subtitles_have_pseudonyms_and_no_bleeped_word():
    assert saved("out.srt").read_text() == (
        "1\n00:00:00,500 --> 00:00:02,000\n[Person 1] Who are you?\n\n"
        "2\n00:00:02,200 --> 00:00:05,000\n[Anna] I'm [bleep], R&D.\n\n"
        "3\n01:01:01,000 --> 01:01:01,500\n‹i›Bye\n\n"
    )
    assert saved("out.VTT").read_text().split("\n\n")[:4] == [
        "WEBVTT",
        "00:00:00.500 --> 00:00:02.000\n<v Person 1>Who are you?",
        "00:00:02.200 --> 00:00:05.000\n<v Anna>I'm [bleep], R&amp;D.",
        "01:01:01.000 --> 01:01:01.500\n<v Anna>&lt;i&gt;Bye",
    ]


def test_given_times_take_out_every_word_that_they_touch():
    assert "[bleep] you?" in saved("out.srt", bleeps=[Bleep(0.95, 1.05)]).read_text()


@pytest.mark.parametrize("name", ["out.txt", "out.srt", "out.vtt"])
def test_each_format_can_be_spoken_as_a_transcript(name):
    assert read_transcript(saved(name))[:2] == [Phrase(0.5, "Who are you?"), Phrase(2.2, "I'm [bleep], R&D.")]


def test_the_released_format_opens_under_the_name_of_another():
    Path("old.srt").write_text("# StreamSAM transcript, version 1\n0:00.32  Good morning.\n")
    assert read_transcript(Path("old.srt")) == [Phrase(0.32, "Good morning.")]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1\r\n00:00:01,500 --> 00:00:02,000\r\n<i>Good</i>\r\nmorning.\r\n"
        "2\r\n0:00:03.0-->0:00:04.0\r\n42",
        "WEBVTT - Talk\n\nNOTE one\n\nfirst\n00:01.500 --> 00:02.000 line:0\n<v.loud A>Good morning.</v>\n\n"
        "NOTE two\nlines\n\nsecond\n00:03.000 --> 00:04.000\n42\n",
    ],
)
def test_subtitles_from_other_editors_are_read(text):
    Path("words").write_bytes(text.encode())
    assert read_transcript(Path("words")) == [Phrase(1.5, "Good morning."), Phrase(3, "42")]


def test_a_damaged_time_is_refused_with_its_line():
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHi\n\n2\n00:00:0x --> 00:00:04,000\nHo\n")
    with pytest.raises(StreamSamError, match="line 6: write times"):
        read_transcript(Path("words.srt"))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 150), st.integers(0, 90), st.text("ab.>-&", min_size=1)), min_size=1)
)
def test_ffmpeg_reads_any_words_as_cues_that_do_not_overlap(rows):
    words, now = [], 0
    for pause, length, text in rows:
        words.append(Word((now + pause) / 100, (now := now + pause + length) / 100, f"a{text}"))
    times = cue_times(saved("out.srt", words, []))
    assert times == cue_times(saved("out.vtt", words, [])) and times[0][0] == round(1000 * words[0].start_s)
    assert all(start < end <= following for (start, end), (following, _) in pairwise(times))
    assert " ".join(p.text for p in read_transcript(Path("out.vtt"))) == " ".join(w.text for w in words)


def test_pseudonyms_are_read_as_typed_or_refused():
    assert read_pseudonyms(["2=Anna, 3 = The  clerk"]) == {2: "Anna", 3: "The clerk"}
    for wrong in ("Anna", "0=Anna", "2=", "2=[Anna]"):
        with pytest.raises(SettingsError, match="pseudonym"):
            read_pseudonyms(wrong)
