"""Plays each stretch that would stay raw, and takes one key for keep or mask."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QHideEvent, QKeyEvent
from PyQt6.QtWidgets import QProgressBar, QWidget
from streamsam_gui.files.editor.edit import Edit
from streamsam_gui.files.editor.interview import Interview
from streamsam_gui.files.editor.sound import duration
from streamsam_gui.files.editor.transport import Transport
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, row

from streamsam.files.interview.times import Stretch
from streamsam.speech.text.transcript import clock
from streamsam.speech.text.words import spoken, words_in
from streamsam.speech.turns import Turn

NOBODY_KEPT = (
    "Everyone is masked, so there is nothing to confirm. To leave someone as recorded, switch their mask "
    "off under People."
)
KEEPS_AT_END = "It is kept when it ends. M still masks it, and K skips the rest."


def counted(turns: list[Turn]) -> str:
    stretches = f"{len(turns)} {'stretch' if len(turns) == 1 else 'stretches'}"
    return f"{stretches} ({duration(sum(turn.seconds for turn in turns))})"


class ConfirmPanel(QWidget):
    def __init__(self, interview: Interview, transport: Transport) -> None:
        super().__init__()
        self._interview, self._transport = interview, transport
        self.current: Turn | None = None
        self._asked_in = interview.edit
        self._answers: list[tuple[Turn, Edit]] = []  # with the edit that each led to
        self._is_heard = self._keeps_at_end = self._with_doubtful = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Confirm what stays as recorded")
        self.summary, self.hint = label(role="dim"), label(role="small")
        self.question, self.times, self.words = label(role="heading"), label(role="dim", wrap=False), label()
        self.words.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.words.setProperty("role", "figure")
        self.played = QProgressBar()
        self.played.setAccessibleName("Played")
        self.played.setTextVisible(False)
        self.start = button("Start listening", self.ask_next, "primary")
        self.more = button("", self._ask_doubtful)
        self.keep, self.reject = button("Yes, keep it (K)", self._keep), button("No, mask it (M)", self._mask)
        self.again = button("Play again (Space)", self._play, "slim")
        self.back = button("Back (Backspace)", self._go_back, "slim")
        heading = row(Growing(self.question), self.times)
        answers = row(self.keep, self.reject, None, self.again)
        self._card = frame("card", column(heading, Growing(self.words), self.played, answers, margin=12))
        ends = row(self.start, self.more, Growing(self.hint, 100), None, self.back)
        self.setLayout(column(self.summary, Growing(self._card, 100), ends, None, spacing=8))
        transport.finished.connect(self._heard)
        transport.player.moved.connect(self._show_played)
        interview.changed.connect(self._refresh)
        self._refresh()

    def ask_next(self) -> None:
        self._ask(next(iter(self._queue()), None))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        keys = Qt.Key
        buttons = {keys.Key_K: self.keep, keys.Key_M: self.reject, keys.Key_Backspace: self.back}
        buttons[keys.Key_Space] = self.again if self.current else self.start
        pressed = next((b for key, b in buttons.items() if event and event.key() == key), None)
        if not (event and pressed) or event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier:
            super().keyPressEvent(event)
        elif pressed.isVisible() and not event.isAutoRepeat():  # a held key must not answer for the unheard
            pressed.click()

    def hideEvent(self, event: QHideEvent | None) -> None:
        if self.current:
            self._ask(None)

    def _queue(self) -> list[Turn]:
        return self._interview.unconfirmed(in_doubt=self._with_doubtful)

    def _ask_doubtful(self) -> None:
        self._with_doubtful = True
        self.ask_next()

    def _ask(self, turn: Turn | None) -> None:
        self.current, self._asked_in = turn, self._interview.edit
        self._is_heard = self._keeps_at_end = False
        if turn:
            self._play()
        else:
            self._transport.player.stop()
        self._refresh()

    def _play(self) -> None:
        if turn := self.current:
            self._transport.play((turn.start_s, turn.end_s))
            self.setFocus()

    def _heard(self, stretch: Stretch | None) -> None:
        if self.current and stretch == (self.current.start_s, self.current.end_s):
            self._is_heard = True
            if self._keeps_at_end:
                self._answer(keep=True)

    def _keep(self) -> None:
        """Another voice is likeliest at the very end, so an early answer waits for it."""
        if self._is_heard or (self._keeps_at_end and self._transport.playing):
            self._answer(keep=True)
            return
        self._keeps_at_end = True
        if not self._transport.playing:
            self._play()
        self.setFocus()
        self._refresh()

    def _mask(self) -> None:
        self._answer(keep=False)

    def _answer(self, *, keep: bool) -> None:
        if turn := self.current:
            self.setFocus()
            self._asked_in = self._interview.edit.answered(turn, keep=keep)
            self._answers.append((turn, self._asked_in))
            self._interview.change(self._asked_in)
            self.ask_next()

    def _go_back(self) -> None:
        turn, _ = self._answers.pop()
        self._interview.undo()
        self._ask(turn)

    def _show_played(self) -> None:
        turn, now_s = self.current, self._transport.player.position_s
        share = (now_s - turn.start_s) / turn.seconds if turn and self._transport.playing else self._is_heard
        self.played.setValue(round(100 * share))

    def _summary(self) -> str:
        edit, queue = self._interview.edit, self._queue()
        if not edit.kept:
            return NOBODY_KEPT
        left = f"{counted(queue)} to go, the most doubtful first." if queue else "Done."
        raw = duration(sum(end_s - start_s for start_s, end_s in edit.raw))
        return f"{left} Staying as recorded: {raw}."

    def _refresh(self) -> None:
        interview = self._interview
        if self.current and interview.edit != self._asked_in:  # it was changed elsewhere
            self._ask(None)
        turn, doubtful = self.current, [t for t in interview.unconfirmed(in_doubt=True) if not t.sure]
        self.summary.setText(self._summary())
        self._card.setVisible(turn is not None)
        self.start.setVisible(not turn and bool(self._queue()))
        self.more.setVisible(not turn and not self._with_doubtful and bool(doubtful))
        self.more.setText(f"Also hear {counted(doubtful)} in doubt")
        self.back.setVisible(bool(self._answers) and self._answers[-1][1] == interview.edit)
        self.hint.setText(KEEPS_AT_END if self._keeps_at_end else "")
        if turn:
            said = spoken(words_in(interview.transcript.words, turn.start_s, turn.end_s))
            self.question.setText(f"Is this {interview.edit.called(turn.person)}, and nobody else?")
            self.times.setText(f"{clock(turn.start_s)}–{clock(turn.end_s)}" + ", in doubt" * (not turn.sure))
            self.words.setText(said or "(No words were recognised.)" * interview.transcript.is_heard)
            self.setAccessibleDescription(f"{self.question.text()} K keeps it, and M masks it. {said}")
