"""Runs jobs on a Dask cluster whose workers share this machine's file system."""

import logging
from collections.abc import Iterable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from itertools import islice
from logging.handlers import BufferingHandler

from distributed import Client, Future, KilledWorker, as_completed
from distributed.comm import get_address_host_port

from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.batch.jobs import WORKER_DIED, Batch, Job, Outcomes, batches, run_batch

CONNECT_SECONDS = 10
BATCHES_IN_FLIGHT = 2_000  # enough to keep a large cluster busy, and few enough for its scheduler

log = logging.getLogger(__name__)
_listener: ContextVar[logging.Handler] = ContextVar("listener")  # a worker may run several batches at once


def run_on_cluster(jobs: Iterable[Job], address: str) -> Outcomes:
    """Dask gives a lost worker's jobs to another. A job that runs twice writes the same file twice."""
    try:
        get_address_host_port(address)  # given a malformed one, a Client hangs
    except ValueError as error:
        raise SettingsError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise StreamSamError(f"no Dask scheduler answers at {address}: {error}") from error
    running: dict[Future, Batch] = {}
    finished = as_completed(loop=client.loop)

    def submit(some: Iterable[Batch]) -> None:
        for batch in some:
            future = client.submit(_run_remotely, batch, pure=False)
            running[future] = batch
            finished.add(future)

    with client:
        if not (workers := sum(client.nthreads().values())):
            log.warning("the cluster at %s has no workers yet; waiting for one", address)
        waiting = batches(jobs, workers=max(workers, 1))
        submit(islice(waiting, BATCHES_IN_FLIGHT))
        for future in finished:
            batch, reasons = running.pop(future), _reasons(future, address)
            if reasons is None and batch[1:]:  # so that only the file that kills workers fails
                submit([job] for job in batch)
            else:
                yield from zip(batch, reasons or [WORKER_DIED], strict=True)
            submit(islice(waiting, 1))


def _run_remotely(batch: Batch) -> tuple[list[str | None], list[str]]:
    """The batch's warnings come back with it, since nobody reads a worker's log."""
    logger, kept = logging.getLogger("streamsam"), BufferingHandler(1000)
    _listener.set(kept)
    kept.addFilter(lambda record: _listener.get(None) is kept and record.levelno >= logging.WARNING)
    logger.addHandler(kept)
    try:
        return run_batch(batch), [record.getMessage() for record in kept.buffer]
    finally:
        logger.removeHandler(kept)


def _reasons(future: Future, address: str) -> list[str | None] | None:
    """None if the batch killed its workers."""
    try:
        reasons, warnings = future.result()
    except KilledWorker:
        return None
    except StreamSamError:
        raise
    except (CancelledError, OSError) as error:
        raise StreamSamError(f"lost the cluster at {address}; the same command continues the run") from error
    except Exception as error:
        raise StreamSamError(f"a worker cannot run this release of StreamSAM: {error!r}") from error
    for warning in warnings:
        log.warning("%s", warning)
    return reasons
