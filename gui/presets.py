"""What the window derives from the registry's record of a preset. No module of the window names one."""

from typing import Any

from streamsam.engines import registry
from streamsam.engines.abilities import Downloads, TakesTranscripts
from streamsam.engines.preset import Preset
from streamsam.engines.verdicts import UNMEASURED, Verdict, summary, verdict
from streamsam.errors import StreamSamError
from streamsam.runtime.download import Download
from streamsam.settings import Settings


def preset_of(settings: Settings) -> Preset:
    return registry.get(settings.preset)


def missing(settings: Settings) -> list[Download]:
    """What must be downloaded before `settings` can run."""
    preset = preset_of(settings)
    return preset.missing(settings) if isinstance(preset, Downloads) else []


def takes_transcripts(settings: Settings) -> bool:
    return isinstance(preset_of(settings), TakesTranscripts)


def title(preset: Preset) -> str:
    return preset.name.capitalize()


def delay(preset: Preset) -> str:
    """As measured, or else as the record states it."""
    measured_ms = summary(preset.name).delay_ms if preset in registry.offered() else None
    return preset.about.delay if measured_ms is None else duration(measured_ms)


def duration(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.1f} s" if milliseconds >= 1000 else f"{milliseconds:.0f} ms"


def attributes(settings: Settings) -> dict[str, tuple[str, ...]]:
    """What can be hidden, with its classes. If the user's own model cannot be read, the bundled one's."""
    try:
        return preset_of(settings).attributes(settings)
    except StreamSamError:  # Start reports it
        return preset_of(settings).attributes(settings.changed(model=None))


def classes(settings: Settings) -> dict[str, tuple[str, ...]]:
    """The attributes that a profiler guesses, which leaves out identity."""
    return {name: values for name, values in attributes(settings).items() if values}


def verdict_on(settings: Settings, attribute: str) -> Verdict:
    try:
        return verdict(settings, attribute)
    except StreamSamError:
        return Verdict(UNMEASURED, "Not measured.", "These settings cannot run.")


def protecting() -> list[Preset]:
    """The recommended preset, and those that protect more."""
    offered = registry.offered()
    return offered[offered.index(registry.recommended()) :]


def slight() -> list[Preset]:
    """The presets that barely protect, from the least to the most."""
    return [preset for preset in registry.offered() if preset not in protecting()]


def switchable(settings: Settings) -> list[str]:
    """The attributes whose hiding or not changes the sound."""

    def acts(name: str) -> bool:
        others = [other for other in preset.hidden(settings) if other != name]
        try:
            on, off = (settings.changed(hide=hide, goal="neutral") for hide in ([*others, name], others))
            return preset.verdict_key(on) != preset.verdict_key(off)
        except StreamSamError:  # it is the last one, or these settings cannot run
            return True

    preset = preset_of(settings)
    names = dict.fromkeys([*attributes(settings), *preset.hidden(settings)])
    fixed = {*preset.always_hides, *set(preset.cannot_hide).difference(settings.hide)}
    return [name for name in names if name not in fixed and acts(name)]


def with_preset(settings: Settings, preset: Preset) -> Settings:
    """`settings` moved to another preset, without the wishes that it would refuse."""
    moved = settings.changed(preset=preset.name)
    possible = [name for name in moved.hide if name not in preset.cannot_hide]
    return moved if len(possible) == len(moved.hide) else moved.changed(hide=possible or None)


def can_run(settings: Settings, **changes: Any) -> bool:
    try:
        preset_of(settings).check(settings.changed(**changes))
    except StreamSamError:
        return False
    return True
