"""The settings file: what `live` and the window remember between runs.

    version = 2
    microphone = "alsa_input.usb-headset"   # left out: the system's default at the start

    [masking]                               # fields of Settings, but for the seed and the calibration
    preset = "strong"
    hide = ["gender", "age"]

    [profiles.Interview]                    # named alternatives to [masking]
    preset = "respeak"

    [window]                                # the window's own values

The engine reads the file when it starts and never writes it. Writing keeps the user's comments. A file
that cannot be understood raises `ConfigError` from every function here, and is never overwritten.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError

from streamsam.calibration import Calibration
from streamsam.drafts import write_whole
from streamsam.engines import registry
from streamsam.engines.preset import IDENTITY
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.control.migrations import migrate_settings
from streamsam.live.control.paths import calibration_file, config_file
from streamsam.settings import CARRIED_OPTIONS, Settings

FORMAT_VERSION = 2
LARGEST_FILE = 1 << 20
_DEFAULTS = Settings().public_options()
_KEYS: dict[str, tuple[type, str]] = {
    "version": (int, "a whole number"),
    "microphone": (str, "a name in quotes"),
    "output": (str, "a name in quotes"),
    "echo_cancel": (bool, "true or false"),
    "start_muted": (bool, "true or false"),
    "guard": (bool, "true or false"),
    "allowed_apps": (list, "a list of names in quotes"),
    "masking": (dict, "a table"),
    "profiles": (dict, "a table of tables"),
    "window": (dict, "a table"),
}


class ConfigError(StreamSamError):
    """The settings file is broken. The message names the file and the cause."""


@dataclass(frozen=True, kw_only=True)
class Config:
    settings: Settings = field(default_factory=Settings)
    microphone: str | None = None
    output: str | None = None  # None: the virtual microphone
    echo_cancel: bool = False
    start_muted: bool = False
    guard: bool = True  # keep apps off the real microphones
    allowed_apps: tuple[str, ...] = ()  # but for these
    profiles: Mapping[str, Settings] = field(default_factory=dict)
    window: Mapping[str, Any] = field(default_factory=dict)  # any TOML values; the engine ignores them

    def profile(self, name: str) -> Settings:
        if name not in self.profiles:
            known = ", ".join(map(repr, self.profiles)) or "none yet"
            raise SettingsError(f"no profile is named {name!r}; the profiles in {config_file()}: {known}")
        return self.profiles[name]


def load_config() -> Config:
    """What the file holds, or the defaults if there is none."""
    return _read()[1]


def update_config(**changes: Any) -> Config:
    """Replace the named fields of `Config` in the file, whole or not at all, and return the result.

    `profiles` and `window` are replaced whole: `update_config(profiles={**config.profiles, name: settings})`.
    """
    return edit_config(lambda config: replace(config, **changes))


def edit_config(edit: Callable[[Config], Config]) -> Config:
    """As `update_config`, for a change that depends on what is stored. Other writers wait meanwhile."""
    path = config_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            document, old = _read()
            _merge(document, _tables(old), _tables(edit(old)))
            text = tomlkit.dumps(document)
            config = _config(tomlkit.parse(text).unwrap())
            write_whole(path.resolve(), text.encode())  # people keep it in a repository, behind a link
    except OSError as error:
        raise StreamSamError(f"cannot write the settings file {path}: {error.strerror}") from error
    return config


def with_changes(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """`settings` under a user's changes.

    A new `hide` also ends an earlier `--as` for what it leaves out. A preset that hides identity by default,
    when it is named without a `hide`, hides all that it does by default.
    """
    if "hide" in changes:
        if "goal" not in changes and isinstance(settings.goal, Mapping) and changes["hide"] is not None:
            hide = Settings(hide=changes["hide"]).hide
            changes = {**changes, "goal": {name: as_ for name, as_ in settings.goal.items() if name in hide}}
    elif "preset" in changes and IDENTITY in registry.get(changes["preset"]).default_hide:
        changes = {**changes, "hide": None}
    return settings.changed(**changes)


def with_flags(settings: Settings, flags: Mapping[str, Any]) -> Settings:
    """As `with_changes`, and a typed flag that would not act is refused."""
    settings = with_changes(settings, flags)
    return settings.chosen(**{name: getattr(settings, name) for name in CARRIED_OPTIONS if name in flags})


def with_stored_calibration(settings: Settings) -> Settings:
    stored = settings.calibration is None and calibration_file().exists()
    return settings.changed(calibration=calibration_file()) if stored else settings


def store_calibration(calibration: Calibration) -> None:
    """Keep it beside the settings file, where `live` finds it."""
    calibration_file().parent.mkdir(parents=True, exist_ok=True)
    calibration.save(calibration_file())


def _read() -> tuple[tomlkit.TOMLDocument, Config]:
    path = config_file()
    try:
        if path.exists() and path.stat().st_size > LARGEST_FILE:
            raise SettingsError("it is far too large")
        text = path.read_text(encoding="utf-8-sig") if path.exists() else f"version = {FORMAT_VERSION}\n"
        document = tomlkit.parse(text)
        migrate_settings(document)
        return document, _config(document.unwrap())
    except (OSError, ValueError, RecursionError, TOMLKitError) as error:
        cause = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
        raise ConfigError(
            f"cannot use the settings file {path}: {cause}. It is left as it is: mend it, or move it away"
        ) from error


def _config(data: dict[str, Any]) -> Config:
    if "version" not in data:
        raise SettingsError(f"its first line must be: version = {FORMAT_VERSION}")
    if data["version"] != FORMAT_VERSION:
        raise SettingsError(f"its version is {data['version']!r}, and this release reads {FORMAT_VERSION}")
    for key, value in data.items():
        if key not in _KEYS:
            home = "it belongs under [masking]" if key in _DEFAULTS else f"the keys are {', '.join(_KEYS)}"
            raise SettingsError(f"unknown key {key!r}; {home}")
        if not isinstance(value, _KEYS[key][0]):
            raise SettingsError(f"{key} must be {_KEYS[key][1]}, not {value!r}")
    if not all(isinstance(app, str) for app in data.get("allowed_apps", ())):
        raise SettingsError(f"allowed_apps must be {_KEYS['allowed_apps'][1]}, not {data['allowed_apps']!r}")
    return Config(
        settings=_settings("masking", data.get("masking", {})),
        microphone=data.get("microphone") or None,
        output=data.get("output") or None,
        echo_cancel=data.get("echo_cancel", False),
        start_muted=data.get("start_muted", False),
        guard=data.get("guard", True),
        allowed_apps=tuple(data.get("allowed_apps", ())),
        profiles={name: _settings(f"profiles.{name}", t) for name, t in data.get("profiles", {}).items()},
        window=data.get("window", {}),
    )


def _settings(title: str, table: object) -> Settings:
    if not isinstance(table, dict):
        raise SettingsError(f"{title} must be a table, not {table!r}")
    if unknown := [key for key in table if key not in _DEFAULTS]:
        raise SettingsError(f"unknown key {unknown[0]!r} in [{title}]; the keys are {', '.join(_DEFAULTS)}")
    if table and "preset" not in table:  # what is safe to leave out of `hide` depends on the preset
        raise SettingsError(f'[{title}] must name its preset, such as: preset = "{registry.DEFAULT_PRESET}"')
    try:
        return Settings(**table)
    except SettingsError as error:
        raise SettingsError(f"in [{title}], {error}") from error


def _tables(config: Config) -> dict[str, Any]:
    """`config` in the file's shape. Defaults other than the preset are left out, so that they can improve."""
    tables = {
        "microphone": config.microphone,
        "output": config.output,
        "echo_cancel": config.echo_cancel,
        "start_muted": config.start_muted,
        "allowed_apps": list(config.allowed_apps),
        "masking": _table(config.settings),
        "profiles": {name: _table(settings) for name, settings in config.profiles.items()},
        "window": dict(config.window),
    }
    return ({} if config.guard else {"guard": False}) | {key: value for key, value in tables.items() if value}


def _table(settings: Settings) -> dict[str, Any]:
    table = {key: value for key, value in settings.public_options().items() if value != _DEFAULTS[key]}
    table = registry.with_absolute_paths(table)
    table.pop("hide", None)
    named: dict[str, Any] = {"preset": settings.preset}
    if settings.hide_is_default and settings.hide == settings.changed(hide=None).hide:
        return named | table
    return named | {"hide": list(settings.hide)} | table


def _merge(document: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    """Apply to `document` only what differs between `old` and `new`, so that comments stay in place."""
    for key in old.keys() - new.keys():
        if key in document:
            del document[key]
    for key, value in new.items():
        if isinstance(value, Mapping) and isinstance(document.get(key), MutableMapping):
            _merge(document[key], old.get(key, {}), value)
        elif key not in document or key not in old or old[key] != value:
            document[key] = value
