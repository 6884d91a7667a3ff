"""The public record of a folder run, kept in its output. It holds no key, and no path of the input's."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamsam.drafts import write_whole
from streamsam.errors import StreamSamError
from streamsam.typed_text import parse_json

FORMAT_VERSION = 1
FILE_NAME = "streamsam-run.json"
PENDING, MASKED, FAILED = "pending", "masked", "failed"


@dataclass
class RunManifest:
    run: str  # a random id, by which the ledger is found
    settings: dict[str, Any]
    files: dict[str, dict[str, str]]  # output path -> its outcome and, after a failure, the reason
    skipped: int = 0  # their names stay out: "consent Jane Doe.pdf"
    complete: bool = False

    @classmethod
    def load(cls, folder: Path) -> RunManifest | None:
        path = folder / FILE_NAME
        if not path.exists():
            return None
        try:
            data = parse_json(path.read_bytes())
            if data["version"] != FORMAT_VERSION:
                raise ValueError(f"its version is {data['version']}; this release reads {FORMAT_VERSION}")
            if not re.fullmatch("[0-9a-f]+", data["run"]):
                raise ValueError("its run id is damaged")
            files = {row.pop("path"): row for row in data["files"]}
            return cls(data["run"], dict(data["settings"]), files, data["skipped"], data["complete"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StreamSamError(f"cannot read {path} ({error}); choose another output folder") from error

    def save(self, folder: Path) -> None:
        rows = [{"path": path, **self.files[path]} for path in sorted(self.files)]
        head = {"version": FORMAT_VERSION, "run": self.run, "complete": self.complete}
        data = head | {"settings": self.settings, "skipped": self.skipped, "files": rows}
        write_whole(folder / FILE_NAME, f"{json.dumps(data, indent=1)}\n".encode())
