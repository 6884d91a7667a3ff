"""The record of the revoice preset."""

from __future__ import annotations

from math import log2
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamsam.engines.options import CALIBRATION, DEVICE, GOAL, LATENCY, SEED, by_name, model_folder
from streamsam.engines.preset import EVERYTHING, IDENTITY, About
from streamsam.engines.revoice.choices import OR_STRONG, Choices
from streamsam.engines.revoice.weights import FOLDER, describe, weights_digest
from streamsam.engines.rows import PresetWithRows, Rows
from streamsam.engines.voices import PITCH, TIMBRE, DrawsVoices
from streamsam.errors import SettingsError

if TYPE_CHECKING:
    from streamsam.settings import Settings


class Revoice(PresetWithRows, DrawsVoices):
    name = "revoice"
    about = About(
        "Says your words again in another voice, with your timing. None of your own sound gets through.",
        delay="113 ms",
        need="Make me harder to recognise",
    )
    default_hide = EVERYTHING
    always_hides = ("age", IDENTITY)  # nothing of either is ever put back
    options = by_name(GOAL, SEED, PITCH, TIMBRE, LATENCY, DEVICE, model_folder(), CALIBRATION)
    mixes_channels = True  # two engines would drift apart in phase, and sound like a chorus

    def digest(self, settings: Settings) -> str:
        return weights_digest(settings.model)

    def rows(self, settings: Settings, sample_rate: int, *, recordings: bool) -> Rows:
        from streamsam.engines.revoice.engine import RevoiceRows

        return RevoiceRows(self, settings, sample_rate, recordings=recordings)

    def check(self, settings: Settings) -> None:
        description = describe(settings.model)
        if settings.model is not None and not (Path(settings.model).expanduser() / FOLDER).exists():
            raise SettingsError(
                f"{settings.model} has no weights for revoice; leave --model out, {OR_STRONG}"
            )
        super().check(settings)
        Choices.of(settings)
        if settings.latency not in description.look_aheads:
            raise SettingsError(
                f"these weights for revoice were not trained for --latency {settings.latency}; "
                f"leave it out, {OR_STRONG}"
            )

    def needs_rebuild(self, old: Settings, new: Settings) -> bool:
        before, after = ((one.model, one.latency, one.device == "cuda") for one in (old, new))
        return super().needs_rebuild(old, new) or before != after

    def uses_calibration(self, settings: Settings) -> bool:
        return Choices.of(settings).keeps_any

    def verdict_key(self, settings: Settings) -> dict[str, Any]:
        """Naming accent changes nothing in the sound."""
        return super().verdict_key(settings.changed(hide=(*settings.hide, "accent")))

    def voice_traits(self, settings: Settings) -> tuple[float, ...]:
        """The drawn voice, in steps that are easy to hear: two semitones, and 5% of the vocal tract."""
        from streamsam.engines.revoice.voices import draw_voice

        register = Choices.of(settings).register("low")
        voice = draw_voice(settings.seed or 0, register, settings.pitch, settings.timbre)
        return 6 * log2(voice.pitch_hz), 14 * log2(voice.formant_scale)


REVOICE = Revoice()
