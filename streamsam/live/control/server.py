"""The engine's side of the control channel: one JSON request and one reply per connection.

It is a socket in a folder that only the user can enter (a named pipe on Windows). Nothing is unpickled.
"""

import json
import logging
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.control import paths
from streamsam.live.control.client import Client
from streamsam.live.control.status import OTHER_RELEASE, PROTOCOL_VERSION
from streamsam.typed_text import parse_json

Handlers = Mapping[str, Callable[..., Any]]
LARGEST_REQUEST = 1 << 16
PATIENCE_S = 5.0

_log = logging.getLogger(__name__)


@contextmanager
def sole_engine() -> Iterator[None]:
    """Hold the lock that only one engine can have. The system frees it when its holder dies."""
    lock = FileLock(paths.runtime_folder() / "engine.lock", thread_local=False)
    try:
        held = lock.acquire(timeout=1.0)  # one that was just stopped may still be leaving
    except Timeout:
        raise StreamSamError(
            "StreamSAM is already running. See it with `streamsam status`, change it with `streamsam set`, "
            "or end it with `streamsam stop`"
        ) from None
    with held:
        yield


@contextmanager
def serving(handlers: Handlers) -> Iterator[None]:
    """Answer requests, each on a thread of its own, so that no client can hold up another."""
    paths.runtime_folder()  # creates it
    address = paths.control_address()
    if sys.platform != "win32":
        Path(address).unlink(missing_ok=True)  # left by an engine that was killed
    try:
        listener = Listener(address, backlog=1024)
    except OSError as error:
        raise StreamSamError(f"cannot open the control channel {address}: {error}") from error
    closing = threading.Event()

    def accept() -> None:
        while not closing.is_set():
            with suppress(OSError):
                threading.Thread(target=_converse, args=(listener.accept(), handlers), daemon=True).start()

    acceptor = threading.Thread(target=accept, name="control", daemon=True)
    acceptor.start()
    try:
        yield
    finally:
        closing.set()
        Client().running()  # wakes the thread in accept
        acceptor.join(timeout=1)
        with suppress(FileNotFoundError):
            listener.close()


def answer(request: bytes, handlers: Handlers) -> dict[str, Any]:
    try:
        message = parse_json(request)
        if message["version"] != PROTOCOL_VERSION:
            raise StreamSamError(OTHER_RELEASE)
        return {"result": handlers[message["command"]](**message["arguments"])}
    except StreamSamError as error:
        return {"error": str(error), "usage": isinstance(error, SettingsError)}
    except Exception as error:
        _log.exception("A request has failed.")
        return {"error": f"the engine cannot do that ({type(error).__name__}: {error})", "usage": False}


def _converse(channel: Connection, handlers: Handlers) -> None:
    with channel, suppress(EOFError, OSError):  # the client has gone
        if channel.poll(PATIENCE_S):
            channel.send_bytes(json.dumps(answer(channel.recv_bytes(LARGEST_REQUEST), handlers)).encode())
