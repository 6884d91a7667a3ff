"""Where a live session keeps its files. On Linux, XDG_CONFIG_HOME and XDG_RUNTIME_DIR move them."""

import hashlib
import sys
from pathlib import Path

import platformdirs

from streamsam.live.folders import runtime_folder


def config_file() -> Path:
    return platformdirs.user_config_path("streamsam", appauthor=False) / "settings.toml"


def calibration_file() -> Path:
    """What `streamsam calibrate` stores. `live` starts from it when it exists."""
    return config_file().with_name("calibration.json")


def voices_file() -> Path:
    return config_file().with_name("voices.json")


def muted_marker() -> Path:
    """It exists while the user has muted, so that a new session does not unmute them."""
    return runtime_folder() / "muted"


def control_address() -> str:
    folder = runtime_folder(create=False)  # asking whether a session runs leaves nothing behind
    if sys.platform == "win32":
        return rf"\\.\pipe\streamsam-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}"
    return str(folder / "control")


def log_file() -> Path:
    """The messages of an engine that was started in the background."""
    return runtime_folder() / "engine.log"


def watchdog_log() -> Path:
    return runtime_folder() / "watchdog.log"
