"""The record of one preset. What only some presets can do is in `abilities`, `voices` and `rows`.

Records are imported by commands that must start at once, so they import their engines inside methods.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from streamsam.engines.options import by_name
from streamsam.errors import SettingsError

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples
    from streamsam.engines.protocol import Engine
    from streamsam.settings import Settings

RECOMMENDED = "revoice"  # the default, and the preset that warnings point to
IDENTITY = "identity"
# The classes are those of the bundled profiler, which a preset that does not run it need not load.
ATTRIBUTES: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        "gender": ("female", "male"),
        "age": ("young", "adult", "old"),
        "accent": ("us", "england", "india", "canada"),
        "emotion": ("anger", "disgust", "fear", "happy", "neutral", "sad"),
        IDENTITY: (),
    }
)
EVERYTHING = tuple(ATTRIBUTES)


@dataclass(frozen=True)
class About:
    """What menus, help and status lines say of a preset."""

    summary: str  # one sentence
    delay: str  # such as "44 ms"
    need: str | None = None  # the wish that it meets, if the first run should offer it
    reminder: str | None = None  # what to check in a masked recording before it is shared
    only_adds_noise: bool = False  # which keeps it out of menus; its name still works


class Preset(ABC):
    """A subclass gives `name` and `about`, and writes `digest` and `build`. The rest has defaults."""

    name: str
    about: About
    options = by_name()  # those that it uses, beside `hide`. Others are refused

    default_hide: tuple[str, ...] = ("gender",)
    always_hides: tuple[str, ...] = ()  # whether asked to or not
    cannot_hide: tuple[str, ...] = ()

    fixed_delay = True  # `Masker` runs it. Otherwise it speaks phrase by phrase, on a thread of its own
    draws_voice = False  # the seed picks the voice that listeners hear
    mixes_channels = False  # one engine serves all the channels of a recording

    @abstractmethod
    def digest(self, settings: Settings) -> str:
        """Names the weights that decide how the output sounds."""

    @abstractmethod
    def build(self, settings: Settings, sample_rate: int) -> Engine:
        """The engine for `Masker`. It raises whatever `check` does."""

    def for_file(self, settings: Settings, sample_rate: int, preview: Iterable[Samples]) -> Engine:
        """An engine for one channel. `preview` is that channel again, and is read only as far as it helps."""
        return self.build(settings, sample_rate)

    def for_call(self, settings: Settings, sample_rate: int) -> Engine:
        """An engine that is warmed up, so that neither speech nor a prepared change stalls it."""
        engine = self.build(settings, sample_rate)
        engine.process(buzz(0.3, sample_rate))
        engine.reset()
        return engine

    def needs_rebuild(self, old: Settings, new: Settings) -> bool:
        """Whether going from `old`, which names this preset, to `new` is beyond the engine's `prepare`."""
        return new.preset != old.preset

    def check_options(self, settings: Settings) -> None:
        """Refuse options that do not go together. Every new `Settings` asks, so it reads no file."""
        return None

    def check(self, settings: Settings) -> None:
        """Raise what building would, short of loading the models."""
        check_hide(settings, self.attributes(settings))

    def idle_options(self, settings: Settings) -> list[str]:
        """What is set in `settings`, and changes nothing beside the rest of them."""
        return [] if settings.calibration is None or self.uses_calibration(settings) else ["calibration"]

    def uses_calibration(self, settings: Settings) -> bool:
        """Whether a calibration changes the sound under `settings`."""
        return "calibration" in self.options

    def changes_pitch(self, settings: Settings) -> bool:
        return self.draws_voice

    def attributes(self, settings: Settings) -> dict[str, tuple[str, ...]]:
        """What `hide` may name, each with its classes. Identity has none."""
        return dict(ATTRIBUTES)

    def hidden(self, settings: Settings) -> tuple[str, ...]:
        """All that it sets out to hide under `settings`."""
        return tuple(dict.fromkeys(settings.hide + self.always_hides))

    def verdict_key(self, settings: Settings) -> dict[str, Any]:
        """What is hidden and by which model, as a measured verdict is filed."""
        return {"hide": sorted(self.hidden(settings)), "model": self.digest(settings)}

    def caveat(self, settings: Settings, attribute: str) -> str | None:
        """Why no measurement can hold for `attribute`, as a clause that follows its name."""
        return None


def check_hide(settings: Settings, known: Collection[str] = EVERYTHING) -> None:
    for name in settings.hide:
        if name not in known:
            raise SettingsError(f"cannot hide {name!r}; choose from {', '.join(known)}")


def buzz(seconds: float, sample_rate: int) -> Samples:
    """A sawtooth at a speaking pitch, which takes the same paths through an engine as a voice."""
    import numpy as np

    time = np.arange(round(seconds * sample_rate)) / sample_rate
    return (0.2 * (125 * time % 1 - 0.5)).astype(np.float32)
