"""What the window shows of the engine, and its main buttons."""

import subprocess
import sys
from dataclasses import replace

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel
from streamsam_gui import engine_watch
from streamsam_gui.widgets.icons import badge

from streamsam.live.audio.figures import Fault
from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config
from streamsam.live.devices.system import NoServer
from tests.live.fakes import steady


def test_start_mute_and_stop(user, engine):
    banner = user.window.banner
    user.sees("Off")
    user.click(banner.power)
    user.sees("Masking")
    assert "No app is listening" in banner.note.text()
    user.click(banner.mute)
    user.sees("Muted")
    assert engine.status.muted
    assert user.window.tray.icon().cacheKey() == badge("muted", "calm").cacheKey()
    assert user.window.tray.toolTip() == "StreamSAM: Muted"
    user.click(banner.mute)
    user.sees("Masking")
    user.click(banner.power)
    user.sees("Off")
    assert not Client().running()


@pytest.mark.parametrize("state", ["Masking", "Muted"])
def test_stop_and_start_neither_unmute_nor_mute(speaker, state):
    speaker.controller.mute(state == "Muted")
    for expected in (state, "Off"):
        speaker.sees(expected)
        assert ("start muted" in speaker.window.banner.detail.text()) == (
            (state, expected) == ("Muted", "Off")
        )
        speaker.click(speaker.window.banner.power)
    speaker.sees(state)


def test_start_muted_is_remembered_and_obeyed(speaker, system):
    speaker.click(speaker.window.controls.start_muted)
    for expected in ("Off", "Muted"):
        speaker.click(speaker.window.banner.power)
        speaker.sees(expected)
    assert load_config().start_muted
    assert not system.say(steady(0.3)).any()


def test_a_preset_that_the_window_has_never_heard_of_gets_its_controls(speaker):
    page = speaker.open("protection")
    assert page.presets["toy"].isChecked()
    assert [name for name, switch in page.switches.items() if switch.isChecked()] == ["age"]
    assert "identity" not in page.switches
    assert speaker.window.choices.verdicts.views["age"].words.text().startswith("Not measured")
    assert not page.tuning.isVisible()
    speaker.switch("accent")
    speaker.until(lambda: "accent" in Client().status().settings.hide)


def test_a_slow_start_leaves_the_window_alive_and_a_change_made_meanwhile_is_applied(strong, user, engine):
    gate = engine.hold("start")
    user.click(user.window.banner.power)
    user.sees("Starting")
    user.switch("age")
    user.window.commands.power.trigger()
    gate.set()
    user.sees("Masking")
    user.settle()
    assert engine.status.settings.hide == ("gender", "age")
    assert len(engine.asked("start")) == 1


def test_mute_does_not_wait_for_a_slow_change(strong, caller, engine):
    engine.hold("update")
    caller.switch("age")
    caller.click(caller.window.banner.mute)
    caller.sees("Muted")
    assert engine.status.settings.hide == ("gender",)
    assert caller.window.protection.switches["age"].isChecked()


def test_bypass_needs_consent_is_shown_and_is_not_remembered(caller, engine):
    caller.settle()
    before = load_config()
    caller.window.commands.bypass.trigger()
    caller.until(lambda: caller.dialog().isActiveWindow())
    caller.qtbot.keyClick(caller.dialog().focusWidget(), Qt.Key.Key_Return)
    assert caller.dialog() is None
    caller.window.commands.bypass.trigger()
    caller.click(caller.dialog().buttons["Send raw voice"])
    caller.sees("Bypassed")
    assert engine.asked("bypass") == [{"on": True}]
    assert load_config() == before
    caller.click(caller.window.banner.end_bypass)
    caller.sees("Masking")


def test_an_app_on_the_real_microphone_is_named_as_plain_text(caller, engine):
    app = "<h1>Spy</h1>" + "x" * 500
    width = caller.window.width()
    engine.set(raw_listeners=(app,))
    caller.sees("Masking, but an app hears your raw voice")
    assert app in caller.window.banner.dangers.words.text()
    assert {label.textFormat() for label in caller.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert caller.window.width() == width


def test_a_fault_is_named_with_its_next_step_and_clears(caller, engine):
    engine.set(fault=Fault("No microphone", "it is unplugged", "Plug it in."), idle=True)
    caller.sees("No microphone")
    assert caller.window.banner.detail.text() == "It is unplugged. The call hears silence."
    assert caller.window.banner.note.text() == "Plug it in."
    engine.set(fault=None)
    caller.sees("Masking")


def test_a_hidden_window_notifies_of_each_alarm_once(caller, engine, monkeypatch):
    told = []
    monkeypatch.setattr(caller.window.tray, "showMessage", lambda title, words, icon: told.append(words))
    caller.window.hide()
    caller.until(lambda: not caller.window.isActiveWindow())
    engine.set(warnings=("<b>App</b> hears your raw voice.",))
    caller.until(lambda: told)
    engine.set(muted=True)
    caller.sees("Muted")
    assert told == ["&lt;b&gt;App&lt;/b&gt; hears your raw voice."]


def test_a_dead_engine_is_reported_and_can_be_started_again(caller, engine):
    engine.end()
    caller.sees("Engine stopped")
    assert "Press Start" in caller.window.banner.note.text()
    caller.click(caller.window.banner.power)
    caller.sees("Masking")


def test_a_stuck_engine_is_reported_and_stop_ends_its_process(engine, open_window, monkeypatch):
    monkeypatch.setattr(engine_watch, "ANSWER_S", 0.5)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stand_in:
        engine.start(pid=stand_in.pid)
        user = open_window()
        user.sees("Masking")
        engine.hold("status")
        user.sees("Engine not answering")
        user.click(user.window.banner.power)
        user.until(lambda: stand_in.poll() is not None)
    assert not engine.asked("stop")


def test_a_refused_start_gives_the_cause(user, engine):
    engine.refusals["start"] = "CUDA is not available"
    user.click(user.window.banner.power)
    user.sees("Could not start")
    assert user.window.banner.detail.text() == "CUDA is not available."
    assert user.window.banner.power.text() == "Start"


def test_missing_devices_are_reported_before_start_is_pressed(user, engine):
    usual, engine.survey = engine.survey, NoServer()
    user.until(lambda: "systemctl" in user.window.banner.detail.text())
    engine.survey = replace(usual, microphones=())
    user.sees("No microphone")
    engine.survey = usual
    user.sees("Off")


def test_the_live_page_shows_the_feed_and_the_figures(caller, engine):
    live = caller.window.live
    engine.set(delay_ms=61.2, load=0.18, dropouts=3)
    before, after = live.guesses.pairs["gender"]
    caller.until(lambda: before.accessibleDescription() and live.figures["Dropouts"].text() == "3")
    assert (before.accessibleDescription(), after.accessibleDescription()) == ("Female 97%", "Male 52%")
    assert [figure.text() for figure in live.figures.values()] == ["61 ms", "18% of a core", "3"]
    assert [meter.level_db for meter in live.meters] == [-12, -20]
    assert [picture.shades[-1] for picture in live.spectrograms] == [200, 100]
    engine.end()
    caller.sees("Engine stopped")
    assert not before.accessibleDescription()
    assert not any(live.spectrograms[0].shades)


def test_a_window_that_shows_no_meters_does_not_keep_the_microphone_open(caller, engine):
    def feeds_during_ten_polls():
        feeds, polls = len(engine.asked("feed")), len(engine.asked("status"))
        caller.until(lambda: len(engine.asked("status")) >= polls + 10)
        return len(engine.asked("feed")) - feeds

    window = caller.window
    for look_away in (window.hide, window.showMinimized, lambda: window.turn_to(window.files)):
        window.present()
        caller.until(lambda: feeds_during_ten_polls() > 1)
        look_away()
        assert feeds_during_ten_polls() <= 1  # one may have been on its way
