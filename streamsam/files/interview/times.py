"""Reads times as people type them, and lists them."""

import re
from collections.abc import Sequence

from streamsam.speech.text.transcript import clock

Stretch = tuple[float, float]  # its start and end, in seconds

STRETCHES_SHOWN = 12

_NUMBER = r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d{1,2})?"
_TIME = re.compile(rf"(?:(?:(\d{{1,3}}):)?(\d{{1,5}}):)?({_NUMBER}) ?s?", re.IGNORECASE)
_DASH = re.compile(r"\s*(?:[-–—]|\bto\b)\s*")


def parse_time(text: str) -> float:
    """Seconds, from 64.5, 1:04.5 or 0:01:04.5. Anything else is a ValueError."""
    if found := _TIME.fullmatch(text.strip()):
        hours, minutes, seconds = found[1], found[2], float(found[3].replace(",", "."))
        if (minutes is None or seconds < 60) and (hours is None or int(minutes) < 60):
            return 3600 * int(hours or 0) + 60 * int(minutes or 0) + seconds
    raise ValueError(f"{text[:30]!r} is not a time, such as 64.5 or 1:04.5")


def parse_stretch(text: str) -> Stretch:
    ends = _DASH.split(text.strip())
    if len(ends) != 2:
        raise ValueError(f"{text[:30]!r} is not a start and an end, such as 1:02-1:04.5")
    return parse_time(ends[0]), parse_time(ends[1])


def listed_stretches(stretches: Sequence[Stretch]) -> str:
    shown = ", ".join(f"{clock(start_s)}-{clock(end_s)}" for start_s, end_s in stretches[:STRETCHES_SHOWN])
    return shown + (f" and {more} more" if (more := len(stretches[STRETCHES_SHOWN:])) else "")
