"""What the user chose, checked once and then frozen. Each preset declares its own options."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from streamsam.calibration import Calibration
from streamsam.engines import registry
from streamsam.engines.preset import IDENTITY, Preset
from streamsam.errors import SettingsError

SECRET_OPTIONS = tuple(name for name, option in registry.options().items() if option.secret)
CARRIED_OPTIONS = tuple(name for name, option in registry.options().items() if option.carried)


class Settings:
    """Every option of `Masker` but the sample rate, as attributes.

    An option that the preset does not use is refused, but for `CARRIED_OPTIONS`, which `chosen` refuses.
    Attribute and class names belong to a model, so the preset's `check` looks at those.
    """

    hide: tuple[str, ...]
    hide_is_default: bool  # then another preset brings its own default
    preset: str
    goal: str | Mapping[str, str]
    seed: int | None
    latency: str
    model: str | None
    calibration: Calibration | None

    if TYPE_CHECKING:

        def __getattr__(self, option: str) -> Any: ...

    def __init__(
        self, *, hide: Iterable[str] | None = None, preset: str = registry.DEFAULT_PRESET, **given: Any
    ) -> None:
        record, known = registry.get(preset), registry.options()
        if unknown := [name for name in given if name not in known]:
            raise SettingsError(
                f"unknown option {unknown[0]!r}; the options are hide, preset, {', '.join(known)}"
            )
        values = {name: option.checked(given.get(name, option.default)) for name, option in known.items()}
        names = _names(record.default_hide if hide is None else hide)
        names += values["goal"] if isinstance(values["goal"], dict) else ()
        if not names:
            raise SettingsError("nothing to hide, so the voice would pass unmasked: name an attribute")
        if unused := unused_options(preset, values):
            raise _refusal(preset, unused[0])
        vars(self).update(
            hide=tuple(dict.fromkeys(names)), preset=preset, **values, hide_is_default=hide is None
        )
        record.check_options(self)

    def options(self) -> dict[str, Any]:
        """The keyword arguments that give a `Masker` these settings."""
        return {name: value for name, value in vars(self).items() if name != "hide_is_default"}

    def used_options(self) -> dict[str, Any]:
        """`options` without those that would not act, as `Masker` and the functions on files accept them."""
        idle = self._idle_options()
        return {name: value for name, value in self.options().items() if name not in idle}

    def public_options(self) -> dict[str, Any]:
        """The options that may be shown, logged and shared."""
        return {name: value for name, value in self.options().items() if name not in SECRET_OPTIONS}

    def changed(self, **changes: Any) -> Settings:
        """A checked copy with `changes` applied. Another preset leaves behind what it has no use for."""
        moves = changes.get("preset", self.preset) != self.preset
        options = self._moved_to(registry.get(changes["preset"])) if moves else self.options()
        changed = Settings(**options | changes)
        if self.hide_is_default and "hide" not in changes:
            vars(changed)["hide_is_default"] = True
        return changed

    def chosen(self, **choices: Any) -> Settings:
        """As `changed`, for what a user typed or passed: each of `choices` acts, or is refused."""
        changed = self.changed(**choices)
        for name in changed._idle_options():
            if choices.get(name) is not None:
                raise _refusal(changed.preset, name)
        return changed

    def _idle_options(self) -> list[str]:
        preset = registry.get(self.preset)
        return [name for name in CARRIED_OPTIONS if name not in preset.options] + preset.idle_options(self)

    def _moved_to(self, new: Preset) -> dict[str, Any]:
        """The options that keep their meaning under `new`."""
        old, options = registry.get(self.preset), self.options()
        for name in unused_options(new.name, options):
            del options[name]
        if new.options.get("model") is not old.options.get("model"):  # another engine
            options.pop("model", None)
            if not _takes_goal(new, self.goal):
                options.pop("goal", None)
        # A short list for one preset must not open up another, which hides all unless told otherwise.
        if self.hide_is_default or set(self.hide) == set(old.default_hide) or IDENTITY in new.default_hide:
            options["hide"] = None
        return options

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"settings are frozen; `changed({name}=...)` gives a copy")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self.options() == other.options()

    def __hash__(self) -> int:
        return hash(tuple(self.options().values()))

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{k}={v!r}' for k, v in self.public_options().items())})"


def unused_options(preset: str, values: Mapping[str, Any]) -> list[str]:
    """The names among `values` that `Settings` would refuse for that preset."""
    allowed = {*CARRIED_OPTIONS, *registry.get(preset).options}
    if values.get("device") == "cpu":  # which is where a preset without that option runs
        allowed.add("device")
    others = {name: option.default for name, option in registry.options().items() if name not in allowed}
    return [name for name, default in others.items() if values.get(name, default) != default]


def _takes_goal(preset: Preset, goal: str | Mapping[str, str]) -> bool:
    """Whether it can aim at `goal` with its bundled model."""
    try:
        if goal != "neutral":
            preset.check(Settings(preset=preset.name, goal=goal))
    except SettingsError:
        return False
    return True


def _refusal(preset: str, option: str) -> SettingsError:
    when = " with what it is asked to hide" if option in registry.get(preset).options else ""
    users = [other for other in registry.offered() if option in other.options and other.name != preset]
    text = f"the {preset} preset has no use for --{option.replace('_', '-')}{when}; leave it out"
    if users and (not when or preset == registry.DEFAULT_PRESET):
        text += f', or choose --preset {users[-1].name} (in Python, preset="{users[-1].name}")'
    return SettingsError(text)


def _names(hide: object) -> list[str]:
    given = hide.split(",") if isinstance(hide, str) else hide
    names: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(name, str) for name in names):
        raise SettingsError(f"hide must be a list of attribute names, not {hide!r}")
    return [name.strip().lower() for name in names if name.strip()]
