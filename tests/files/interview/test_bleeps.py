from pathlib import Path

import numpy as np
import pytest

from streamsam import mask_file
from streamsam.cli.main import main
from streamsam.engines import registry
from streamsam.files.interview.choices import Choices
from streamsam.speech.text.transcript import read_transcript
from streamsam.speech.text.words import Word
from tests.files.helpers import read
from tests.files.interview.scenes import RATE, pitch_hz
from tests.toy_preset import toy_pitch_hz


def words(text):
    return [Word(1.0 + place, 1.8 + place, word) for place, word in enumerate(text.split())]


def is_tone(sound, start_s, end_s):
    steps = np.arange(round((start_s + 0.01) * RATE), round((end_s - 0.01) * RATE))
    return np.allclose(sound[steps, 0], 0.1 * np.sin(2 * np.pi * 1000 * steps / RATE), atol=1e-4)


@pytest.mark.parametrize("times", ["1:02-1:04.5", "62 – 64.5", ["0:01:02-0:01:04.50"], [(62, 64.5)]])
def test_times_may_be_typed_in_several_ways(times):
    assert Choices.of(bleep_at=times).stretches == ((62, 64.5),)


@pytest.mark.parametrize("people", [{}, {"turns": "in.rttm", "only": 2}])
def test_a_bleep_holds_the_tone_alone_whoever_speaks(people):
    mask_file("in.wav", "out.wav", preset="toy", bleep_at="1-2.5,0:06-0:07,18-30", **people)
    masked = read("out.wav")[0]
    assert is_tone(masked, 1, 2.5) and is_tone(masked, 6, 7) and is_tone(masked, 18, 18.5)
    assert len(masked) == 18.5 * RATE and not is_tone(masked, 2.5, 3)


@pytest.fixture
def hears(monkeypatch):
    """The languages that the recogniser was asked for."""
    pytest.importorskip("faster_whisper")
    languages = []

    def heard_words(settings, blocks, rate, language):
        languages.append(language)
        return words("I met Maj here. On Friday, yes.")

    monkeypatch.setattr(registry.word_finder(), "heard_words", heard_words)
    return languages


def test_the_command_prints_each_place_and_each_optional_name_not_found(hears, capsys):
    flags = ["--preset", "toy", "--bleep", "Madge, Frank?", "--language", "DE"]
    assert main(["mask", "in.wav", "out.wav", *flags]) == 0
    bleeped, missed, *_ = capsys.readouterr().out.splitlines()
    assert bleeped == 'Bleeped 0:02.75-0:04.05: "Madge", heard as "Maj".'
    assert missed.startswith('Not found, so not bleeped: "Frank". The nearest: "Friday" at 0:05.75')
    assert is_tone(read("out.wav")[0], 2.75, 4.05) and set(hears) == {"de"}


def test_a_name_that_is_not_found_leaves_no_output(hears, capsys):
    before = set(Path().iterdir())
    flags = ["--preset", "toy", "--bleep", "Madge,Frank", "--save-transcript", "out.srt"]
    assert main(["mask", "in.wav", "out.wav", *flags]) == 1
    assert '0:05.75-0:07.05  "Friday"' in capsys.readouterr().err and set(Path().iterdir()) == before


def test_any_preset_saves_subtitles_with_pseudonyms_and_never_the_labels_of_turns(hears):
    Path("turns.txt").write_text("0.5\t4.9\tJane Real\n5\t9.5\tJohn Real\n")
    options = {"preset": "toy", "turns": "turns.txt", "recogniser": "tiny", "pseudonyms": {2: "Anna"}}
    mask_file("in.wav", "out.wav", bleep="Madge", bleep_at="6.1-6.5", save_transcript="out.vtt", **options)
    cues = [line for line in Path("out.vtt").read_text().splitlines() if line.startswith("<v")]
    assert cues == ["<v Person 1>I met [bleep] here.", "<v Anna>On [bleep], yes."]


def test_any_preset_saves_a_plain_transcript_and_masks_as_it_would(hears):
    mask_file("in.wav", "out.wav", preset="toy", seed=1, save_transcript="out.txt")
    assert pitch_hz(read("out.wav")[0][RATE : 4 * RATE]) == pytest.approx(toy_pitch_hz(1), abs=2)
    assert "I met Maj here." in read_transcript(Path("out.txt"))[0].text
