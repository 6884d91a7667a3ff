"""The records of the presets that edit the speaker's own spectrum."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from streamsam.engines.options import CALIBRATION, DEVICE, GOAL, LATENCY, SEED, by_name, model_folder
from streamsam.engines.preset import IDENTITY, About, Preset
from streamsam.engines.spectral.options import HOLD_WEIGHT, LIMIT_DB, NOISE, NOISE_LEVEL, PHASE, STEPS
from streamsam.engines.spectral.plan import PRESETS, make_plan
from streamsam.engines.voices import DrawsVoices
from streamsam.errors import SettingsError

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples
    from streamsam.engines.protocol import Engine
    from streamsam.settings import Settings

DELAY = "44 ms"
_PGD_OPTIONS = (GOAL, DEVICE, model_folder(), STEPS, LIMIT_DB, HOLD_WEIGHT)
_PATH_OPTIONS = (SEED, LATENCY, PHASE, NOISE, NOISE_LEVEL)


class SpectralPreset(Preset):
    options = by_name(*_PGD_OPTIONS, *_PATH_OPTIONS)

    def check_options(self, settings: Settings) -> None:
        if settings.noise is None and self.about.only_adds_noise:
            raise SettingsError(f"the preset {self.name} without a noise would let the voice pass unmasked")
        if settings.noise is None and settings.noise_level is not None:
            raise SettingsError("noise_level needs a noise; name its kind")

    def attributes(self, settings: Settings) -> dict[str, tuple[str, ...]]:
        from streamsam.runtime.model import load_model

        return {**load_model(settings.model).heads, IDENTITY: ()}

    def check(self, settings: Settings) -> None:
        make_plan(settings)

    def digest(self, settings: Settings) -> str:
        from streamsam.runtime.model import load_model

        return load_model(settings.model).digest

    def build(self, settings: Settings, sample_rate: int) -> Engine:
        from streamsam.engines.spectral.engine import SpectralEngine

        return SpectralEngine(settings, sample_rate)

    def for_file(self, settings: Settings, sample_rate: int, preview: Iterable[Samples]) -> Engine:
        from streamsam.speech.speaker import calibrate

        if settings.calibration is None and self.uses_calibration(settings):
            settings = settings.changed(calibration=calibrate(preview, sample_rate))
        return self.build(settings, sample_rate)

    def needs_rebuild(self, old: Settings, new: Settings) -> bool:
        return new.preset not in PRESETS or new.latency != old.latency

    def changes_pitch(self, settings: Settings) -> bool:
        return make_plan(settings).shifts

    def uses_calibration(self, settings: Settings) -> bool:
        return make_plan(settings).shifts

    def idle_options(self, settings: Settings) -> list[str]:
        idle, hidden = super().idle_options(settings), {*settings.hide, IDENTITY}
        if settings.goal == "flip" and settings.hide == (IDENTITY,):  # which has no classes
            idle.append("goal")
        if settings.hold_weight is not None and self.attributes(settings).keys() <= hidden:
            idle.append("hold_weight")
        return idle


class Subtle(SpectralPreset):
    name = "subtle"
    about = About("Still sounds like you, and protects the least.", DELAY)
    cannot_hide = (IDENTITY,)


class Strong(SpectralPreset, DrawsVoices):
    name = "strong"
    about = About(
        "Reshapes your voice, with little delay.", DELAY, need="Sound natural, with the least delay"
    )
    options = by_name(*_PGD_OPTIONS, *_PATH_OPTIONS, CALIBRATION)

    def voice_traits(self, settings: Settings) -> tuple[float, ...]:
        from streamsam.engines.spectral.disguise import drawn_voice

        plan = make_plan(settings)
        return drawn_voice(plan, settings.seed or 0, plan.classes.get("gender")).traits if plan.shifts else ()

    def caveat(self, settings: Settings, attribute: str) -> str | None:
        if settings.model is None or attribute not in self.attributes(settings):
            return None
        if attribute in make_plan(settings.changed(hide=(*settings.hide, attribute))).reshaped:
            return None
        return "gets only small changes that are aimed at your own model"


class NoiseAlone(SpectralPreset):
    name = "none"
    about = About("Only adds the noise that you choose, for experiments.", DELAY, only_adds_noise=True)
    options = by_name(*_PATH_OPTIONS)

    def idle_options(self, settings: Settings) -> list[str]:
        return [] if settings.hide == self.default_hide else ["hide"]


SUBTLE, STRONG, NOISE_ALONE = Subtle(), Strong(), NoiseAlone()
