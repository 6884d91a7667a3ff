"""A row of voices that clearly differ. Each user's row is drawn afresh, so no two users share a voice."""

from dataclasses import dataclass

from streamsam_gui.presets import preset_of

from streamsam.engines.voices import voice_traits
from streamsam.live.control.voices import seed_for
from streamsam.settings import Settings

HEIGHTS = {"Low": 0.0, "Middle": 0.5, "High": 1.0}  # places among the drawn voices, by pitch
SHADES = {"dark": -0.6, "bright": 0.6}  # timbres
DRAWN, NEIGHBOURS = 96, 12


@dataclass(frozen=True)
class Candidate:
    seed: int
    pitch: float = 0.0
    timbre: float = 0.0
    description: str = ""


def can_adjust(settings: Settings) -> bool:
    return {"pitch", "timbre"} <= preset_of(settings).options.keys()


def draw_row(settings: Settings) -> dict[tuple[str, str], Candidate]:
    """By height and shade. Among voices of like pitch, the dark one has the longest vocal tract."""
    plain, preset = settings.changed(pitch=None, timbre=None), preset_of(settings)
    seeds = [seed_for(None) for _ in range(DRAWN)]
    traits = {seed: voice_traits(preset, plain.changed(seed=seed)) for seed in seeds}  # pitch, then formants
    seeds.sort(key=lambda seed: traits[seed][0])
    voices = {}
    for height, place in HEIGHTS.items():
        start = round(place * (DRAWN - NEIGHBOURS))
        alike = sorted(seeds[start : start + NEIGHBOURS], key=lambda seed: traits[seed][1])
        for (shade, timbre), seed in zip(SHADES.items(), (alike[0], alike[-1]), strict=True):
            voices[height, shade] = Candidate(seed, timbre=timbre, description=f"{height} and {shade}")
    return voices
