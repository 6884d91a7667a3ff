"""What the engine has learned of one speaker, and the file that keeps it between calls."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamsam.drafts import write_whole
from streamsam.errors import StreamSamError
from streamsam.typed_text import parse_json

FORMAT_VERSION = 1
ENVELOPE_POINTS = 64
MAX_BYTES = 100_000  # a calibration has under 1,000
PITCH_RANGE_HZ = (50.0, 600.0)


@dataclass(frozen=True, repr=False)
class Calibration:
    """A speaker's usual pitch and mean spectrum. It holds no audio, but it describes the raw voice."""

    pitch_hz: float
    envelope_db: tuple[float, ...]  # at mel-spaced points from 0 to 8 kHz, less their mean

    def __post_init__(self) -> None:
        if not PITCH_RANGE_HZ[0] <= self.pitch_hz <= PITCH_RANGE_HZ[1]:
            raise StreamSamError(f"a pitch of {self.pitch_hz} Hz is not a voice's")
        if len(self.envelope_db) != ENVELOPE_POINTS or not all(map(math.isfinite, self.envelope_db)):
            raise StreamSamError(f"the envelope must be {ENVELOPE_POINTS} finite numbers")

    def to_json(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, "pitch_hz": self.pitch_hz, "envelope_db": list(self.envelope_db)}

    @classmethod
    def from_json(cls, data: Any) -> Calibration:
        try:
            if data["version"] != FORMAT_VERSION:
                raise StreamSamError(f"its version is {data['version']}; this release reads {FORMAT_VERSION}")
            return cls(float(data["pitch_hz"]), tuple(float(x) for x in data["envelope_db"]))
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise StreamSamError(f"it is not a calibration (missing or wrong: {error})") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Calibration:
        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise StreamSamError("it is far too large to be one; `streamsam calibrate --save` makes one")
            return cls.from_json(parse_json(data))
        except (OSError, ValueError, StreamSamError) as error:
            raise StreamSamError(f"cannot read the calibration {path}: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file whole or not at all, readable by its owner alone."""
        write_whole(Path(path), f"{json.dumps(self.to_json())}\n".encode(), mode=0o600)
