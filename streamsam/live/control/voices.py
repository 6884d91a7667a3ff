"""Named voices, so that colleagues hear the same person tomorrow.

A voice is the seed that an engine draws its voice from, and any adjustments of pitch and timbre. A seed
helps to undo the masking, so voices have a file of their own, which only its owner can read, and never go
into the settings file:

    {"version": 2, "seeds": {"Work": "9f3c..."}, "adjustments": {"Work": {"pitch": -2.0}},
     "usual": "Work", "profiles": {"Interview": "Guest"}}

A file that cannot be understood raises `StreamSamError` from every function here, and is never overwritten.
"""

import itertools
import json
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from filelock import FileLock

from streamsam.drafts import write_whole
from streamsam.engines import registry
from streamsam.engines.voices import PITCH_RANGE_SEMITONES, TIMBRE_RANGE
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.control.migrations import migrate_voices
from streamsam.live.control.paths import voices_file
from streamsam.settings import Settings
from streamsam.typed_text import parse_json

FORMAT_VERSION = 2
ADJUSTMENTS = {"pitch": PITCH_RANGE_SEMITONES, "timbre": TIMBRE_RANGE}  # fields of Settings
LONGEST_NAME = 60
LARGEST_FILE = 1 << 20


@dataclass
class Voices:
    seeds: dict[str, int] = field(default_factory=dict, repr=False)  # by name, oldest first
    usual: str | None = None  # the voice without a profile; None: a new voice at each start
    profiles: dict[str, str] = field(default_factory=dict)  # the voice of each profile that has one
    adjustments: dict[str, dict[str, float]] = field(default_factory=dict)  # of the voices that have any

    def chosen(self, profile: str | None = None) -> str | None:
        """A profile never borrows the usual voice, since that would link its calls to the others."""
        return self.usual if profile is None else self.profiles.get(profile)

    def find(self, name: str) -> str | None:
        """The stored spelling of `name`, whatever its case."""
        return next((known for known in self.seeds if known.casefold() == _tidied(name).casefold()), None)

    def named(self, name: str) -> str:
        if (known := self.find(name)) is None:
            others = ", ".join(map(repr, self.seeds))
            hint = f"the voices are {others}" if others else "make one with: streamsam voices new"
            raise SettingsError(f"no voice is named {name!r}; {hint}")
        return known

    def name_of(self, seed: int | None) -> str | None:
        return next((name for name, known in self.seeds.items() if known == seed), None)


def seed_for(name: str | None) -> int:
    """The seed of a named voice, or for None a new one."""
    if name is None:
        return secrets.randbits(128)
    voices = load_voices()
    return voices.seeds[voices.named(name)]


def with_voice(settings: Settings, name: str | None) -> Settings:
    """`settings` in a named voice, exactly as it was stored, or for None in a new one.

    A new voice takes the adjustments of `settings`, unless they are a named voice's.
    """
    if name is not None or stored_name(settings.seed):
        settings = settings.changed(**dict.fromkeys(ADJUSTMENTS))
    return with_own_adjustments(settings.changed(seed=seed_for(name)))


def with_own_adjustments(settings: Settings) -> Settings:
    """If the seed is a named voice's, an adjustment of None becomes that voice's own."""
    name, options = stored_name(settings.seed), registry.get(settings.preset).options
    own = load_voices().adjustments.get(name, {}) if name else {}
    lacking = {key: value for key, value in own.items() if key in options and getattr(settings, key) is None}
    return settings.changed(**lacking) if lacking else settings


def stored_name(seed: int | None) -> str | None:
    """The name under which this voice is kept now, if any. It is cheap, and never raises."""
    try:
        info = voices_file().stat()
        return _loaded((info.st_ino, info.st_mtime_ns, info.st_size)).name_of(seed)
    except (OSError, StreamSamError):
        return None


@lru_cache(maxsize=1)
def _loaded(file_state: object) -> Voices:
    return load_voices()


def load_voices() -> Voices:
    path = voices_file()
    if not path.exists():
        return Voices()
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError("it is far too large")
        return _from_json(migrate_voices(parse_json(path.read_bytes())))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        # The other errors could quote a seed.
        cause = error if isinstance(error, OSError | SettingsError) else "it is damaged"
        raise StreamSamError(
            f"cannot use the voices in {path}: {cause}. It is left as it is: mend it, or move it away"
        ) from None


def add_voice(
    name: str | None = None, seed: int | None = None, pitch: float | None = None, timbre: float | None = None
) -> str:
    """Store a voice, by default a newly drawn one named "Voice 1" or the like, and return its name."""
    with _editing() as voices:
        numbered = (f"Voice {number}" for number in itertools.count(1))
        name = next(n for n in numbered if not voices.find(n)) if name is None else _free_name(voices, name)
        if same := voices.name_of(seed):
            raise SettingsError(f"this voice is already kept as {same!r}")
        voices.seeds[name] = seed_for(None) if seed is None else seed
        _adjust(voices, name, {"pitch": pitch, "timbre": timbre})
    return name


def adjust_voice(name: str, pitch: float | None = None, timbre: float | None = None) -> None:
    """Replace a stored voice's adjustments. None leaves one as it is."""
    with _editing() as voices:
        _adjust(voices, voices.named(name), {"pitch": pitch, "timbre": timbre})


def _adjust(voices: Voices, name: str, changes: dict[str, Any]) -> None:
    given = {key: value for key, value in changes.items() if value is not None}
    for key, value in given.items():
        low, high = ADJUSTMENTS[key]
        if type(value) not in (int, float) or not low <= value <= high:
            raise SettingsError(f"{key} must be a number from {low:g} to {high:g}, not {value!r}")
    merged = voices.adjustments.pop(name, {}) | given
    if adjustments := {key: float(merged[key]) for key in ADJUSTMENTS if merged.get(key)}:
        voices.adjustments[name] = adjustments


def choose_voice(name: str | None, profile: str | None = None) -> None:
    """Use this voice from the next start on. None chooses a new voice at each start."""
    with _editing() as voices:
        name = None if name is None else voices.named(name)
        if profile is None:
            voices.usual = name
        elif name is None:
            voices.profiles.pop(profile, None)
        else:
            voices.profiles[profile] = name


def rename_voice(name: str, new_name: str) -> str:
    with _editing() as voices:
        old = voices.named(name)
        new = _free_name(voices, new_name, but=old)
        voices.seeds = {new if known == old else known: seed for known, seed in voices.seeds.items()}
        voices.profiles = {profile: new if used == old else used for profile, used in voices.profiles.items()}
        if old in voices.adjustments:
            voices.adjustments[new] = voices.adjustments.pop(old)
        voices.usual = new if voices.usual == old else voices.usual
    return new


def delete_voice(name: str) -> None:
    """Forget it for good. Whatever used it gets a new voice at each start."""
    with _editing() as voices:
        del voices.seeds[name := voices.named(name)]
        voices.adjustments.pop(name, None)
        voices.profiles = {profile: used for profile, used in voices.profiles.items() if used != name}
        voices.usual = None if voices.usual == name else voices.usual


@contextmanager
def _editing() -> Iterator[Voices]:
    path = voices_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            voices = load_voices()
            before = _to_json(voices)
            yield voices
            if (text := _to_json(voices)) != before:
                write_whole(path.resolve(), text.encode(), mode=0o600)
    except OSError as error:
        raise StreamSamError(f"cannot write the voices to {path}: {error.strerror}") from error


def _to_json(voices: Voices) -> str:
    seeds = {name: f"{seed:x}" for name, seed in voices.seeds.items()}  # other JSON tools round big numbers
    data = {"version": FORMAT_VERSION, "seeds": seeds, "adjustments": voices.adjustments}
    data |= {"usual": voices.usual, "profiles": voices.profiles}
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def _from_json(data: dict[str, Any]) -> Voices:
    if (version := data["version"]) != FORMAT_VERSION:
        raise SettingsError(f"its version is {version!r}, and this release reads up to {FORMAT_VERSION}")
    voices = Voices()
    for name, seed in data["seeds"].items():
        voices.seeds[_free_name(voices, name)] = int(seed, 16)
    for name, adjustments in data.get("adjustments", {}).items():
        if adjustments.keys() - ADJUSTMENTS:
            raise SettingsError(f"a voice can only be adjusted in {' and '.join(ADJUSTMENTS)}")
        _adjust(voices, voices.named(name), adjustments)
    voices.usual = None if data["usual"] is None else voices.named(data["usual"])
    voices.profiles = {profile: voices.named(name) for profile, name in data["profiles"].items()}
    return voices


def _tidied(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _free_name(voices: Voices, name: str, *, but: str | None = None) -> str:
    name = _tidied(name)
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise SettingsError(f"a voice's name has 1 to {LONGEST_NAME} characters on one line")
    if (taken := voices.find(name)) not in (None, but):
        raise SettingsError(f"there is already a voice named {taken!r}")
    return name
