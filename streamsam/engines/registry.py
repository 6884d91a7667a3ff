"""Finds the record of each preset by its name, and gathers their options."""

import os
from collections.abc import Mapping
from typing import Any

from streamsam.engines.abilities import FindsWords
from streamsam.engines.options import Location, ModelOption, Option
from streamsam.engines.preset import RECOMMENDED, Preset
from streamsam.engines.respeak.preset import RESPEAK
from streamsam.engines.revoice.preset import REVOICE
from streamsam.engines.spectral.presets import NOISE_ALONE, STRONG, SUBTLE
from streamsam.errors import SettingsError

DEFAULT_PRESET = RECOMMENDED

# From the least protection to the most, as menus list them.
_RECORDS: dict[str, Preset] = {p.name: p for p in (SUBTLE, STRONG, REVOICE, RESPEAK, NOISE_ALONE)}


def names() -> tuple[str, ...]:
    return tuple(_RECORDS)


def get(name: object) -> Preset:
    """The record of that preset. An unknown name is an error, and never stands for another preset."""
    if not (isinstance(name, str) and name in _RECORDS):
        raise SettingsError(f"unknown preset {name!r}; choose from {', '.join(_RECORDS)}")
    return _RECORDS[name]


def presets() -> list[Preset]:
    return list(_RECORDS.values())


def offered() -> list[Preset]:
    """The presets that menus show."""
    return [preset for preset in presets() if not preset.about.only_adds_noise]


def recommended() -> Preset:
    return get(RECOMMENDED)


def word_finder() -> FindsWords:
    """The preset whose recogniser gives the times of words, whichever preset masks the recording."""
    return next(preset for preset in presets() if isinstance(preset, FindsWords))


def options() -> dict[str, Option]:
    """Those of every preset, by name, with the default preset's first."""
    return {name: option for preset in (recommended(), *presets()) for name, option in preset.options.items()}


def model_options(preset: Preset | None = None) -> dict[str, ModelOption]:
    """The options that name a model to download: one preset's, or those of all."""
    among = options() if preset is None else preset.options
    return {name: option for name, option in among.items() if isinstance(option, ModelOption)}


def with_absolute_paths(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options of `Settings`, spelled so that they mean the same from any folder."""
    return dict(values) | {
        name: option.absolute(os.fspath(values[name]))
        for name, option in options().items()
        if isinstance(option, Location) and isinstance(values.get(name), str | os.PathLike)
    }
