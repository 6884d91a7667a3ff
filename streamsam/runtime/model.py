"""A model folder: its metadata and its graphs. Loading one never runs code from it."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from itertools import accumulate
from pathlib import Path
from typing import Any

from streamsam.errors import StreamSamError
from streamsam.typed_text import parse_json

FORMAT_VERSION = 1
METADATA = "model.json"
BUNDLED = Path(str(files("streamsam_models")))
PROFILER_GRAPHS = ("listen", "step")
FILTER_GRAPH = "filter"


@dataclass(frozen=True, eq=False)
class Model:
    folder: Path
    heads: dict[str, tuple[str, ...]]  # attribute -> classes, in the order of the logits
    graphs: dict[str, bytes]
    metadata: dict[str, Any]
    digest: str  # of everything that changes the output

    @property
    def spans(self) -> dict[str, slice]:
        return head_spans(self.heads)

    @property
    def classes(self) -> int:
        return sum(map(len, self.heads.values()))


def head_spans(heads: dict[str, tuple[str, ...]]) -> dict[str, slice]:
    """Where each head's classes lie among the logits."""
    ends = accumulate(map(len, heads.values()))
    return {name: slice(end - len(heads[name]), end) for name, end in zip(heads, ends, strict=True)}


def load_model(folder: str | Path | None = None) -> Model:
    """The model in `folder`, or the bundled one."""
    path = BUNDLED if folder is None else Path(folder).expanduser().absolute()
    try:
        return _load(path, tuple(file.stat().st_mtime_ns for file in [path / METADATA, *path.glob("*.onnx")]))
    except OSError as error:
        raise StreamSamError(
            f"{path} is not a model folder ({error.strerror}: {error.filename}); `streamsam train` makes one"
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StreamSamError(f"{path / METADATA} is damaged (missing or wrong: {error})") from error


@lru_cache(maxsize=4)
def _load(folder: Path, _modified: tuple[int, ...]) -> Model:
    metadata = parse_json((folder / METADATA).read_bytes())
    if metadata["version"] != FORMAT_VERSION:
        raise StreamSamError(
            f"the model in {folder} has version {metadata['version']}; this release reads {FORMAT_VERSION}"
        )
    heads = {name: tuple(map(str, classes)) for name, classes in metadata["heads"].items()}
    if not heads or min(map(len, heads.values())) < 2:
        raise ValueError("a head needs two classes or more")
    names = [*PROFILER_GRAPHS, FILTER_GRAPH] if "filter" in metadata else PROFILER_GRAPHS
    graphs = {name: (folder / f"{name}.onnx").read_bytes() for name in names}
    digest = hashlib.sha256(b"".join([json.dumps(metadata).encode(), *graphs.values()])).hexdigest()
    return Model(folder, heads, graphs, metadata, digest[:16])
