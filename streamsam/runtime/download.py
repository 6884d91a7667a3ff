"""The one place where models are downloaded: from a pinned revision, and checked against a checksum.

`pins.json` holds each repository's revision and the SHA-256 of its files. Nothing else is fetched.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import platformdirs

from streamsam.errors import StreamSamError

PIPER_VOICES = "rhasspy/piper-voices"
_PIPER_INDEX = "voices.json"  # pinned itself, it gives the MD5 of each voice that is not


class NotDownloaded(StreamSamError):
    """A model is needed that the user has not agreed to fetch."""


@dataclass(frozen=True)
class Download:
    """A model that a preset needs, as it is shown to the user who must agree to fetch it."""

    kind: str  # such as "recogniser" or "voice"
    name: str
    repository: str
    megabytes: int  # roughly
    path: Path  # there only once it is complete

    @property
    def source(self) -> str:
        return f"huggingface.co/{self.repository}"


def store() -> Path:
    """The folder of downloaded models."""
    usual = platformdirs.user_data_path("streamsam", appauthor=False) / "models"
    return Path(os.environ.get("STREAMSAM_MODELS") or usual)


def hub_folder(
    repository: str, names: Iterable[str], *, download: bool = True, into: Path | None = None
) -> Path:
    """The folder that holds these files of a repository, checked: `into`, or else one in the hub's cache.

    Without `download`, only the cache is looked at, and a missing file raises `NotDownloaded`.
    """
    folders = []
    for name in names:
        algorithm, expected = _checksum(repository, name, download, into)
        path = _cached(repository, name) if into is None else None
        if path is None and not download:
            raise NotDownloaded(f"{repository} is not on this machine")
        path = path or _fetched(repository, name, into)
        if file_checksum(path, algorithm) != expected:
            path.resolve().unlink()  # the cache links to its files, and the next try must not find this one
            path.unlink(missing_ok=True)
            raise StreamSamError(
                f"{name} of {repository} does not have the checksum that this release expects, "
                "so it was deleted; try the download again"
            )
        folders.append(path.parents[name.count("/")])
    return folders[0]


def piper_voice(name: str, *, into: Path | None = None) -> Path:
    """The .onnx file of a voice such as en_US-ljspeech-medium. Its .onnx.json lies beside it."""
    locale, _, rest = name.partition("-")
    file = "/".join([locale.partition("_")[0], locale, *rest.split("-"), f"{name}.onnx"])
    return hub_folder(PIPER_VOICES, (f"{file}.json", file), into=into) / file


def file_checksum(path: Path, algorithm: str = "sha256") -> str:
    """Reads the file only once while it stays unchanged."""
    status = path.stat()
    return _file_checksum(path, algorithm, (status.st_mtime_ns, status.st_size))


@cache
def _file_checksum(path: Path, algorithm: str, _stamp: tuple[int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


@cache
def _pins() -> dict[str, Any]:
    return json.loads((files(__package__) / "pins.json").read_bytes())


def _checksum(repository: str, name: str, download: bool, into: Path | None) -> tuple[str, str]:
    if pinned := _pins().get(repository, {}).get("sha256", {}).get(name):
        return "sha256", pinned
    if repository == PIPER_VOICES:
        index = hub_folder(repository, [_PIPER_INDEX], download=download, into=into) / _PIPER_INDEX
        for voice in json.loads(index.read_bytes()).values():
            if name in voice["files"]:
                return "md5", voice["files"][name]["md5_digest"]
    raise StreamSamError(f"this release knows no file {name} in {repository}, so it will not download it")


def _cached(repository: str, name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, name, revision=_pins()[repository]["revision"])
    return Path(path) if isinstance(path, str) else None


def _fetched(repository: str, name: str, into: Path | None) -> Path:
    from huggingface_hub import hf_hub_download

    revision = _pins()[repository]["revision"]
    try:
        return Path(hf_hub_download(repository, name, revision=revision, local_dir=into, token=False))
    except Exception as error:  # the hub's client passes on its HTTP library's own errors
        reason = " ".join(str(error).split())
        raise StreamSamError(f"cannot download {name} from huggingface.co/{repository}: {reason}") from error
