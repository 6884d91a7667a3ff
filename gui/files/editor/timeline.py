"""The picture of an interview: its waveform, a lane for each person, and a lane for what will come out."""

import math
from collections.abc import Iterable

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import (
    QBrush,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QWheelEvent,
)
from PyQt6.QtWidgets import QScrollBar, QWidget
from streamsam_gui.files.editor.edit import Edit
from streamsam_gui.files.editor.sound import PEAKS_PER_S, Sound
from streamsam_gui.widgets.parts import smooth_painter
from streamsam_gui.widgets.theme import colour, person_colour

from streamsam.files.interview.times import Stretch
from streamsam.speech.text.transcript import clock

WAVE_HEIGHT, DRAG_PIXELS = 52, 4
LEAST_SHOWN_S = 2.0
TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)
KEYS = (
    "Click a turn or drag to select. Left and Right: the previous or next turn. Space: play. "
    "1 to 8: give it to that person. B: bleep. + and −: zoom."
)


class Timeline(QWidget):
    selected = pyqtSignal()
    play_asked = pyqtSignal()
    bleep_asked = pyqtSignal()
    person_asked = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timeline")
        self.setToolTip(KEYS)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.scroll_bar = QScrollBar(Qt.Orientation.Horizontal)  # in hundredths of a second
        self.scroll_bar.valueChanged.connect(lambda _: self.update())
        self.selection: Stretch = (0.0, 0.0)  # with no length, it is a cursor
        self._content: tuple[Sound | None, Edit] = (None, Edit())
        self._shown_s = self._seconds = 1.0
        self._playhead_s: float | None = None
        self._pressed_at = QPointF()
        self._picture: tuple[object, QPixmap] = (None, QPixmap())  # and all that it depends on
        self._lane = self.fontMetrics().height() + 6
        self._gutter = self.fontMetrics().horizontalAdvance("Person 8") + 12
        self.show_content(*self._content)

    def show_content(self, sound: Sound | None, edit: Edit) -> None:
        is_new, self._content = sound is not self._content[0], (sound, edit)
        if is_new:
            self._seconds = sound.seconds if sound else 1.0
            self.zoom(0)
        self.setFixedHeight(WAVE_HEIGHT + self._lane * (len(edit.people) + 2) + 4)
        self.update()

    def show_playhead(self, seconds: float | None) -> None:
        self._playhead_s = seconds
        if seconds is not None:
            self._reveal(seconds)
        self.update()

    def select(self, start_s: float, end_s: float) -> None:
        low, high = sorted(round(min(max(seconds, 0), self._seconds), 2) for seconds in (start_s, end_s))
        self.selection = (low, high)
        speakers = {
            turn.person for turn in self._content[1].turns if turn.start_s < high and low < turn.end_s
        }
        who = "".join(f", person {person}" for person in sorted(speakers))
        self.setAccessibleDescription(f"{clock(low)} to {clock(high)}{who}. {KEYS}")
        self.update()
        self.selected.emit()

    def zoom(self, factor: float, around_s: float | None = None) -> None:
        """Around the selection unless told otherwise. The factor 0 shows the whole."""
        place = 0.5 if around_s is None else (around_s - self._first_s) / self._shown_s
        around_s = sum(self.selection) / 2 if around_s is None else around_s
        self._shown_s = min(max(self._shown_s / factor if factor else math.inf, LEAST_SHOWN_S), self._seconds)
        self.scroll_bar.setRange(0, round(100 * (self._seconds - self._shown_s)))
        self.scroll_bar.setPageStep(round(100 * self._shown_s))
        self.scroll_bar.setSingleStep(round(10 * self._shown_s))
        self.scroll_bar.setValue(round(100 * (around_s - place * self._shown_s)))
        self.update()

    def x_of(self, seconds: float) -> float:
        return self._gutter + (seconds - self._first_s) / self._shown_s * (self.width() - self._gutter)

    def lane_top(self, index: int) -> int:
        """The people's lanes come first, and then that of the result."""
        return self._lane * (index + 1) + WAVE_HEIGHT + 2

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._pressed_at = event.position()
            seconds = self._seconds_at(event.position().x())
            under = [s for s in self._stretches_at(event.position().y()) if s[0] <= seconds <= s[1]]
            self.select(*min(under, key=lambda s: s[1] - s[0], default=(seconds, seconds)))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and abs(event.position().x() - self._pressed_at.x()) >= DRAG_PIXELS:
            self.select(self._seconds_at(self._pressed_at.x()), self._seconds_at(event.position().x()))

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.play_asked.emit()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(2 ** (event.angleDelta().y() / 240), self._seconds_at(event.position().x()))
        elif event:
            notches = (event.angleDelta().x() or event.angleDelta().y()) / 120
            self.scroll_bar.setValue(self.scroll_bar.value() - round(notches * self.scroll_bar.singleStep()))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, text = (event.key(), event.text().lower()) if event else (0, "")
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._step(forward=key == Qt.Key.Key_Right)
        elif text in ("+", "=", "-"):
            self.zoom(0.5 if text == "-" else 2)
        elif text == " ":
            self.play_asked.emit()
        elif text == "b":
            self.bleep_asked.emit()
        elif text.isdecimal():
            self.person_asked.emit(int(text))
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        state = (self._content, self.size(), self._first_s, self._shown_s, colour("card").rgb())
        if state != self._picture[0]:  # playing repaints 25 times a second
            self._picture = (state, self._drawn())
        with smooth_painter(self) as painter:
            painter.drawPixmap(0, 0, self._picture[1])
            painter.setClipRect(self._gutter - 1, self._lane, self.width(), self.height())
            shade = colour("accent")
            shade.setAlpha(40)
            painter.setBrush(shade)
            painter.setPen(QPen(colour("accent"), 2 if self.hasFocus() else 1))
            painter.drawRect(self._box(self.selection, self._lane + 1, self.height() - self._lane - 2))
            if self._playhead_s is not None:
                painter.setPen(QPen(colour("text"), 1.5))
                painter.drawLine(QLineF(x := self.x_of(self._playhead_s), 0, x, self.height()))

    @property
    def _first_s(self) -> float:
        return self.scroll_bar.value() / 100

    def _seconds_at(self, x: float) -> float:
        return self._first_s + (x - self._gutter) / (self.width() - self._gutter) * self._shown_s

    def _stretches_at(self, y: float) -> list[Stretch]:
        edit, index = self._content[1], math.floor((y - self.lane_top(0)) / self._lane)
        if index >= len(edit.people):
            return [*edit.bleeps, *edit.raw]
        return [(t.start_s, t.end_s) for t in edit.turns if index >= 0 and t.person == edit.people[index]]

    def _step(self, *, forward: bool) -> None:
        stretches = sorted((round(t.start_s, 2), round(t.end_s, 2)) for t in self._content[1].turns)
        beyond = [s for s in stretches if (s > self.selection if forward else s < self.selection)]
        if beyond:
            self.select(*beyond[0 if forward else -1])
            self._reveal(self.selection[0])

    def _reveal(self, seconds: float) -> None:
        if not self._first_s <= seconds <= self._first_s + self._shown_s:
            self.scroll_bar.setValue(round(100 * (seconds - self._shown_s / 10)))

    def _box(self, stretch: Stretch, top: float, height: float) -> QRectF:
        left, right = (min(max(self.x_of(seconds), -9), self.width() + 9) for seconds in stretch)
        return QRectF(left, top, max(right - left, 1), height)

    def _drawn(self) -> QPixmap:
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(colour("card"))
        sound, edit = self._content
        with QPainter(picture) as painter:
            painter.setFont(self.font())
            painter.setPen(colour("dim"))
            for index, name in enumerate([*(f"Person {person}" for person in edit.people), "Result"]):
                area = QRectF(0, self.lane_top(index), self._gutter, self._lane)
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)
            painter.setClipRect(self._gutter, 0, self.width(), self.height())
            painter.fillRect(0, self._lane, self.width(), self.height(), colour("well"))
            if sound:
                self._draw_ruler(painter)
                self._draw_wave(painter, sound, edit)
                self._draw_lanes(painter, edit)
        return picture

    def _draw_ruler(self, painter: QPainter) -> None:
        room_s = self._seconds_at(self.fontMetrics().horizontalAdvance("0:00:00")) - self._seconds_at(-16)
        tick_s = next((tick for tick in TICKS_S if tick >= room_s), TICKS_S[-1])
        for tick in range(int(self._first_s / tick_s), int((self._first_s + self._shown_s) / tick_s) + 1):
            x = self.x_of(tick * tick_s)
            painter.drawLine(QLineF(x, self._lane - 6, x, self._lane))
            words = clock(tick * tick_s).removesuffix(".00")
            if x + 3 + self.fontMetrics().horizontalAdvance(words) <= self.width():
                painter.drawText(QPointF(x + 3, self._lane - 5), words)

    def _draw_wave(self, painter: QPainter, sound: Sound, edit: Edit) -> None:
        times = np.linspace(self._first_s, self._first_s + self._shown_s, self.width() - self._gutter + 1)
        edges = (times * PEAKS_PER_S).astype(int).clip(0, len(sound.peaks) - 1)
        heights = np.maximum.reduceat(sound.peaks[: edges[-1] + 1], edges[:-1]) * (WAVE_HEIGHT / 2 - 3)
        owners = np.zeros(len(heights), int)
        for turn in sorted(edit.turns, key=lambda turn: turn.sure):
            owners[slice(*np.searchsorted(times, (turn.start_s, turn.end_s)))] = turn.person
        middle = self._lane + WAVE_HEIGHT / 2
        for x, (height, owner) in enumerate(
            zip(heights.tolist(), owners.tolist(), strict=True), self._gutter
        ):
            ink = person_colour(owner) if owner else colour("edge")
            painter.fillRect(QRectF(x, middle - height - 0.5, 1, 2 * height + 1), ink)

    def _draw_lanes(self, painter: QPainter, edit: Edit) -> None:
        def fill(stretches: Iterable[Stretch], lane: int, brush: QColor | QBrush, words: str = "") -> None:
            for stretch in stretches:
                box = self._box(stretch, self.lane_top(lane) + 2, self._lane - 4)
                painter.fillRect(box.adjusted(0, 0, -(box.width() > 3), 0), brush)
                box = box.intersected(QRectF(self._gutter, 0, self.width() - self._gutter, self.height()))
                if words and box.width() > self.fontMetrics().horizontalAdvance(words) + 6:
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)

        people = edit.people
        for lane, person in enumerate(people):
            own, ink = [turn for turn in edit.turns if turn.person == person], person_colour(person)
            fill(((t.start_s, t.end_s) for t in own if t.sure), lane, ink)
            dotted = QBrush(ink, Qt.BrushStyle.Dense5Pattern)
            fill(((t.start_s, t.end_s) for t in own if not t.sure), lane, dotted)
        raw, bleeps = edit.raw, edit.bleeps
        painter.setPen(colour("good"))
        fill(edit.masked(self._seconds), len(people), colour("good_wash"), "masked")
        painter.setPen(colour("on_colour"))
        fill(raw, len(people), colour("danger"), "as recorded")
        fill(bleeps, len(people), colour("text"), "bleep")
