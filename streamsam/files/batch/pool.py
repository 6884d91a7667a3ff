"""Runs jobs in worker processes on this machine.

Ready-made pools would need most of this as well: loky's breaks as a whole when one worker dies, and Pebble's
workers go on writing after their parent is killed.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from streamsam.errors import StreamSamError
from streamsam.files.batch.jobs import WORKER_DIED, Batch, Job, Outcomes, batches, run_batch

_CONTEXT = multiprocessing.get_context("spawn")  # a fork would copy the runtime's threads and locks


def run_in_processes(jobs: Iterable[Job], count: int) -> Outcomes:
    """Each worker is a pool of its own, so one that dies takes only its own files with it.

    Those of a batch are then tried one by one, so that only the file that kills it fails.
    """
    waiting = batches(jobs, workers=count)
    again: list[Batch] = []
    running: dict[Future[list[str | None]], tuple[Batch, ProcessPoolExecutor]] = {}
    workers: list[ProcessPoolExecutor] = []
    lifeline, held_end = _CONTEXT.Pipe(duplex=False)
    try:
        idle = _start(count, lifeline, workers)
        while True:
            while idle and (batch := again.pop() if again else next(waiting, None)):
                worker = idle.pop()
                running[worker.submit(run_batch, batch)] = batch, worker
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch, worker = running.pop(future)
                died = isinstance(future.exception(), BrokenExecutor)
                if died and batch[1:]:
                    again += ([job] for job in batch)
                else:
                    yield from zip(batch, [WORKER_DIED] if died else future.result(), strict=True)
                idle += _start(1, lifeline, workers) if died else [worker]
    finally:
        held_end.close()
        for worker in workers:
            worker.shutdown()
        lifeline.close()


def _start(count: int, lifeline: Connection, workers: list[ProcessPoolExecutor]) -> list[ProcessPoolExecutor]:
    started = [ProcessPoolExecutor(1, _CONTEXT, _follow, (lifeline,)) for _ in range(count)]
    workers += started
    with _children_deaf_to_ctrl_c():
        greetings = [worker.submit(os.getpid) for worker in started]
    if any(greeting.exception() for greeting in greetings):
        raise StreamSamError(
            'a worker process did not start; in a script, call mask_folder under `if __name__ == "__main__":`'
        )
    return started


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started here inherit the signal mask, which spares a traceback from each."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(lifeline: Connection) -> None:
    """End this worker as soon as the parent lets go of the pipe, which a killed parent does too."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
