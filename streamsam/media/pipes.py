"""Hands pipes to FFmpeg, after a look at their first bytes."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

HEAD_BYTES = 4096
_COPY_BYTES = 1 << 16


def for_ffmpeg(descriptor: int, mode: str) -> Any:
    """What `av.open` takes to read ("r") or write ("w") a descriptor.

    Through a Python file object, Ctrl-C could pass for the end of the file. On Windows it must be one, since
    FFmpeg has its own table of descriptors there. It is safe there too, as long as FFmpeg calls no Python
    code: a signal does not interrupt a pipe.
    """
    if sys.platform != "win32":
        return f"pipe:{descriptor}"
    file = open(descriptor, f"{mode}b", buffering=0, closefd=False)  # noqa: SIM115
    return SimpleNamespace(read=file.read) if mode == "r" else SimpleNamespace(write=file.write)  # no seeking


@contextmanager
def peeking(source: int) -> Iterator[tuple[bytes, int]]:
    """The first bytes from the descriptor `source`, and a descriptor that gives those and all the rest."""
    head = b""
    while len(head) < HEAD_BYTES and (more := os.read(source, HEAD_BYTES - len(head))):
        head += more
    reading, writing = os.pipe()
    threading.Thread(target=_copy, args=(head, os.dup(source), writing), daemon=True).start()
    try:
        yield head, reading
    finally:
        os.close(reading)


def _copy(data: bytes, source: int, target: int) -> None:
    try:
        with suppress(OSError):  # the reader has gone
            while data:
                data = data[os.write(target, data) :] or os.read(source, _COPY_BYTES)
    finally:
        os.close(source)
        os.close(target)
