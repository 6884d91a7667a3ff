"""What every way of hearing the keys has in common."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.glance import explain
from streamsam_gui.keys.key import Key


class KeySource(QObject):
    """Listens on a thread of its own. A subclass writes `_listen`, which returns once `_closed` is set."""

    ready = pyqtSignal(dict, str)  # the label of each action's key in force, and why any is missing
    pressed = pyqtSignal(str)  # an action
    released = pyqtSignal(str)
    failed = pyqtSignal(str)

    def __init__(self, keys: Mapping[str, Key]) -> None:
        super().__init__()
        self._keys = keys
        self._closed = threading.Event()
        self._down_until: dict[str, float] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self.blockSignals(True)
        self._closed.set()

    def is_down(self, action: str) -> bool:
        """Whether the key is known to be down. Without fresh news, it counts as released."""
        return not self._closed.is_set() and time.monotonic() < self._down_until.get(action, 0)

    def _listen(self) -> None:
        raise NotImplementedError

    def _note_down(self, action: str, trusted_for_s: float) -> None:
        is_new = not self.is_down(action)
        self._down_until[action] = time.monotonic() + trusted_for_s
        if is_new:
            self.pressed.emit(action)

    def _note_up(self, action: str) -> None:
        if self._down_until.pop(action, None) is not None:
            self.released.emit(action)

    def _run(self) -> None:
        try:
            self._listen()
        except Exception as error:  # each system's library has errors of its own
            self._closed.set()
            with suppress(RuntimeError):  # Qt has deleted this object meanwhile
                self.failed.emit(explain(error))
