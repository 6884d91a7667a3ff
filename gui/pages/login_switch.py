"""The switch for starting with the desktop, which the first screen and the Controls page both show."""

from PyQt6.QtGui import QShowEvent
from streamsam_gui.controller import Controller
from streamsam_gui.desktop import entries
from streamsam_gui.widgets.inputs import Switch


class LoginSwitch(Switch):
    ABOUT = "StreamSAM then waits in the tray, already masking."

    def __init__(self, controller: Controller) -> None:
        super().__init__("Start with the desktop")
        self._controller = controller
        self.toggled.connect(self._set)

    def showEvent(self, event: QShowEvent | None) -> None:
        self.select(entries.starts_at_login())

    def _set(self, on: bool) -> None:
        try:
            entries.set_starts_at_login(on)
        except OSError as error:
            self._controller.noticed.emit(f"Cannot change {error.filename}: {error.strerror}.")
        self.select(entries.starts_at_login())
