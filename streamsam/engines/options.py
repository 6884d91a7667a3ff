"""How a preset declares an option, and the options that several engines share."""

import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from streamsam.calibration import Calibration
from streamsam.errors import SettingsError

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True, kw_only=True)
class Option:
    """A keyword argument of `Masker`, a key of the settings file and a flag. This kind is text."""

    name: str
    help: str  # in it, {presets} stands for those that use the option
    metavar: str | None = None
    group: str = "masking"  # of flags
    default: Any = None
    secret: bool = False  # it helps to undo the masking, so it is never shown or logged
    carried: bool = False  # it stays in the settings under a preset that has no use for it

    def checked(self, value: Any) -> Any:
        """`value` in its usual form, or an error that names the option."""
        if not isinstance(value, str | os.PathLike | None):
            raise SettingsError(f"{self.name} must be text or a path, not {value!r}")
        return None if value is None else os.fspath(value)


@dataclass(frozen=True, kw_only=True)
class Number(Option):
    range: tuple[float, float]
    whole: bool = False

    def checked(self, value: Any) -> Any:
        if value is None:
            return None
        low, high = self.range
        typed = isinstance(value, Integral if self.whole else Real) and not isinstance(value, bool)
        if not (typed and low <= value <= high):
            span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise SettingsError(f"{self.name} must be a {'whole ' * self.whole}number {span}, not {value!r}")
        return int(value) if self.whole else float(value)


@dataclass(frozen=True, kw_only=True)
class OneOf(Option):
    choices: tuple[str, ...]

    def checked(self, value: Any) -> Any:
        if value not in (*self.choices, self.default):
            raise SettingsError(f"unknown {self.name} {value!r}; choose from {', '.join(self.choices)}")
        return value


@dataclass(frozen=True, kw_only=True)
class Location(Option):
    """`absolute` spells a value so that it means the same from any folder."""

    absolute: Callable[[str], str] = lambda path: str(Path(path).expanduser().absolute())


@dataclass(frozen=True, kw_only=True)
class ModelOption(Location):
    """Names a model that can be downloaded, or one on this machine."""

    usual: str  # what None stands for
    offered: Mapping[str, str]  # each name, and its label
    is_folder: bool  # whether the user's own model is a folder or a file
    group: str = "models"


class _Goal(OneOf):
    def checked(self, value: Any) -> str | dict[str, str]:
        if isinstance(value, str):
            return super().checked(value)
        if not isinstance(value, Mapping) or not all(isinstance(x, str) for x in (*value, *value.values())):
            raise SettingsError(f"goal must be neutral, flip or like {{'age': 'young'}}, not {value!r}")
        return {k.strip().lower(): v.strip().lower() for k, v in value.items()} or self.default


class _Calibration(Option):
    def checked(self, value: Any) -> Calibration | None:
        if isinstance(value, str | os.PathLike):
            return Calibration.load(value)
        if not isinstance(value, Calibration | None):
            raise SettingsError(f"calibration must be a Calibration or its file, not {value!r}")
        return value


def by_name(*options: Option) -> Mapping[str, Option]:
    return {option.name: option for option in options}


GOAL = _Goal(
    name="goal",
    choices=("neutral", "flip"),
    default="neutral",
    help="neutral (default) aims to make a classifier's guess random; flip aims to make it wrong",
)
# It and the calibration are carried, so that going back to a preset brings the same voice.
SEED = Number(
    name="seed",
    range=(0, math.inf),
    whole=True,
    secret=True,
    carried=True,
    help="gives the same voice again; keep it secret (default: a new voice)",
)
CALIBRATION = _Calibration(
    name="calibration",
    metavar="FILE",
    secret=True,
    carried=True,
    help="start from what `streamsam calibrate` learned of the speaker",
)
LATENCY = OneOf(
    name="latency", choices=("normal", "low"), default="normal", help="low shortens the delay of {presets}"
)
DEVICE = OneOf(
    name="device", choices=DEVICES, default="auto", help="where the networks run (default: auto, the CPU)"
)


def model_folder() -> Location:
    """Each engine makes its own, since a folder goes along only to a preset that has the same."""
    return Location(
        name="model", metavar="DIR", help="a model from `streamsam train` (default: the bundled one)"
    )
