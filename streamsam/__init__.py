"""Hides chosen traits of a voice from machines that profile it, and lets the words through."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamsam.calibration import Calibration
from streamsam.errors import SettingsError, StreamSamError

if TYPE_CHECKING:
    from streamsam.files.api import check_file, find_turns, mask_array, mask_file, mask_folder
    from streamsam.masker import Masker, MaskerPool

# These libraries report home unless told not to before their first import. Child processes inherit this.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "Calibration",
    "Masker",
    "MaskerPool",
    "SettingsError",
    "StreamSamError",
    "check_file",
    "find_turns",
    "mask_array",
    "mask_file",
    "mask_folder",
]


def __getattr__(name: str) -> Any:
    # The engine is imported on first use, so that commands bound to hotkeys start at once.
    if name not in __all__:
        raise AttributeError(f"module 'streamsam' has no attribute {name!r}")
    module = "streamsam.masker" if name in ("Masker", "MaskerPool") else "streamsam.files.api"
    return getattr(import_module(module), name)
