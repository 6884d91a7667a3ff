"""Notices when the machine itself stands still, as a virtual one does while its host is busy."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_double

PRIORITY = 50  # above the sound server's, so no program on this machine can make a watcher late
SLEEP_S, LATE_S = 0.005, 0.010


@contextmanager
def watching_for_stalls() -> Iterator[Callable[[], float]]:
    """Gives a function for the monotonic time of the latest stall: 0 if none, or without real-time rights."""
    context = multiprocessing.get_context("spawn")
    latest = context.RawValue(c_double)
    process = context.Process(target=_watch_every_core, args=(latest,), daemon=True)
    process.start()
    try:
        yield lambda: latest.value
    finally:
        process.kill()
        process.join()


def _watch_every_core(latest: c_double) -> None:
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(PRIORITY))  # the threads inherit it
    except PermissionError:
        return
    for core in os.sched_getaffinity(0):
        threading.Thread(target=_watch, args=(core, latest), daemon=True).start()
    if parent := multiprocessing.parent_process():
        parent.join()


def _watch(core: int, latest: c_double) -> None:
    os.sched_setaffinity(0, {core})
    woke = time.monotonic()
    while True:
        time.sleep(SLEEP_S)
        before, woke = woke, time.monotonic()
        if woke > before + SLEEP_S + LATE_S:
            latest.value = woke
