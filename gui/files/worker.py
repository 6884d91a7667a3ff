"""Runs one task at a time in a child process, so that the window stays responsive and can cancel it."""

import json
import sys
from dataclasses import dataclass, field
from typing import Any, Literal

from PyQt6.QtCore import QObject, QProcess, QTimer, pyqtSignal
from streamsam_gui.glance import sentence

CHILD = ("-P", "-m", "streamsam_gui.files.child")
GRACE_MS = 10_000  # for a cancelled child to remove its draft

_FLAG_WORDS = {  # the library's messages name flags, where the window has controls
    "for one file, --picture keep copies it": "Interview, on the Files page, can keep it",
    ", which --json lists": "",
    "give --picture-watched": "tick the box below",
    " and give them with --turns": " on the timeline",
    "use --people tracks": "count the people as One on Each Sound Track",
    "try --people auto": "count them again",
    "a label with a question mark is masked. If they are right, --trust-turns keeps them, and every proposal "
    "too": "on the timeline, Not sure masks a stretch",
}


@dataclass(frozen=True)
class Outcome:
    stage: Literal["done", "failed", "cancelled"]
    words: str = ""
    result: dict[str, Any] = field(default_factory=dict)


def without_flags(message: str) -> str:
    for flag, words in _FLAG_WORDS.items():
        message = message.replace(flag, words)
    return sentence(message)


class Worker(QObject):
    """The child ends with a task, unless a slot of `ended` runs the next one."""

    progressed = pyqtSignal(object)  # the share that is done, or None if that is unknown
    warned = pyqtSignal(str)
    ended = pyqtSignal(Outcome)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self._leaving = False  # the child's input is closed
        self._held = b""  # an order for the next child
        self.process = QProcess(self)
        self.process.setProcessChannelMode(QProcess.ProcessChannelMode.ForwardedErrorChannel)
        self.process.readyReadStandardOutput.connect(self._read)
        self.process.finished.connect(self._child_ended)
        self.process.errorOccurred.connect(self._child_failed)
        self._grace = QTimer(self)
        self._grace.setSingleShot(True)
        self._grace.timeout.connect(self.process.kill)

    def run(self, task: str, **arguments: object) -> None:
        """`task` is one of `tasks.TASKS`. Call it only while not `busy`."""
        self.busy, self._held = True, json.dumps({"task": task, **arguments}).encode() + b"\n"
        self._send()

    def cancel(self) -> None:
        self._held = b""
        if self.process.state() != QProcess.ProcessState.NotRunning and not self._leaving:
            self._leaving = True
            self.process.closeWriteChannel()
            self._grace.start(GRACE_MS)

    def close(self) -> None:
        self.blockSignals(True)
        self.cancel()
        if not self.process.waitForFinished(GRACE_MS // 3):
            self.process.kill()
            self.process.waitForFinished()

    def _send(self) -> None:
        if not self._leaving:
            order, self._held = self._held, b""
            if self.process.state() == QProcess.ProcessState.NotRunning:
                self.process.start(sys.executable, CHILD)
            self.process.write(order)

    def _read(self) -> None:
        while self.process.canReadLine():
            news = json.loads(self.process.readLine().data())
            if "ok" in news:
                words = news.get("words", "")
                self._settle(Outcome("done", words, news) if news["ok"] else Outcome("failed", words))
            elif "warning" in news:
                self.warned.emit(without_flags(news["warning"]))
            else:
                self.progressed.emit(news["share"])

    def _settle(self, outcome: Outcome) -> None:
        if self.busy:
            self.busy = False
            self.ended.emit(outcome)
        if not self.busy:
            self.cancel()

    def _child_ended(self) -> None:
        self._grace.stop()
        was_told, self._leaving = self._leaving, False
        if self._held:
            self._send()
        elif was_told:
            self._settle(Outcome("cancelled"))
        else:
            self._settle(
                Outcome("failed", "The process that worked on it died; it may have run out of memory.")
            )

    def _child_failed(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:
            self._settle(Outcome("failed", f"Cannot run {sys.executable}: {self.process.errorString()}"))
