"""Keeps features and transcripts by the digest of what made them."""

import hashlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from streamsam.drafts import explaining_write_errors
from streamsam.errors import StreamSamError

PACKAGE = Path(__file__).parents[2]


def digest(*parts: object) -> str:
    """A digest of arrays, and of anything with a stable `repr`."""
    total = hashlib.sha256()
    for part in parts:
        total.update(repr(part.shape if isinstance(part, np.ndarray) else part).encode())
        if isinstance(part, np.ndarray):
            total.update(part.tobytes())
    return total.hexdigest()[:32]


def derived_seed(*parts: object) -> int:
    return int(digest(*parts)[:8], 16)


def file_digest(path: Path) -> str:
    try:
        stat = path.stat()
        return _file_digest(path, stat.st_mtime_ns, stat.st_size)
    except OSError as error:
        raise StreamSamError(f"cannot read {path}: {error.strerror}") from error


@cache
def _file_digest(path: Path, modified_ns: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def source_digest(*patterns: str) -> str:
    """A digest of the package's files that match, as they were when this process first asked."""
    return digest([file_digest(path) for pattern in patterns for path in sorted(PACKAGE.glob(pattern))])


def package_digest() -> str:
    """A digest of all of StreamSAM's code, for what depends on more than its sound, such as its speed."""
    return source_digest("**/*.py")


class Cache:
    """A folder with a file for each array. Only its owner can read it, since features describe raw voices."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder, "arrays")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StreamSamError(f"cannot keep the cache in {folder}: {error.strerror}") from error

    def get(self, key: str) -> np.ndarray | None:
        try:
            return np.load(self._file(key))
        except (FileNotFoundError, EOFError, ValueError):  # never stored, or cut short by a kill
            return None

    def put(self, arrays: Mapping[str, np.ndarray]) -> None:
        with explaining_write_errors(self.folder):
            for key, array in arrays.items():
                np.save(self._file(key), array)

    def edition(self, key: str, values: np.ndarray, alike: Callable[[np.ndarray, np.ndarray], bool]) -> str:
        """A name for `values`, which they share with the first that were seen under `key` and are alike."""
        seen = self.get(key)
        seen = np.zeros((0, len(values))) if seen is None else seen
        if (first := next((row for row in seen if alike(row, values)), None)) is None:
            first = values.astype(seen.dtype)
            self.put({key: np.vstack([seen, first])})
        return digest(key, first)

    def _file(self, key: str) -> Path:
        return self.folder / f"{digest(key)}.npy"
