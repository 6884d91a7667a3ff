"""Sends each person's sound through a stream of their own, and mixes in what is kept, and the bleeps."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamsam.driver import Driver
from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.engines.protocol import Engine
from streamsam.files.interview.timeline import gain

TONE_HZ, TONE_PEAK = 1000, 0.1

Parts = Iterator[tuple[Samples, list[Samples]]]  # of each block: what is kept, and each lane's sound


@dataclass(frozen=True)
class Lane:
    """One voice's part of the recording."""

    engine: Engine  # of the driver
    channels: slice  # it hears their mix, and speaks on each
    gate: np.ndarray  # the steps that it hears


@dataclass(frozen=True)
class Mix:
    driver: Driver
    lanes: Sequence[Lane]
    kept: np.ndarray  # the steps that stay as recorded,
    kept_channels: np.ndarray  # on the channels with a true flag here
    bleeps: np.ndarray
    fixed_delay: bool  # of the engines: what they say at one moment is what they heard then

    def blocks(self, blocks: Iterable[Samples], name: str) -> Iterator[Samples]:
        """The finished (frames, channels) blocks, in step with the input. Warnings go under `name`."""
        kept, voices = _Queue(len(self.kept_channels)), [_Queue(1) for _ in self.lanes]
        unbleeped = ~self.bleeps
        for raw, outputs in self._run(self._routed(blocks, unbleeped), name):
            kept.put(raw)
            for voice, output in zip(voices, outputs, strict=True):
                voice.put(output[:, None])
            count = min(voice.count for voice in voices) if len(raw) else kept.count  # no more is coming
            span = kept.given, count, self.driver.sample_rate
            time_s, out = (kept.given + np.arange(count)) / self.driver.sample_rate, kept.take(count)
            for lane, voice in zip(self.lanes, voices, strict=True):
                out[:, lane.channels] += voice.take(count)
            if self.fixed_delay:
                out *= gain(unbleeped, *span)[:, None]
            out += (TONE_PEAK * gain(self.bleeps, *span) * np.sin(2 * np.pi * TONE_HZ * time_s))[:, None]
            yield out.clip(-1, 1)

    def _routed(self, blocks: Iterable[Samples], unbleeped: np.ndarray) -> Parts:
        """What each lane hears."""
        downmixes, taken, shut = [Downmix() for _ in self.lanes], 0, [~lane.gate for lane in self.lanes]
        for block in filter(len, blocks):
            span, taken = (taken, len(block), self.driver.sample_rate), taken + len(block)
            block = block * gain(unbleeped, *span)[:, None]  # or an engine could say the word late
            sources = [
                mix.process(block[:, lane.channels]) for mix, lane in zip(downmixes, self.lanes, strict=True)
            ]
            heard = [sound * (1 - gain(flags, *span)) for sound, flags in zip(sources, shut, strict=True)]
            yield block * gain(self.kept, *span)[:, None] * self.kept_channels, heard

    def _run(self, routed: Parts, name: str) -> Parts:
        """What each lane says. The last part keeps nothing, and has what was still inside the engines."""
        streams = [lane.engine for lane in self.lanes]
        with self.driver as driver:
            for raw, heard in routed:
                said = driver.process(
                    {each: x.astype(np.float32) for each, x in zip(streams, heard, strict=True)}
                )
                yield raw, [said[each] for each in streams]
            tails = driver.finish(name)
        yield np.zeros((0, len(self.kept_channels)), np.float32), [tails[each] for each in streams]


class _Queue:
    """(frames, channels), first in and first out. Silence follows its end."""

    def __init__(self, channels: int) -> None:
        self.count = self.given = 0
        self._channels = channels
        self._blocks: deque[Samples] = deque()

    def put(self, block: Samples) -> None:
        self._blocks.append(block)
        self.count += len(block)

    def take(self, count: int) -> Samples:
        out, filled = np.zeros((count, self._channels), np.float32), 0
        while self._blocks and filled < count:
            now, later = np.split(self._blocks.popleft(), [count - filled])
            out[filled : filled + len(now)] = now
            filled += len(now)
            if len(later):
                self._blocks.appendleft(later)
        self.count, self.given = self.count - filled, self.given + count
        return out
