"""The files of a folder run, as they are handed to this process, another one or a cluster."""

import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from streamsam.drafts import explaining_write_errors
from streamsam.engines import registry
from streamsam.engines.rows import PresetWithRows
from streamsam.errors import FileError, StreamSamError
from streamsam.files.batch.run_manifest import FILE_NAME
from streamsam.files.batch.together import OpenDriver, run_together
from streamsam.files.engines import check_engine
from streamsam.files.recording import mask_recording
from streamsam.settings import Settings

WORKER_DIED = "the process that masked it died; it may have run out of memory"
MOST_AT_ONCE = 16
CLIP_BYTES = 2_000_000  # a larger file goes alone, or a stopped run would lose hours of work


@dataclass(frozen=True)
class Job:
    input_folder: Path
    name: str
    path: Path  # of the input
    output_folder: Path
    output_name: str
    settings: Settings  # with this file's own seed, so the run's key stays behind
    engine: dict[str, str]  # what `check_engine` said when the run began


Batch = list[Job]  # masked at once
Outcomes = Generator[tuple[Job, str | None], None, None]  # each job, and why it failed if it did


def batches(jobs: Iterable[Job], *, workers: int) -> Iterator[Batch]:
    """Short clips go together where the preset gains from it, but never so many that a worker gets none."""
    rest = iter(jobs)
    first = list(islice(rest, workers * MOST_AT_ONCE))
    size = math.ceil(len(first) / workers)
    batch: Batch = []
    for job in chain(first, rest):
        if not _is_worth_batching(job):
            yield [job]
            continue
        batch.append(job)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch


def _is_worth_batching(job: Job) -> bool:
    has_rows = isinstance(registry.get(job.settings.preset), PresetWithRows)
    try:
        return has_rows and job.path.stat().st_size <= CLIP_BYTES
    except OSError:
        return False


def run_batch(batch: Batch) -> list[str | None]:
    """Mask the files, and give for each why not, if so. What would fail every file is raised."""
    job = batch[0]
    if not (job.input_folder.is_dir() and (job.output_folder / FILE_NAME).exists()):
        raise StreamSamError(
            f"a worker cannot see {job.input_folder} and {job.output_folder}; "
            "each must reach both by those paths"
        )
    if (engine := check_engine(job.settings)) != job.engine:
        raise StreamSamError(f"the run began with {job.engine}, and a worker has {engine}")
    return run_together([partial(_mask, job) for job in batch])


def _mask(job: Job, open_driver: OpenDriver) -> str | None:
    target = job.output_folder / job.output_name
    try:
        with explaining_write_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
        mask_recording(job.path, target, job.settings, overwrite=True, open_driver=open_driver)
    except FileError as error:
        return error.reason
    except StreamSamError:
        raise
    except Exception as error:  # its message might hold a path, and reasons are published
        return f"unexpected {type(error).__name__}; mask this file alone to see more"
    return None


def run_here(jobs: Iterable[Job]) -> Outcomes:
    for batch in batches(jobs, workers=1):
        yield from zip(batch, run_batch(batch), strict=True)
