"""Starts the window, or brings forward the one that is already open."""

import signal
import sys
from types import TracebackType

from filelock import FileLock, Timeout
from PyQt6.QtNetwork import QLocalServer, QLocalSocket
from PyQt6.QtWidgets import QApplication
from streamsam_gui.controller import Controller
from streamsam_gui.desktop.entries import ENTRY_NAME
from streamsam_gui.glance import explain
from streamsam_gui.window import Window

from streamsam.errors import StreamSamError
from streamsam.live.control import paths


def main(*, in_tray: bool = False) -> int:
    app = QApplication(["streamsam"])
    app.setApplicationName("StreamSAM")
    app.setDesktopFileName(ENTRY_NAME)
    app.setQuitOnLastWindowClosed(False)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would sit on Ctrl-C; the engine lives on
    doorbell, lock = f"{paths.control_address()}-window", FileLock(paths.runtime_folder() / "window.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        if not in_tray:
            _ring(doorbell)
        return 0
    with held:
        return _run(app, doorbell, in_tray)


def _run(app: QApplication, doorbell: str, in_tray: bool) -> int:
    controller = Controller()
    window = Window(controller)
    window.finished.connect(app.exit)
    QLocalServer.removeServer(doorbell)  # left by a window that was killed
    server = QLocalServer(window)
    server.listen(doorbell)

    def answer() -> None:
        while visitor := server.nextPendingConnection():
            visitor.deleteLater()
        window.present()

    def survive(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        # PyQt would abort, and take the mute button away in mid-call.
        sys.__excepthook__(kind, error, trace)
        controller.noticed.emit(f"The window met a bug, which does not touch the sound. {explain(error)}")

    server.newConnection.connect(answer)
    sys.excepthook = survive
    window.come_back(in_tray=in_tray)
    try:
        return app.exec()
    finally:
        server.close()
        window.shut_down()


def _ring(doorbell: str) -> None:
    visitor = QLocalSocket()
    visitor.connectToServer(doorbell)
    if not visitor.waitForConnected(3000):
        raise StreamSamError("the window is already open, or just opening")
