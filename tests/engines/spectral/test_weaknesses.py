"""The speaker is learned from speech alone, and a shift that cannot work is warned of."""

import numpy as np
import pytest
from scipy import signal

from streamsam import Calibration, Masker
from streamsam.engines import registry
from streamsam.engines.spectral import weaknesses
from streamsam.engines.verdicts import exposure
from streamsam.speech.speaker import calibrate
from streamsam.speech.turn_taking import TurnTaking
from tests.voices import melody, sample, vowels

SPEECH = sample()[:64000]


def having_heard(sound, **options):
    masker = Masker(seed=5, **{"preset": "strong"} | options)
    masker.process(sound)
    return masker


def about_the_sound(masker):
    return tuple(warning for warning in masker.warnings if warning != exposure(masker.settings))


def worded(warning):
    return warning.format(registry.recommended().name)


@pytest.fixture(scope="module")
def own_hz():
    return calibrate([SPEECH], 16000).pitch_hz


@pytest.mark.slow
@pytest.mark.parametrize("music", [melody(4), melody(4, vibrato=0.015), melody(4, (330, 392, 440))])
def test_music_before_the_voice_is_not_taken_for_it(music, own_hz):
    sound = np.concatenate([music, SPEECH])
    masker = having_heard(sound)
    for learned in (masker.learned(), calibrate([sound], 16000)):
        assert learned.pitch_hz == pytest.approx(own_hz, rel=0.05)
    assert worded(weaknesses.TAKING_TURNS) not in masker.warnings


@pytest.mark.slow
def test_the_voice_after_music_comes_out_as_it_does_alone():
    alone, after = Masker(preset="strong", seed=5).process(SPEECH), having_heard(melody(5)).process(SPEECH)
    assert calibrate([after], 16000).pitch_hz == pytest.approx(calibrate([alone], 16000).pitch_hz, rel=0.05)


@pytest.mark.slow
def test_one_reader_in_a_quiet_room_gets_no_warning():
    assert having_heard(sample(), hide="identity").warnings == ()


def test_music_alone_teaches_nothing():
    assert calibrate([melody(3)], 16000) is None


def test_quiet_music_under_the_voice_is_ignored(own_hz):
    assert calibrate([SPEECH + 0.3 * melody(4)], 16000).pitch_hz == pytest.approx(own_hz, rel=0.06)


@pytest.mark.parametrize("gain", [1.0, 0.1, 0.01])
@pytest.mark.parametrize("kind", ["fan", "music"])
def test_a_loud_background_is_warned_of_at_any_recording_level(kind, gain):
    fan = signal.lfilter([1], [1, -0.9], np.random.default_rng(1).normal(size=len(SPEECH)))
    other = fan if kind == "fan" else melody(4, vibrato=0.015)
    warnings = having_heard(gain * (SPEECH + other * SPEECH.std() / other.std())).warnings
    assert {worded(weaknesses.LOUD_BACKGROUND), worded(weaknesses.NO_PITCH)} & set(warnings)


def test_a_voice_that_keeps_its_pitch_is_warned_of_until_the_settings_change():
    drawn_hz = calibrate([Masker(preset="strong", seed=5).process(vowels())], 16000).pitch_hz
    masker = having_heard(sound := vowels(pitch_hz=drawn_hz))
    assert about_the_sound(masker) == (worded(weaknesses.CLOSE_PITCH),)
    masker.update(hide="gender,identity")
    masker.process(sound)
    assert about_the_sound(masker) == ()


def test_so_is_one_that_keeps_it_because_the_calibration_is_someone_elses():
    drawn_hz = calibrate([Masker(preset="strong", seed=5).process(vowels())], 16000).pitch_hz
    masker = having_heard(vowels(pitch_hz=125), calibration=Calibration(drawn_hz, (0.0,) * 64))
    assert about_the_sound(masker) == (worded(weaknesses.CLOSE_PITCH),)


@pytest.mark.parametrize(("frames", "taken"), [(60, False), (250, True)])
def test_a_lively_melody_is_not_taken_for_two_people(frames, taken):
    turns = TurnTaking()
    for pitch_hz in ([110.0] * 400 + [220.0] * frames) * 4:
        turns.add(pitch_hz)
    assert turns.are_taken == taken
