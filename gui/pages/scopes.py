"""Pictures of the sound: level meters, spectrograms and the profiler's guesses."""

import time
from collections.abc import Mapping, Sequence
from itertools import pairwise

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent, QTransform
from PyQt6.QtWidgets import QSizePolicy, QWidget
from streamsam_gui.widgets.parts import smooth_painter
from streamsam_gui.widgets.theme import colour

from streamsam.live.audio.figures import COLUMN_BANDS, COLUMNS_PER_SECOND, SILENT_DB

SHOWN_COLUMNS = 5 * COLUMNS_PER_SECOND
METER_FLOOR_DB, CLIPPING_DB, FALL_DB_PER_S = -60.0, -1.0, 45.0
CLASS_NAMES = {"us": "US"}

_SHADES = {0: "#0d0c1d", 45: "#12102b", 90: "#35207a", 125: "#9433a0", 160: "#ee6a63", 195: "#ffd27a"}
_SHADES |= {255: "#ffffff"}


def _colour_table() -> list[int]:
    table = []
    for low, high in pairwise(_SHADES):
        ends = [QColor(_SHADES[stop]) for stop in (low, high)]
        for shade in range(low, high):
            share = (shade - low) / (high - low)
            parts = ((end.red(), end.green(), end.blue()) for end in ends)
            table.append(QColor(*(round(a + share * (b - a)) for a, b in zip(*parts, strict=True))).rgb())
    return [*table, QColor(_SHADES[255]).rgb()]


def class_name(name: str) -> str:
    return CLASS_NAMES.get(name, name.capitalize())


class Meter(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFixedSize(160, 8)
        self.level_db, self._set_at = SILENT_DB, time.monotonic()

    def show_peak(self, peak_db: float) -> None:
        """Rises at once and falls slowly, so that the eye can follow."""
        now = time.monotonic()
        level_db = max(peak_db, self.level_db - FALL_DB_PER_S * (now - self._set_at))
        if max(level_db, self.level_db) > METER_FLOOR_DB:
            self.update()
        self.level_db, self._set_at = level_db, now

    def clear(self) -> None:
        self.level_db = SILENT_DB
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        share = min(1 - self.level_db / METER_FLOOR_DB, 1)
        with smooth_painter(self) as painter:
            _bar(painter, QRectF(self.rect()), share, "danger" if self.level_db > CLIPPING_DB else "accent")


class Spectrogram(QWidget):
    """The last five seconds, newest at the right."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMinimumHeight(56)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)  # spares repainting all that is behind it
        self._table = _colour_table()
        self.shades = bytes(SHOWN_COLUMNS * COLUMN_BANDS)
        self._caption = ""

    def add(self, columns: Sequence[bytes]) -> None:
        shades = b"".join([self.shades, *columns])[-len(self.shades) :]
        if shades != self.shades:
            self.shades = shades
            self.update()

    def set_caption(self, caption: str) -> None:
        """Say why there is nothing to see, and wipe the picture. Empty takes the words away."""
        if caption != self._caption:
            self._caption, self.shades = caption, bytes(len(self.shades))
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        image = QImage(self.shades, COLUMN_BANDS, SHOWN_COLUMNS, COLUMN_BANDS, QImage.Format.Format_Indexed8)
        image.setColorTable(self._table)
        area, corners = QRectF(self.rect()), QPainterPath()
        corners.addRect(area)
        corners.addRoundedRect(area, 8, 8)
        with smooth_painter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            upright = image.convertToFormat(QImage.Format.Format_RGB32).transformed(QTransform().rotate(-90))
            painter.drawImage(area, upright)
            painter.fillPath(corners, colour("card"))
            painter.setPen(QColor("#a2a9bc"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._caption)


class Guess(QWidget):
    """The likeliest class of one attribute, and how sure the profiler is."""

    def __init__(self, name: str, tone: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._tone, self._share = tone, 0.0

    def sizeHint(self) -> QSize:
        return QSize(150, self.fontMetrics().height() + 4)

    def show_odds(self, odds: Mapping[str, float] | None) -> None:
        best = max(odds, key=odds.__getitem__) if odds else None
        self._share = odds[best] if odds and best else 0.0
        words = f"{class_name(best)} {self._share:.0%}" if best else ""
        if words != self.accessibleDescription():
            self.setAccessibleDescription(words)
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        words_width = self.fontMetrics().horizontalAdvance("England 100%") + 8
        track = QRectF(0, self.height() / 2 - 3, max(self.width() - words_width - 8, 0), 6)
        with smooth_painter(self) as painter:
            _bar(painter, track, self._share, self._tone)
            painter.setPen(colour("text" if self._share else "dim"))
            words = self.rect().adjusted(round(track.width()) + 8, 0, 0, 0)
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, self.accessibleDescription() or "–")


def _bar(painter: QPainter, track: QRectF, share: float, tone: str) -> None:
    radius = track.height() / 2
    painter.setBrush(colour("line"))
    painter.drawRoundedRect(track, radius, radius)
    if share > 0:
        painter.setBrush(colour(tone))
        painter.drawRoundedRect(track.adjusted(0, 0, (share - 1) * track.width(), 0), radius, radius)
