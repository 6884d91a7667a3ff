"""How the window was left. It changes often and holds no setting, so it stays out of the settings file."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from streamsam.drafts import write_whole
from streamsam.errors import StreamSamError
from streamsam.typed_text import parse_json

FORMAT_VERSION = 1


def state_file() -> Path:
    return platformdirs.user_state_path("streamsam", appauthor=False) / "window.json"


@dataclass(frozen=True)
class LastState:
    geometry: str = ""  # Qt's own record of size, place and maximising, in hexadecimal
    page: str = ""
    panel: bool = False  # the compact panel stood in for the window
    masking: bool = False
    muted: bool = False
    profile: str = ""  # whose voice was in use

    @classmethod
    def load(cls) -> LastState:
        """What cannot be read is as on a first run."""
        with suppress(OSError, ValueError):
            match parse_json(state_file().read_text(encoding="utf-8")):
                case {"version": 1, **stored}:
                    usual = asdict(cls())
                    usual |= {k: stored[k] for k in usual if type(stored.get(k)) is type(usual[k])}
                    return cls(**usual)
        return cls()

    def save(self) -> None:
        with suppress(OSError, StreamSamError):  # a full disk is no reason to disturb a call
            state_file().parent.mkdir(parents=True, exist_ok=True)
            write_whole(state_file(), json.dumps({"version": FORMAT_VERSION} | asdict(self)).encode())
