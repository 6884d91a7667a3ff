"""A whole preset in one file: it hums as loudly as the speaker talks, at a pitch that the seed draws.

Use it `with toy_preset():`. For a child, `python -m tests.toy_preset ARGS` is `streamsam ARGS` with it.
"""

import secrets
from unittest import mock

import numpy as np

from streamsam.dsp.draws import generator
from streamsam.dsp.streaming.fixed_delay import FixedDelay
from streamsam.engines import registry
from streamsam.engines.options import SEED, by_name
from streamsam.engines.preset import About, Preset
from streamsam.engines.protocol import Engine

TOY_RATE, TOY_HOP = 24_000, 240
TOY_WARNING = "The toy has heard a loud sound."


def toy_pitch_hz(seed):
    return float(generator(seed, "toy").uniform(900, 1500))


class ToyEngine(Engine):
    def __init__(self, settings, sample_rate):
        self.sample_rate, self._secret = sample_rate, secrets.randbits(64)
        self.prepare(settings)()
        self.reset()
        self.latency_samples = self._path.latency_samples

    @property
    def warnings(self):
        return (TOY_WARNING,) if self._loudest > 0.9 else ()

    def process(self, block):
        return self._path.process(block, self._hum)

    def prepare(self, settings):
        TOY.check(settings)
        pitch_hz = toy_pitch_hz(self._secret if settings.seed is None else settings.seed)

        def change():
            self.settings, self._pitch_hz = settings, pitch_hz

        return change

    def reset(self):
        self._loudest = 0.0
        self.discard()

    def discard(self):
        self._path = FixedDelay(self.sample_rate, rate=TOY_RATE, hop=TOY_HOP, delay=0)
        self._done = 0

    def _hum(self, hops):
        time = (self._done + np.arange(hops.size).reshape(hops.shape)) / TOY_RATE
        self._done += hops.size
        self._loudest = max(self._loudest, np.abs(hops).max())
        return np.sqrt(2) * hops.std(axis=1, keepdims=True) * np.sin(2 * np.pi * self._pitch_hz * time)


class Toy(Preset):
    name = "toy"
    about = About("Hums in place of your words.", delay="13 ms")
    default_hide = ("age", "identity")
    always_hides = ("identity",)
    options = by_name(SEED)
    draws_voice = True

    def digest(self, settings):
        return "toy-1"

    def build(self, settings, sample_rate):
        return ToyEngine(settings, sample_rate)


TOY = Toy()


def registered(preset):
    """Add a preset to this process for a while."""
    return mock.patch.dict(registry._RECORDS, {preset.name: preset})


def toy_preset():
    return registered(TOY)


if __name__ == "__main__":
    from streamsam.cli.main import main

    with toy_preset():
        raise SystemExit(main())
