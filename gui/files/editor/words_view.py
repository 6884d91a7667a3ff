"""Shows an interview's words by person, and tells which of them the user has clicked or selected."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import groupby

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QFont, QKeyEvent, QMouseEvent, QTextCharFormat, QTextCursor
from PyQt6.QtWidgets import QPlainTextEdit, QTextEdit
from streamsam_gui.widgets.theme import colour, person_colour

from streamsam.speech.text.transcript import clock
from streamsam.speech.text.words import Word, space_before

PARAGRAPH_WORDS = 120  # after which the next sentence starts another
KEYS = "Click a word to hear it. Space plays on. Select words, then B bleeps them here, and E everywhere."


class WordsView(QPlainTextEdit):
    clicked = pyqtSignal()  # on a word
    pressed = pyqtSignal(str)  # a letter, or a space

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.setAccessibleDescription(KEYS)
        self.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setTabChangesFocus(True)
        self._starts: list[int] = []  # of each word, in the document
        self._ends: list[int] = []
        self._bleeps: list[QTextEdit.ExtraSelection] = []
        self._playing: int | None = None

    @property
    def chosen(self) -> range:
        """The places of the words that are selected, or of the one at the cursor."""
        cursor = self.textCursor()
        if cursor.hasSelection():
            first = bisect_right(self._ends, cursor.selectionStart())
            return range(first, bisect_left(self._starts, cursor.selectionEnd()))
        return range(
            bisect_left(self._ends, cursor.position()), bisect_right(self._starts, cursor.position())
        )

    def show_words(self, words: Sequence[Word], people: Sequence[int], names: dict[int, str]) -> None:
        bar = self.verticalScrollBar()
        scrolled_to = bar.value() if bar else 0
        self._starts, self._ends, self._bleeps = [], [], []
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for first, end in _paragraphs(words, people):
            self._add_heading(cursor, people[first], names.get(people[first], ""), words[first].start_s)
            texts = [space_before(word) * (n > 0) + word.text for n, word in enumerate(words[first:end])]
            position = cursor.position()
            for word, text in zip(words[first:end], texts, strict=True):
                position += _length(text)
                self._starts.append(position - _length(word.text))
                self._ends.append(position)
            cursor.insertText("".join(texts), QTextCharFormat())
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        if bar:
            bar.setValue(scrolled_to)

    def show_bleeps(self, places: Collection[int]) -> None:
        look = QTextCharFormat()
        look.setBackground(colour("text"))
        look.setForeground(colour("card"))
        runs = ([p for _, p in run] for _, run in groupby(enumerate(sorted(places)), lambda p: p[1] - p[0]))
        self._bleeps = [self._marked(range(run[0], run[-1] + 1), look) for run in runs]
        self._mark()

    def show_playing(self, place: int | None) -> None:
        if place != self._playing:
            self._playing = place
            self._mark()
            if place is not None and (bar := self.verticalScrollBar()) and (port := self.viewport()):
                top = self.cursorRect(self.cursor_over(range(place, place + 1))).top()
                if port.height() - self.fontMetrics().height() < top < 2 * port.height():
                    bar.setValue(bar.value() + bar.pageStep() - 1)

    def cursor_over(self, places: range) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self._starts[places[0]])
        cursor.setPosition(self._ends[places[-1]], QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        super().mouseReleaseEvent(event)
        is_click = (
            event and event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        )
        if is_click and self.chosen:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.text().lower() in (" ", "b", "e"):
            self.pressed.emit(event.text().lower())
        else:
            super().keyPressEvent(event)

    def _add_heading(self, cursor: QTextCursor, person: int, name: str, start_s: float) -> None:
        dot, bold, dim = QTextCharFormat(), QTextCharFormat(), QTextCharFormat()
        dot.setForeground(person_colour(person))
        bold.setFontWeight(QFont.Weight.DemiBold)
        dim.setForeground(colour("dim"))
        cursor.insertText("\n\n" * (not cursor.atStart()) + "■ " * bool(name), dot)
        cursor.insertText(f"{name}  " * bool(name), bold)
        cursor.insertText(f"{clock(start_s)[:-3]}\n", dim)

    def _marked(self, places: range, look: QTextCharFormat) -> QTextEdit.ExtraSelection:
        mark = QTextEdit.ExtraSelection()
        mark.cursor, mark.format = self.cursor_over(places), look
        return mark

    def _mark(self) -> None:
        look, place = QTextCharFormat(), self._playing
        look.setBackground(colour("accent"))
        look.setForeground(colour("on_colour"))
        playing = [] if place is None or place >= len(self._ends) else [range(place, place + 1)]
        self.setExtraSelections([*self._bleeps, *(self._marked(places, look) for places in playing)])


def _paragraphs(words: Sequence[Word], people: Sequence[int]) -> list[tuple[int, int]]:
    starts: list[int] = []
    for place, person in enumerate(people):
        is_long = starts and place - starts[-1] > PARAGRAPH_WORDS and words[place - 1].text[-1] in ".?!。"
        if not starts or person != people[place - 1] or is_long:
            starts.append(place)
    return list(zip(starts, [*starts[1:], len(words)], strict=False))


def _length(text: str) -> int:
    """As Qt counts it."""
    return len(text.encode("utf-16-le", errors="replace")) // 2
