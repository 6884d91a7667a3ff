"""A web page in one file, on which someone listens to proposed turns and saves those that they confirm."""

import base64
import hashlib
import io
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import soundfile

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.timeline import to_confirm
from streamsam.files.interview.turns.confirming import in_pieces, sample_of
from streamsam.files.interview.turns.turn_files import format_turns
from streamsam.speech.excerpts import sounds_of
from streamsam.speech.text.transcript import clock
from streamsam.speech.text.words import Word, spoken, words_in
from streamsam.speech.turns import Turn

PEAK, MOST_GAIN = 0.7, 10  # quiet stretches are played louder, since they may hold a distant voice
TAIL_S = 0.1  # of silence, or a browser's player may swallow the last sound


def confirming_page(
    recording: Passes, turns: Sequence[Turn], words: Sequence[Word], *, people: str | None = None
) -> str:
    """It holds the raw sound. `people` is "channels" or "tracks", if the turns are of those."""
    numbers, pieces = sorted({turn.person for turn in turns}), in_pieces(turns, words)
    samples = [sample_of(turns, person, words) for person in numbers]
    asked = {
        turn
        for person in numbers
        for turn in to_confirm(pieces, set(numbers) - {person}, in_doubt=True)
        if len(numbers) > 1
    }
    stretches = sorted({(turn.start_s, turn.end_s) for turn in (*samples, *asked)})
    sounds = {stretch: place for place, stretch in enumerate(stretches)}

    def shown(turn: Turn) -> dict[str, Any]:
        stretch = turn.start_s, turn.end_s
        return {
            "person": turn.person,
            "sure": turn.sure,
            "doubt": turn.doubt,
            "seconds": turn.seconds,
            "times": "–".join(map(clock, stretch)),
            "words": spoken(words_in(words, *stretch)),
            "sound": sounds.get(stretch),
        }

    def lines(some: Sequence[Turn]) -> list[str]:
        return format_turns(some, rttm=False, recording=recording).splitlines()

    (heading, *proposed), kept = lines(pieces), lines([turn.confirm() for turn in pieces])[1:]
    rows = zip(pieces, proposed, kept, lines([turn.reject() for turn in pieces])[1:], strict=True)
    source = Path(os.fsencode(recording.path).decode(errors="replace"))
    data = {
        "name": source.name,
        "file": _turns_name(source),
        "command": _command(source, people),
        "heading": heading,
        "hasWords": bool(words),
        "people": [shown(turn) | {"total": _seconds_of(turns, turn.person)} for turn in samples],
        "turns": [
            shown(turn) | {"asked": turn in asked, "lines": {"open": line, "keep": keep, "mask": mask}}
            for turn, line, keep, mask in rows
        ],
        "sounds": list(map(_as_mp3, sounds_of(recording.mono_blocks(SPEECH_RATE, counted=False), stretches))),
    }
    return _filled(data)


def _seconds_of(turns: Sequence[Turn], person: int) -> float:
    return sum(turn.seconds for turn in turns if turn.person == person)


def _turns_name(source: Path) -> str:
    """Without the characters that a browser would change as it saves the file."""
    return re.sub(r"\W+", "-", f"{source.stem}-turns").strip("-") + ".txt"


def _command(source: Path, people: str | None) -> str:
    """Without --only, which the page adds."""
    turns, target = _turns_name(source), source.with_name(f"{source.stem}-masked.wav")
    paths = [f"./{path}" if str(path).startswith("-") else str(path) for path in (source, target)]
    words = ["streamsam", "mask", *paths, *(["--people", people] if people else []), "--turns", turns]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _as_mp3(sound: Samples) -> str:
    """Every browser plays MP3. Each stretch is a file of its own, since seeking is inexact."""
    gain, file = min(PEAK / (np.abs(sound).max(initial=0) + 1e-6), MOST_GAIN), io.BytesIO()
    soundfile.write(file, np.pad(gain * sound, (0, round(TAIL_S * SPEECH_RATE))), SPEECH_RATE, format="MP3")
    return base64.b64encode(file.getvalue()).decode()


def _filled(data: dict[str, Any]) -> str:
    page, script, style = (
        (files(__package__) / f"confirm_page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "js", "css")
    )
    return Template(page).substitute(
        data=json.dumps(data).replace("<", r"\u003c"),  # so that no text can end its element
        script=script,
        style=style,
        script_hash=_hash(script),
        style_hash=_hash(style),
    )


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
