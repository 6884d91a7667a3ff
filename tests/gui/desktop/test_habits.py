"""Quitting, the tray, the keyboard, themes and the desktop."""

import configparser
import os
import plistlib
import shutil
import subprocess
import sys

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QTabBar, QWidget
from streamsam_gui.desktop import entries
from streamsam_gui.widgets import theme

from streamsam.cli.main import main
from streamsam.engines import registry
from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config

pytestmark = pytest.mark.slow

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="for Linux desktops")


@pytest.mark.parametrize(("answer", "runs_on"), [("Stop and quit", False), ("Keep running", True)])
def test_quitting_in_a_call_says_what_it_will_hear(caller, answer, runs_on):
    caller.window.close()  # there is no tray
    assert "If you stop, Zoom will hear silence" in caller.dialog().words.text()
    assert "your masked voice" in caller.dialog().words.text()
    caller.click(caller.dialog().buttons[answer])
    caller.until(lambda: caller.quit)
    assert Client().running() == runs_on


def test_a_bypass_is_never_left_running_without_the_window(caller, engine):
    engine.set(bypassed=True)
    caller.sees("Bypassed")
    caller.window.quit.trigger()
    assert list(caller.dialog().buttons) == ["Stop and quit"]


def test_quitting_with_nobody_listening_stops_the_engine_and_keeps_the_size(user, open_window):
    user.window.resize(930, 560)
    user.click(user.window.banner.power)
    user.window.quit.trigger()  # while it is still starting
    user.until(lambda: user.quit)
    assert not Client().running()
    assert open_window().window.height() == 560


def test_closing_goes_to_the_tray_where_there_is_one(caller, engine, monkeypatch):
    monkeypatch.setattr(caller.window.tray, "isSystemTrayAvailable", lambda: True)
    caller.window.close()
    assert not caller.window.isVisible()
    entries = {action.iconText(): action for action in caller.window.tray.contextMenu().actions()}
    entries["Mute"].trigger()
    caller.until(lambda: caller.window.tray.toolTip() == "StreamSAM: Muted")
    entries["Show Window"].trigger()
    assert caller.window.isVisible()
    assert not caller.quit


def test_the_compact_panel_stays_on_top_shows_dangers_and_leads_back(speaker, system):
    window, panel = speaker.window, speaker.window.panel
    window.compact.trigger()
    assert panel.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    assert not window.isVisible()
    speaker.click(panel.mute)
    speaker.until(lambda: panel.title.text() == "Muted")
    speaker.qtbot.mousePress(panel.hold, Qt.MouseButton.LeftButton)
    speaker.until(lambda: panel.title.text() == "Masking")
    panel.hold.setDown(False)  # as when the release goes to another window
    speaker.until(lambda: panel.title.text() == "Muted")
    system.change(raw_listeners=("OBS",))
    speaker.until(lambda: "OBS records a real microphone" in panel.detail.text())
    speaker.click(panel.expand)
    assert window.isVisible() and not panel.isVisible()


def test_shortcuts(user):
    user.qtbot.keyClick(user.window, Qt.Key.Key_Return, CTRL)
    user.sees("Masking")
    user.qtbot.keyClick(user.window, Qt.Key.Key_M, CTRL | SHIFT)
    user.sees("Muted")
    user.qtbot.keyClick(user.window, Qt.Key.Key_5, CTRL)
    assert user.window.protection.isVisible()


def test_arrow_keys_choose_the_preset(caller, engine, monkeypatch):
    caller.choose_preset("strong")
    caller.window.protection.own_sound.setFocus()
    monkeypatch.setattr(registry.get("respeak"), "missing", lambda settings: [])
    monkeypatch.setattr(registry.get("respeak"), "check", lambda settings: None)
    for key, preset in ((Qt.Key.Key_Up, "respeak"), (Qt.Key.Key_Up, "revoice")):
        caller.qtbot.keyClick(caller.window.focusWidget(), key)
        caller.settle()
        assert engine.status.settings.preset == preset


@pytest.mark.parametrize("page", ["live", "trial", "controls", "files", "protection"])
def test_every_control_has_a_name_and_tab_reaches_it(caller, page):
    window = caller.window
    window.turn_to(getattr(window, page))
    controls = {
        widget
        for widget in window.centralWidget().findChildren(QWidget)
        if widget.isVisible() and widget.isEnabled() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        if not widget.focusProxy() and not isinstance(widget, QLineEdit)
    }
    reached = set()
    for _ in range(len(controls) + 2):
        caller.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        reached.add(window.focusWidget())
    assert len(controls) >= 8
    assert controls <= reached
    for control in controls:
        speaks_for_itself = isinstance(control, QTabBar) or (
            isinstance(control, QAbstractButton) and control.text()
        )
        assert control.accessibleName() or speaks_for_itself


def test_the_theme_changes_at_once_and_is_remembered(user):
    for name, dark in (("dark", True), ("light", False)):
        user.window.themes.themes[name].trigger()
        user.settle()
        assert user.window.grab().toImage().pixelColor(3, 300).name() == theme.colours(dark=dark)["window"]
        assert load_config().window["theme"] == name
    assert "$" not in QApplication.instance().styleSheet()


@pytest.mark.parametrize("dark", [False, True])
def test_text_has_the_contrast_that_wcag_asks_for(dark):
    def luminance(name):
        parts = QColor(theme.colours(dark=dark)[name]).getRgbF()[:3]
        linear = [x / 12.92 if x <= 0.04045 else ((x + 0.055) / 1.055) ** 2.4 for x in parts]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    grounds = ["window", "card", "well", "accent_wash", *(f"{tone}_wash" for tone in theme.TONES)]
    pairs = [(ink, ground) for ink in ("text", "dim") for ground in grounds]
    pairs += [(tone, f"{tone}_wash") for tone in theme.TONES] + [("on_colour", "accent"), ("accent", "card")]
    for pair in pairs:
        low, high = sorted(map(luminance, pair))
        assert high / low >= 4.5, pair


@on_linux
def test_the_first_run_makes_the_menu_entry_and_offers_to_start_with_the_desktop(open_window, home):
    user = open_window()
    user.window.come_back(in_tray=False)
    assert not entries.starts_at_login()
    user.click(user.window.welcome.at_login)
    files = {
        home / "config/autostart/streamsam.desktop": True,
        home / "data/applications/streamsam.desktop": False,
    }
    for path, in_tray in files.items():
        entry = configparser.ConfigParser(interpolation=None)
        entry.read(path)
        assert entry["Desktop Entry"]["Exec"].startswith(f'"{sys.executable}"')
        assert ("--tray" in entry["Desktop Entry"]["Exec"]) == in_tray
        assert os.access(entry["Desktop Entry"]["Icon"], os.R_OK)
        if validator := shutil.which("desktop-file-validate"):
            subprocess.run([validator, path], check=True)
    user.click(user.open("controls").at_login)
    entries.menu_file().unlink()
    open_window().window.come_back(in_tray=False)
    assert not any(path.exists() for path in files)


@on_linux
def test_a_menu_entry_is_mended_only_if_its_program_is_gone(home):
    entries.menu_file().parent.mkdir(parents=True)
    for program, mended in (("/bin/sh", False), ("/gone/python", True)):
        entries.menu_file().write_text(entries.desktop_entry([program]))
        entries.add_to_menu(first_run=True)
        assert (sys.executable in entries.menu_file().read_text()) == mended


@on_linux
def test_a_login_entry_that_cannot_be_written_is_reported(user, home):
    (home / "config/autostart").write_text("a file in the way")
    user.click(user.open("controls").at_login)
    assert "autostart" in user.notice()
    assert not user.window.controls.at_login.isChecked()


def test_an_odd_path_stays_one_word_in_a_desktop_entry():
    entry = entries.desktop_entry(['/a b/$x/100%/"q"\\\n/python', "gui"])
    assert r'Exec="/a b/\\$x/100%%/\\"q\\"\\\\\n/python" "gui"' in entry.splitlines()


def test_the_login_agent_for_macos(monkeypatch, tmp_path):
    monkeypatch.setattr(entries.Path, "home", lambda: tmp_path)
    monkeypatch.setattr(entries.sys, "platform", "darwin")
    entries.set_starts_at_login(True)
    agent = plistlib.loads((tmp_path / "Library/LaunchAgents/streamsam.plist").read_bytes())
    assert agent["RunAtLoad"] and agent["ProgramArguments"][-2:] == ["gui", "--tray"]
    assert entries.starts_at_login()


@on_linux
def test_without_a_display_the_command_says_so(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main(["gui"]) == 1
    assert "no display" in capsys.readouterr().err
