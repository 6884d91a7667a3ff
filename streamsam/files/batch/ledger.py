"""The private record of a folder run, kept outside its output: the key, and which inputs are done."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from streamsam.drafts import explaining_write_errors, write_whole
from streamsam.errors import StreamSamError
from streamsam.typed_text import parse_json

FORMAT_VERSION = 1


@dataclass(repr=False)
class Ledger:
    run: str
    checks: dict[str, str]  # digests of the settings that the output must not show
    key: int | None  # a drawn key until the run completes; a seed is never stored

    @property
    def folder(self) -> Path:
        return runs_folder() / self.run

    @classmethod
    def load(cls, run: str) -> Ledger | None:
        path = runs_folder() / run / "ledger.json"
        if not path.exists():
            return None
        try:
            data = parse_json(path.read_bytes())
            if data["version"] != FORMAT_VERSION:
                raise ValueError(f"its version is {data['version']}; this release reads {FORMAT_VERSION}")
            return cls(run, dict(data["checks"]), None if data["key"] is None else int(data["key"], 16))
        except (ValueError, KeyError, TypeError) as error:
            raise StreamSamError(f"cannot read {path} ({error}); delete it to start again") from error

    def save(self) -> None:
        key = None if self.key is None else f"{self.key:x}"
        self.folder.mkdir(mode=0o700, exist_ok=True)
        data = {"version": FORMAT_VERSION, "checks": self.checks, "key": key}
        write_whole(self.folder / "ledger.json", f"{json.dumps(data)}\n".encode(), mode=0o600)

    def delete(self) -> None:
        shutil.rmtree(self.folder)

    def done(self) -> set[str]:
        """The stamps of the finished inputs. One that a kill cut short matches nothing."""
        path = self.folder / "done"
        return set(path.read_text(encoding="ascii", errors="replace").split()) if path.exists() else set()

    def add_done(self, stamp: str) -> None:
        path = self.folder / "done"
        with explaining_write_errors(path), path.open("a", encoding="ascii") as file:
            file.write(f"\n{stamp}")


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]


def runs_folder() -> Path:
    return platformdirs.user_state_path("streamsam") / "runs"


@contextmanager
def sole_writer(output: Path) -> Iterator[None]:
    """Keep this user's other runs out of `output`. The lock ends with the process, however that ends."""
    if runs_folder().resolve().is_relative_to(output.resolve()):
        raise StreamSamError(f"the key would be kept inside {output}; choose another output folder")
    with explaining_write_errors(runs_folder()):
        runs_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(runs_folder() / f"{digest(os.fspath(output.resolve()))}.lock")
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise StreamSamError(f"another run is writing to {output}; wait for it, or stop it") from error
    with held:
        yield
