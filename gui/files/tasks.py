"""What the window's child process can do with recordings. Arguments and results are plain JSON."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import Any

from streamsam_gui.glance import sentence

from streamsam.errors import FileError, StreamSamError
from streamsam.files.api import check_file, find_turns, mask_file, mask_folder
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import HOW_TO_CONFIRM
from streamsam.files.interview.words.bleeps import without_names
from streamsam.files.interview.words.hearing import can_hear, check_hearing, hear_words
from streamsam.settings import Settings
from streamsam.speech.text.transcript import Phrase, format_transcript, read_transcript
from streamsam.speech.turns import Turn

Progress = Callable[[float, float | None], None]
Result = dict[str, Any]

FAILURES_SHOWN = 3


def mask_whole(progress: Progress, source: str, target: str, options: dict[str, Any]) -> Result:
    if not Path(source).is_dir():
        try:
            mask_file(source, target, progress=progress, **options)
        except FileError as error:  # the list already names the source
            return {"ok": False, "words": sentence(str(error).removeprefix(f"{source}: "))}
        return {"words": f"Saved as {Path(target).name}"}
    report = mask_folder(source, target, progress=progress, **options)
    words = f"{len(report.masked) + len(report.already_done)} masked into {Path(target).name}"
    if report.skipped:
        words += f", {len(report.skipped)} left out as not audio"
    if report.failed:
        reasons = [f"{name}: {reason}" for name, reason in report.failed.items()][:FAILURES_SHOWN]
        words = "\n".join([f"{words}, {len(report.failed)} failed", *reasons])
    return {"ok": not report.failed, "words": words}


def find_people(progress: Progress, source: str, people: int | str) -> Result:
    return {"turns": [astuple(turn) for turn in find_turns(source, people=people, progress=progress)]}


def hear(
    progress: Progress, source: str, recogniser: str | None, language: str | None, if_ready: bool
) -> Result:
    settings = Settings().changed(recogniser=recogniser)
    if if_ready and not can_hear(settings):
        return {}
    check_hearing(settings, language)
    recording = Passes(source)
    with recording.reporting(progress, 1):
        return {"heard": [astuple(word) for word in hear_words(recording, settings, language)]}


def mask_interview(
    progress: Progress,
    source: str,
    target: str,
    options: dict[str, Any],
    script: str | None,
    transcribe: bool,
    bleeped: list[tuple[float, str]],
) -> Result:
    """It speaks `script`, or with `transcribe` gives back what it heard. Neither stays on the disk.

    `bleeped` are the words under the bleeps, with their times, which the script may still hold.
    """
    with tempfile.TemporaryDirectory() as folder:
        file, options = Path(folder, "transcript.txt"), _with_turns(options)
        if script is not None:
            file.write_text(script, encoding="utf-8")
            options["transcript"] = file
        elif transcribe:
            options["save_transcript"] = file
        try:
            if script is not None and bleeped:
                file.write_text(
                    format_transcript(without_bleeped_words(read_transcript(file), bleeped)), encoding="utf-8"
                )
            report = mask_file(source, target, progress=progress, **options)
        except StreamSamError as error:
            raise StreamSamError(str(error).replace(str(file), "the transcript")) from error
        return {
            "lines": [line for line in report.lines() if line != HOW_TO_CONFIRM],
            "transcript": file.read_text(encoding="utf-8") if "save_transcript" in options else None,
        }


def check(progress: Progress, source: str, target: str, options: dict[str, Any]) -> Result:
    report = check_file(source, target, progress=progress, **_with_turns(options))
    return {"passed": report.passed, "lines": report.lines()}


def without_bleeped_words(script: list[Phrase], bleeped: list[tuple[float, str]]) -> list[Phrase]:
    cleaned = []
    for phrase, end_s in zip(script, [*(phrase.start_s for phrase in script[1:]), math.inf], strict=False):
        names = [text for time_s, text in bleeped if phrase.start_s - 1 <= time_s <= end_s + 1]
        cleaned += without_names([phrase], names) if names else [phrase]
    return cleaned


def _with_turns(options: dict[str, Any]) -> dict[str, Any]:
    return options | {"turns": [Turn(*turn) for turn in options["turns"]] or None}


TASKS: dict[str, Callable[..., Result]] = {
    task.__name__: task for task in (mask_whole, find_people, hear, mask_interview, check)
}
