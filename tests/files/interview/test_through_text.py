"""People and bleeps with the real recogniser and stock voice."""

from pathlib import Path

import numpy as np
import pytest

from streamsam import mask_file
from streamsam.speech.text.transcript import read_transcript
from streamsam.speech.turns import Turn
from tests.engines.respeak.conftest import _downloaded, say, tiny  # noqa: F401
from tests.files.helpers import read, write
from tests.files.interview.scenes import RATE, during

pytestmark = pytest.mark.slow

LINES = ("Where did you go on that day?", "I went to London with my brother Peter, and we stayed there.")


@pytest.fixture
def spoken(say):  # noqa: F811
    """said.wav, and its turns."""
    gap = np.zeros(RATE, np.float32)
    host, guest = map(say, LINES)
    write(Path("said.wav"), np.concatenate([gap, host, gap, guest, gap]))
    start_s = 2 + len(host) / RATE
    return [Turn(1, start_s - 1, 1).confirm(), Turn(start_s, start_s + len(guest) / RATE, 2)]


def test_a_bleeped_name_is_not_spoken_again(spoken):
    options = {"preset": "respeak", "recogniser": "tiny", "turns": spoken, "only": 2}
    report = mask_file("said.wav", "out.wav", bleep="Petre,Paris?", save_transcript="words.txt", **options)
    assert [bleep.heard for bleep in report.bleeps] == ["Peter"] and report.not_found == ("Paris",)
    words = " ".join(phrase.text for phrase in read_transcript(Path("words.txt")))
    assert "London" in words and "Peter" not in words and "Where" not in words
    np.testing.assert_array_equal(
        *(during(read(p)[0], spoken[0], margin_s=0.05) for p in ("said.wav", "out.wav"))
    )


def test_a_transcript_is_spoken_in_the_voice_of_each_person(spoken):
    lines = "".join(f"0:{turn.start_s:05.2f} Good morning.\n" for turn in spoken)
    Path("words.txt").write_text(f"# StreamSAM transcript, version 1\n{lines}")
    mask_file("said.wav", "out.wav", preset="respeak", turns=spoken, transcript="words.txt")

    def about_the_pitch_hz(turn):
        spectrum = np.abs(np.fft.rfft(during(read("out.wav")[0][:, 0], turn), 4 * RATE))[: 4 * 300] ** 2
        return np.average(np.arange(len(spectrum)) / 4, weights=spectrum)

    low, high = sorted(map(about_the_pitch_hz, spoken))
    assert high > 1.1 * low
