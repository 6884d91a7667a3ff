"""Global keys against a real session: on a private X display, a mock portal, and stand-ins for the rest."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication
from streamsam_gui.keys import keyboards, push_to_talk
from streamsam_gui.keys.key import MIC_MUTE, MUTE, TALK, Key

from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config
from tests.live.fakes import steady
from tests.rigs import screen

F9, CTRL_ALT_M = Key("F9", 0xFFC6), Key("Ctrl+Alt+M", ord("m"))
RIGHT_CTRL = Key("Right Ctrl", 0xFFE4)
CTRL, NONE = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.NoModifier


def set_keys(user, **keys):
    """One at a time, since the mock portal speaks only to the client that called it last."""
    bound = user.window.keys
    for action, key in keys.items():
        bound.choose(action, key)
        user.settle()
        user.until(lambda: bound.in_force is not None)


def catch(user, action, key, modifiers=NONE, code=1):
    button = user.window.controls.buttons[action]
    user.window.turn_to(user.window.controls)
    user.click(button)
    if isinstance(key, Qt.MouseButton):
        user.qtbot.mouseClick(button, key)
        return
    for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
        QApplication.sendEvent(button, QKeyEvent(kind, key, modifiers, 0, code, 0))


@pytest.fixture
def held(monkeypatch):
    """The codes that are down on a keyboard that the test plays."""
    down = set()
    modifiers = {"Ctrl": (-1,), "Alt": (-2,)}
    keyboard = SimpleNamespace(modifiers=modifiers, down=lambda codes: down & codes, close=lambda: None)
    monkeypatch.setattr(keyboards, "open_keyboard", lambda: keyboard)
    return down


@pytest.fixture
def xdotool(home, monkeypatch):
    if screen.MISSING:
        pytest.skip(screen.MISSING)
    with subprocess.Popen(screen.xvfb_command(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        yield lambda *words: subprocess.run(["xdotool", *words], check=True, timeout=60)
        server.terminate()


@pytest.fixture
def bus(home, monkeypatch):
    if sys.platform != "linux" or not shutil.which("dbus-daemon"):
        pytest.skip("run: sudo apt-get install dbus-daemon")
    from tests.gui.keys.mock_portal import private_bus

    with private_bus(Path(os.environ["XDG_RUNTIME_DIR"])) as address:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        monkeypatch.setenv("WAYLAND_DISPLAY", "none")
        yield address


@pytest.fixture
def portal(bus):
    from tests.gui.keys.mock_portal import MockPortal

    portal = MockPortal(bus)
    yield portal
    portal.end()


@pytest.mark.slow
def test_on_x11_one_key_talks_while_held_and_another_toggles_mute(xdotool, speaker):
    set_keys(speaker, talk_key=F9, mute_key=CTRL_ALT_M)
    speaker.sees("Muted")
    assert "Hold F9 to talk" in speaker.window.banner.detail.text()
    xdotool("keydown", "F9")
    speaker.sees("Masking")
    xdotool("keyup", "F9")
    speaker.sees("Muted")
    xdotool("keydown", "ctrl+alt+m")
    speaker.sees("Masking")
    xdotool("keyup", "ctrl+alt+m")
    assert not Client().status().push_to_talk


@pytest.mark.slow
def test_on_x11_a_mouse_button_a_lone_modifier_and_mic_mute_talk(xdotool, speaker):
    def holds(kind, name):
        speaker.until(lambda: speaker.window.keys.in_force)
        speaker.sees("Muted")
        xdotool(f"{kind}down", name)
        speaker.sees("Masking")
        xdotool(f"{kind}up", name)
        speaker.sees("Muted")
        return speaker.window.controls.buttons[TALK].text()

    catch(speaker, TALK, Qt.MouseButton.BackButton)
    assert holds("mouse", "8") == "Mouse Back"
    catch(speaker, TALK, Qt.Key.Key_Control, CTRL, RIGHT_CTRL.code)
    assert holds("key", "105") == "Right Ctrl"
    speaker.click(speaker.window.controls.mic_mute[TALK])
    assert holds("key", "XF86AudioMicMute") == "Microphone Mute"


def test_a_modifier_that_begins_a_combination_is_not_taken_alone(held, user):
    user.window.turn_to(user.window.controls)
    user.click(button := user.window.controls.buttons[TALK])
    user.qtbot.keyClick(button, Qt.Key.Key_F9, CTRL)  # which presses and releases Ctrl too
    assert user.window.keys.chosen[TALK].name == "Ctrl+F9"


@pytest.mark.parametrize(
    ("key", "code", "scan", "expected"),
    [
        (Qt.Key.Key_Control, 0x11, 0x1D, Key("Left Ctrl", 0xA2)),
        (Qt.Key.Key_Control, 0x11, 0xE01D, Key("Right Ctrl", 0xA3)),
        (Qt.Key.Key_Meta, 0x5C, 0xE05C, Key("Right Meta", 0x5C)),
    ],
)
def test_on_windows_the_scan_code_tells_the_side_of_a_modifier(monkeypatch, key, code, scan, expected):
    monkeypatch.setattr(sys, "platform", "win32")
    assert Key.lone_modifier(QKeyEvent(QEvent.Type.KeyPress, key, NONE, scan, code, 0)) == expected


def test_a_held_key_keeps_talking_and_its_release_keeps_the_last_syllable(held, speaker, system, monkeypatch):
    monkeypatch.setattr(push_to_talk, "RENEW_MS", 10)
    renewals, renew = [], Client.keep_talking
    monkeypatch.setattr(Client, "keep_talking", lambda client: renewals.append(renew(client)))
    set_keys(speaker, talk_key=F9)
    speaker.sees("Muted")
    assert not system.say(steady(0.3)).any()
    held.add(F9.code)
    speaker.sees("Masking")
    for _ in range(4):  # well past one lease
        renewals.clear()
        speaker.until(lambda: len(renewals) > 1)
        assert system.say(steady(0.5))[-100:].any()
    held.clear()
    speaker.sees("Muted")
    heard = system.say(steady(0.5))
    assert heard[:100].any() and not heard[-100:].any()


def test_a_frozen_window_ends_in_mute(held, speaker, system):
    set_keys(speaker, talk_key=F9)
    speaker.sees("Muted")
    held.add(F9.code)
    speaker.sees("Masking")
    assert not system.say(steady(3.0))[-100:].any()  # the window's thread is this one, and it is busy
    assert Client().status().muted


def test_a_key_counts_only_with_exactly_its_modifiers_and_not_if_it_was_down_already(qtbot, monkeypatch):
    ctrl, alt, f9 = -1, -2, F9.code
    moments = iter([{f9}, {f9}, {ctrl}, {ctrl, f9}, {f9}, {alt}, {alt, f9}, {f9}, set()])
    modifiers = {"Ctrl": (ctrl,), "Alt": (alt,)}
    keyboard = SimpleNamespace(modifiers=modifiers, down=lambda _: next(moments, {f9}), close=lambda: None)
    monkeypatch.setattr(keyboards, "open_keyboard", lambda: keyboard)
    source, pressed = keyboards.PolledKeys({TALK: F9, MUTE: Key("Ctrl+F9", f9)}), []
    source.pressed.connect(pressed.append)
    source.start()
    qtbot.waitUntil(lambda: TALK in pressed, timeout=60_000)
    source.close()
    assert pressed == [MUTE, TALK]


def test_a_key_is_chosen_by_pressing_it_and_makes_every_start_muted(held, user, engine):
    catch(user, TALK, Qt.Key.Key_F9, CTRL, code=F9.code)
    user.settle()
    assert Key.from_stored(load_config().window[TALK]) == Key("Ctrl+F9", F9.code)
    assert "It will start muted" in user.window.banner.detail.text()
    user.click(user.window.banner.power)
    user.sees("Muted")
    user.click(user.window.controls.clear[TALK])
    user.settle()
    assert TALK not in load_config().window


@pytest.mark.parametrize(
    ("key", "modifiers", "refusal"),
    [
        (Qt.Key.Key_A, NONE, "Typing would press A"),
        (Qt.Key.Key_Space, Qt.KeyboardModifier.ShiftModifier, "Typing would press"),
        (Qt.Key.Key_Shift, NONE, "Typing would press Left Shift"),
        (Qt.Key.Key_Control, NONE, "push to talk only"),
        (Qt.Key.Key_Q, CTRL, "already uses"),
        (Qt.Key.Key_F9, NONE, "already uses F9"),
    ],
)
def test_a_key_that_would_be_pressed_by_accident_is_refused(held, user, key, modifiers, refusal):
    set_keys(user, talk_key=F9)
    catch(user, MUTE, key, modifiers)
    assert refusal in user.notice()
    assert list(user.window.keys.chosen) == [TALK]


@pytest.mark.parametrize("stored", ["F9", {"name": "F9"}, F9.to_stored() | {"system": "another"}])
def test_a_stored_key_that_means_nothing_here_is_not_bound(stored):
    assert Key.from_stored(stored) is None


def test_the_portal_is_asked_for_the_keys_and_its_signals_work(portal, speaker, home):
    set_keys(speaker, talk_key=F9, mute_key=CTRL_ALT_M)
    speaker.sees("Muted")
    assert [wish["preferred_trigger"][1] for wish in portal.wishes.values()] == ["F9", "CTRL+ALT+m"]
    assert speaker.window.controls.buttons[MUTE].text() == "Ctrl+Alt+M"  # the desktop's own words
    entry = home / f"data/applications/{portal.app_id}.desktop"
    assert "NoDisplay=true" in entry.read_text()
    portal.key("Activated", "Push to talk")
    speaker.sees("Masking")
    portal.key("Deactivated", "Push to talk")
    speaker.sees("Muted")
    for _ in range(2):  # as a held key repeats
        portal.key("Activated", "Mute or unmute")
    speaker.sees("Masking")
    for action in (TALK, MUTE):
        speaker.window.keys.choose(action, None)
    assert not entry.exists()


@pytest.mark.parametrize("loss", ["release", "portal"])
def test_a_release_that_the_portal_loses_ends_in_mute(portal, speaker, monkeypatch, loss):
    from streamsam_gui.keys import portal as client

    set_keys(speaker, talk_key=F9)
    speaker.sees("Muted")
    portal.key("Activated", "Push to talk")
    speaker.sees("Masking")
    if loss == "portal":
        portal.end()
    else:
        monkeypatch.setattr(client, "LONGEST_HOLD_S", 0.05)
        portal.key("Activated", "Push to talk")
    speaker.sees("Muted")
    assert ("portal has ended" in speaker.window.banner.warnings.words.text()) == (loss == "portal")


def test_keys_that_the_desktop_refuses_are_not_shown_as_working(portal, speaker):
    portal.grants = False
    set_keys(speaker, talk_key=F9)
    speaker.sees("Muted")
    assert "did not grant" in speaker.window.banner.warnings.words.text()
    assert "Hold" not in speaker.window.banner.detail.text()
    assert speaker.window.controls.notes[TALK].text() == "This key is not active."


@pytest.mark.parametrize(
    ("desktop", "press"),
    [("GNOME 48.0", "Press {}"), ("GNOME 49", "{} drücken"), ("GNOME 49", "按{}"), ("Plasma 6.4.0", "")],
)
def test_each_desktop_s_way_of_saying_yes_gives_a_working_key(portal, speaker, monkeypatch, desktop, press):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME" if press else "KDE")
    portal.desktop, portal.press = desktop, press
    set_keys(speaker, talk_key=F9, mute_key=CTRL_ALT_M)
    speaker.until(lambda: "Hold F9 to talk" in speaker.window.banner.detail.text())
    assert speaker.window.controls.buttons[MUTE].text() == "Ctrl+Alt+M"
    portal.key("Activated", "Push to talk")
    speaker.sees("Masking")


def test_a_denial_that_plasma_remembers_points_to_its_settings(portal, user, monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "KDE")
    portal.desktop, portal.grants = "Plasma 6.6", False
    warnings = user.window.banner.warnings.words
    for _ in ("denied", "not asked again"):
        set_keys(user, talk_key=F9)
        assert "System Settings" in warnings.text() and "again" not in warnings.text()
        portal.grants = True
    portal.assign("F10")
    user.until(lambda: user.window.controls.buttons[TALK].text() == "F10")
    assert not warnings.text()


@pytest.mark.skipif(sys.platform != "linux", reason="keysyms are Linux's")
@pytest.mark.parametrize(
    ("key", "spelled", "by_gnome", "shown"),
    [
        (Key("Ctrl+Ж", 0x6D6), "CTRL+Cyrillic_zhe", "<Control>Cyrillic_zhe", "Ctrl+Ж"),
        (Key("Ctrl+Shift+É", 0xC9), "CTRL+SHIFT+eacute", "<Control><Shift>eacute", "Ctrl+Shift+É"),
        (Key("Ctrl++", ord("+")), "CTRL+plus", "<Control>plus or Scroll_Lock", "Ctrl++ or Scroll Lock"),
        (MIC_MUTE, "XF86AudioMicMute", "XF86AudioMicMute", "Microphone Mute"),
        (RIGHT_CTRL, "Control_R", "Control_R", "Control R"),
    ],
)
def test_the_portal_gets_keysym_names_and_the_user_does_not(key, spelled, by_gnome, shown):
    from streamsam_gui.keys.portal_words import key_label, trigger

    assert (trigger(key), key_label(f"Press {by_gnome}")) == (spelled, shown)


def test_a_mouse_button_is_refused_on_wayland(bus, user):
    catch(user, TALK, Qt.MouseButton.ForwardButton)
    assert "Choose a key" in user.notice()
    assert not user.window.keys.chosen


def test_a_desktop_without_the_portal_gets_another_way(bus, user):
    set_keys(user, mute_key=CTRL_ALT_M)
    assert user.window.banner.warnings.words.text().endswith("streamsam mute toggle")


def test_on_windows_only_a_key_that_is_down_now_counts(monkeypatch):
    states = {0x78: -0x8000, 0x79: 1}  # down, and pressed since the last question
    monkeypatch.setitem(sys.modules, "win32api", SimpleNamespace(GetAsyncKeyState=states.get))
    assert keyboards.WindowsKeyboard().down(states) == {0x78}


def test_on_macos_a_missing_permission_is_named(monkeypatch):
    quartz = SimpleNamespace(
        CGRequestListenEventAccess=lambda: True,
        CGEventSourceKeyState=lambda source, code: (source, code) == (1, 101),
        CGEventSourceButtonState=lambda source, code: (source, code) == (1, 3),
        kCGEventSourceStateHIDSystemState=1,
    )
    monkeypatch.setitem(sys.modules, "Quartz", quartz)
    assert keyboards.MacKeyboard().down({101, 109}) == {101}
    assert keyboards.MacKeyboard().buttons_down({2, 3}) == {3}
    quartz.CGRequestListenEventAccess = lambda: False
    with pytest.raises(keyboards.StreamSamError, match="Input Monitoring"):
        keyboards.MacKeyboard()
