"""Lets several recordings share one set of rows, so that a preset steps their streams together.

An encoder pulls its sound, so each recording needs a call stack of its own, and gets a thread for it. The
threads take turns under one lock, which each gives up only while it waits for the common step.
"""

import contextvars
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from streamsam.driver import Driver
from streamsam.dsp.samples import Samples
from streamsam.engines.protocol import Engine
from streamsam.engines.rows import Rows
from streamsam.settings import Settings

T = TypeVar("T")
OpenDriver = Callable[[Settings, int], Driver]
Said = dict[Engine, Samples]


def run_together(works: Sequence[Callable[[OpenDriver], T]]) -> list[T]:
    """What each of `works` returns. If one raises, or the caller is interrupted, the others are stopped."""
    if len(works) == 1:
        return [works[0](Driver)]
    group = _Group(len(works))
    with ThreadPoolExecutor(len(works)) as threads:
        try:
            futures = [threads.submit(contextvars.copy_context().run, group.run, work) for work in works]
            errors = [error for future in futures if (error := future.exception())]
        finally:
            group.stop()
    if errors:
        raise next((error for error in errors if not isinstance(error, _Stopped)), errors[0])
    return [future.result() for future in futures]


class _Stopped(BaseException):
    """Unwinds a recording. It is no `Exception`, which would count as that file's failure."""


class _Group:
    def __init__(self, size: int) -> None:
        self._turn, self._unfinished, self._stopped = threading.Condition(), size, False
        self._rows: dict[int, Rows] = {}  # by sample rate
        self._waiting: list[tuple[Rows, Mapping[Engine, Samples], Future[Said]]] = []

    def run(self, work: Callable[[OpenDriver], T]) -> T:
        with self._turn:
            try:
                return work(self._open_driver)
            except BaseException:
                self._stopped = True
                raise
            finally:
                self._unfinished -= 1
                self._turn.notify_all()

    def stop(self) -> None:
        self._stopped = True
        with self._turn:
            self._turn.notify_all()

    def process(self, rows: Rows, blocks: Mapping[Engine, Samples]) -> Said:
        """Wait until every unfinished recording has a block. The thread that sees this takes the step."""
        answer: Future[Said] = Future()
        self._waiting.append((rows, blocks, answer))
        self._turn.wait_for(lambda: self._stopped or answer.done() or len(self._waiting) == self._unfinished)
        if self._stopped:
            raise _Stopped
        if not answer.done():
            self._step()
        return answer.result()

    def _step(self) -> None:
        waiting, self._waiting = self._waiting, []
        for rows in self._rows.values():
            own = [(blocks, answer) for its_rows, blocks, answer in waiting if its_rows is rows]
            try:
                masked = rows.process({stream: x for blocks, _ in own for stream, x in blocks.items()})
            except Exception as error:
                for _, answer in own:
                    answer.set_exception(error)
            else:
                for blocks, answer in own:
                    answer.set_result({stream: masked[stream] for stream in blocks})
        self._turn.notify_all()

    def _open_driver(self, settings: Settings, sample_rate: int) -> Driver:
        if sample_rate not in self._rows:
            self._rows[sample_rate] = Driver(settings, sample_rate).rows
        return Driver(settings, sample_rate, _SharedRows(self, self._rows[sample_rate]))


class _SharedRows:
    """Rows whose step waits for the rest of a group."""

    def __init__(self, group: _Group, rows: Rows) -> None:
        self._group, self._rows, self.step_samples = group, rows, rows.step_samples

    def add(self, settings: Settings, preview: Iterable[Samples] = ()) -> Engine:
        return self._rows.add(settings, preview)

    def process(self, blocks: Mapping[Engine, Samples]) -> Said:
        return self._group.process(self._rows, blocks)
