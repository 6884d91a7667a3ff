"""The Files page, with its two ways of working."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QFileDialog, QFrame, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.files.batch_view import BatchView
from streamsam_gui.files.drop_zone import drop_zone
from streamsam_gui.widgets.dialogs import Question
from streamsam_gui.widgets.inputs import Segment
from streamsam_gui.widgets.parts import MARGIN, Growing, button, column, frame, refill, restyle, row

if TYPE_CHECKING:
    from streamsam_gui.files.editor.interview_view import InterviewView

ABOUT_INTERVIEWS = (
    "Everyone is masked, each in a voice of their own. Bleep names in the transcript, leave the host as "
    "recorded once you have listened, and check whether anyone can still be recognised."
)


class FilesPage(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.batch = BatchView(controller)
        self.editor: InterviewView | None = None
        self.whole_mode, self.interview_mode = Segment("Whole recordings"), Segment("Interview")
        self.another = button("Open another…", self.browse, "slim")
        choose = button("Choose a recording…", self.browse)
        self._holder = column(drop_zone("Drop an interview here", ABOUT_INTERVIEWS, choose))
        self._interview = frame("", self._holder)
        for mode in (self.whole_mode, self.interview_mode):
            mode.setMinimumWidth(round(1.3 * mode.sizeHint().width()))
        modes = frame("segments", row(self.whole_mode, self.interview_mode, spacing=0, margin=2))
        ways = Growing(self.batch), Growing(self._interview)
        page = column(row(modes, None, self.another), *ways, spacing=8)
        page.setContentsMargins(MARGIN, 10, MARGIN, 14)
        self.setLayout(page)
        self.whole_mode.setChecked(True)
        self.whole_mode.toggled.connect(self._refresh)
        self._refresh()

    @property
    def unfinished(self) -> list[str]:
        """What quitting would lose, as sentences."""
        lines = ["The recordings that are not yet masked will be cancelled."] * self.batch.queue.busy
        if self.editor and self.editor.has_unsaved_work:
            lines.append(f"Your work on {self.editor.interview.source.name} is not saved, and will be lost.")
        return lines

    def add(self, paths: Sequence[str]) -> None:
        if self.whole_mode.isChecked():
            self.batch.add(paths)
        elif len(paths) > 1:
            self._controller.noticed.emit("Interviews are edited one at a time. Drop just one.")
        elif paths and self.editor and self.editor.has_unsaved_work:
            words = f"Your work on {self.editor.interview.source.name} is not saved, and will be lost."
            Question(self, "Open another interview?", words, {"Open": partial(self._open, paths[0])})
        elif paths:
            self._open(paths[0])

    def browse(self) -> None:
        if self.whole_mode.isChecked():
            self.batch.browse()
        elif path := QFileDialog.getOpenFileName(self, "An interview to edit")[0]:
            self.add([path])

    def invite(self, on: bool) -> None:
        """Light up while something is dragged over the window."""
        for zone in self.findChildren(QFrame, "drop"):
            restyle(zone, current=on)

    def shut_down(self) -> None:
        self.batch.queue.close()
        self._close_editor()

    def _open(self, path: str) -> None:
        from streamsam_gui.files.editor.interview_view import InterviewView  # it loads the decoders

        self._close_editor()
        self.editor = InterviewView(self._controller, Path(path).absolute())
        refill(self._holder, self.editor)
        self._refresh()

    def _close_editor(self) -> None:
        if self.editor:
            self.editor.shut_down()
        self.editor = None

    def _refresh(self) -> None:
        whole = self.whole_mode.isChecked()
        self.batch.setVisible(whole)
        self._interview.setVisible(not whole)
        self.another.setVisible(not whole and self.editor is not None)
