"""Binds the keys of the settings file, and turns their presses into requests to the engine."""

import os
import sys
from collections.abc import Mapping
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.controller import Controller
from streamsam_gui.desktop import entries
from streamsam_gui.keys.key import ACTIONS, TALK, Key
from streamsam_gui.keys.keyboards import PolledKeys
from streamsam_gui.keys.push_to_talk import PushToTalk
from streamsam_gui.keys.source import KeySource


def on_wayland() -> bool:
    """Also where Qt itself draws through Xwayland, which hears keys only in other X11 windows."""
    return sys.platform == "linux" and bool(os.environ.get("WAYLAND_DISPLAY"))


def key_source(keys: Mapping[str, Key]) -> KeySource:
    if not on_wayland():
        return PolledKeys(keys)
    from streamsam_gui.keys.portal import PortalKeys

    return PortalKeys(keys)


class GlobalKeys(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, controller: Controller) -> None:
        super().__init__(parent)
        self._controller = controller
        self.talk = PushToTalk(self, controller)
        self.chosen: dict[str, Key] = {}
        self.in_force: dict[str, str] | None = None  # labels by action; None until the system has answered
        self.problem = ""
        self.deaf = False  # while the user chooses a key, the old ones must do nothing
        self._source: KeySource | None = None
        controller.changed.connect(self._follow_settings)
        self._follow_settings()

    def choose(self, action: str, key: Key | None) -> None:
        same = key == self.chosen.get(action)
        self._controller.remember(**{action: key and key.to_stored()})
        if same:
            self._bind()  # another try
        if key and action == TALK and self._controller.situation.status:
            self._controller.mute(True)

    def close(self) -> None:
        self.talk.release()
        if self._source:
            self._source.close()
        self._source = None

    def _follow_settings(self) -> None:
        stored = self._controller.config.window
        chosen = {action: key for action in ACTIONS if (key := Key.from_stored(stored.get(action)))}
        if chosen != self.chosen:
            self.chosen = chosen
            self._bind()

    def _bind(self) -> None:
        self.close()
        self._show(None, "")
        try:
            if on_wayland():
                entries.set_known_to_portal(bool(self.chosen))
        except OSError as error:
            self._fail(f"Cannot change {error.filename}: {error.strerror}.")
            return
        if self.chosen:
            self._source = source = key_source(self.chosen)
            source.ready.connect(self._show)
            source.failed.connect(self._fail)
            source.pressed.connect(self._press)
            source.released.connect(self._release)
            source.start()

    def _press(self, action: str) -> None:
        if self.deaf or not self._source or not self._controller.situation.engine_exists:
            return
        if action == TALK:
            self.talk.press(partial(self._source.is_down, TALK))
        else:
            self._controller.hurry(lambda client: client.mute(None))

    def _release(self, action: str) -> None:
        if action == TALK:
            self.talk.release()

    def _fail(self, cause: str) -> None:
        self.close()
        self._show({}, f"Your global keys do not work. {cause}")

    def _show(self, in_force: dict[str, str] | None, problem: str = "") -> None:
        self.in_force, self.problem = in_force, problem
        self._controller.note_keys(talk_key=(in_force or {}).get(TALK), problem=problem)
        self.changed.emit()
