"""The bundled sample as each preset masks it, and what is known of each result."""

from collections.abc import Iterator
from dataclasses import dataclass

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.files.api import mask_array
from streamsam.runtime.sample import read_sample
from streamsam.settings import Settings


@dataclass(frozen=True)
class Version:
    settings: Settings
    sound: Samples | None  # at 16 kHz
    problem: str = ""  # why there is no sound


def versions(chosen: Settings, chosen_sound: Samples) -> Iterator[Version]:
    """One for each preset: `chosen_sound` for that of `chosen`, and the others with their defaults."""
    for preset in registry.presets():
        if preset.name == chosen.preset:
            yield Version(chosen, chosen_sound)
        elif preset in registry.offered():
            models = {field: chosen.options()[field] for field in registry.model_options(preset)}
            yield _masked(Settings(preset=preset.name, seed=chosen.seed, **models))


def _masked(settings: Settings) -> Version:
    try:
        return Version(settings, mask_array(read_sample(), SPEECH_RATE, **settings.used_options()))
    except StreamSamError as error:  # such as a model that has not been downloaded
        return Version(settings, None, str(error))
