"""The tray icon, which tells the state while the window is out of sight."""

import html
from collections.abc import Callable

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QSystemTrayIcon, QWidget
from streamsam_gui.commands import Commands, action
from streamsam_gui.controller import Controller
from streamsam_gui.glance import Glance, glance
from streamsam_gui.widgets.icons import badge


class Tray(QSystemTrayIcon):
    def __init__(
        self,
        window: QWidget,
        controller: Controller,
        commands: Commands,
        present: Callable[[], None],
        panel: QAction,
        leave: QAction,
    ) -> None:
        super().__init__(window)
        self._window, self._controller = window, controller
        self._seen: Glance | None = None
        self._alarms: set[str] = set()
        self._state = QAction(self)
        self._state.setEnabled(False)
        menu = QMenu(window)
        menu.addActions([self._state, action(menu, "Show &Window", present), panel])
        menu.addSeparator()
        menu.addActions([commands.power, commands.mute, commands.bypass])
        menu.addMenu(commands.profiles_menu(menu, editable=False))
        menu.addSeparator()
        menu.addAction(leave)
        self.setContextMenu(menu)
        self.activated.connect(lambda how: present() if how == self.ActivationReason.Trigger else None)
        controller.changed.connect(self._refresh)
        self._refresh()
        self.show()

    def notify(self, title: str, words: str) -> None:
        # Linux's notification servers read the body as markup, and it may hold another app's name.
        self.showMessage(title, html.escape(words, quote=False), self.icon())

    def _refresh(self) -> None:
        seen = glance(self._controller.situation)
        if seen == self._seen:
            return
        self._seen = seen
        self.setIcon(badge(seen.symbol, seen.tone))
        self.setToolTip(f"StreamSAM: {seen.title}")
        self._state.setText(seen.title)
        # While StreamSAM is off, an app on the real microphone is no news.
        alarms = {*seen.dangers, *seen.warnings} if self._controller.situation.running else set()
        now = self._controller.situation
        if now.trouble or (now.status and now.status.fault):
            alarms.add(seen.detail)
        if (new := alarms - self._alarms) and not self._window.isActiveWindow():
            self.notify(
                f"StreamSAM: {seen.title}",
                " ".join(line for line in (*seen.dangers, seen.detail, *seen.warnings) if line in new),
            )
        self._alarms = alarms
