"""Finds revoice's step, in a model folder or else bundled, and reads what it says of itself."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from streamsam.errors import StreamSamError
from streamsam.runtime import model as model_folder
from streamsam.typed_text import parse_json

FORMAT_VERSION = 2
FOLDER, METADATA, STEP = "revoice", "revoice.json", "step.onnx"
BUNDLED_WEIGHTS = model_folder.BUNDLED / FOLDER

# Protobuf writes a model's metadata after its graph, so the description is the end of the file.
_DESCRIPTION_START, _DESCRIPTION_BYTES = b'{"rate_hz"', 512


@dataclass(frozen=True)
class Description:
    rate_hz: int
    hop: int  # samples
    look_aheads: Mapping[str, int]  # frames by which it answers late, in the order of its input `lateness`
    most_hops: int  # that one run takes
    digest: str  # of the graph and its weights, which are the file's first `graph_bytes`
    graph_bytes: int


def weights_folder(model: str | None) -> Path:
    """The folder of the weights to use with the model folder `model`."""
    if model is None:
        return BUNDLED_WEIGHTS
    path = Path(model).expanduser().absolute()
    if (path / FOLDER).exists():
        return path / FOLDER
    if not (path / model_folder.METADATA).is_file():
        raise StreamSamError(f"{path} is not a model folder; `streamsam train` makes one")
    return BUNDLED_WEIGHTS


def step_file(folder: Path) -> Path:
    try:
        version = parse_json((folder / METADATA).read_bytes())["version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder / METADATA) from error
    if version == 1:
        from streamsam.engines.revoice.migration import migrated_step

        return migrated_step(folder, BUNDLED_WEIGHTS / STEP)
    if version != FORMAT_VERSION:
        raise StreamSamError(
            f"the weights in {folder} have version {version}; this release reads up to {FORMAT_VERSION}"
        )
    return folder / STEP


def read_description(file: Path) -> Description:
    try:
        with file.open("rb") as opened:
            opened.seek(-_DESCRIPTION_BYTES, os.SEEK_END)
            return Description(**parse_json(b"".join(opened.read().rpartition(_DESCRIPTION_START)[1:])))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(file) from error


def describe(model: str | None) -> Description:
    """Quick, since it loads no network."""
    return read_description(step_file(weights_folder(model)))


def weights_digest(model: str | None) -> str:
    return describe(model).digest


def digest(graph: bytes | memoryview) -> str:
    return hashlib.sha256(graph).hexdigest()[:16]


def damaged(file: Path) -> StreamSamError:
    return StreamSamError(f"{file} is missing or damaged; `streamsam train revoice` makes it")
