"""Gives each person of a recording a new voice: one that the user named, or one unlike the others."""

import math
from collections.abc import Mapping, Sequence

from streamsam.engines.preset import Preset
from streamsam.engines.voices import distinct_voices, voice_traits
from streamsam.errors import SettingsError
from streamsam.files.interview.choices import Voice
from streamsam.files.interview.turns.labels import find_person
from streamsam.files.interview.turns.people import People
from streamsam.settings import Settings


def named_voices(
    voices: Sequence[tuple[int | str | None, Voice]], people: People, settings: Settings
) -> dict[int, Settings]:
    """The settings of each person who was given a voice. None stands for the only one who is masked."""
    named: dict[int, Settings] = {}
    for who, voice in voices:
        if who is None and len(people.chosen) != 1:
            raise SettingsError(
                f"{len(people.chosen)} people are masked; say whose voice it is: --named-voice 2=Anna"
            )
        number = (
            people.chosen[0]
            if who is None
            else find_person("--named-voice", who, people.numbers, people.names)
        )
        if number not in people.chosen:
            raise SettingsError(f"--named-voice is for person {number}, whom --only does not mask")
        if number in named:
            raise SettingsError(f"--named-voice gives person {number} two voices")
        named[number] = settings.changed(pitch=None, timbre=None).chosen(**voice)
    return named


def cast(
    preset: Preset, settings: Settings, count: int, named: Mapping[int, Settings]
) -> dict[int, Settings]:
    """The settings of people 1 to `count`. Each named voice takes the place of the drawn one most like it."""
    drawn = distinct_voices(preset, settings, count)
    for own in named.values():
        gaps = [math.dist(voice_traits(preset, own), voice_traits(preset, other)) for other in drawn]
        del drawn[gaps.index(min(gaps))]
    rest = iter(drawn)
    return {person: named[person] if person in named else next(rest) for person in range(1, count + 1)}
