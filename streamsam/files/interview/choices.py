"""What the user asked for in an interview, checked before any sound is read."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from streamsam.errors import SettingsError
from streamsam.files.interview.times import Stretch, parse_stretch
from streamsam.files.interview.words.likeness import letters
from streamsam.speech.turns import MAX_PEOPLE, Turn

AUTO, CHANNELS, TRACKS = "auto", "channels", "tracks"
MAX_NAMES = 200
MAX_LABEL = 100  # characters

PeopleOption = int | str | None
TurnsOption = str | os.PathLike[str] | Iterable[Turn] | None
OnlyOption = int | str | Iterable[int | str] | None
WordsOption = str | Iterable[str] | None
TimesOption = str | Iterable[str | Stretch] | None
Voice = Mapping[str, Any]  # a seed, and perhaps a pitch and a timbre
VoicesOption = Mapping[int | str | None, Voice] | None

_VOICE_OPTIONS = {"seed", "pitch", "timbre"}
_SEPARATOR = re.compile(r"[,;\n]")


@dataclass(frozen=True)
class Choices:
    people: int | str | None = None
    turns: str | os.PathLike[str] | tuple[Turn, ...] | None = None
    only: tuple[int | str, ...] | None = None  # numbers, or names in the file of turns
    names: tuple[str, ...] = ()
    stretches: tuple[Stretch, ...] = ()
    trust_turns: bool = False  # proposals count as confirmed
    voices: tuple[tuple[int | str | None, Voice], ...] = field(default=(), repr=False)
    language: str | None = None  # of the words; None is for the recogniser to tell
    saves_words: bool = False  # a transcript is made of the words that are heard

    @classmethod
    def of(
        cls,
        people: PeopleOption = None,
        turns: TurnsOption = None,
        only: OnlyOption = None,
        bleep: WordsOption = None,
        bleep_at: TimesOption = None,
        *,
        trust_turns: bool = False,
        voices: VoicesOption = None,
    ) -> "Choices":
        if trust_turns and only is None:
            raise SettingsError("--trust-turns goes with --only; without that, everyone is masked")
        if voices and people is None and turns is None and only is None:
            raise SettingsError("a voice for one person needs --people or --turns")
        people = _people(AUTO if people is None and turns is None and only is not None else people)
        stretches = tuple(map(_stretch, _items(bleep_at, "--bleep-at")))
        return cls(
            people,
            _turns(turns),
            _only(only, people),
            _names(bleep),
            stretches,
            bool(trust_turns),
            _voices(voices),
        )

    @property
    def by_channel(self) -> bool:
        """Each person has a microphone. With `by_track`, each track is read as one channel."""
        return self.people in (CHANNELS, TRACKS)

    @property
    def by_track(self) -> bool:
        return self.people == TRACKS

    @property
    def hears_words(self) -> bool:
        return bool(self.names) or self.saves_words

    @property
    def finds_turns(self) -> bool:
        return self.people is not None and self.turns is None


def _people(people: object) -> int | str | None:
    if isinstance(people, str):
        people = _person(people.lower())
    if isinstance(people, Integral) and not isinstance(people, bool) and 1 <= int(people) <= MAX_PEOPLE:
        return int(people)
    if people is None or (isinstance(people, str) and people in (AUTO, CHANNELS, TRACKS)):
        return people
    raise SettingsError(
        f"--people takes a number from 1 to {MAX_PEOPLE}, {AUTO}, {CHANNELS} or {TRACKS}, not {people!r}"
    )


def _turns(turns: Any) -> str | os.PathLike[str] | tuple[Turn, ...] | None:
    if turns is None or isinstance(turns, str | os.PathLike):
        return turns
    listed = _items(turns, "turns")
    for number, turn in enumerate(listed, 1):
        if not (isinstance(turn, Turn) and _is_stretch(turn.start_s, turn.end_s)):
            raise SettingsError(f"turn {number} must be a Turn that ends after it starts, not {turn!r}")
        if turn.person not in range(1, MAX_PEOPLE + 1):
            raise SettingsError(f"turn {number} has person {turn.person!r}; people are 1 to {MAX_PEOPLE}")
    return tuple(sorted(listed))


def _only(only: object, people: int | str | None) -> tuple[int | str, ...] | None:
    if only is None:
        return None
    named = tuple(map(_person, _items(only, "--only")))
    if not named:
        raise SettingsError("--only names nobody, so every voice would pass unmasked")
    most = people if isinstance(people, int) else MAX_PEOPLE
    if wrong := [person for person in named if isinstance(person, int) and not 1 <= person <= most]:
        raise SettingsError(f"--only names person {wrong[0]}, and people count from 1 to {most}")
    return named


def _person(given: object) -> int | str:
    """A number, or a label in the file of turns."""
    text = str(given).strip()[:MAX_LABEL]
    return int(text) if text.isdecimal() else text


def _voices(voices: VoicesOption) -> tuple[tuple[int | str | None, Voice], ...]:
    if not isinstance(voices, Mapping | None) or not all(
        isinstance(voice, Mapping) and voice.get("seed") is not None and voice.keys() <= _VOICE_OPTIONS
        for voice in (voices or {}).values()
    ):
        raise SettingsError(
            'voices must be like {2: {"seed": 7}}; a voice may also have a pitch and a timbre'
        )
    return tuple((None if who is None else _person(who), voice) for who, voice in (voices or {}).items())


def _names(bleep: object) -> tuple[str, ...]:
    names = _items(bleep, "--bleep")
    if wrong := [name for name in names if not (isinstance(name, str) and letters(name))]:
        raise SettingsError(f"--bleep takes words, not {wrong[0]!r}")
    if len(names) > MAX_NAMES:
        raise SettingsError(f"--bleep takes at most {MAX_NAMES} words or names, not {len(names)}")
    return tuple(dict.fromkeys(" ".join(name.split()) for name in names))


def _stretch(given: Any) -> Stretch:
    try:
        start_s, end_s = parse_stretch(given) if isinstance(given, str) else map(float, given)
    except (TypeError, ValueError) as error:
        cause = error if isinstance(given, str) else f"{given!r} is not a start and an end in seconds"
        raise SettingsError(f"--bleep-at: {cause}") from None
    if not _is_stretch(start_s, end_s):
        raise SettingsError(f"--bleep-at: {given!r} must end after it starts")
    return start_s, end_s


def _is_stretch(start_s: float, end_s: float) -> bool:
    return 0 <= start_s < end_s < math.inf


def _items(given: Any, flag: str) -> list[Any]:
    """One value or many. Each text may list several, between commas."""
    items: list[Any] = []
    for item in [] if given is None else [given] if isinstance(given, str | Integral) else given:
        parts = [p.strip() for p in _SEPARATOR.split(item) if p.strip()] if isinstance(item, str) else [item]
        if not parts:  # an unset shell variable
            raise SettingsError(f"{flag} is empty")
        items += parts
    return items
