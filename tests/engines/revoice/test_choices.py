"""Voices, and what is put back when it is not hidden."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import Calibration, Masker, SettingsError
from streamsam.engines.revoice import prosody
from streamsam.engines.revoice.voices import draw_voice
from tests.engines.revoice.sounds import level_db, log_pitches, pitch_hz, revoiced, speech

pytestmark = pytest.mark.slow

SPEAKERS = {"high": 1.0, "low": 0.6}  # speeds


def register(sound):
    return "high" if pitch_hz(sound) > prosody.DIVIDING_HZ else "low"


@pytest.mark.parametrize("seed", [0, 1])
def test_the_pitch_is_the_drawn_voices_whoever_speaks(seed):
    for speed in SPEAKERS.values():
        out = revoiced(speech(speed=speed), seed=seed)
        assert pitch_hz(out) == pytest.approx(draw_voice(seed).pitch_hz, rel=0.15)


@given(st.integers(0, 2**64))
def test_a_voice_stays_in_its_register(seed):
    assert draw_voice(seed, "low").pitch_hz < prosody.DIVIDING_HZ < draw_voice(seed, "high").pitch_hz
    assert draw_voice(seed) == draw_voice(seed)


def test_seeds_draw_low_middle_and_high_voices():
    counts, _ = np.histogram([draw_voice(seed).pitch_hz for seed in range(90)], [90, 130, 180, 250])
    assert counts.min() > 15


@pytest.mark.parametrize("speaker", SPEAKERS)
def test_gender_that_is_not_hidden_chooses_the_register(speaker):
    sound = speech(speed=SPEAKERS[speaker])
    assert register(revoiced(sound, hide=["identity", "emotion"])) == speaker
    assert register(revoiced(sound, goal="flip")) != speaker


@pytest.mark.parametrize(("gender", "wanted"), [("female", "high"), ("male", "low")])
def test_a_goal_chooses_the_register(gender, wanted):
    assert register(revoiced(speech(1.5), goal={"gender": gender})) == wanted


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": {"age": "old"}}, "only choose a register"),
        ({"goal": "flip", "hide": ["emotion"]}, "flip only gender"),
        ({"calibration": Calibration(100, (0,) * 64)}, "no use for --calibration"),
        ({"voice": "Voice 1"}, "no use for --voice"),
    ],
)
def test_what_would_change_nothing_is_refused(options, cause):
    with pytest.raises(SettingsError, match=cause):
        Masker(**options)


def test_a_model_without_weights_for_revoice_is_refused(tmp_path):
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(SettingsError, match=r"no weights for revoice.*--preset strong"):
        Masker(model=tmp_path, hide=["dialect"])


def test_pitch_and_timbre_adjust_the_voice_mid_stream():
    masker = Masker(seed=1)
    before = masker.process(speech(1.2))
    masker.reset()
    masker.update(pitch=4)
    assert pitch_hz(masker.process(speech(1.2))) / pitch_hz(before) == pytest.approx(2 ** (4 / 12), rel=0.03)
    dark, bright = (np.diff(revoiced(speech(1.2), timbre=timbre)) for timbre in (-1, 1))
    assert level_db(bright) > level_db(dark) + 1


def test_a_calibration_in_mid_call_acts_at_once():
    masker = Masker(seed=1, hide=["emotion"])
    assert register(masker.process(speech(1.5))) == "high"
    masker.update(calibration=Calibration(100, (0,) * 64))
    assert register(masker.process(speech(1))) == "low"


def test_emotion_that_is_not_hidden_brings_back_the_intonation():
    def following(**options):
        pitches = np.array([log_pitches(sound), log_pitches(revoiced(sound, **options))])
        return np.corrcoef(pitches[:, np.isfinite(pitches).all(axis=0)])[0, 1]

    sound = speech(4)
    assert following(hide=["identity", "gender"]) > max(0.7, following())


def test_emotion_that_is_not_hidden_brings_back_the_loudness():
    sound = np.concatenate([0.1 * speech(2), speech(2)])
    for hide, least_db, most_db in ((None, -3, 3), (["identity", "gender"], 4, 12)):
        quiet, loud = np.split(revoiced(sound, hide=hide), 2)
        assert least_db < level_db(loud) - level_db(quiet) < most_db


def test_the_voice_changes_mid_stream():
    masker = Masker(preset="revoice", seed=1, goal={"gender": "female"})
    before = masker.process(speech(1.5))
    masker.update(goal={"gender": "male"})
    assert (register(before), register(masker.process(speech(1.5)))) == ("high", "low")


@given(st.floats(65, 450))
def test_the_pitch_of_a_tone_is_found(hz):
    phase = 2 * np.pi * hz * np.arange(prosody.WINDOW + prosody.LAGS) / 8000
    tone = sum(np.sin(k * phase) / k for k in range(1, 4))
    assert np.exp(prosody.log_pitches(tone[None])[0]) == pytest.approx(hz, rel=0.02)
