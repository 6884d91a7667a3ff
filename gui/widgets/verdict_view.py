"""How well one attribute is hidden: a few words, one to three marks, and the detail as a tooltip."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPaintEvent
from PyQt6.QtWidgets import QWidget
from streamsam_gui.presets import attributes, preset_of, title, verdict_on
from streamsam_gui.widgets.parts import column, frame, label, refill, row, smooth_painter
from streamsam_gui.widgets.theme import colour

from streamsam.engines.preset import IDENTITY
from streamsam.engines.verdicts import LEVELS, UNMEASURED
from streamsam.settings import Settings

_TONES = dict(zip(LEVELS, ("danger", "warning", "good"), strict=True))
_STEP = 13  # pixels from one mark to the next


class Marks(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(_STEP * len(LEVELS), 6)
        self.level: str | None = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with smooth_painter(self) as painter:
            for index in range(len(LEVELS)):
                lit = self.level in LEVELS[index:]
                painter.setBrush(colour(_TONES[str(self.level)] if lit else "line"))
                painter.drawRoundedRect(QRectF(_STEP * index + 2, 0, _STEP - 2, 6), 3, 3)


class VerdictView(QWidget):
    def __init__(self, attribute: str) -> None:
        super().__init__()
        self._attribute = attribute
        self.words, self.marks = label(role="small", wrap=False), Marks()
        self.words.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(None, self.words, self.marks, spacing=6))

    def show_settings(self, settings: Settings) -> None:
        preset, level = preset_of(settings), None
        if self._attribute in preset.cannot_hide:
            words, detail = "Cannot be hidden", f"{title(preset)} cannot hide this. Choose another preset."
        elif self._attribute in preset.hidden(settings):
            found = verdict_on(settings, self._attribute)
            words, detail, level = found.text.removesuffix("."), found.detail, found.level
            if level == UNMEASURED:
                words, detail = "Not measured", f"{found.text} {found.detail}".strip()
        else:  # beside a switch that is off, "Well hidden" would be a false promise
            words, detail = "Not hidden", f"If switched on: {verdict_on(settings, self._attribute).text}"
        self.words.setText(words)
        self.setToolTip(detail)
        self.words.setAccessibleDescription(detail)
        self.marks.level = level
        self.marks.update()


class VerdictTable(QWidget):
    """A line for each attribute, with identity first."""

    def __init__(self) -> None:
        super().__init__()
        self.views: dict[str, VerdictView] = {}
        self._shown: Settings | None = None
        self._lines = column(spacing=3)
        self.setLayout(self._lines)

    def show_settings(self, settings: Settings) -> None:
        if settings == self._shown:
            return
        self._shown = settings
        names = list(dict.fromkeys([IDENTITY, *attributes(settings), *preset_of(settings).hidden(settings)]))
        if names != list(self.views):
            self.views = {name: VerdictView(name) for name in names}
            lines = (row(label(name.capitalize(), wrap=False), view) for name, view in self.views.items())
            refill(self._lines, *(frame("", line) for line in lines))
        for view in self.views.values():
            view.show_settings(settings)
