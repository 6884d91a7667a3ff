"""A small window that stays on top of a call, with the state and the buttons that a call needs."""

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QShowEvent
from PyQt6.QtWidgets import QPushButton, QSizePolicy, QWidget
from streamsam_gui.commands import Commands
from streamsam_gui.controller import Controller
from streamsam_gui.glance import glance
from streamsam_gui.keys.push_to_talk import PushToTalk
from streamsam_gui.widgets.banner import Badge, button_for
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, restyle, row

WIDTH = 340


class CompactPanel(QWidget):
    closed = pyqtSignal()

    def __init__(self, controller: Controller, commands: Commands, talk: PushToTalk) -> None:
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self._controller, self._notice = controller, ""
        self._badge, self.title, self.detail = Badge(36), label(role="heading"), label(role="small")
        self.mute, self.power = button_for(commands.mute), button_for(commands.power)
        self.hold = QPushButton("Hold to talk")
        self.hold.pressed.connect(lambda: talk.press(self.hold.isDown))
        self.hold.released.connect(talk.release)
        self.expand = button("Full window", self.close)
        state = row(self._badge, column(self.title, self.detail, spacing=0), spacing=10)
        state.setAlignment(self._badge, Qt.AlignmentFlag.AlignTop)
        controls = self.power, self.mute, self.hold, self.expand
        buttons = row(*(Growing(control) for control in controls), spacing=6)
        for widget in controls:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._frame = frame("panel", column(buttons, state, spacing=10, margin=10))  # the words may grow
        self.setLayout(column(self._frame))
        self.addActions([commands.power, commands.mute])  # for their shortcuts
        self.setFixedWidth(max(WIDTH, 22 * self.fontMetrics().height()))
        controller.changed.connect(self._refresh)
        controller.noticed.connect(self._take_notice)
        self._refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        QTimer.singleShot(0, self._refresh)  # while hidden, it cannot tell how high its words are

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.closed.emit()

    def _take_notice(self, words: str) -> None:
        self._notice = words if self.isVisible() else ""
        self._refresh()

    def _refresh(self) -> None:
        now = self._controller.situation
        seen = glance(now)
        self.setWindowTitle(f"{seen.title} – StreamSAM panel")
        self._badge.show_look(seen.symbol, seen.tone)
        self.title.setText(seen.title)
        lines = [seen.detail, seen.note, *seen.dangers, *seen.warnings, self._notice]
        self.detail.setText("\n".join(filter(None, lines)))
        restyle(self._frame, tone=seen.tone)
        self.power.setVisible(not now.engine_exists)  # Stop is too easily hit here
        self.mute.setVisible(now.engine_exists)
        self.hold.setEnabled(now.engine_exists)
        self.setFixedHeight(self.heightForWidth(self.width()))
