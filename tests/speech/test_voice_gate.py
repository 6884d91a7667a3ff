"""Hum is not taken for the speaker, and a speaker who cannot be learned is warned of."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam import Masker, mask_array
from streamsam.engines import registry
from streamsam.engines.spectral.weaknesses import NO_PITCH
from streamsam.speech.speaker import calibrate
from tests.voices import hum, vowels, whisper


def noise(seconds, deviation):
    return np.random.default_rng(0).normal(0, deviation, seconds * 16000)


def having_heard(sound, **options):
    masker = Masker(preset="strong", seed=1, **options)
    masker.process(sound)
    return masker


def weaknesses(masker):
    """The warnings after the first, which says that identity is not hidden."""
    assert "identity" in masker.warnings[0].lower()
    return masker.warnings[1:]


@pytest.mark.slow
@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.sampled_from([60, 100, 120]), st.floats(12, 40), st.floats(0.6, 5), st.floats(170, 260))
def test_a_loud_hum_from_the_start_leaves_the_speakers_pitch(hum_hz, below_db, wait_s, pitch_hz):
    words = vowels(1.0, pitch_hz=pitch_hz)
    sound = np.pad(words, (int(wait_s * 16000), 0))
    sound = sound + words.std() * 10 ** (-below_db / 20) * hum(len(sound), hum_hz)
    assert calibrate([sound], 16000).pitch_hz == pytest.approx(pitch_hz, rel=0.06)


def test_hum_alone_teaches_nothing():
    assert having_heard(0.02 * hum(32000, 100)).learned() is None


def test_a_beep_does_not_undo_what_was_learned():
    masker = having_heard(np.concatenate([vowels(4.0, pitch_hz=130), 0.05 * hum(16000, 140)]))
    assert masker.learned().pitch_hz == pytest.approx(130, rel=0.05)


@pytest.mark.parametrize("sound", [whisper(5), 0.2 * vowels(3) + noise(3, 0.1)], ids=["whisper", "buried"])
def test_speech_without_a_pitch_is_warned_of_until_a_voice_is_heard(sound, caplog):
    masker = having_heard(sound)
    assert weaknesses(masker) == (NO_PITCH.format(registry.recommended().name),)
    masker.process(vowels(1.0))
    assert weaknesses(masker) == ()
    mask_array(sound, 16000, preset="strong")
    assert NO_PITCH.format(registry.recommended().name) in caplog.text


@pytest.mark.parametrize(
    "sound", [np.zeros(64000), noise(4, 0.005), vowels(4)], ids=["mute", "room", "voice"]
)
def test_a_quiet_room_or_a_plain_voice_is_not_warned_of(sound):
    assert weaknesses(having_heard(sound)) == ()


def test_no_pitch_is_needed_with_a_calibration_or_without_a_shift():
    assert weaknesses(having_heard(whisper(5), calibration=calibrate([vowels()], 16000))) == ()
    assert weaknesses(having_heard(whisper(5), hide="age")) == ()
