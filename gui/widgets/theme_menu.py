"""The menu of themes."""

from functools import partial

from PyQt6.QtGui import QActionGroup
from PyQt6.QtWidgets import QMenu, QWidget
from streamsam_gui.commands import action
from streamsam_gui.controller import Controller
from streamsam_gui.widgets.theme import THEMES


class ThemeMenu(QMenu):
    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__("&Theme", parent)
        self._controller = controller
        self.themes = {
            name: action(self, title, partial(controller.remember, theme=name))
            for name, title in THEMES.items()
        }
        group = QActionGroup(self)
        for entry in self.themes.values():
            entry.setCheckable(True)
            group.addAction(entry)
        self.addActions(self.themes.values())
        self.aboutToShow.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        chosen = str(self._controller.config.window.get("theme"))
        self.themes.get(chosen, self.themes["system"]).setChecked(True)
