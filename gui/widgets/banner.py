"""The top of the window: what the call hears, the main buttons, and any warning. Its height never changes."""

from PyQt6.QtCore import QRectF, pyqtSignal
from PyQt6.QtGui import QAction, QPaintEvent
from PyQt6.QtWidgets import QFrame, QPushButton, QWidget
from streamsam_gui.commands import Commands
from streamsam_gui.controller import Controller
from streamsam_gui.glance import Tone, glance
from streamsam_gui.widgets.icons import paint_badge
from streamsam_gui.widgets.parts import (
    MARGIN,
    Growing,
    button,
    column,
    copyable,
    frame,
    label,
    restyle,
    row,
    smooth_painter,
    steady,
)

STATE_LINES, MESSAGE_LINES = 5, 3


class Badge(QWidget):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self._look: tuple[str, Tone] = ("power", "plain")

    def show_look(self, symbol: str, tone: Tone) -> None:
        if (symbol, tone) != self._look:
            self._look = (symbol, tone)
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with smooth_painter(self) as painter:
            paint_badge(painter, QRectF(self.rect()), *self._look)


class Strip(QFrame):
    """A message, there only while it has something to say."""

    said = pyqtSignal()

    def __init__(self, symbol: str, tone: Tone, *, dismissible: bool = False) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.setProperty("tone", tone)
        self.words, badge = copyable(label()), Badge(20)
        badge.show_look(symbol, tone)
        line = row(badge, Growing(steady(self.words, MESSAGE_LINES)), spacing=10)
        line.setContentsMargins(MARGIN, 1, MARGIN, 1)
        if dismissible:
            line.addWidget(button("Dismiss", self.say))
        self.setLayout(line)
        self.hide()

    def say(self, *lines: str) -> None:
        self.words.setText("\n".join(filter(None, lines)))
        self.setVisible(any(lines))
        self.said.emit()


class Banner(QWidget):
    def __init__(self, controller: Controller, commands: Commands) -> None:
        super().__init__()
        self._controller = controller
        self._badge = Badge(56)
        self.title, self.detail = label(role="title"), copyable(label())
        self.note = copyable(label(role="dim"))
        self.end_bypass = button("End bypass", lambda: controller.bypass(False), "primary")
        self.mute, self.power = button_for(commands.mute), button_for(commands.power)
        self.dangers, self.warnings = Strip("exposed", "danger"), Strip("fault", "warning")
        self.notice = Strip("fault", "warning", dismissible=True)
        self.calm = Strip("done", "plain")
        for widget in (self.mute, self.power):
            widget.setFixedWidth(widget.fontMetrics().horizontalAdvance("Stopping") + 46)

        words = frame("", column(None, self.title, self.detail, self.note, None, spacing=1))
        line = row(self._badge, 8, steady(words, STATE_LINES), 8, self.end_bypass, self.mute, self.power)
        line.setStretch(2, 1)
        line.setContentsMargins(MARGIN, 5, MARGIN, 5)
        self._frame = frame("banner", line)
        # Side by side, so that all are seen and none takes more height.
        strips = map(Growing, (self.dangers, self.warnings, self.notice, self.calm))
        holder = frame("", row(*strips, spacing=6))
        holder.setFixedHeight(self.calm.sizeHint().height())
        self.setLayout(column(self._frame, holder, spacing=6))
        self.notice.said.connect(self._show_calm)
        controller.changed.connect(self._refresh)
        controller.noticed.connect(self.notice.say)
        self._refresh()

    def _refresh(self) -> None:
        now = self._controller.situation
        seen = glance(now)
        self._badge.show_look(seen.symbol, seen.tone)
        self.title.setText(seen.title)
        self.detail.setText(seen.detail)
        self.note.setText(seen.note)
        restyle(self._frame, tone=seen.tone)
        restyle(self.title, tone="" if seen.tone == "plain" else seen.tone)
        restyle(self.power, role="" if now.engine_exists else "primary")
        self.power.setAccessibleDescription(f"{seen.title}. {seen.detail} {seen.note}")
        self.end_bypass.setVisible(bool(now.status and now.status.bypassed))
        self.dangers.say(*seen.dangers)
        preferences = self._controller.preferences
        problems = (preferences.config_problem, preferences.voices_problem, self._controller.keys_problem)
        self.warnings.say(*seen.warnings, *(problem for problem in problems if problem != seen.detail))
        self._show_calm()

    def _show_calm(self) -> None:
        quiet = all(strip.isHidden() for strip in (self.dangers, self.warnings, self.notice))
        self.calm.say("No warnings." * quiet)


def button_for(action: QAction) -> QPushButton:
    def follow() -> None:
        widget.setText(action.iconText())
        widget.setEnabled(action.isEnabled() or widget.hasFocus())  # or the keyboard loses its place

    widget = button("", action.trigger)
    widget.setToolTip(action.shortcut().toString(action.shortcut().SequenceFormat.NativeText))
    action.changed.connect(follow)
    follow()
    return widget
