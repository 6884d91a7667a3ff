"""The words of one interview. A process of their own hears them, while the user gets on."""

from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.files.worker import Outcome, Worker, without_flags

from streamsam.speech.text.words import Word


class Transcript(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, source: Path) -> None:
        super().__init__(parent)
        self._source, self._worker = source, Worker(self)
        self.words: tuple[Word, ...] = ()
        self.is_heard = False
        self.share: float | None = None
        self.problem = ""
        self._worker.progressed.connect(self._progress)
        self._worker.ended.connect(self._ended)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def hear(self, recogniser: str | None, language: str | None = None, *, if_ready: bool = False) -> None:
        """With `if_ready`, a missing recogniser is no problem to report."""
        if not self.busy:
            self.share, self.problem = None, ""
            options = {"recogniser": recogniser, "language": language, "if_ready": if_ready}
            self._worker.run("hear", source=str(self._source), **options)
            self.changed.emit()

    def cancel(self) -> None:
        self._worker.cancel()

    def close(self) -> None:
        self._worker.close()

    def _progress(self, share: float | None) -> None:
        self.share = share
        self.changed.emit()

    def _ended(self, outcome: Outcome) -> None:
        if outcome.stage == "failed":
            self.problem = without_flags(outcome.words)
        elif (rows := outcome.result.get("heard")) is not None:
            self.words, self.is_heard = tuple(Word(*row) for row in rows), True
        self.changed.emit()
