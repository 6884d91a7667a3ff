import os
import tempfile
import threading
from contextlib import ExitStack
from functools import partial

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"  # tests never draw on the user's screen

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QDialog, QRadioButton
from streamsam_gui import controller as controlling
from streamsam_gui import engine_watch
from streamsam_gui.window import Window

from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.control import paths
from streamsam.live.control.config import load_config, update_config
from streamsam.live.control.voices import load_voices
from streamsam.settings import Settings
from tests.gui.scripted import ScriptedEngine
from tests.live.fakes import FakeEngine, FakeSystem
from tests.live.rig import running
from tests.toy_preset import toy_preset

PATIENCE_MS = 60_000


class User:
    """Someone at an open window."""

    def __init__(self, qtbot):
        self.qtbot, self.controller = qtbot, controlling.Controller()
        self.window = Window(self.controller)
        self.quit = []
        self.window.finished.connect(lambda: self.quit.append(True))
        self.window.show()
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def sees(self, title):
        self.until(lambda: self.window.banner.title.text() == title)

    def click(self, widget):
        self.until(lambda: widget.isVisible() and widget.isEnabled())
        spot = QPoint(10, widget.height() // 2) if isinstance(widget, QRadioButton) else QPoint()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spot)

    def pick(self, choice, text):
        self.until(lambda: choice.findText(text) >= 0)
        choice.setCurrentText(text)
        choice.activated.emit(choice.currentIndex())

    def settle(self):
        """Wait until all that was asked for has been done."""
        done = []
        self.controller.when_done(lambda: done.append(True))
        self.until(lambda: done)

    def open(self, page):
        """Turn to that page, and return it."""
        self.window.turn_to(getattr(self.window, page))
        return getattr(self.window, page)

    def switch(self, attribute):
        self.click(self.open("protection").switches[attribute])

    def choose_preset(self, name):
        page = self.open("protection")
        self.click(page.presets.get(name, page.own_sound))
        if name not in page.presets and name != self.controller.settings.preset:
            self.pick(page.slight, name.capitalize())

    def notice(self):
        self.until(self.window.banner.notice.isVisible)
        return self.window.banner.notice.words.text()

    def dialog(self):
        return next((dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()), None)

    def menu_entry(self, menu_title, text):
        menu = next(entry.menu() for entry in self.window.menuBar().actions() if entry.text() == menu_title)
        menu.aboutToShow.emit()
        return next(entry for entry in menu.actions() if entry.text() == text)

    def leave(self):
        self.window.shut_down()
        self.window.hide()
        self.window.deleteLater()


@pytest.fixture
def home(monkeypatch, tmp_path):
    """Folders of the test's own, so that nothing reaches the user's engine or settings."""
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.setenv("STREAMSAM_MODELS", str(tmp_path / "models"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"):  # or global keys would reach them
        monkeypatch.delenv(name, raising=False)
    with tempfile.TemporaryDirectory() as runtime:  # a socket's path must be short
        monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
        if not paths.config_file().is_relative_to(tmp_path):
            pytest.skip("this system does not let a test move the settings folder")
        paths.config_file().parent.mkdir(parents=True)
        yield tmp_path


@pytest.fixture
def engine(home, monkeypatch):
    def survey(config):
        if isinstance(scripted.survey, Exception):
            raise scripted.survey
        return scripted.survey

    scripted = ScriptedEngine()
    monkeypatch.setattr(controlling, "start_engine", scripted.start)
    monkeypatch.setattr(engine_watch, "survey_devices", survey)
    for name in ("STATUS_MS", "HIDDEN_STATUS_MS", "SURVEY_MS"):
        monkeypatch.setattr(engine_watch, name, 30)
    earlier = threading.enumerate()
    yield scripted
    scripted.end()
    # A job that outlived the test could write to the next test's settings, or to the user's.
    for thread in threading.enumerate():
        if thread.name == "lane" and thread not in earlier:
            thread.join(5)


@pytest.fixture
def open_window(qtbot, engine):
    def open_one():
        users.append(User(qtbot))
        return users[-1]

    users = []
    yield open_one
    for user in users:
        user.leave()


@pytest.fixture
def user(open_window):
    """At a window whose engine is off, past the first screen."""
    update_config(window={"welcomed": True})
    return open_window()


@pytest.fixture
def caller(engine, open_window):
    """In a call."""
    engine.start(listeners=("Zoom",))
    user = open_window()
    user.sees("Masking")
    user.window.turn_to(user.window.live)
    return user


@pytest.fixture
def strong(home):
    """Named before `caller` or `user`, it makes them start from the preset with the most controls."""
    update_config(settings=Settings(preset="strong"))


@pytest.fixture
def system(home):
    return FakeSystem()


@pytest.fixture
def speaker(request, open_window, system, monkeypatch):
    """In a call with the toy preset, on a real session and a fake sound system.

    The engine is a plain delay, unless the test's parameter is "toy".
    """

    def start_engine(muted):
        session.close()
        fakes = {"build": build, "connect": lambda: system, "clock": system.clock}
        return session.enter_context(running(load_config(), muted=muted, voice=load_voices().usual, **fakes))

    build = build_engine if getattr(request, "param", None) else partial(FakeEngine, clock=system.clock)
    monkeypatch.setattr(controlling, "start_engine", start_engine)
    monkeypatch.setattr(engine_watch, "survey_devices", lambda config: system.survey())
    with toy_preset(), ExitStack() as session:
        update_config(settings=Settings(preset="toy"), window={"guided": True})
        user = open_window()
        user.window.turn_to(user.window.controls)  # a page that asks nothing of the engine
        user.click(user.window.banner.power)
        user.sees("Masking")
        yield user
        user.window.keys.close()
        user.controller.close()
