"""Subtitles, in the SubRip (SRT) and WebVTT formats."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

LINE_CHARACTERS = 42
LEAST_SHOWN_S = 1.0

_TIME = r"(?:(\d{1,3}):)?([0-5]?\d):([0-5]\d)[.,](\d{1,3})"
_TIMES = re.compile(rf"{_TIME} ?--> ?{_TIME}(?: .*)?")
_MARKUP = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
_NOT_MARKUP = str.maketrans("<>{}", "‹›()")  # SRT has no way to escape these


@dataclass(frozen=True)
class Cue:
    start_s: float
    end_s: float
    text: str
    speaker: str | None = None


def format_srt(cues: Sequence[Cue]) -> str:
    """A speaker's name stands in brackets where they begin."""
    blocks, speaker = [], None
    for number, (cue, times) in enumerate(_timed(cues, ","), 1):
        name, speaker = f"[{cue.speaker}] " if cue.speaker not in (None, speaker) else "", cue.speaker
        blocks.append(f"{number}\n{times}\n{_wrapped(name + cue.text).translate(_NOT_MARKUP)}\n\n")
    return "".join(blocks)


def format_vtt(cues: Sequence[Cue]) -> str:
    blocks = ["WEBVTT\n\n"]
    for cue, times in _timed(cues, "."):
        voice = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
        blocks.append(f"{times}\n{voice}{html.escape(_wrapped(cue.text), quote=False)}\n\n")
    return "".join(blocks)


def has_cues(lines: Sequence[str]) -> bool:
    return any(_TIMES.fullmatch(line) or line.startswith("WEBVTT") for line in lines)


def read_cues(lines: Sequence[str]) -> Iterator[tuple[int, float | None, str]]:
    """Of each cue in either format: its line's number, its start (None if unreadable), and its plain text."""
    marks = [place for place, line in enumerate(lines) if "-->" in line]
    for place, following in zip(marks, [*marks[1:], len(lines)], strict=False):
        body = list(lines[place + 1 : following])
        if body and following < len(lines) and (body[-1].isdecimal() or body[-2:-1] == [""]):
            body.pop()  # the next cue's number or name
        paragraphs = [text for text in "\n".join(body).split("\n\n") if not text.strip().startswith("NOTE")]
        text = " ".join(html.unescape(_MARKUP.sub("", " ".join(paragraphs))).split())
        yield place + 1, _start_s(lines[place]), text


def _start_s(line: str) -> float | None:
    if not (found := _TIMES.fullmatch(line)):
        return None
    hours, minutes, seconds, fraction = found.groups("0")[:4]
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")


def _timed(cues: Sequence[Cue], point: str) -> Iterator[tuple[Cue, str]]:
    """A short cue stays long enough to read, as far as the next allows, and none overlaps another."""
    end_ms = 0
    for place, cue in enumerate(cues, 1):
        shown_s = max(cue.end_s, cue.start_s + LEAST_SHOWN_S)
        start_ms = max(round(1000 * cue.start_s), end_ms)
        limit_s = cues[place].start_s if place < len(cues) else cue.end_s
        end_ms = max(round(1000 * min(shown_s, limit_s)), start_ms + 1)
        yield cue, f"{_stamp(start_ms, point)} --> {_stamp(end_ms, point)}"


def _stamp(milliseconds: int, point: str) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{point}{rest % 1000:03}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, LINE_CHARACTERS, break_on_hyphens=False, break_long_words=False)
