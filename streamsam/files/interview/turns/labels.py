"""Works out whom the labels of a turns file mean. A slip of the pen must never make someone to keep."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from streamsam.errors import SettingsError
from streamsam.files.interview.turns.turn_files import TurnsFile, name_key
from streamsam.speech.turns import Turn

ALIKE = 0.7  # of two spellings, from 0 to 1
_OPPOSITES = {"interviewer", "interviewee"}

log = logging.getLogger(__name__)


def find_person(flag: str, person: int | str, numbers: Sequence[int], names: Mapping[int, str]) -> int:
    """The number of someone whom `flag` names by a number or a label."""
    if isinstance(person, int):
        _refuse_unclear(flag, person, names)
        meant = [person]
    else:
        meant = [n for n in numbers if name_key(names.get(n, str(n))) == name_key(person)]
        meant = meant or [n for n, name in names.items() if _words(name) == _words(person)][:1]
    if not (meant and meant[0] in numbers):
        known = ", ".join(f"{n} ({names[n]})" if n in names else str(n) for n in numbers)
        found = f"the people are {known}" if numbers else "no speech was found"
        raise SettingsError(f"{flag} names {person}, but {found}")
    return meant[0]


def without_stray_labels(file: TurnsFile, masked: Collection[int], *, is_counted: bool) -> list[Turn]:
    """The turns, with those of a near-miss or an unknown label put in doubt.

    Someone can be kept if the file marks a turn of theirs, or if the user has counted the people. Failing
    both, only the one who says most can: any further label may be a note, such as "both" or "laughter".
    """
    seconds = {person: sum(t.seconds for t in file.turns if t.person == person) for person in file.names}
    others = sorted(set(file.names) - set(masked), key=lambda person: -seconds[person])
    meant: dict[int, int] = {}
    for person in others:
        for other in masked:
            if other in file.names and is_near_miss(file.names[person], file.names[other]):
                meant[person] = other
                log.warning(
                    "The label %r is taken for %r, and masked. If it is someone else, name them less alike.",
                    *(file.names[person], file.names[other]),
                )
                break
    proposed = {turn.person for turn in file.turns if turn.sure and not turn.confirmed}
    known = set(others) & (file.marked | proposed)
    known = set(others) if is_counted else known or set(others[:1])
    for person in others:
        if person not in known and person not in meant:
            meant[person] = person
            if any(turn.sure for turn in file.turns if turn.person == person):
                log.warning(
                    "The label %r is unknown, so its turns are masked. If it is one more person to keep, "
                    "add --people %d.",
                    *(file.names[person], len(file.names)),
                )
    return sorted(
        replace(turn.reject(), person=meant[turn.person]) if turn.person in meant else turn
        for turn in file.turns
    )


def is_near_miss(label: str, name: str) -> bool:
    """Whether `label` may be `name` mistyped, or with a remark. "Guest 1" and "Guest 2" are two people."""
    ours, theirs = _words(label), _words(name)
    if not ours or "".join(ours) == "".join(theirs):
        return True
    if _serials(ours) and _serials(theirs) and not _serials(ours) >= _serials(theirs):
        return False
    if set(theirs) <= set(ours) or set(ours) <= set(theirs):
        return True
    spellings = "".join(ours), "".join(theirs)
    return set(spellings) != _OPPOSITES and SequenceMatcher(None, *spellings).ratio() >= ALIKE


def _words(label: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name_key(label))


def _serials(words: list[str]) -> set[str]:
    """The numbers and single letters that tell one of a series from the next."""
    return {word for word in words if word.isdecimal() or (len(word) == 1 and word.isascii())}


def _refuse_unclear(flag: str, number: int, names: Mapping[int, str]) -> None:
    """A number may count people as they first speak, or be a label, or count labels that begin at 0."""
    by_key = {name_key(name): person for person, name in names.items()}
    labelled = by_key.get(str(number)) or (by_key.get(str(number - 1)) if "0" in by_key else None)
    if labelled not in (None, number):
        whole = f", or give {flag} the whole label" * (not names[labelled].isdecimal())
        raise SettingsError(
            f"{flag} {number} is unclear: in the turns, {names[labelled]!r} is number {labelled} to speak. "
            f"Label everyone with a name, or with a number from 1{whole}"
        )
