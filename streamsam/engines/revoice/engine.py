"""The revoice engine. Its streams are rows of one state, and no sample passes from hearing to speaking."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, cast

import numpy as np

from streamsam.dsp.draws import generator
from streamsam.dsp.samples import Floats, Samples
from streamsam.dsp.streaming.intake import mono_floats
from streamsam.dsp.streaming.row_path import RowPath
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.preset import Preset
from streamsam.engines.protocol import Change, Engine
from streamsam.engines.revoice import vocoder
from streamsam.engines.revoice.bystanders import CALL_MARGIN_DB, RECORDING_MARGIN_DB
from streamsam.engines.revoice.choices import Choices, Register
from streamsam.engines.revoice.features import ENVELOPE, FRAME, LOG_PITCH, SAMPLE_RATE_HZ, Features
from streamsam.engines.revoice.hearing import Crossing, Hearing
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.voices import (
    REGISTERS,
    TRAINED_LOG_PITCH,
    TRAINED_SPREAD,
    DrawnVoice,
    draw_voice,
)
from streamsam.engines.revoice.weights import weights_folder
from streamsam.errors import SettingsError, StreamSamError

if TYPE_CHECKING:
    from streamsam.settings import Settings

RECORDING_STEP_S = 0.48  # one hop at a time, the network spends most of its time fetching its weights

Voices = Mapping[Register, DrawnVoice]


class RevoiceRows:
    """A step has one length, however much sound is waiting, since another would round differently."""

    def __init__(self, preset: Preset, settings: Settings, sample_rate: int, *, recordings: bool) -> None:
        preset.check(settings)
        self.preset, self.sample_rate, self._settings = preset, sample_rate, settings
        self._network = Network(weights_folder(settings.model), settings.device)
        hop, most_hops = self._network.description.hop, self._network.description.most_hops
        hops = min(round(RECORDING_STEP_S * SAMPLE_RATE_HZ / hop), most_hops) if recordings else 1
        self._sound, self._speaker, self._choice = RowState(), RowState(), RowState()
        self.path = RowPath(self._sound, sample_rate, rate=SAMPLE_RATE_HZ, hop=hop, hops=hops)
        margin_db = RECORDING_MARGIN_DB if recordings else CALL_MARGIN_DB
        self.hearing = Hearing(self._network, self._sound, self._speaker, margin_db)
        self._vocoder = vocoder.Vocoder(self._sound)
        self._chosen, self._voices = self._choice.column(None, object), self._choice.column(None, object)
        self._free: list[int] = []
        self.step_samples = self.path.step_samples

    def add(self, settings: Settings, preview: Iterable[Samples] = ()) -> RevoiceEngine:
        if self.preset.needs_rebuild(self._settings, settings.changed(latency=self._settings.latency)):
            raise SettingsError("the streams of a pool share one model and device; make another MaskerPool")
        return RevoiceEngine(self, settings)

    def process(self, blocks: Mapping[Engine, Samples]) -> dict[Engine, Samples]:
        rows = {engine: cast(RevoiceEngine, engine).row for engine in blocks}
        outs = self.path.process(
            {row: mono_floats(blocks[engine]) for engine, row in rows.items()}, self._step
        )
        return {engine: outs[row] for engine, row in rows.items()}

    def latency_samples(self, latency: str) -> int:
        return self.path.latency_samples(
            self._network.description.look_aheads[latency] * FRAME + vocoder.DELAY
        )

    def take_row(self) -> int:
        if not self._free:
            before = len(self._chosen.values)
            count = before + 1 + before // 8  # growing copies every row, and a spare row costs memory
            self._network.resize(count)
            for state in self._sound, self._speaker, self._choice:
                state.grow(count)
            self._free = list(reversed(range(before, count)))
        return self._free.pop()

    def choose(self, row: int, settings: Settings, voices: Voices) -> None:
        before, self._chosen[row], self._voices[row] = self._chosen[row], settings, voices
        if before and before.calibration != settings.calibration:
            self.hearing.calibrate(row, settings)

    def restart(self, row: int, seed: int, *, same_speaker: bool) -> None:
        self._forget(row, self._sound, *([] if same_speaker else [self._speaker]))
        self._vocoder.seed(row, generator(seed, "revoice noise"))

    def free(self, row: int) -> None:
        self._forget(row, self._sound, self._speaker, self._choice)
        self._free.append(row)

    def _forget(self, row: int, *states: RowState) -> None:
        self.hearing.discard(row)
        for state in states:
            state.clear(row)

    def _step(self, rows: RowNumbers, sound: Floats) -> Samples:
        return self._speak(rows, self.hearing.hear(rows, sound, self._chosen[rows]))

    def _speak(self, rows: RowNumbers, heard: list[list[Crossing]]) -> Samples:
        """The only side that makes the output."""
        spoken = [
            np.concatenate(
                [voices[crossing.register].apply(_with_prosody(crossing)) for crossing in crossings]
            )
            for crossings, voices in zip(heard, self._voices[rows], strict=True)
        ]
        return self._vocoder.speak(rows, np.array(spoken))


def _with_prosody(crossing: Crossing) -> Features:
    features = crossing.features.copy()
    if crossing.intonation is not None:
        features[:, LOG_PITCH] = TRAINED_LOG_PITCH + TRAINED_SPREAD * crossing.intonation
    if crossing.loudness_db is not None:
        features[:, ENVELOPE] += np.log(10) / 10 * crossing.loudness_db
    return features


class RevoiceEngine(Engine):
    """One row."""

    def __init__(self, rows: RevoiceRows, settings: Settings) -> None:
        self._rows, self.sample_rate, self._secret = rows, rows.sample_rate, secrets.randbits(128)
        change = self.prepare(settings)  # before a row is taken, since it may refuse
        self._row: int | None = rows.take_row()
        self.latency_samples = rows.latency_samples(settings.latency)
        change()
        self.reset()

    @property
    def row(self) -> int:
        if self._row is None:  # or it would be heard in the next caller's stream
            raise StreamSamError("this stream has ended")
        return self._row

    @property
    def warnings(self) -> tuple[str, ...]:
        row = self._row
        return () if row is None else self._rows.hearing.warnings(row)

    def process(self, block: Samples) -> Samples:
        return self._rows.process({self: block})[self]

    def prepare(self, settings: Settings) -> Change:
        self._rows.preset.check(settings)
        seed, choices = self._secret if settings.seed is None else settings.seed, Choices.of(settings)
        drawn = {
            register: draw_voice(seed, register, settings.pitch, settings.timbre)
            for register in set(map(choices.register, REGISTERS))
        }
        voices = {heard: drawn[choices.register(heard)] for heard in REGISTERS}

        def change() -> None:
            self._rows.choose(self.row, settings, voices)
            self.settings, self._seed = settings, seed

        return change

    def flush(self) -> Samples:
        tail = self.process(self._rows.path.rest(self.row, self.latency_samples))
        self.reset()
        return tail

    def reset(self) -> None:
        self._rows.restart(self.row, self._seed, same_speaker=False)

    def discard(self) -> None:
        self._rows.restart(self.row, self._seed, same_speaker=True)

    def close(self) -> None:
        row, self._row = self._row, None
        if row is not None:
            self._rows.free(row)
