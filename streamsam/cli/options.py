"""The masking flags that several commands share."""

import argparse
from typing import TYPE_CHECKING, Any, TypeAlias

from streamsam.engines import registry
from streamsam.engines.options import Number, OneOf, Option
from streamsam.engines.preset import EVERYTHING
from streamsam.errors import SettingsError
from streamsam.settings import Settings
from streamsam.typed_text import listed

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Commands = argparse._SubParsersAction

_ABOUT_GROUPS = {
    "tuning": "PGD (projected gradient descent) makes the small changes that mislead a classifier. "
    "Protection was measured with the defaults only."
}


def add_masking_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of `Settings`. A flag that was not typed stays None."""
    groups = {"masking": parser.add_argument_group("masking")}
    add = groups["masking"].add_argument
    add("--preset", choices=registry.names(), help=_presets_help())
    add("--hide", action="append", metavar="A,B", help=_hide_help())
    add("--as", dest="read_as", action="append", metavar="A=CLASS", help="be taken for this, e.g. age=young")
    for name, option in registry.options().items():
        users = listed([preset.name for preset in registry.offered() if name in preset.options])
        if (group := option.group) not in groups:
            groups[group] = parser.add_argument_group(f"{group} of {users}", _ABOUT_GROUPS.get(group))
        flag = f"--{name.replace('_', '-')}"
        groups[group].add_argument(flag, help=option.help.format(presets=users), **_parsing(option))


def _parsing(option: Option) -> dict[str, Any]:
    if isinstance(option, Number):
        return {
            "type": int if option.whole else float,
            "metavar": option.metavar or ("N" if option.whole else "X"),
        }
    return {"choices": option.choices} if isinstance(option, OneOf) else {"metavar": option.metavar}


def _presets_help() -> str:
    marks = {registry.DEFAULT_PRESET: " (default)"}
    return " ".join(f"{p.name}{marks.get(p.name, '')}: {p.about.summary}" for p in registry.presets())


def _hide_help() -> str:
    defaults = {p.name: p.hidden(Settings(preset=p.name)) for p in registry.offered()}
    fewer = "".join(
        f"; for {name}, {','.join(hide)}" for name, hide in defaults.items() if set(hide) != set(EVERYTHING)
    )
    return f"hide only these, of {', '.join(EVERYTHING)} (default: all{fewer})"


def masking_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were typed, as keyword arguments of `Settings.chosen` and `Masker`."""
    given = {name: getattr(args, name, None) for name in Settings().options()}
    if args.hide is not None:
        given["hide"] = ",".join(args.hide).split(",")
    if args.read_as:
        if args.goal == "flip":
            raise SettingsError("--as and --goal flip do not go together; choose one")
        given["goal"] = _classes(args.read_as)
    return {name: value for name, value in given.items() if value is not None}


def _classes(flags: list[str]) -> dict[str, str]:
    classes: dict[str, str] = {}
    for pair in ",".join(flags).lower().split(","):
        attribute, _, name = (part.strip() for part in pair.partition("="))
        if not (attribute and name):
            raise SettingsError(f"--as takes ATTRIBUTE=CLASS, such as age=young, not {pair!r}")
        if classes.setdefault(attribute, name) != name:
            raise SettingsError(f"--as names two classes for {attribute}: {classes[attribute]} and {name}")
    return classes
