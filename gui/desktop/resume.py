"""Takes up masking as the window opens, and keeps note of how things stand for the next time."""

from dataclasses import replace
from typing import Any

from PyQt6.QtCore import QObject, QTimer
from streamsam_gui.controller import Controller
from streamsam_gui.desktop.last_state import LastState

from streamsam.live.control.client import Client
from streamsam.live.control.paths import muted_marker

RETRY_MS, LOGIN_TRIES = 3000, 10  # at login, the sound server and the microphone may come after us


class Resume(QObject):
    def __init__(self, parent: QObject, controller: Controller) -> None:
        super().__init__(parent)
        self._controller = controller
        self.state = LastState.load()
        self._tries = 0
        self._following = False
        self._retry = QTimer(self)
        self._retry.timeout.connect(self._start)
        controller.changed.connect(self._follow)

    def begin(self, *, at_login: bool) -> None:
        state = self.state
        if state.profile in self._controller.config.profiles:
            self._controller.take_voice_of(state.profile)
        self._following = True
        if Client().running():
            return
        if state.muted:
            muted_marker().touch()  # it does not outlive a login
        if at_login or state.masking:
            self._tries = LOGIN_TRIES if at_login else 1
            self._retry.start(RETRY_MS)
            self._start()

    def end(self) -> None:
        """The window quits. If that stops the engine, the next window starts it again."""
        now = self._controller.situation
        self._following = False
        self._retry.stop()
        self.note(masking=now.transition == "starting" or (now.engine_exists and not now.transition))

    def note(self, **changes: Any) -> None:
        if (state := replace(self.state, **changes)) != self.state:
            self.state = state
            state.save()

    def _start(self) -> None:
        if self._controller.situation.transition:
            return
        self._tries -= 1
        self._controller.start()
        if not (self._tries and self._controller.situation.transition):  # or it asks for a download
            self._retry.stop()

    def _follow(self) -> None:
        now = self._controller.situation
        if now.running or now.transition == "stopping":
            self._retry.stop()
        if self._following and now.transition != "starting":
            masking = now.transition is None and (now.engine_exists or self.state.masking)
            profile = self._controller.preferences.profile or ""
            self.note(masking=masking, muted=muted_marker().exists(), profile=profile)
