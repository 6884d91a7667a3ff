"""Voices that a seed draws: the options that adjust one, and how to pick several that differ."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import TYPE_CHECKING

from streamsam.engines.options import Number
from streamsam.engines.preset import Preset

if TYPE_CHECKING:
    from streamsam.settings import Settings

CANDIDATES = 64  # drawn, to pick from them voices that differ most
PITCH_RANGE_SEMITONES, TIMBRE_RANGE = (-6.0, 6.0), (-1.0, 1.0)
PITCH = Number(
    name="pitch",
    range=PITCH_RANGE_SEMITONES,
    metavar="SEMITONES",
    help="raise or lower the seed's voice, from -6 to 6",
)
TIMBRE = Number(
    name="timbre", range=TIMBRE_RANGE, help="make the seed's voice darker or brighter, from -1 to 1"
)


class DrawsVoices(Preset):
    draws_voice = True

    @abstractmethod
    def voice_traits(self, settings: Settings) -> tuple[float, ...]:
        """Where the drawn voice lies, in steps that a listener clearly hears."""


def voice_traits(preset: Preset, settings: Settings) -> tuple[float, ...]:
    return preset.voice_traits(settings) if isinstance(preset, DrawsVoices) else ()


def distinct_voices(preset: Preset, settings: Settings, count: int) -> list[Settings]:
    """Settings for `count` people, whose seeds come from that of `settings` and give far-apart voices."""
    from streamsam.dsp.draws import derived_seeds

    if count == 1:
        return [settings]
    seeds = derived_seeds(settings.seed, "people", max(count, CANDIDATES))
    candidates = [settings.changed(seed=seed) for seed in seeds]
    traits = [voice_traits(preset, candidate) for candidate in candidates]
    chosen: list[int] = []
    rest = set(range(len(seeds)))
    while len(chosen) < count:  # the first is the one farthest from a random voice
        gaps = {i: min(math.dist(traits[i], traits[k]) for k in chosen or [0]) for i in sorted(rest)}
        chosen.append(max(gaps, key=gaps.__getitem__))
        rest.remove(chosen[-1])
    return [candidates[index] for index in chosen]
