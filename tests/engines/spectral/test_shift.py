"""The voice shift, checked with Praat's pitch tracker."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam import Calibration, Masker, StreamSamError, mask_array, mask_file
from streamsam.engines.spectral.clearance import KEPT_SEMITONES, Clearance
from streamsam.engines.spectral.presets import STRONG
from streamsam.engines.spectral.target_voice import CLASS_STRAY, NEUTRAL_HZ, NEUTRAL_STRAY, TYPICAL_HZ
from streamsam.engines.voices import distinct_voices
from streamsam.settings import Settings
from streamsam.speech.speaker import calibrate
from tests.voices import hum, vowels, whisper

pytestmark = pytest.mark.slow

parselmouth = pytest.importorskip("parselmouth", reason="needs the dev extra")


def track(sound):
    hz = parselmouth.Sound(sound.astype(float), 16000).to_pitch(0.01, 65, 500).selected_array["frequency"]
    return 12 * np.log2(np.where(hz > 0, hz, np.nan) / NEUTRAL_HZ)


def pitch(sound):
    return np.nanmedian(track(sound))


@pytest.mark.parametrize("latency", ["normal", "low"])
def test_low_and_high_voices_come_out_at_one_pitch(latency):
    outputs = [
        mask_array(vowels(pitch_hz=hz), 16000, preset="strong", seed=4, latency=latency)
        for hz in (85, 120, 210, 280)
    ]
    pitches = list(map(pitch, outputs))
    assert np.ptp(pitches) < 0.7
    assert abs(pitches[0]) < NEUTRAL_STRAY[0] + 0.5


@pytest.mark.parametrize(("pitch_hz", "wish"), [(100, "female"), (230, "male")])
def test_the_pitch_goes_to_the_class_asked_for_and_keeps_its_melody(pitch_hz, wish):
    sound = vowels(pitch_hz=pitch_hz)
    out = mask_array(sound, 16000, preset="strong", goal={"gender": wish}, seed=1)
    assert abs(pitch(out) - 12 * np.log2(TYPICAL_HZ[wish] / NEUTRAL_HZ)) < CLASS_STRAY[0] + 0.5
    shift = track(out) - track(sound)
    assert np.isfinite(shift).mean() > 0.7
    assert np.nanpercentile(abs(shift - np.nanmedian(shift)), 90) < 0.5


@pytest.mark.parametrize("calibrated", [False, True])
def test_the_first_syllable_is_shifted(calibrated):
    sound = vowels(pitch_hz=95)
    masker = Masker(preset="strong", seed=4, calibration=calibrate([sound], 16000) if calibrated else None)
    out = masker.process(sound)
    assert abs(pitch(out[:4000]) - pitch(out)) < 2


@pytest.mark.parametrize("order", [(105, 215), (215, 105)])
def test_it_adapts_within_a_second_when_two_people_take_turns(order):
    turns = [vowels(3.0, pitch_hz=hz, seed=n) for n, hz in enumerate(order * 2)]
    first, *later = np.split(Masker(preset="strong", seed=4).process(np.concatenate(turns)), 4)
    assert max(abs(pitch(turn[16000:28000]) - pitch(first)) for turn in later) < 1.5


@pytest.mark.parametrize(("pitches", "warned"), [((100, 220, 100), True), ((120, 135, 110), False)])
def test_people_who_take_turns_are_warned_of(pitches, warned, tmp_path, caplog):
    soundfile.write(tmp_path / "in.wav", np.concatenate([vowels(1.5, pitch_hz=hz) for hz in pitches]), 16000)
    mask_file(tmp_path / "in.wav", tmp_path / "out.wav", preset="strong")
    assert ("take turns" in caplog.text) == warned


def test_seeds_draw_different_pseudo_voices():
    sound = vowels(0.8, pitch_hz=95)  # far from every drawn voice, so that none is moved
    assert (
        np.std([pitch(mask_array(sound, 16000, preset="strong", hide="identity", seed=n)) for n in range(8)])
        > 1.5
    )


@settings(max_examples=15)
@given(st.floats(110, 240), st.integers(0, 10**6), st.sampled_from(["neutral", {"gender": "female"}]))
def test_a_voice_that_hides_identity_is_never_at_the_speakers_pitch(pitch_hz, seed, goal):
    sound = vowels(1.0, pitch_hz=pitch_hz)
    assert (
        abs(
            pitch(Masker(preset="strong", hide="identity", seed=seed, goal=goal).process(sound))
            - pitch(sound)
        )
        > 2.3
    )


@given(st.floats(125, 205), st.floats(100, 250))
def test_that_voice_keeps_its_side_while_the_speakers_pitch_wanders(drawn_hz, own_hz):
    clearance, owns = Clearance(), own_hz * 2 ** (np.array([0, 0.9, -0.9, 0.9, -0.9]) / 12)
    gaps = [12 * np.log2(clearance.pitch_hz(drawn_hz, own, NEUTRAL_HZ, 4.5) / own) for own in owns]
    assert min(np.abs(gaps)) > KEPT_SEMITONES - 1e-6
    assert len(set(np.sign(gaps))) == 1


@pytest.mark.parametrize("hide", ["gender", "identity"])
def test_people_get_voices_that_can_be_told_apart(hide):
    sound, chosen = vowels(0.8, pitch_hz=95), Settings(preset="strong", hide=hide, seed=3)
    engines = [STRONG.for_file(voice, 16000, [sound]) for voice in distinct_voices(STRONG, chosen, 2)]
    assert np.ptp([pitch(engine.process(sound)) for engine in engines]) > 2.5


def test_a_whisper_stays_unvoiced_and_is_not_passed_through():
    out = mask_array(sound := whisper(1.0), 16000, preset="strong", seed=0)
    assert np.isfinite(track(out)).mean() < 0.1
    assert abs(np.corrcoef(out, sound)[0, 1]) < 0.2
    assert 0.3 < out.std() / sound.std() < 3


def test_a_calibration_survives_its_file(tmp_path):
    learned = calibrate([vowels(pitch_hz=140)], 16000)
    learned.save(tmp_path / "me.json")
    assert Calibration.load(tmp_path / "me.json") == learned
    assert learned.pitch_hz == pytest.approx(140, rel=0.03)
    assert calibrate([np.zeros(16000)], 16000) is None


@pytest.mark.parametrize(
    ("text", "cause"), [("", "Expecting"), ('{"version": 9}', "version is 9"), ("[]", "not a")]
)
def test_a_broken_calibration_is_refused(tmp_path, text, cause):
    (tmp_path / "me.json").write_text(text)
    with pytest.raises(StreamSamError, match=cause):
        Masker(preset="strong", calibration=tmp_path / "me.json")


def test_a_huge_file_is_refused_without_being_read(tmp_path):
    with (tmp_path / "film.mkv").open("wb") as file:
        file.truncate(10**9)
    with pytest.raises(StreamSamError, match="far too large"):
        Calibration.load(tmp_path / "film.mkv")


@pytest.mark.parametrize("hum_hz", [60, 100])
@pytest.mark.parametrize("wait_s", [1, 14])
def test_mains_hum_in_a_pause_is_not_taken_for_the_speaker(hum_hz, wait_s):
    words, pause = vowels(1.0, pitch_hz=130), np.zeros(wait_s * 16000, np.float32)
    sound = np.concatenate([pause[:16000], words, pause, words])
    hummed = sound + 0.001 * hum(len(sound), hum_hz)
    quiet, humming = (Masker(preset="strong", seed=1).process(x) for x in (sound, hummed))
    for start in (16000, len(sound) - 16000):
        first_word = slice(start + 1200, start + 3200)
        assert abs(pitch(humming[first_word]) - pitch(quiet[first_word])) < 1
    assert calibrate([hummed], 16000).pitch_hz == pytest.approx(130, rel=0.05)
