"""What is being measured: our own masking, another tool's output, or any function. All can be pickled."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.evaluation.material.assembly import read_part, shared_labels
from streamsam.evaluation.material.cache import Cache, derived_seed, digest, file_digest, source_digest
from streamsam.evaluation.material.fingerprint import band_levels, sound_alike
from streamsam.evaluation.material.masking import Stream, rows_at_once, run_streams
from streamsam.evaluation.material.planning import Take
from streamsam.runtime.model import PROFILER_GRAPHS
from streamsam.settings import Settings

SUFFIXES = ("", ".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a")
OPPOSITES = {"gender": ("female", "male"), "age": ("young", "old")}
_SOURCES = ("evaluation/material/treatments.py", "evaluation/material/masking.py")

Part = tuple[Take, Samples, int]  # a take, its sound, and its seed


@dataclass(frozen=True)
class Traits:
    """What the evaluation must know of a treatment."""

    description: dict[str, Any]  # for the report; has "name" and "hide"
    shifts: bool = False  # moves the voice, so PESQ and STOI do not apply
    calibrates: bool = False
    model: str | None = None  # the profiler to read with


class Treatment(Protocol):
    def traits(self, views: tuple[str, ...]) -> Traits:
        """Raises an error if one of `views` cannot be measured."""

    def lacks(self, take: Take) -> str | None:
        """Why `take` cannot be treated, if so."""

    def edition(self, cache: Cache) -> object:
        """What all of its output depends on. None keeps it out of the cache."""

    def key(self, take: Take) -> object:
        """What else the output for `take` depends on, besides the take's sound and seed."""

    def apply(self, take: Take, samples: Samples, seed: int) -> Samples:
        """`samples` as a listener gets them, at 16 kHz and without delay."""

    @property
    def works_in_batches(self) -> bool:
        """Whether `apply_all` costs less than `apply` for each."""
        return False

    @property
    def varies(self) -> bool:
        """Whether another seed gives another output."""
        return False

    def apply_all(self, parts: Sequence[Part]) -> list[Samples]:
        return [self.apply(*part) for part in parts]


@dataclass(frozen=True)
class Masking(Treatment):
    """`settings` run through their engine, with a new seed for each take unless the settings fix one.

    `other_class` names attributes for which each speaker asks to be read as the opposite of the truth.
    """

    settings: Settings
    other_class: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if unknown := [name for name in self.other_class if name not in OPPOSITES]:
            raise SettingsError(f"only {' and '.join(OPPOSITES)} have an other class, not {unknown[0]!r}")
        if self.other_class and self.settings.goal == "flip":
            raise SettingsError("asking for the other class does not go with the goal flip; choose one")
        if isinstance(goal := self.settings.goal, Mapping) and (both := goal.keys() & self.other_class):
            raise SettingsError(f"{min(both)} has both a class to be read as and the other class; choose one")
        if self.settings.calibration is not None:
            raise SettingsError("a calibration describes one speaker; an evaluation makes one for each")

    def traits(self, views: tuple[str, ...]) -> Traits:
        if self.other_class and "turns" in views:
            raise SettingsError("two speakers on one channel cannot both ask for the other class")
        settings = self._settings_for({}, 0)
        preset = registry.get(settings.preset)
        preset.check(settings)
        description = {
            "name": f"{settings.preset}, hiding {', '.join(preset.hidden(settings))}",
            "hide": list(preset.hidden(settings)),
            "settings": self.settings.public_options(),
            "fixed_seed": self.settings.seed is not None,
            "other_class": list(self.other_class),
            "model_digest": preset.digest(settings),
        }
        model = settings.model if _holds_a_profiler(settings.model) else None
        return Traits(description, preset.changes_pitch(settings), preset.uses_calibration(settings), model)

    def lacks(self, take: Take) -> str | None:
        return None

    def edition(self, cache: Cache) -> object:
        """A change to the engine's code counts if it changes the sound."""
        settings = self._settings_for({}, 0)
        weights = registry.get(settings.preset).digest(settings)
        key = digest(self.settings.options(), self.other_class, weights, source_digest(*_SOURCES))
        return cache.edition(key, band_levels(settings), sound_alike)

    def key(self, take: Take) -> object:
        return take.calibration_clip and file_digest(take.calibration_clip.path)

    def apply(self, take: Take, samples: Samples, seed: int) -> Samples:
        return self.apply_all([(take, samples, seed)])[0]

    @property
    def works_in_batches(self) -> bool:
        return rows_at_once(self.settings) > 1

    @property
    def varies(self) -> bool:
        return self.settings.seed is None and registry.get(self.settings.preset).changes_pitch(self.settings)

    def apply_all(self, parts: Sequence[Part]) -> list[Samples]:
        return run_streams([self._stream(*part) for part in parts])

    def _stream(self, take: Take, samples: Samples, seed: int) -> Stream:
        settings = self._settings_for(shared_labels(take.clips), seed)
        # In a call, the engine gets no look at what is coming: at most at another clip of the speaker.
        other_clips = [read_part(take.calibration_clip)] if take.calibration_clip else []
        return Stream(settings, samples, [samples] if take.kind == "clip" else other_clips)

    def _settings_for(self, labels: Mapping[str, str], seed: int) -> Settings:
        goal = self.settings.goal
        for attribute in self.other_class:
            others = [name for name in OPPOSITES[attribute] if name != labels.get(attribute)]
            wish = others[derived_seed(seed, attribute) % len(others)]  # at neither end: either one
            goal = {**(goal if isinstance(goal, Mapping) else {}), attribute: wish}
        return self.settings.changed(
            goal=goal, seed=seed if self.settings.seed is None else self.settings.seed
        )


def _holds_a_profiler(model: str | None) -> bool:
    """Some presets' model folders hold other networks. The bundled profiler then does the reading."""
    return model is not None and Path(model, f"{PROFILER_GRAPHS[0]}.onnx").expanduser().is_file()


@dataclass(frozen=True)
class Folder(Treatment):
    """Clips that another tool masked, under the corpus's own relative paths. The suffix may differ."""

    path: str | os.PathLike[str]
    hide: tuple[str, ...] = ()
    shifts: bool = False
    also: tuple[Path, ...] = ()  # further folders to look in

    def traits(self, views: tuple[str, ...]) -> Traits:
        if not Path(self.path).is_dir():
            raise StreamSamError(f"{self.path} is not a folder")
        if views != ("clips",):
            raise SettingsError("a masked folder has only the clips view; the others need a running engine")
        return Traits({"name": os.fspath(self.path), "hide": list(self.hide)}, self.shifts)

    def lacks(self, take: Take) -> str | None:
        missing = [clip.name for clip in take.clips if self._masked(clip) is None]
        return f"{self.path} holds no masked copy of {missing[0]}" if missing else None

    def edition(self, cache: Cache) -> object:
        return "folder"

    def key(self, take: Take) -> object:
        return [file_digest(masked.path) for masked in map(self._masked, take.clips) if masked]

    def apply(self, take: Take, samples: Samples, seed: int) -> Samples:
        if (masked := self._masked(take.clips[0])) is None:
            raise StreamSamError(self.lacks(take))
        return take.trimmed(read_part(masked, take.half))

    def _masked(self, clip: Clip) -> Clip | None:
        # VoicePrivacy's tools name a masked clip by its utterance id.
        names = [clip.name, *([clip.utterance, f"wav/{clip.utterance}"] if clip.utterance else [])]
        # Any other name would lead out of the folder, and perhaps to the clean clip.
        names = [x for x in names if not Path(x).is_absolute() and ".." not in Path(x).parts]
        inside = [Path(folder, name) for folder in (self.path, *self.also) for name in names]
        stems = [(same, stem) for same in inside for stem in (same.name, same.stem)]
        paths = (same.with_name(stem + suffix) for same, stem in stems for suffix in SUFFIXES)
        return next((replace(clip, path=path) for path in paths if path.is_file()), None)


@dataclass(frozen=True)
class Function(Treatment):
    """`function(samples, labels, seed)`, from 16 kHz mono to the same.

    Its results are cached only under a `version`, which must change whenever the function does.
    """

    function: Callable[[Samples, Mapping[str, str], int], Any]
    name: str = "function"
    hide: tuple[str, ...] = ()
    shifts: bool = False
    version: str | None = None

    def traits(self, views: tuple[str, ...]) -> Traits:
        return Traits({"name": self.name, "hide": list(self.hide)}, self.shifts)

    def lacks(self, take: Take) -> str | None:
        return None

    def edition(self, cache: Cache) -> object:
        return None if self.version is None else (self.name, self.version)

    def key(self, take: Take) -> object:
        return None

    def apply(self, take: Take, samples: Samples, seed: int) -> Samples:
        out = np.asarray(self.function(samples.copy(), shared_labels(take.clips), seed), dtype=np.float32)
        if out.ndim != 1 or not out.size or not np.isfinite(out).all():
            raise StreamSamError(f"{self.name} did not return finite mono samples for {take.clips[0].name}")
        return out


def _copy(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    return samples


CLEAN = Function(_copy, "clean", version="1")
