"""Writes to the named pipe behind the virtual microphone. A pipe cannot be moved to the speakers."""

from __future__ import annotations

import array
import contextlib
import fcntl
import os
import termios
from pathlib import Path
from typing import TYPE_CHECKING

from streamsam.live.devices.system import DeviceError
from streamsam.live.folders import runtime_folder

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples

SAMPLE_BYTES = 4


def pipe_path() -> Path:
    return runtime_folder(create=False) / "microphone"


class PipePlayback:
    glitches = 0

    def __init__(self) -> None:
        path = pipe_path()
        try:
            # Opened for reading too: that never blocks or breaks, and lets stale sound be taken back.
            self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        except OSError as error:
            raise DeviceError(
                f"cannot open the virtual microphone's pipe {path}: {error.strerror}"
            ) from error
        self._drain()

    def write(self, block: Samples) -> None:
        self._send(block.astype("<f4").tobytes())

    def write_silence(self, samples: int) -> None:
        self._send(bytes(samples * SAMPLE_BYTES))

    def queued(self) -> int:
        size = array.array("i", [0])
        fcntl.ioctl(self._pipe, termios.FIONREAD, size)
        return size[0] // SAMPLE_BYTES

    def close(self) -> None:
        self._drain()  # or the next app to record would hear the end of this call
        os.close(self._pipe)

    def _send(self, data: bytes) -> None:
        with contextlib.suppress(BlockingIOError):  # it is full: nothing reads it
            os.write(self._pipe, data)

    def _drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._pipe, 1 << 20)
