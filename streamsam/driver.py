"""Runs the engines of recordings, and takes their delay out, so that output and input are in step."""

import logging
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.engines.protocol import Engine
from streamsam.engines.rows import Rows, make_rows
from streamsam.settings import Settings

RINGING_S = 0.1  # an engine runs this long past its delay before it rests

log = logging.getLogger(__name__)


class Driver:
    """Any number of mono streams of one preset. Each goes by its engine. Leaving `with` closes them all."""

    def __init__(
        self, settings: Settings, sample_rate: int, rows: Rows | None = None, *, rests: bool = False
    ) -> None:
        """`rows` replaces the preset's own for recordings. If it `rests`, engines skip long silences."""
        self.sample_rate, self._rests = sample_rate, rests
        self.rows = rows or make_rows(registry.get(settings.preset), settings, sample_rate, recordings=True)
        self._streams: dict[Engine, _Stream] = {}
        self._own: set[Engine] = set()  # those that `rows` steps

    def add(self, settings: Settings, preview: Iterable[Samples] = ()) -> Engine:
        """Start a stream. `preview` is its sound again, and is read only as far as it helps."""
        self._own.add(engine := self.rows.add(settings, preview))
        return self.adopt(engine)

    def adopt(self, engine: Engine) -> Engine:
        """Run an engine that was built elsewhere as one more stream."""
        self._streams[engine] = _Stream(engine.latency_samples, self.sample_rate, rests=self._rests)
        return engine

    def process(self, blocks: Mapping[Engine, Samples]) -> dict[Engine, Samples]:
        """What each stream says next, which is shorter than its block until the delay has passed."""
        due = {engine: self._streams[engine].due(block) for engine, block in blocks.items()}
        due = {engine: sound for engine, sound in due.items() if len(sound)}
        said = self.rows.process({engine: sound for engine, sound in due.items() if engine in self._own})
        said |= {engine: engine.process(sound) for engine, sound in due.items() if engine not in self._own}
        return {
            engine: self._streams[engine].placed(said.get(engine), len(blocks[engine])) for engine in blocks
        }

    def finish(self, name: str | None = None) -> dict[Engine, Samples]:
        """End every stream, and give the rest of its sound. With a `name`, warnings are logged under it."""
        if name is not None:  # first, since flushing makes the engines forget them
            for warning in dict.fromkeys(text for engine in self._streams for text in engine.warnings):
                log.warning("%s: %s", name, warning)
        tails = {engine: stream.undelayed(engine.flush()) for engine, stream in self._streams.items()}
        self.close()
        return tails

    def close(self) -> None:
        self._own.clear()
        while self._streams:
            self._streams.popitem()[0].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Stream:
    """How much of one engine's delay is left to drop, and which of its input it may skip."""

    def __init__(self, latency_samples: int, sample_rate: int, *, rests: bool) -> None:
        self._rests, self._delay = rests, latency_samples
        self._busy_for = 0  # more samples, until all that went in has come out
        self._run_on = latency_samples + round(RINGING_S * sample_rate)
        self._due = slice(0)

    def due(self, block: Samples) -> Samples:
        """The part of `block` that the stream must hear."""
        sounds = np.flatnonzero(block)
        start = 0 if self._busy_for or not self._rests else sounds[0] if len(sounds) else len(block)
        if len(sounds):
            self._busy_for = sounds[-1] + 1 + self._run_on
        self._due = slice(start, min(self._busy_for, len(block)) if self._rests else len(block))
        self._busy_for = max(0, self._busy_for - len(block))
        return block[self._due]

    def placed(self, said: Samples | None, length: int) -> Samples:
        """The stream's answer to `due`, as a whole block."""
        out = np.zeros(length, np.float32)
        if said is not None:
            out[self._due] = said
        return self.undelayed(out)

    def undelayed(self, out: Samples) -> Samples:
        dropped = min(self._delay, len(out))
        self._delay -= dropped
        return out[dropped:]
