"""The program's icon, and a badge for each state. Shapes differ, so that colour is never the only sign."""

from functools import cache
from pathlib import Path

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QIcon, QPainter, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from streamsam_gui.glance import Tone

ICON_FILE = Path(__file__).with_name("streamsam.svg")

# White stands out on each, and each on a light or a dark panel.
_FILLS = {"plain": "#717890", "good": "#129457", "calm": "#2b76dd", "warning": "#c47800", "danger": "#db3341"}
_STROKES = {
    "shield": "M16 7.5Q19.2 9.6 23 10V16Q23 21.6 16 24.6Q9 21.6 9 16V10Q12.8 9.6 16 7.5Z"
    "M13 16l2.2 2.2L19.2 14",
    "muted": "M13.3 11a2.7 2.7 0 0 1 5.4 0v4a2.7 2.7 0 0 1-5.4 0Z"
    "M10 15.5a6 6 0 0 0 12 0M16 21.5v3M9 8.5l14 15",
    "exposed": "M10 15h12v8.5H10ZM12.5 15v-3.5a3.5 3.5 0 0 1 6.8-1.2M16 18.5v1.5",
    "fault": "M16 9v9M16 22.8v.2",
    "power": "M16 8.5v7M11.5 11.5a6.7 6.7 0 1 0 9 0",
    "wait": "M16 9.5V16l4.5 3",
    "done": "M10 16.5l4.2 4.2L22 12",
    "cancelled": "M10.5 16h11",
}


def paint_badge(painter: QPainter, area: QRectF, symbol: str, tone: Tone) -> None:
    width = 2 if symbol in ("shield", "muted", "exposed") else 2.8
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">'
        f'<circle cx="16" cy="16" r="15.5" fill="{_FILLS[tone]}"/><path d="{_STROKES[symbol]}" fill="none" '
        f'stroke="#fff" stroke-width="{width}" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    QSvgRenderer(drawing.encode()).render(painter, area)


@cache
def badge(symbol: str, tone: Tone) -> QIcon:
    icon = QIcon()
    for size in (16, 22, 24, 32, 48, 64, 128):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint_badge(painter, QRectF(pixmap.rect()), symbol, tone)
        icon.addPixmap(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
