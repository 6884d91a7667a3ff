"""Choices apply at once, are remembered, and are taken back when refused."""

from functools import partial

import pytest
from PyQt6.QtCore import Qt
from streamsam_gui import preferences, presets

from streamsam.engines.verdicts import Verdict
from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config, update_config
from streamsam.live.control.paths import config_file
from streamsam.settings import Settings
from tests.gui.scripted import WEBCAM

STRONG = Settings(preset="strong")


def switched_on(user):
    return [name for name, switch in user.window.protection.switches.items() if switch.isChecked()]


def test_choices_reach_the_engine_and_the_next_window(strong, caller, engine, open_window):
    panel = caller.window.choices
    caller.switch("age")
    caller.switch("gender")
    caller.choose_preset("subtle")
    caller.pick(panel.microphone, "Webcam")
    caller.settle()
    assert engine.status.settings == Settings(hide=["age"], preset="subtle") == load_config().settings
    assert engine.status.microphone == WEBCAM
    engine.end()
    later = open_window()
    assert switched_on(later) == ["age"]
    assert later.window.protection.own_sound.isChecked()
    assert later.window.protection.slight.currentText() == "Subtle"
    later.until(lambda: later.window.choices.microphone.currentText() == "Webcam")


def test_changes_made_elsewhere_show_up(strong, caller, engine):
    Client().update(hide=["accent"])
    caller.until(lambda: switched_on(caller) == ["accent"])
    engine.end()
    update_config(settings=STRONG.changed(hide=["emotion"]))
    caller.until(lambda: switched_on(caller) == ["emotion"])


def test_an_old_status_never_undoes_a_choice(strong, caller, engine, monkeypatch):
    reads = []
    monkeypatch.setattr(preferences, "load_config", lambda: reads.append(True) or load_config())
    engine.hold("status")
    caller.switch("age")
    caller.settle()
    reads.clear()
    caller.until(lambda: len(reads) >= 2)
    assert switched_on(caller) == ["gender", "age"]


def test_the_last_switch_stays_on(strong, caller, engine):
    caller.switch("gender")
    assert "would pass unmasked" in caller.notice()
    assert switched_on(caller) == ["gender"]
    assert not engine.asked("update")


def test_subtle_never_silently_stops_hiding_identity(strong, user):
    user.switch("identity")
    user.choose_preset("subtle")
    assert user.notice() == "With Subtle, your identity is no longer hidden."
    assert switched_on(user) == ["gender"]
    assert "identity" not in user.window.protection.switches
    assert user.window.choices.verdicts.views["identity"].words.text() == "Cannot be hidden"


def test_revoice_hides_everything_and_offers_only_what_acts(strong, caller, engine):
    page = caller.window.protection.tuning
    caller.pick(page.controls.fields["noise"], "Uniform")  # which revoice would refuse
    caller.choose_preset("revoice")
    assert switched_on(caller) == list(caller.window.protection.switches) == ["gender", "emotion"]
    assert set(page.controls.fields) <= {"latency", "device"} and list(page.controls.read_as) == ["gender"]
    assert not caller.window.protection.slight.isVisible()
    caller.switch("emotion")
    caller.pick(page.controls.read_as["gender"], "Female")
    caller.settle()
    hide = ["gender", "age", "accent", "identity"]
    assert engine.status.settings == Settings(preset="revoice", hide=hide, goal={"gender": "female"})
    assert load_config().settings == engine.status.settings


def test_what_the_engine_refuses_is_taken_back_and_not_remembered(strong, caller, engine):
    engine.refusals["update"] = "there is no GPU"
    device = caller.window.protection.tuning.controls.fields["device"]
    caller.pick(device, "CUDA")
    assert caller.notice() == "There is no GPU."
    caller.until(lambda: device.currentText() == "Automatic")
    assert load_config().settings == STRONG


def test_verdicts_follow_the_settings_and_promise_nothing_beside_an_off_switch(user, monkeypatch):
    def verdict(settings, name):
        return Verdict("good", f"Hides {name} by {settings.preset}.", "From everyone.")

    monkeypatch.setattr(presets, "verdict", verdict)
    user.choose_preset("subtle")
    on, off = (user.window.choices.verdicts.views[name] for name in ("gender", "age"))
    assert (on.words.text(), on.marks.level, on.toolTip()) == (
        "Hides gender by subtle",
        "good",
        "From everyone.",
    )
    assert (off.words.text(), off.marks.level) == ("Not hidden", None)
    assert off.toolTip() == "If switched on: Hides age by subtle."


def test_tuning_values_apply_and_are_restored(strong, caller, engine):
    page = caller.open("protection").tuning
    for name, typed in {"steps": "7", "limit_db": "4", "hold_weight": "0"}.items():
        page.controls.fields[name].selectAll()
        caller.qtbot.keyClicks(page.controls.fields[name], typed)
        polls = len(engine.asked("status"))
        caller.until(lambda polls=polls: len(engine.asked("status")) > polls + 1)  # typing survives them
        caller.qtbot.keyClick(page.controls.fields[name], Qt.Key.Key_Return)
    caller.pick(page.controls.fields["latency"], "Low")
    caller.pick(page.controls.fields["noise"], "Uniform")
    caller.pick(page.controls.read_as["age"], "Young")
    caller.settle()
    tuning = {"steps": 7, "limit_db": 4, "hold_weight": 0, "latency": "low", "noise": "uniform"}
    assert engine.status.settings == STRONG.changed(goal={"age": "young"}, **tuning)
    assert switched_on(caller) == ["gender", "age"]
    caller.click(page.reset)
    caller.settle()
    assert engine.status.settings == STRONG.changed(hide=["gender", "age"])
    assert page.controls.fields["steps"].text() == "Automatic"


def test_echo_cancelling_is_remembered_and_monitoring_is_not(caller, engine):
    caller.window.turn_to(caller.window.controls)
    caller.click(caller.window.choices.monitor)
    caller.click(caller.window.controls.echo)
    caller.settle()
    assert engine.status.monitoring and engine.status.echo_cancel and load_config().echo_cancel
    assert "monitor" not in config_file().read_text()


def test_a_profile_is_saved_applied_and_deleted(strong, caller, engine):
    entry = partial(caller.menu_entry, "&Profiles")
    caller.switch("age")
    caller.window.commands.save_profile.trigger()
    caller.qtbot.keyClicks(caller.dialog().focusWidget(), ' Q&A "2.0" ')
    caller.click(caller.dialog().buttons["Save"])
    caller.switch("age")
    caller.settle()
    assert load_config().profiles == {'Q&A "2.0"': STRONG.changed(hide=["gender", "age"])}
    entry('Q&&A "2.0"').trigger()
    caller.settle()
    assert engine.status.settings.hide == ("gender", "age")
    assert entry('Q&&A "2.0"').isChecked()
    entry("&Delete").menu().actions()[0].trigger()
    caller.settle()
    assert not load_config().profiles


def test_a_broken_settings_file_is_reported_and_left_alone(open_window):
    config_file().write_text("version = 1\n[masking\n")
    user = open_window()
    assert str(config_file()) in user.window.banner.warnings.words.text()
    user.switch("gender")
    user.window.themes.themes["dark"].trigger()
    user.settle()
    assert config_file().read_text() == "version = 1\n[masking\n"
    config_file().write_text('version = 1\n[masking]\nhide = ["accent"]\n')
    user.until(lambda: switched_on(user) == ["accent"])
    assert not user.window.banner.warnings.isVisible()


@pytest.mark.parametrize(
    "text",
    [
        '[window]\nsize = "big"\ntheme = [1]\nsave_to = 3',
        "[window]\nsize = [99999999999, -1]",
        '[masking]\nmodel = "/no/such/folder"',
        '[masking]\nhide = ["height"]',
        '[masking]\npreset = "none"\nnoise = "uniform"',
        '[masking]\npreset = "respeak"\nvoice = "/no/such/voice"',
    ],
)
def test_the_window_opens_whatever_was_typed_into_the_file(open_window, text):
    config_file().write_text(f'version = 1\nmicrophone = "gone"\n{text}\n')
    user = open_window()
    user.until(lambda: user.window.choices.microphone.currentText() == "gone (not found)")
    assert user.window.banner.title.text() == "Off"
