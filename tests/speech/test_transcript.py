import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.errors import StreamSamError
from streamsam.speech.text import transcript
from streamsam.speech.text.transcript import TONES, UNCLEAR, Phrase, format_transcript, read_transcript

TITLE = "# StreamSAM transcript, version 1\n"
letters = st.characters(categories=["L", "N", "P"], exclude_characters="[]")
texts = st.lists(st.text(letters, min_size=1, max_size=8), min_size=1, max_size=6).map(" ".join)


def read(folder, content):
    path = folder / "words.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_transcript(path)


@given(st.lists(st.tuples(st.integers(0, 10**7), texts | st.sampled_from(TONES))))
def test_a_saved_transcript_reads_back_the_same(tmp_path_factory, rows):
    phrases = [Phrase(hundredths / 100, text) for hundredths, text in sorted(rows)]
    assert read(tmp_path_factory.mktemp("saved"), format_transcript(phrases)) == phrases


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{TITLE}1:05.20  Café at 3:30.\n1:07.00  [unclear]\n".replace("\n", "\r\n"),
        f"\n{TITLE}\n  01:05,2\tCafé\u00a0at  3:30. \n# a note\n1:06\n0:01:07 [Unclear]",
        f"{TITLE}1:05.200 Café at 3:30.\n1:07 [unclear]\n".replace("\n", "\r"),
    ],
)
def test_an_editors_habits_change_nothing(tmp_path, content):
    assert read(tmp_path, content) == [Phrase(65.2, "Café at 3:30."), Phrase(67, UNCLEAR)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0:01 Hello", "not a StreamSAM transcript"),
        ("", "not a StreamSAM transcript"),
        (TITLE.replace("1", "2"), "version 2, and this release reads 1"),
        (
            f"{TITLE}0:01 A line that was\n12 times wrapped",
            "line 3: '12 times wrapped' must begin with a time",
        ),
        (f"{TITLE}0:75 Hello", "line 2"),
        (f"{TITLE}0:05 Later\n0:02 Sooner", "line 3: 0:02.00 is earlier"),
        (f"{TITLE}0:01 I met [laughs] today", "square brackets"),
        (f"{TITLE}0:01 {'word ' * 100}", "over 400 characters"),
        (f"{TITLE}0:01 Café".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_doubtful_transcript_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(StreamSamError, match=message):
        read(tmp_path, content)


def test_a_huge_or_absent_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(StreamSamError, match="cannot read"):
        read_transcript(tmp_path / "absent.txt")
    monkeypatch.setattr(transcript, "MAX_BYTES", 100)
    with pytest.raises(StreamSamError, match="too large"):
        read(tmp_path, TITLE + "0:01 Hello\n" * 20)


def test_a_tone_may_stand_inside_a_line(tmp_path):
    [phrase] = read(tmp_path, f"{TITLE}0:01 I met [Unclear] today, at [unclear].")
    assert transcript.parts(phrase.text) == ["I met", UNCLEAR, "today, at", UNCLEAR]


def test_a_transcript_of_the_first_release_is_read(tmp_path):
    hint = "# A phrase a line: when it starts, then its words. [unclear] plays a tone. Save as UTF-8 text."
    phrases = read(tmp_path, f"{TITLE}{hint}\n0:00.32  Good morning.\n1:01:07.00  [another language]\n")
    assert phrases == [Phrase(0.32, "Good morning."), Phrase(3667, "[another language]")]
