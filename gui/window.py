"""The main window: puts the parts together, and handles dropping, hiding and quitting."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import cast

from PyQt6.QtCore import QByteArray, QEvent, QMimeData, QObject, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QIcon
from PyQt6.QtWidgets import (
    QApplication,
    QMainWindow,
    QMenu,
    QMenuBar,
    QSizePolicy,
    QTabWidget,
    QWidget,
)
from streamsam_gui.commands import Commands, action
from streamsam_gui.controller import Controller
from streamsam_gui.desktop import entries
from streamsam_gui.desktop.last_state import state_file
from streamsam_gui.desktop.migration import former_size
from streamsam_gui.desktop.resume import Resume
from streamsam_gui.desktop.tray import Tray
from streamsam_gui.files.page import FilesPage
from streamsam_gui.glance import glance
from streamsam_gui.guide import Guide
from streamsam_gui.help import HelpDialog
from streamsam_gui.keys.global_keys import GlobalKeys
from streamsam_gui.pages.apps_panel import AppsPanel
from streamsam_gui.pages.controls_page import ControlsPage
from streamsam_gui.pages.downloads import DownloadDialog
from streamsam_gui.pages.live_page import LivePage
from streamsam_gui.pages.protection_page import ProtectionPage
from streamsam_gui.pages.trial_page import TrialPage
from streamsam_gui.pages.welcome import Welcome
from streamsam_gui.widgets.banner import Banner
from streamsam_gui.widgets.choices import Choices
from streamsam_gui.widgets.compact_panel import CompactPanel
from streamsam_gui.widgets.dialogs import ask_to_quit
from streamsam_gui.widgets.icons import ICON_FILE
from streamsam_gui.widgets.parts import Growing, column, frame, row, scrolled
from streamsam_gui.widgets.theme import apply_theme
from streamsam_gui.widgets.theme_menu import ThemeMenu

from streamsam.settings import Settings

USUAL_SIZE, LEAST_SIZE = QSize(1020, 750), QSize(920, 520)
_SIGHT_CHANGES = (QEvent.Type.Show, QEvent.Type.Hide, QEvent.Type.WindowStateChange)
_PLACE_CHANGES = (QEvent.Type.Move, QEvent.Type.Resize, QEvent.Type.WindowStateChange)
SETTLE_MS = 1000


class Window(QMainWindow):
    finished = pyqtSignal()  # all is saved, and the program may end

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self._app = cast(QApplication, QApplication.instance())
        self._follow_theme()
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.setInterval(SETTLE_MS)
        self._settled.timeout.connect(self._note_place)
        self.welcome = Welcome(controller)
        self._guide = Guide(controller, self.welcome)
        self.commands = Commands(self, controller, self.present, self._guide.has_chosen)
        self.resume = Resume(self, controller)
        self.banner, self.apps = Banner(controller, self.commands), AppsPanel(controller)
        self.choices = Choices(controller, lambda: self.turn_to(self.trial))
        self.live, self.trial = LivePage(controller), TrialPage(controller)
        self.files = FilesPage(controller)
        self.protection = ProtectionPage(controller, self.trial.chooser.play)
        self.keys = GlobalKeys(self, controller)
        self.panel = CompactPanel(controller, self.commands, self.keys.talk)
        self.controls = ControlsPage(controller, self.keys, self.show_panel)
        self._pages = {
            "Voice": self.trial,
            "Live": self.live,
            "Controls": self.controls,
            "Files": self.files,
            "Protection": self.protection,
        }
        self.compact = action(self, "Compact &Panel", self.show_panel, "Ctrl+Shift+P")
        self.help = action(self, "StreamSAM &Help", lambda: HelpDialog(self).show(), "F1")
        self.ask_needs = action(self, "Help Me &Choose a Preset…", self._guide.welcome)
        self.quit = action(self, "&Quit", self._ask_to_quit, "Ctrl+Q")
        self.quit.setMenuRole(QAction.MenuRole.QuitRole)
        self.themes = ThemeMenu(self, controller)
        self.tray = Tray(self, controller, self.commands, self.present, self.compact, self.quit)
        self._lay_out()
        self._add_menus()
        self._restore()

        self.setAcceptDrops(True)
        self.tabs.currentChanged.connect(self._follow_page)
        self.trial.finished.connect(self._end_guide)
        self.panel.closed.connect(self._leave_panel)
        self.panel.addAction(self.quit)
        controller.models_needed.connect(self._offer_download)
        controller.changed.connect(self._refresh)
        if hints := self._app.styleHints():
            hints.colorSchemeChanged.connect(self._follow_theme)
        self._refresh()

    def come_back(self, *, in_tray: bool) -> None:
        """Open as it was left, masking if it was. In the tray it always masks."""
        if sys.platform == "linux":
            with suppress(OSError):  # the window works without it
                entries.add_to_menu(first_run=not state_file().exists())
        self.resume.state.save()
        if not in_tray:
            (self.show_panel if self.resume.state.panel and not self._guide.must_choose else self.show)()
        elif not self.tray.isSystemTrayAvailable():
            self.showMinimized()
        self.resume.begin(at_login=in_tray)

    def present(self) -> None:
        self.resume.note(panel=False)
        self.panel.hide()
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def show_panel(self) -> None:
        """The compact panel takes this window's place until it is closed."""
        if self._guide.has_chosen():
            self.resume.note(panel=True)
            self.panel.show()
            self.panel.raise_()
            self.hide()

    def shut_down(self) -> None:
        """End the window's threads and child processes. The engine lives on."""
        self._settled.stop()
        self.keys.close()
        self.files.shut_down()
        self.panel.deleteLater()
        self.controller.close()

    def turn_to(self, page: QWidget) -> None:
        if self._guide.has_chosen():
            self._guide.end_welcome()
            self.tabs.setCurrentIndex(list(self._pages.values()).index(page))

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() in _SIGHT_CHANGES:
            if surface := self.windowHandle():
                surface.installEventFilter(self)
            self._watch()
        if event and event.type() in _PLACE_CHANGES and self.isVisible():
            self._settled.start()
        return super().event(event)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        # On Wayland, or on another workspace, a window learns only that it is no longer exposed.
        if event and event.type() == QEvent.Type.Expose:
            self._watch()
        return False

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event is None or self._app.isSavingSession():  # logging out is never held up
            return
        event.ignore()
        if not self.tray.isSystemTrayAvailable():
            self._ask_to_quit()
            return
        self.hide()
        if not self.controller.config.window.get("tray_explained"):
            self.tray.notify("StreamSAM stays in the tray", "To end it, choose Quit in the icon's menu.")
            self.controller.remember(tray_explained=True)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _local_paths(event.mimeData()) and self._guide.has_chosen():
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender deletes the original
            event.accept()
            self.turn_to(self.files)
            self.files.invite(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent | None) -> None:
        self.files.invite(False)

    def dropEvent(self, event: QDropEvent | None) -> None:
        self.files.invite(False)
        if event:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            self.files.add(_local_paths(event.mimeData()))

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        for title, page in self._pages.items():
            self.tabs.addTab(scrolled(page), title)
        side = column(spacing=10)
        for content, share in ((scrolled(self.choices), 5), (self.apps, 3)):
            card = frame("card", column(content))
            card.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
            side.addWidget(card, share)
        left = frame("", side)
        left.setFixedWidth(max(370, 22 * self.fontMetrics().height()))
        cards = row(left, frame("card", column(self.tabs)), spacing=10)
        whole = column(self.banner, Growing(cards), spacing=10)
        whole.setContentsMargins(12, 6, 12, 12)
        self._guide.lead_to(frame("", whole))
        self.setCentralWidget(self._guide)
        self.setWindowIcon(QIcon(str(ICON_FILE)))
        self.setMinimumSize(LEAST_SIZE)
        self.banner.power.setFocus()

    def _add_menus(self) -> None:
        commands, bar = self.commands, QMenuBar(self)
        masking, view = QMenu("&Masking", self), QMenu("&View", self)
        masking.addActions([commands.power, commands.mute, commands.bypass])
        masking.addSeparator()
        masking.addAction(action(self, "Mask &Recordings…", self._browse, "Ctrl+O"))
        masking.addSeparator()
        masking.addActions([action(self, "&Close Window", self.close, "Ctrl+W"), self.quit])
        for number, (title, page) in enumerate(self._pages.items(), 1):
            view.addAction(action(self, title, partial(self.turn_to, page), f"Ctrl+{number}"))
        view.addSeparator()
        view.addAction(self.compact)
        view.addMenu(self.themes)
        helping = QMenu("&Help", self)
        helping.addActions([self.help, self.ask_needs])
        for menu in (masking, commands.profiles_menu(self, editable=True), view, helping):
            bar.addMenu(menu)
        self.setMenuBar(bar)

    def _restore(self) -> None:
        size, screen = former_size(self.controller.config.window) or USUAL_SIZE, self.screen()
        self.resize(size.boundedTo(screen.availableSize()) if screen else size)
        self.restoreGeometry(QByteArray.fromHex(self.resume.state.geometry.encode(errors="replace")))
        front = self.trial if self._guide.guiding else self.live
        self.turn_to(self._pages.get(self.resume.state.page, front))
        self.choices.voice.serve(calls=self._page() is not self.files)
        if self._guide.guiding:
            self.trial.record.setFocus()
        self._guide.begin()

    def _refresh(self) -> None:
        self.setWindowTitle(f"{glance(self.controller.situation).title} – StreamSAM")
        self._follow_theme()

    def _follow_theme(self) -> None:
        apply_theme(self._app, self.controller.config.window.get("theme"))

    def _page(self) -> QWidget:
        return list(self._pages.values())[self.tabs.currentIndex()]

    def _follow_page(self) -> None:
        self.choices.voice.serve(calls=self._page() is not self.files)
        self.resume.note(page=self.tabs.tabText(self.tabs.currentIndex()))
        self._watch()

    def _watch(self) -> None:
        page = self._page()
        surface = self.windowHandle()
        visible = self.isVisible() and not self.isMinimized() and surface is not None and surface.isExposed()
        self.controller.watch(
            visible=visible or self.panel.isVisible(),
            feed=visible and page in (self.live, self.trial),
            readings=page is self.live,
        )

    def _note_place(self) -> None:
        self.resume.note(geometry=self.saveGeometry().toHex().data().decode())

    def _leave_panel(self) -> None:
        if not self._app.isSavingSession():
            self.present()

    def _end_guide(self) -> None:
        self.controller.remember(guided=True)
        self.turn_to(self.live)

    def _browse(self) -> None:
        if self._guide.has_chosen():
            self.turn_to(self.files)
            self.files.browse()

    def _offer_download(self, settings: Settings, then: Callable[[Settings], object]) -> None:
        self.present()
        dialog = DownloadDialog(self, settings)
        dialog.accepted.connect(lambda: then(dialog.settings))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _ask_to_quit(self) -> None:
        status, unfinished = self.controller.situation.status, self.files.unfinished
        # An engine that was started elsewhere is not this window's to end unasked.
        if unfinished or (status and (status.listeners != () or not self.controller.engine.started_here)):
            self.present()
            stop, leave = partial(self._quit, stop=True), partial(self._quit, stop=False)
            ask_to_quit(self, status, unfinished=unfinished, stop=stop, leave=leave)
        else:
            self._quit(stop=True)

    def _quit(self, *, stop: bool) -> None:
        now = self.controller.situation
        self._note_place()
        self.resume.end()
        if stop and (now.engine_exists or now.transition):
            self.controller.stop()
        elif now.running:
            self.controller.ask(lambda client: client.forget_trial())
        self.keys.close()
        self.files.batch.queue.cancel()
        self.controller.when_done(self.finished.emit)


def _local_paths(data: QMimeData | None) -> list[str]:
    return [url.toLocalFile() for url in (data.urls() if data else []) if url.isLocalFile()]
