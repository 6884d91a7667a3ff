"""The file from which a stopped training goes on."""

import pickle
from pathlib import Path
from typing import Any

import torch

from streamsam.drafts import drafting
from streamsam.errors import StreamSamError


def read_checkpoint(file: Path, version: int) -> dict[str, Any]:
    try:
        saved = torch.load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise StreamSamError(f"{file} is damaged; delete it to train that part again") from error
    if saved["version"] != version:
        raise StreamSamError(f"{file} has version {saved['version']}, which this release cannot read")
    return saved


def write_checkpoint(file: Path, version: int, **state: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with drafting(file, overwrite=True) as draft, draft.open("wb") as opened:
        torch.save({"version": version, **state}, opened)
