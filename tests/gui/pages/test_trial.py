"""Hearing oneself, and named voices, against a real session with the toy preset."""

import itertools

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from streamsam_gui.pages import voice_row

from streamsam.calibration import ENVELOPE_POINTS, Calibration
from streamsam.engines.revoice.voices import draw_voice
from streamsam.live.audio.figures import Trial
from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config, store_calibration
from streamsam.live.control.paths import calibration_file, voices_file
from streamsam.live.control.voices import add_voice, load_voices, with_voice
from streamsam.live.devices.system import DEVICE_RATE
from streamsam.settings import Settings
from tests.toy_preset import toy_pitch_hz

SPEECH = (0.1 * np.random.default_rng(0).normal(size=DEVICE_RATE // 2)).astype(np.float32)


def current_step(page):
    return next(number for number, step in enumerate(page.steps, 1) if step.property("current"))


def pitch_hz(sound):
    return np.argmax(np.abs(np.fft.rfft(sound))) * DEVICE_RATE / len(sound)


def name_it(user, name):
    user.until(user.dialog)
    user.qtbot.keyClicks(user.dialog().focusWidget(), name)
    user.click(user.dialog().buttons["Save"])
    user.settle()


def test_the_guide_leads_from_recording_to_the_call(user, engine, open_window):
    page = user.window.trial
    assert page.isVisible() and current_step(page) == 1
    user.click(page.record)  # which starts the engine
    user.until(lambda: page.steps[0].words.text().startswith("Recording"))
    assert not page.chooser.original.isEnabled()
    engine.set(trial=Trial.READY)
    user.click(page.chooser.original)
    assert current_step(page) == 2
    user.click(page.chooser.in_use)
    user.until(lambda: current_step(page) == 3)
    assert [asked["masked"] for asked in engine.asked("play_trial")] == [False, True]
    user.click(page.done)
    user.settle()
    assert (engine.status.trial, engine.status.settings) == (Trial.NONE, Settings())
    assert open_window().window.live.isVisible()


def test_a_voice_from_the_row_is_heard_adjusted_and_kept_as_it_was_heard(caller, engine):
    def last_heard():
        caller.settle()
        return {key: engine.asked("play_trial")[-1]["changes"][key] for key in ("seed", "pitch", "timbre")}

    chooser = caller.open("trial").chooser
    engine.set(trial=Trial.READY)
    caller.click(chooser.cards["Low", "dark"])
    drawn = last_heard()
    caller.click(chooser.random)
    assert last_heard()["seed"] != drawn["seed"]
    caller.click(chooser.cards["Low", "dark"])
    caller.qtbot.keyClick(chooser.pitch, Qt.Key.Key_PageUp)
    caller.until(lambda: len(engine.asked("play_trial")) == 4)
    assert last_heard() == drawn | {"pitch": 1}
    assert not engine.asked("update") and not voices_file().exists()

    caller.click(chooser.use)
    caller.click(caller.dialog().buttons["Save"])
    caller.until(lambda: load_voices().usual == engine.status.voice == "Low and dark")
    kept = with_voice(Settings(), "Low and dark")
    assert last_heard() == {"seed": kept.seed, "pitch": kept.pitch, "timbre": kept.timbre}
    caller.until(lambda: not chooser.use.isEnabled())
    engine.set(settings=kept)
    caller.until(lambda: caller.controller.situation.status.settings.pitch)
    caller.switch("emotion")
    caller.settle()
    assert load_config().settings.pitch is None  # or every new voice would get it


def test_the_row_s_voices_are_as_described_and_no_two_rows_share_one(monkeypatch):
    seeds = itertools.count()
    monkeypatch.setattr(voice_row, "seed_for", lambda name: next(seeds))
    rows = [voice_row.draw_row(Settings()) for _ in range(3)]
    assert len({voice.seed for row in rows for voice in row.values()}) == 18
    for row in rows:
        drawn = {
            kind: draw_voice(voice.seed, "any", voice.pitch, voice.timbre) for kind, voice in row.items()
        }
        for shade in voice_row.SHADES:
            pitches = [drawn[height, shade].pitch_hz for height in voice_row.HEIGHTS]
            assert (12 * np.diff(np.log2(pitches)) > 3).all()
        for height in voice_row.HEIGHTS:
            assert drawn[height, "bright"].formant_scale > 1.08 * drawn[height, "dark"].formant_scale


def test_another_preset_is_heard_without_changing_the_call(caller, engine):
    page = caller.open("protection")
    engine.set(trial=Trial.READY)
    caller.click(page.hear[page.own_sound])
    caller.settle()
    assert engine.asked("play_trial")[0]["changes"]["preset"] == "strong"
    assert not engine.asked("update")


@pytest.mark.parametrize("speaker", ["toy"], indirect=True)
def test_one_recording_plays_in_each_voice_on_the_chosen_output_as_the_call_will_hear_it(speaker, system):
    page = speaker.open("trial").chooser
    for _ in range(2):
        add_voice()
    Client().record_trial(0.5)
    system.say(SPEECH)
    speaker.pick(page.output, "Headphones")
    speaker.until(page.random.isEnabled)
    assert not page.pitch.isVisible()  # the toy has no pitch to adjust
    for name, seed in load_voices().seeds.items():
        speaker.pick(page.named, name)
        speaker.settle()
        speaker.until(lambda: Client().status().trial == Trial.READY)
        assert pitch_hz(system.take("headphones")) == pytest.approx(toy_pitch_hz(seed), abs=3)
    assert not len(system.take("speakers"))
    assert Client().status().voice is None
    speaker.click(page.use)
    speaker.until(lambda: load_voices().usual)
    speaker.settle()
    assert pitch_hz(system.say(SPEECH)) == pytest.approx(toy_pitch_hz(seed), abs=3)
    assert load_voices().usual == speaker.window.choices.voice.choice.currentText() == "Voice 2"


def test_a_voice_is_kept_renamed_and_deleted_and_the_window_says_what_it_links(speaker):
    picker, page = speaker.window.choices.voice, speaker.window.trial.chooser
    speaker.window.turn_to(speaker.window.trial)
    assert "does not link" in picker.meaning.text()
    speaker.click(picker.keep)
    name_it(speaker, "R&D <b>")
    speaker.until(lambda: "belong together" in picker.meaning.text())
    for press in ("Off", "Masking"):
        speaker.click(speaker.window.banner.power)
        speaker.sees(press)
    assert Client().status().voice == "R&D <b>"

    speaker.pick(page.named, "R&D <b>")
    speaker.click(page.rename)
    name_it(speaker, "Work")
    speaker.until(lambda: picker.choice.currentText() == "Work")
    speaker.click(page.delete)
    speaker.click(speaker.dialog().buttons["Delete"])
    speaker.until(lambda: picker.choice.currentText() == "A new voice each time")
    assert not load_voices().seeds


def test_each_profile_has_its_own_voice_which_never_becomes_the_usual_one(speaker):
    picker, controller = speaker.window.choices.voice, speaker.controller
    controller.set_profile("Guest", controller.settings)
    for name in ("Source", "Work"):
        add_voice(name)
        speaker.pick(picker.choice, name)
        controller.set_profile(f"As {name}", controller.settings)
        speaker.settle()
    for profile, voice in (("Guest", None), ("As Source", "Source")):
        speaker.menu_entry("&Profiles", profile).trigger()
        speaker.settle()
        assert Client().status().voice == voice
        for state in ("Off", "Masking"):
            speaker.click(speaker.window.banner.power)
            speaker.sees(state)
        assert (Client().status().voice, load_voices().usual) == (voice, "Work")


def test_a_damaged_file_of_voices_is_reported_and_left_alone(user):
    voices_file().write_text("{")
    user.until(lambda: "voices.json" in user.window.banner.warnings.words.text())
    user.controller.use(user.controller.settings, voice=None)
    assert "damaged" in user.notice()
    assert voices_file().read_text() == "{"


def test_too_little_speech_is_reported(strong, caller, engine):
    caller.window.turn_to(caller.window.trial)
    engine.set(trial=Trial.READY)
    engine.refusals["keep_trial"] = "too little speech was heard"
    caller.click(caller.window.trial.calibration.keep)
    assert caller.notice() == "Too little speech was heard."


def test_a_stored_calibration_can_be_deleted(user):
    store_calibration(Calibration(120.0, (0.0,) * ENVELOPE_POINTS))
    user.click(user.window.trial.calibration.forget)
    user.settle()
    assert not calibration_file().exists()
    assert not user.window.banner.notice.isVisible()
