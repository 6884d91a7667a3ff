"""Labels, buttons and the layouts that hold them. Text is shown as text, never as markup."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
MARGIN = 18


class Growing(NamedTuple):
    """A part that takes the spare room, by its `share` against the others."""

    part: QWidget | QLayout
    share: int = 1


Part = QWidget | QLayout | Growing | int | None  # a number is a gap, and None a stretch


def label(text: str = "", role: str = "", *, wrap: bool = True) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # a long path must not widen the window
    return widget


def copyable(widget: QLabel) -> QLabel:
    """For messages that may hold a command to type."""
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setAutoDefault(True)  # Enter presses it too
    widget.clicked.connect(lambda: pressed())
    return widget


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def _filled(box: Box, parts: Iterable[Part], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in parts:
        part, share = item if isinstance(item, Growing) else (item, 0)
        if part is None:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        elif isinstance(part, QLayout):
            box.addLayout(part, share)
        else:
            box.addWidget(part, share)
    return box


def frame(name: str, layout: QLayout) -> QFrame:
    """`name` picks its look in the style sheet."""
    widget = QFrame()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def scrolled(content: QWidget) -> QScrollArea:
    """For small screens and large fonts."""
    content.setObjectName("scrolled")
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def steady(content: QWidget, lines: float) -> QScrollArea:
    """As high as that many lines whatever it holds, so that new words move nothing. The rest scrolls."""
    area = scrolled(content)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFixedHeight(round(lines * area.fontMetrics().lineSpacing()) + 2)
    area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return area


def keeps_its_place(widget: Widget) -> Widget:
    """Hiding it moves nothing else."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)
    return widget


def restyle(widget: QWidget, **properties: object) -> None:
    """Set properties that the style sheet selects by."""
    for name, value in properties.items():
        if widget.property(name) != value and (style := widget.style()):
            widget.setProperty(name, value)
            style.unpolish(widget)
            style.polish(widget)
            widget.update()


def refill(layout: QBoxLayout, *widgets: QWidget) -> None:
    """Delete the widgets in `layout`, and put these in their place."""
    while item := layout.takeAt(0):
        if old := item.widget():
            old.hide()
            old.deleteLater()
    for widget in widgets:
        layout.addWidget(widget)


def literal(text: str) -> str:
    """For a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def smooth_painter(widget: QWidget) -> QPainter:
    painter = QPainter(widget)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    return painter


class Lines(QWidget):
    """A label whose words change, above controls that must stay where they are."""

    def __init__(self, lines: float, role: str = "") -> None:
        super().__init__()
        self._label = label(role=role)
        self._label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(steady(self._label, lines)))

    def text(self) -> str:
        return self._label.text()

    def setText(self, text: str) -> None:
        self._label.setText(text)
