"""The controls by which the user chooses a value. `select` shows one, and only a user's act is signalled."""

from typing import Any

from PyQt6.QtCore import QPoint, QPointF, QRectF, QSignalBlocker, QSize, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QFont, QPaintEvent, QPen, QWheelEvent
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QRadioButton,
    QSizePolicy,
    QSlider,
    QWidget,
)
from streamsam_gui.widgets.parts import column, frame, label, literal, smooth_painter
from streamsam_gui.widgets.theme import colour


class Switch(QCheckBox):
    """A check box to screen readers and the keyboard."""

    TRACK = QSize(36, 20)
    INDENT = TRACK.width() + 14

    def __init__(self, text: str) -> None:
        super().__init__(literal(text))
        self.setAccessibleName(text)
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        self.setFont(font)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def select(self, on: bool) -> None:
        """Without `toggled`, which is left to mean the user's act."""
        with QSignalBlocker(self):
            self.setChecked(on)

    def explained(self, words: str) -> QWidget:
        """This switch, with a line of explanation under it."""
        note = label(words, "small")
        note.setContentsMargins(self.INDENT, 0, 0, 0)
        self.setAccessibleDescription(words)
        return frame("", column(self, note, spacing=0))

    def sizeHint(self) -> QSize:
        text = self.fontMetrics().size(0, self.accessibleName())
        return QSize(self.INDENT + text.width() + 4, max(self.TRACK.height() + 6, text.height()))

    def hitButton(self, pos: QPoint) -> bool:
        return self.rect().contains(pos)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        track = QRectF(3, (self.height() - self.TRACK.height()) / 2, self.TRACK.width(), self.TRACK.height())
        radius, on = track.height() / 2, self.isChecked()
        with smooth_painter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() else 0.45)
            painter.setBrush(colour("accent" if on else "edge"))
            painter.drawRoundedRect(track, radius, radius)
            painter.setBrush(colour("card"))
            centre = QPointF(track.right() - radius if on else track.left() + radius, track.center().y())
            painter.drawEllipse(centre, radius - 3, radius - 3)
            if self.hasFocus():
                painter.setPen(QPen(colour("text"), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(track.adjusted(-2, -2, 2, 2), radius + 2, radius + 2)
            painter.setOpacity(1)
            painter.setPen(colour("text" if self.isEnabled() else "dim"))
            words = self.rect().adjusted(self.INDENT, 0, 0, 0)
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, self.accessibleName())


class Segment(QRadioButton):
    """One of a few choices that stand side by side."""

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text()) + QSize(14, 14)

    def hitButton(self, pos: QPoint) -> bool:
        return self.rect().contains(pos)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with smooth_painter(self) as painter:
            if self.hasFocus():
                painter.setPen(QPen(colour("text"), 1.5))
            painter.setBrush(colour("accent" if self.isChecked() else "well"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 7, 7)
            font = self.font()
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
            painter.setPen(colour("on_colour" if self.isChecked() else "dim"))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.text())


class Choice(QComboBox):
    chosen = pyqtSignal(object)  # by the user

    def __init__(self, name: str, options: dict[Any, str] | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(90)
        self._options: list[tuple[Any, str]] = []
        self.offer(options or {})
        self.activated.connect(lambda index: self.chosen.emit(self._options[index][0]))

    def offer(self, options: dict[Any, str]) -> None:
        if list(options.items()) != self._options:
            self._options = list(options.items())
            self.clear()
            self.addItems(options.values())

    def select(self, value: object) -> None:
        index = next((i for i, option in enumerate(self._options) if option[0] == value), -1)
        if index != self.currentIndex():
            self.setCurrentIndex(index)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()  # scrolling past must not change the protection


class Slider(QSlider):
    chosen = pyqtSignal(float)  # by the user, once the handle has come to rest

    REST_MS = 350

    def __init__(self, name: str, low: float, high: float, *, step: float) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setRange(round(low / step), round(high / step))
        self.setPageStep(2)
        self.setTracking(False)
        self._step, self._rest = step, QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(lambda: self.chosen.emit(round(self.value() * step, 6)))
        self.valueChanged.connect(lambda: self._rest.start(self.REST_MS))

    def select(self, value: float) -> None:
        if not (self.isSliderDown() or self._rest.isActive()):
            with QSignalBlocker(self):
                self.setValue(round(value / self._step))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()


class Number(QDoubleSpinBox):
    """One step below `low` stands for None: the preset's own value."""

    chosen = pyqtSignal(object)  # by the user

    def __init__(
        self, name: str, low: float, high: float, *, step: float, decimals: int, unit: str = ""
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setKeyboardTracking(False)
        self.setDecimals(decimals)
        self.setRange(max(low - step, 0) if low else -step, high)
        self.setSingleStep(step)
        self.setSuffix(unit)
        self.setSpecialValueText("Automatic")
        self.setMinimumWidth(110)
        self._low, self._shown = low, object()
        self.valueChanged.connect(self._edited)

    def select(self, value: float | None) -> None:
        if value != self._shown:  # or what is being typed would be wiped
            self._shown = value
            with QSignalBlocker(self):
                self.setValue(self.minimum() if value is None else value)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            event.ignore()

    def _edited(self, value: float) -> None:
        self._shown = object()
        self.chosen.emit(None if value < self._low else value if self.decimals() else int(value))
