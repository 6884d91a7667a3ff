"""The window opens as it was left."""

import shutil
from pathlib import Path

import pytest
from streamsam_gui.desktop import resume
from streamsam_gui.desktop.last_state import LastState, state_file

from streamsam.live.control.client import Client
from streamsam.live.control.config import update_config
from streamsam.live.control.paths import muted_marker


@pytest.fixture
def come_back(open_window):
    def come_back(in_tray=False):
        user = open_window()
        user.window.hide()
        user.window.come_back(in_tray=in_tray)
        user.settle()
        return user

    update_config(window={"guided": True})
    return come_back


def quit(user):
    user.window.quit.trigger()
    user.until(lambda: user.quit)
    user.controller.close()


@pytest.mark.parametrize("left", ["Masking", "Off"])
def test_it_masks_again_unless_stop_was_pressed(come_back, left):
    user = come_back()
    user.open("controls")
    for state in ["Masking", "Off"][: 1 + (left == "Off")]:
        user.click(user.window.banner.power)
        user.sees(state)
    quit(user)
    assert not Client().running()
    later = come_back()
    later.sees(left)
    assert later.window.controls.isVisible() and Client().running() == (left == "Masking")


def test_a_logout_neither_ends_masking_nor_unmutes(come_back, engine):
    user = come_back()
    user.click(user.window.banner.power)
    muted_marker().touch()  # as a muted engine does
    user.until(lambda: LastState.load().muted and LastState.load().masking)
    user.window.show_panel()
    engine.end()
    user.sees("Engine stopped")
    user.controller.close()
    muted_marker().unlink()
    later = come_back()
    assert muted_marker().exists() and Client().running()
    assert later.window.panel.isVisible() and not later.window.isVisible()


def test_at_login_it_waits_in_the_tray_for_the_sound_server(come_back, engine, monkeypatch):
    monkeypatch.setattr(resume, "RETRY_MS", 200)
    monkeypatch.setattr("streamsam_gui.desktop.tray.Tray.isSystemTrayAvailable", lambda _: True)
    engine.refusals["start"] = "no sound server"
    user = come_back(in_tray=True)
    engine.refusals.clear()
    user.sees("Masking")
    assert len(engine.asked("start")) > 1 and not user.window.isVisible()


def test_the_size_that_version_1_of_the_settings_kept_still_holds(open_window):
    update_config(window={"size": [900, 600]})
    assert open_window().window.height() == 600


def test_a_state_of_version_1_opens_whole(home):
    state_file().parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("samples") / "window-1.json", state_file())
    assert LastState.load() == LastState("01d9d0cb", "Files", True, True, True, "Interview")


@pytest.mark.parametrize("text", ["", "[]", '{"version": 1, "masking": "no", "geometry": "é", "page": 3}'])
def test_a_damaged_state_starts_nothing(come_back, text):
    state_file().parent.mkdir(parents=True)
    state_file().write_text(text, encoding="utf-8")
    assert come_back().window.live.isVisible() and not Client().running()
