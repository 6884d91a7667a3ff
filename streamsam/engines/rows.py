"""Many streams of one preset. Each stream is an `Engine`, and some presets step theirs together."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol

from streamsam.engines.preset import Preset

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples
    from streamsam.engines.protocol import Engine
    from streamsam.settings import Settings


class Rows(Protocol):
    """Call it, and its engines, from one thread at a time. Closing an engine frees its row."""

    @property
    def step_samples(self) -> int | None:
        """How much input makes one step, where streams are stepped together."""

    def add(self, settings: Settings, preview: Iterable[Samples] = ()) -> Engine:
        """One more stream. `preview` is a recording's sound again, and is read only as far as it helps."""

    def process(self, blocks: Mapping[Engine, Samples]) -> dict[Engine, Samples]:
        """What each engine's own `process` would give. The engines that are not named wait."""


class PresetWithRows(Preset):
    """Its streams are rows of one state, and a single engine is the case of one row."""

    @abstractmethod
    def rows(self, settings: Settings, sample_rate: int, *, recordings: bool) -> Rows:
        """No streams yet. For `recordings`, it may trade delay for speed."""

    def build(self, settings: Settings, sample_rate: int) -> Engine:
        return self.rows(settings, sample_rate, recordings=False).add(settings)

    def for_file(self, settings: Settings, sample_rate: int, preview: Iterable[Samples]) -> Engine:
        return self.rows(settings, sample_rate, recordings=True).add(settings, preview)


class SeparateEngines:
    """The rows of a preset that has no stream axis."""

    step_samples = None

    def __init__(self, preset: Preset, sample_rate: int, *, recordings: bool) -> None:
        self._preset, self._sample_rate, self._recordings = preset, sample_rate, recordings

    def add(self, settings: Settings, preview: Iterable[Samples] = ()) -> Engine:
        if self._recordings:
            return self._preset.for_file(settings, self._sample_rate, preview)
        return self._preset.build(settings, self._sample_rate)

    def process(self, blocks: Mapping[Engine, Samples]) -> dict[Engine, Samples]:
        return {engine: engine.process(block) for engine, block in blocks.items()}


def make_rows(preset: Preset, settings: Settings, sample_rate: int, *, recordings: bool) -> Rows:
    if isinstance(preset, PresetWithRows):
        return preset.rows(settings, sample_rate, recordings=recordings)
    return SeparateEngines(preset, sample_rate, recordings=recordings)
