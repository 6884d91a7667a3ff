"""The recordings that wait to be masked whole, and where their results go."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

from PyQt6.QtCore import QObject, pyqtSignal
from streamsam_gui.files.worker import Outcome, Worker

from streamsam.live.control.config import Config
from streamsam.settings import Settings

Stage = Literal["waiting", "working", "done", "failed", "cancelled"]


@dataclass(eq=False)
class Job:
    source: Path
    target: Path
    settings: Settings  # as they were when it was added
    stage: Stage = "waiting"
    share: float | None = None  # of the work done, if that is known
    words: str = ""
    warnings: list[str] = field(default_factory=list)


class FileQueue(QObject):
    changed = pyqtSignal(Job)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs: list[Job] = []
        self.current: Job | None = None
        self.worker = Worker(self)
        self.worker.progressed.connect(self._progress)
        self.worker.warned.connect(self._warn)
        self.worker.ended.connect(self._settle)

    @property
    def busy(self) -> bool:
        return any(job.stage in ("waiting", "working") for job in self.jobs)

    def add(self, sources: Iterable[Path], settings: Settings, folder: Path | None) -> None:
        """Each goes into `folder`, or else beside itself, under a name that is still free."""
        taken = {job.target for job in self.jobs}
        for source in map(Path.absolute, sources):
            job = Job(source, free_name(source, folder or source.parent, taken), settings)
            taken.add(job.target)
            self.jobs.append(job)
            self.changed.emit(job)
        self._next()

    def retry(self) -> None:
        """A folder continues where it stopped."""
        self._move(("failed", "cancelled"), "waiting")
        self._next()

    def cancel(self) -> None:
        self._move(("waiting",), "cancelled")
        self.worker.cancel()

    def close(self) -> None:
        self.worker.close()

    def _move(self, stages: tuple[Stage, ...], to: Stage) -> None:
        for job in self.jobs:
            if job.stage in stages:
                job.stage, job.share, job.words, job.warnings = to, None, "", []
                self.changed.emit(job)

    def _next(self) -> None:
        if self.current is None and (job := next((j for j in self.jobs if j.stage == "waiting"), None)):
            self.current, job.stage = job, "working"
            self.changed.emit(job)
            options = recording_options(job.settings)
            self.worker.run("mask_whole", source=str(job.source), target=str(job.target), options=options)

    def _progress(self, share: float | None) -> None:
        if job := self.current:
            job.share = share
            self.changed.emit(job)

    def _warn(self, words: str) -> None:
        if job := self.current:
            job.warnings.append(words)
            self.changed.emit(job)

    def _settle(self, outcome: Outcome) -> None:
        if job := self.current:
            job.stage, job.words, self.current = outcome.stage, outcome.words, None
            self.changed.emit(job)
        self._next()


def recording_options(settings: Settings) -> dict[str, Any]:
    """The window's settings without the voice of the user's calls, which would link a recording to them."""
    used = settings.changed(pitch=None, timbre=None).used_options()
    return {name: value for name, value in used.items() if name in settings.public_options()}


def chosen_folder(config: Config) -> Path | None:
    """Where results go. None is beside the original."""
    folder = config.window.get("save_to")
    return Path(folder) if folder and isinstance(folder, str) else None


def free_name(source: Path, folder: Path, taken: set[Path], suffix: str | None = None) -> Path:
    """talk.wav gives talk-masked.wav, and then talk-masked-2.wav."""
    from streamsam.files.batch.naming import OTHER_FORMAT
    from streamsam.media.encode import FORMATS, extension

    stem = source.stem
    suffix = suffix or (source.suffix if extension(source) in FORMATS else f".{OTHER_FORMAT}")
    if source.is_dir():
        stem, suffix = source.name, ""
    names = (folder / f"{stem}-masked{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in names if name not in taken and not os.path.lexists(name))
