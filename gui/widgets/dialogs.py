"""The few questions that the window asks. None of them blocks it."""

from collections.abc import Callable, Mapping, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QLineEdit, QWidget
from streamsam_gui.widgets.parts import MARGIN, button, column, label, row

from streamsam.live.control.status import State, Status
from streamsam.typed_text import listed

Answers = Mapping[str, Callable[[], object]]


class Question(QDialog):
    """The last answer is the leading one. Cancel has the focus, so that a stray Enter changes nothing."""

    def __init__(self, parent: QWidget, title: str, words: str, answers: Answers, *extra: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("StreamSAM")
        self.setAccessibleDescription(f"{title} {words}")
        self.setMinimumWidth(460)
        self.words, cancel = label(words), button("Cancel", self.reject)
        self.buttons = {text: button(text, self.accept) for text in answers}
        for text, answer in answers.items():
            self.buttons[text].clicked.connect(lambda _, answer=answer: answer())
        [*self.buttons.values()][-1].setProperty("role", "primary")
        buttons = row(None, cancel, *self.buttons.values())
        self.setLayout(
            column(label(title, "figure"), self.words, *extra, 4, buttons, spacing=10, margin=MARGIN)
        )
        cancel.setFocus()
        self.open()


def ask_to_bypass(parent: QWidget, bypass: Callable[[], object]) -> None:
    words = (
        "The call will hear you unmasked until you end the bypass. What it has heard cannot be taken back."
    )
    Question(parent, "Send your raw voice?", words, {"Send raw voice": bypass})


def ask_for_name(
    parent: QWidget, title: str, words: str, save: Callable[[str], object], *, longest: int, text: str = ""
) -> None:
    name = QLineEdit(text)
    name.setAccessibleName("Name")
    name.setPlaceholderText("A name, such as Work")
    name.setMaxLength(longest)
    name.selectAll()
    answers = {"Save": lambda: save(" ".join(name.text().split()))}
    confirm = Question(parent, title, words, answers, name).buttons["Save"]
    confirm.setEnabled(bool(text))
    confirm.setDefault(True)
    name.textChanged.connect(lambda text: confirm.setEnabled(bool(text.strip())))
    name.setFocus()


def ask_to_quit(
    parent: QWidget,
    status: Status | None,
    *,
    unfinished: Sequence[str],
    stop: Callable[[], object],
    leave: Callable[[], object],
) -> None:
    """Say what the call will hear either way."""
    lines = list(unfinished)
    answers = {"Stop and quit" if status else "Quit": stop}
    if status:
        who = listed(status.listeners or ()) or f"any app that uses {status.output}"
        lines += [*status.dangers, f"If you stop, {who} will hear silence."]
    if status and not status.bypassed:  # a bypass must never run unseen
        hears = "your masked voice"
        if status.muted or status.push_to_talk:
            hears = "silence too, since you are muted and the global keys end with the window"
        if status.state == State.FAULT and not status.muted:
            hears += ", once the fault has cleared"
        lines.append(f"If you keep it running, only the window closes, and {status.output} carries {hears}.")
        answers = {"Keep running": leave} | answers
    title = "Quit during a call?" if status and status.listeners else "Quit StreamSAM?"
    Question(parent, title, "\n\n".join(lines), answers)
