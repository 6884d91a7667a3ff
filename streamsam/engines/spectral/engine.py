"""The engine that edits the speaker's own spectrum, frame by frame."""

from __future__ import annotations

import secrets
from dataclasses import replace
from typing import TYPE_CHECKING

from streamsam.calibration import Calibration
from streamsam.dsp.samples import Floats, Samples
from streamsam.engines.preset import RECOMMENDED
from streamsam.engines.protocol import Change, Engine
from streamsam.engines.spectral.chain import Chain
from streamsam.engines.spectral.clearance import Clearance
from streamsam.engines.spectral.noise import Noise
from streamsam.engines.spectral.plan import Plan, make_plan
from streamsam.engines.spectral.stream import Stream
from streamsam.engines.spectral.weaknesses import Weaknesses
from streamsam.errors import SettingsError
from streamsam.runtime.cuda import step_graph
from streamsam.speech.analysis import Analysis
from streamsam.speech.speaker import Speaker

if TYPE_CHECKING:
    from streamsam.settings import Settings


class SpectralEngine(Engine):
    def __init__(self, settings: Settings, sample_rate: int) -> None:
        self.settings, self.sample_rate = settings, sample_rate
        self._secret = secrets.randbits(128)
        self._plan, self._shedding = make_plan(settings), False
        self._step = step_graph(self._plan.model, settings.device)
        self.reset()
        self.latency_samples = self._stream.latency_samples

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._weaknesses.warnings(self._speaker, RECOMMENDED) if self._plan.shifts else ()

    @property
    def steps(self) -> int:
        return self._plan_in_force.steps

    @property
    def can_shed_load(self) -> bool:
        return self._plan.attacks and self.steps > 1

    def shed_load(self, on: bool) -> None:
        self._shedding = on
        self._chain: Chain = self._new_chain(before=self._chain)

    def process(self, block: Samples) -> Samples:
        return self._stream.process(block, self._mask, keep_phase=self._plan.keeps_phase, noise=self._noise)

    def prepare(self, settings: Settings) -> Change:
        if settings.latency != self.settings.latency:
            raise SettingsError("the delay cannot change mid-stream; make another Masker")
        plan, step, noise = make_plan(settings), self._step, _new_noise(settings)
        if plan.model is not self._plan.model or settings.device != self.settings.device:
            step = step_graph(plan.model, settings.device)
        Chain.load(plan)

        def change() -> None:
            old, self.settings, self._plan, self._step = self.settings, settings, plan, step
            self._chain = self._new_chain(before=self._chain)
            if (settings.noise, settings.noise_level) != (old.noise, old.noise_level):
                self._noise = noise
            if settings != old:
                self._weaknesses.forget_the_voice()
            if settings.calibration != old.calibration:
                self._speaker = Speaker(settings.calibration)

        return change

    def flush(self) -> Samples:
        tail = self.process(self._stream.rest())
        self.reset()
        return tail

    def reset(self) -> None:
        self._clearance, self._weaknesses = Clearance(), Weaknesses()
        self._speaker = Speaker(self.settings.calibration)
        self.discard()

    def discard(self) -> None:
        self._stream = Stream(self.sample_rate, self.settings.latency)
        self._noise = _new_noise(self.settings)
        self._chain = self._new_chain(before=None)

    def learned(self) -> Calibration | None:
        return self._speaker.calibration()

    @property
    def _plan_in_force(self) -> Plan:
        return replace(self._plan, steps=1) if self._shedding else self._plan

    def _new_chain(self, before: Chain | None) -> Chain:
        seed = self._secret if self.settings.seed is None else self.settings.seed
        return Chain(self._plan_in_force, seed, self._step, self._clearance, before)

    def _mask(self, frame: Analysis) -> Floats:
        self._speaker.hear(frame)
        power = self._chain.process(frame, self._speaker.habits)
        if self._plan.shifts:
            self._weaknesses.hear(frame, self._speaker, self._chain.shift_semitones)
        return power


def _new_noise(settings: Settings) -> Noise | None:
    seed = secrets.randbits(128) if settings.seed is None else settings.seed
    return Noise(settings.noise, settings.noise_level, seed) if settings.noise else None
