"""Reads and writes turns as RTTM, or as the labels of Audacity.

Version 2 has a heading, and marks each turn as proposed or confirmed. Version 1 has neither, like the files
of other tools, so there a label that a program would give, such as "person 1", marks a proposal.
"""

import csv
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from streamsam.corpora.signatures import begins_like_a_recording
from streamsam.drafts import drafting
from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.interview.choices import MAX_LABEL
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.times import parse_time
from streamsam.files.interview.turns.fingerprint import Fingerprint
from streamsam.speech.text.transcript import clock
from streamsam.speech.turns import MAX_PEOPLE, Turn
from streamsam.typed_text import read_typed_text

FORMAT_VERSION = 2
MAX_BYTES = 10_000_000
END_SLACK_S = 1.0  # by which a turn may outlast the recording
SURE_FROM = 0.5  # RTTM's confidence
PROPOSED, CONFIRMED = "proposed", "confirmed"

_FORMS = "write START END PERSON, as Audacity exports labels, or a SPEAKER line of RTTM"
_OTHER_RTTM_TYPES = {
    "SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT",
    "IP", "SU", "CB", "A/P",
}  # fmt: skip
_NO_RECORDING = ("recording", "waveform", "<na>")  # what programs write that were given no file's name
# Audacity puts a label's frequencies after a backslash. #N/A and #REF! are a spreadsheet's errors, not notes.
_NOTE = re.compile(r";;|\\|#(?!N/A|[A-Z/0]+[!?])")
_HEADING = re.compile(
    r"StreamSAM\s+turns\s+version\s+(\d{1,9})(?:\s+recording\s+(\d{1,9}[.,]\d+)s\s+([0-9a-f]{16}))?",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:person|speaker|spk|p|s)?[ _-]?0*(\d)", re.IGNORECASE)
_AUTOMATIC = re.compile(r"(?:person|speaker|spk|spkr)[ _-]?\d+", re.IGNORECASE)
_PROPOSED = re.compile(
    r"[(\[]?\b(?:propos|unconfirmed|not confirmed|not ok)\D*(?:(\d{1,3}) ?%)?.*", re.IGNORECASE
)
_CONFIRMED = re.compile(r"(?:[(\[]| )(?:confirmed|ok)(?: ?\d{1,3} ?% doubt)?[)\]]?$", re.IGNORECASE)


@dataclass(frozen=True)
class TurnsFile:
    turns: list[Turn]  # in order
    names: dict[int, str]  # each person's label
    marked: frozenset[int]  # the people with a turn that says in so many words that it is confirmed


class _Entry(NamedTuple):
    start_s: float
    end_s: float
    name: str
    sure: bool
    mark: str | None  # PROPOSED or CONFIRMED
    doubt: float
    recording: str | None = None


def read_turns_file(path: str | os.PathLike[str], recording: Passes | None = None) -> TurnsFile:
    """It refuses turns that were made for another recording than `recording`.

    If all the names are numbers from 1, such as "2" or "person2", those stand. Otherwise people are numbered
    as they first speak.
    """
    entries, heading = _read(Path(path), recording.seconds if recording else None)
    if recording:
        _check_recording(path, recording, heading, entries)
    spellings = {name_key(entry.name): entry.name for entry in reversed(entries)}
    keys = list(dict.fromkeys(name_key(entry.name) for entry in sorted(entries, key=lambda e: e.start_s)))
    people = {key: int(key) if are_numbers(keys) else place for place, key in enumerate(keys, 1)}
    turns = [_turn(entry, people[name_key(entry.name)], has_heading=bool(heading)) for entry in entries]
    return TurnsFile(
        sorted(turns),
        {person: spellings[key] for key, person in people.items()},
        frozenset(people[name_key(entry.name)] for entry in entries if entry.mark == CONFIRMED),
    )


def name_key(name: str) -> str:
    """The same for two spellings of one person."""
    key = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    return found[1] if (found := _NUMBERED.fullmatch(key)) else key


def are_numbers(names: Iterable[str]) -> bool:
    """Whether each of `names` is a person's number."""
    return set(map(name_key, names)) <= set(map(str, range(1, MAX_PEOPLE + 1)))


def is_rttm(path: str | os.PathLike[str]) -> bool:
    """Which of the two formats `path` is written in."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".rttm", ".txt"):
        raise SettingsError(f"cannot write turns to {path}; end the name in .rttm, or in .txt for Audacity")
    return suffix == ".rttm"


def format_turns(
    turns: Iterable[Turn],
    *,
    rttm: bool,
    recording: Passes | None = None,
    names: Mapping[int, str] | None = None,
) -> str:
    """One line of heading, and one for each turn. In Audacity, which has no notes, the heading is a label."""
    heading, stem = f"StreamSAM turns version {FORMAT_VERSION}", _NO_RECORDING[0]
    if recording:
        heading += f" recording {recording.fingerprint.seconds:.2f}s {recording.fingerprint.contour:016x}"
        stem = _one_word(Path(recording.name).stem) or stem
    lines = [f";; {heading}" if rttm else f"0.000000\t0.000000\t{heading}"]
    for turn in turns:
        name = (names or {}).get(turn.person) or f"person{'' if rttm else ' '}{turn.person}"
        lines.append(_rttm_line(turn, _one_word(name), stem) if rttm else _label_line(turn, name))
    return "\n".join([*lines, ""])


def write_turns(
    path: str | os.PathLike[str],
    turns: Iterable[Turn],
    *,
    recording: Passes | None = None,
    names: Mapping[int, str] | None = None,
    overwrite: bool = False,
) -> None:
    text = format_turns(turns, rttm=is_rttm(path), recording=recording, names=names)
    with drafting(Path(path), overwrite=overwrite) as draft:
        draft.write_text(text, encoding="utf-8")


def _label_line(turn: Turn, name: str) -> str:
    if turn.sure and turn.confirmed:
        label = f"{name} ({CONFIRMED})"
    elif not turn.sure and turn.doubt >= 1:
        label = f"{name}?"
    else:
        label = f"{name}{'' if turn.sure else '?'} ({PROPOSED} {turn.doubt:.0%} doubt)"
    return f"{turn.start_s:.6f}\t{turn.end_s:.6f}\t{label}"


def _rttm_line(turn: Turn, name: str, recording: str) -> str:
    """The mark stands in the field for words, which a SPEAKER line does not use."""
    confidence = max(1 - turn.doubt, SURE_FROM) if turn.sure else min(1 - turn.doubt, SURE_FROM - 0.01)
    mark = CONFIRMED if turn.sure and turn.confirmed else PROPOSED
    times = f"{turn.start_s:.3f} {turn.seconds:.3f}"
    return f"SPEAKER {recording} 1 {times} {mark} <NA> {name} {confidence:.2f} <NA>"


def _one_word(text: str) -> str:
    return "_".join(text.encode(errors="replace").decode().split())


def _turn(entry: _Entry, person: int, *, has_heading: bool) -> Turn:
    """A label without a mark is the user's word, unless a program that marks nothing may have written it."""
    turn = Turn(entry.start_s, entry.end_s, person, entry.sure, doubt=entry.doubt)
    is_typed = has_heading or not (_AUTOMATIC.fullmatch(entry.name) or entry.doubt)
    return turn.confirm() if entry.sure and (entry.mark == CONFIRMED if entry.mark else is_typed) else turn


def _read(path: Path, seconds: float | None) -> tuple[list[_Entry], re.Match[str] | None]:
    with suppress(OSError):  # reading it then says why
        if path.is_file() and begins_like_a_recording(path):
            raise StreamSamError(f"{path} is a recording, not a list of turns")
    text = read_typed_text(path, "a list of turns", MAX_BYTES)
    heading = _HEADING.search(text)
    if heading and int(heading[1]) != FORMAT_VERSION:
        raise StreamSamError(
            f"{path} has version {heading[1]}, and this release reads up to {FORMAT_VERSION}"
        )
    if len({found.groups() for found in _HEADING.finditer(text)}) > 1:
        raise StreamSamError(f"{path} holds the turns of several recordings; give each a file of its own")
    entries: list[_Entry] = []
    keys: set[str] = set()
    for number, line in _lines(text):
        try:
            entry = _parse(_words(line))
            _check(entry, entries[0] if entries else entry, seconds)
            keys.add(name_key(entry.name))
            if len(keys) > MAX_PEOPLE:
                raise ValueError(f"{entry.name[:30]!r} is one more than the limit of {MAX_PEOPLE} people")
        except (ValueError, csv.Error) as error:
            raise StreamSamError(f"{path}, line {number}: {error}") from None
        entries.append(entry)
    if not entries:
        raise StreamSamError(f"{path} holds no turns; {_FORMS}")
    return entries, heading


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that should hold a turn, with their numbers."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        is_note = not line.strip(',;"') or _NOTE.match(line) or _HEADING.search(line)
        if not is_note and line.split()[0].upper() not in _OTHER_RTTM_TYPES:
            yield number, line


def _words(line: str) -> list[str]:
    if "\t" not in line and (";" in line or line.count(",") == 2 or '","' in line):
        cells = next(csv.reader([line], delimiter=";" if ";" in line else ","))
        line = " ".join(cells) if all(len(cell.split()) == 1 for cell in cells[:2]) else line
    # Without the characters that would steer a terminal when a name is printed.
    return ["".join(filter(str.isprintable, word)).strip('"') for word in line.split()]


def _parse(words: list[str]) -> _Entry:
    if words[0].upper() == "SPEAKER":
        return _parse_rttm(words)
    if len(words) < 2 or not any(map(str.isdigit, words[0])):
        raise ValueError(f"{' '.join(words)[:40]!r} is not a turn; {_FORMS}")
    label = " ".join(words[2:])
    is_sure = "?" not in label
    mark, doubt = None, 0.0 if is_sure else 1.0
    if found := _PROPOSED.search(label):
        mark, doubt = PROPOSED, min(1.0, int(found[1] or 0) / 100)
    elif found := _CONFIRMED.search(label):
        mark = CONFIRMED
    name = label[: found.start() if found else None].partition("?")[0].strip()
    return _Entry(parse_time(words[0]), parse_time(words[1]), name, is_sure, mark, doubt)


def _parse_rttm(words: list[str]) -> _Entry:
    if not 8 <= len(words) <= 10:
        raise ValueError(f"a line of RTTM has 8 to 10 fields, with no space in a name; this has {len(words)}")
    name, stated = words[7], words[8] if words[8:] else "<NA>"
    try:
        confidence = 1.0 if stated.upper() in ("<NA>", "NA") else float(stated.replace(",", "."))
    except ValueError:
        raise ValueError(f"{stated[:30]!r} follows the name {name[:30]!r}, which may hold no space") from None
    confidence = min(confidence, 1.0) if "?" not in name and confidence > 0 else 0.0
    start_s, name = parse_time(words[3]), "" if name.upper() == "<NA>" else name.partition("?")[0]
    end_s = round(start_s + parse_time(words[4]), 6)
    mark = {"<na>": None, "na": None, CONFIRMED: CONFIRMED, "ok": CONFIRMED}.get(words[5].lower(), PROPOSED)
    return _Entry(start_s, end_s, name, confidence >= SURE_FROM, mark, round(1 - confidence, 2), words[1])


def _check(entry: _Entry, first: _Entry, seconds: float | None) -> None:
    if not entry.name:
        raise ValueError("the turn names no person")
    if len(entry.name) > MAX_LABEL:
        raise ValueError(f"the label has over {MAX_LABEL} characters; it should be a person's name")
    if entry.end_s <= entry.start_s:
        raise ValueError(
            f"the turn ends at {clock(entry.end_s)}, not after its start at {clock(entry.start_s)}"
        )
    if seconds is not None and entry.end_s > seconds + END_SLACK_S:
        raise ValueError(
            f"the turn ends at {clock(entry.end_s)}, and the recording at {clock(seconds)}. "
            "Are these the turns of another recording?"
        )
    if entry.recording and first.recording and entry.recording != first.recording:
        raise ValueError(f"the turn is of {entry.recording[:30]}, and those above of {first.recording[:30]}")


def _check_recording(
    path: object, recording: Passes, heading: re.Match[str] | None, entries: list[_Entry]
) -> None:
    """By its sound if the heading describes that, and otherwise by the name in RTTM."""
    if heading and heading[2]:
        stated = Fingerprint(float(heading[2].replace(",", ".")), int(heading[3], 16))
        if not stated.matches(recording.fingerprint):
            raise StreamSamError(
                f"{path} was made for another recording than {recording.name}, or before that was edited. "
                "Find its turns again with `streamsam turns`"
            )
    elif named := next((entry.recording for entry in entries if entry.recording), None):
        file = Path(recording.name)
        own = [_one_word(name) for name in (file.stem, file.name, file.name.partition(".")[0])]
        if name_key(named) not in map(name_key, [*own, *_NO_RECORDING]):
            raise StreamSamError(
                f"{path} was made for another recording, {named[:40]}. If {file.name} is that one "
                f"under a new name, write {own[0]} in the second field of each line"
            )
