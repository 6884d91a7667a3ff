"""Text that users write, correct or read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamsam.errors import StreamSamError


def read_typed_text(path: Path, kind: str, max_bytes: int) -> str:
    """`kind` says what it should hold, such as "a transcript"."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(max_bytes + 1)
    except UnicodeDecodeError as error:
        raise StreamSamError(f"{path} is not UTF-8 text; save it again with that encoding") from error
    except OSError as error:
        raise StreamSamError(f"cannot read {path}: {error.strerror}") from error
    if len(text) > max_bytes:
        raise StreamSamError(f"{path} is over {max_bytes // 10**6} MB, too large for {kind}")
    return text


def parse_json(text: str | bytes) -> Any:
    """As `json.loads`, but whatever is wrong with `text` is a ValueError."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def listed(names: Sequence[str]) -> str:
    """As in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
