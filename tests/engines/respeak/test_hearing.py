"""The cutter and the real recogniser: the words that were said, a tone, or nothing."""

import shutil
import subprocess
from unittest import mock

import numpy as np
import pytest
import soundfile
from scipy import signal

from streamsam.engines.respeak import models
from streamsam.engines.respeak.cutter import Cutter
from streamsam.engines.respeak.recogniser import _Reading, load_recogniser, repeats
from streamsam.speech.text.transcript import FOREIGN, UNCLEAR
from tests.voices import vowels

pytestmark = pytest.mark.slow

SPEECH_RATE = 16000
TIME = np.arange(4 * SPEECH_RATE) / SPEECH_RATE


def cut(samples, rate=SPEECH_RATE, block=4096):
    cutter, samples = Cutter(rate), samples.astype(np.float32)
    found = [u for start in range(0, len(samples), block) for u in cutter.cut(samples[start : start + block])]
    return found + cutter.finish()


@pytest.fixture
def recogniser(tiny):
    return load_recogniser(models.locate(tiny)[0], "en")


def melody(vibrato, chord):
    notes = 220 * 2 ** (np.random.default_rng(1).choice([0, 2, 4, 5, 7, 9, 12], 16) / 12)
    phase = (
        2
        * np.pi
        * np.cumsum(np.repeat(notes, SPEECH_RATE // 4) * (1 + vibrato * np.sin(35 * TIME)))
        / SPEECH_RATE
    )
    partials = sum(np.sin(k * step * phase) / k for k in range(1, 9) for step in chord)
    return 0.1 * partials * np.exp(-6 * (TIME % 0.25))


NOISE = 0.1 * np.random.default_rng(0).standard_normal(len(TIME))
NOT_SPEECH = {
    "silence": 0 * TIME,
    "hiss": NOISE,
    "bursts": NOISE * (np.sin(25 * TIME) > 0),
    "rumble": signal.lfilter([0.2], [1, -0.99], NOISE),
    "hum": 0.3 * np.sign(np.sin(2 * np.pi * 50 * TIME)),
    "chords": melody(0, (0.5, 1, 1.25)),
    "violin": melody(0.02, (1,)),
    "broken": np.resize([np.nan, np.inf, 1e30, 0], len(TIME)),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_what_is_not_speech_gives_nothing(recogniser, name):
    assert not any(recogniser.words(utterance.samples) for utterance in cut(NOT_SPEECH[name]))


def test_the_recogniser_invents_nothing_even_if_noise_gets_past_the_cutter(recogniser):
    for sound in (NOISE[:SPEECH_RATE], vowels(2)):
        assert recogniser.words(sound.astype(np.float32)) in ("", UNCLEAR, FOREIGN)


@pytest.mark.parametrize("gain", [1, 0.02])
def test_speech_gives_its_words_at_any_level(recogniser, say, gain):
    (utterance,) = cut(gain * np.pad(say("The meeting is on Thursday morning."), SPEECH_RATE))
    assert recogniser.words(utterance.samples).lower().strip(".") == "the meeting is on thursday morning"


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize(
    ("language", "text"),
    [("it", "Grazie mille, ci vediamo domani."), ("es", "Buenos días, quiero hablar con usted mañana.")],
)
def test_another_language_gives_a_tone_and_no_translation(recogniser, tmp_path, language, text):
    subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-w", tmp_path / "a.wav", text], check=True)
    answers = {recogniser.words(u.samples) for u in cut(*soundfile.read(tmp_path / "a.wav"))}
    assert answers in ({FOREIGN}, {UNCLEAR}, {FOREIGN, UNCLEAR})


@pytest.mark.parametrize(
    ("english", "as_english", "as_german", "expected"),
    [
        (0.9, ("Good morning.", -0.3), None, "Good morning."),
        (0.9, ("Good mourning.", -0.9), None, UNCLEAR),
        (0.9, ("and so " * 20, -0.1), None, UNCLEAR),
        (0.05, ("Good morning.", -0.1), None, FOREIGN),
        (0.3, ("Good morning.", -0.2), ("Guten Morgen.", -0.25), FOREIGN),  # a fluent translation
        (0.3, ("Good morning.", -0.2), ("Good morning!", -0.25), "Good morning."),  # an accent
        (0.3, ("Good morning.", -0.4), ("ja " * 30, -0.1), "Good morning."),
    ],
)
def test_readings_are_weighed(recogniser, monkeypatch, english, as_english, as_german, expected):
    readings = {"<|en|>": as_english, "<|de|>": as_german}
    whisper = mock.Mock()
    whisper.model.detect_language.return_value = [[("<|en|>", english), ("<|de|>", 1 - english)]]
    monkeypatch.setattr(recogniser, "_whisper", whisper)
    monkeypatch.setattr(
        recogniser, "_read", lambda _, language, limit: _Reading(*readings[language], 0, True, [])
    )
    assert recogniser.words(vowels(1)) == expected


@pytest.mark.parametrize("rate", [8000, 44100])
def test_cuts_fall_in_the_pauses_whatever_the_block_size(say, rate):
    first, second = say("Good morning to you.", rate), say("Is the flat still free?", rate)
    sound = np.concatenate([np.zeros(rate), first, np.zeros(rate), second])
    spans = [[(u.start_s, u.end_s) for u in cut(sound, rate, block)] for block in (333, len(sound))]
    assert spans[0] == spans[1]
    expected = [(1, 1 + len(first) / rate), (2 + len(first) / rate, len(sound) / rate)]
    np.testing.assert_allclose(spans[0], expected, atol=0.25)


def test_speech_without_a_pause_is_cut_and_none_of_it_is_lost(say):
    sound = np.tile(say("we were all running along a narrow lane")[800:-2400], 12)
    found = cut(sound)
    assert len(found) > 1
    assert max(len(u.samples) for u in found) <= 10 * SPEECH_RATE
    assert sum(len(u.samples) for u in found) == pytest.approx(len(sound), abs=512)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Yes. Yes.", True), ("I see it now. I see it", True), ("It is what it is.", False), ("", False)],
)
def test_repeats(text, expected):
    assert repeats(text) is expected
