"""Masks the sound of all calls together, step by step, and takes no more calls than it can keep up with.

It runs on the event loop itself: the engines hold Python's lock for much of a step, so a thread would gain
little, and what arrives during a step waits in the sockets and makes the next batch.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any, Protocol

import numpy as np
from websockets import CloseCode

from streamsam.dsp.samples import Samples
from streamsam.engines.verdicts import exposure
from streamsam.masker import MaskerPool
from streamsam.pcm_stream import check_streamable
from streamsam.serve.capacity import STEP_S, Capacity, measure, pool_load
from streamsam.serve.limits import PACE, RATES_HZ, HangUp
from streamsam.settings import Settings

BURST_S = 0.2  # the most of a call that one step masks. So if steps take longer, calls fall behind
BUSY_STEP_S = 3 * STEP_S  # while steps take longer, no call is added
WATCHED_STEPS = 9  # their median counts, so that one pause of the process ends no call

log = logging.getLogger(__name__)


class Listener(Protocol):
    """Where the masked sound of a call goes."""

    def hear(self, masked: Samples) -> None: ...

    def hang_up(self, why: HangUp) -> None: ...


class Call:
    """Each message that is put in comes out whole, masked and in order, however the steps cut it."""

    def __init__(self, pool: MaskerPool, stream: int, listener: Listener) -> None:
        self.pool, self.stream, self.listener = pool, stream, listener
        self.raw: deque[Samples] = deque()
        self.is_ending = False
        self._lengths: deque[int] = deque()  # of the messages that have no answer yet
        self._masked = np.zeros(0, np.float32)
        self._allowance_s = BURST_S

    def put(self, samples: Samples) -> None:
        if len(samples):
            self.raw.append(samples)
            self._lengths.append(len(samples))

    def take(self, elapsed_s: float) -> Samples | None:
        """This call's share of a step. However fast its client sends, it costs the others little more."""
        self._allowance_s = min(BURST_S, self._allowance_s + PACE * elapsed_s)
        room, parts = int(min(self._allowance_s, 2 * max(elapsed_s, STEP_S)) * self.pool.sample_rate), []
        while self.raw and room > 0:
            samples = self.raw.popleft()
            if len(samples) > room:
                self.raw.appendleft(samples[room:])
            parts.append(samples[:room])
            room -= len(samples)
        self._allowance_s -= sum(map(len, parts)) / self.pool.sample_rate
        return np.concatenate(parts) if parts else None

    def answer(self, masked: Samples) -> None:
        self._masked = np.concatenate([self._masked, masked])
        while self._lengths and self._lengths[0] <= len(self._masked):
            length = self._lengths.popleft()
            self.listener.hear(self._masked[:length])
            self._masked = self._masked[length:]


class Switchboard:
    def __init__(
        self, settings: Settings, most_calls: int | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """Without `most_calls`, it measures how many it can carry, at the sample rate that costs most."""
        check_streamable(settings)
        self.settings, self._clock = settings, clock
        self._pools = {rate: self._new_pool(rate) for rate in RATES_HZ}
        load = partial(pool_load, self._pools[max(RATES_HZ)])
        load(1)  # loads what the first call would otherwise wait for
        self.capacity = measure(load) if most_calls is None else Capacity(most_calls)
        self._calls: dict[Call, None] = {}  # the oldest first
        self._took_s: deque[float] = deque(maxlen=WATCHED_STEPS)
        self._has_sound = asyncio.Event()
        self._stepped_at = self._waiting_since = clock()

    def __len__(self) -> int:
        return len(self._calls)

    def delays_ms(self) -> dict[int, float]:
        """By sample rate."""
        return {rate: round(1000 * pool.latency_samples / rate, 1) for rate, pool in self._pools.items()}

    def check_room(self, rate: int) -> None:
        rates = {rate} | {call.pool.sample_rate for call in self._calls}
        if not self.capacity.holds(len(self) + 1, len(rates)) or self._usual_step_s() > BUSY_STEP_S:
            raise HangUp(f"the server is full, with {len(self)} calls", CloseCode.TRY_AGAIN_LATER)

    def open(self, rate: int, listener: Listener, **options: Any) -> Call:
        self.check_room(rate)
        pool = self._pools[rate]
        self._calls[call := Call(pool, pool.add(**options), listener)] = None
        return call

    def put(self, call: Call, samples: Samples) -> None:
        call.put(samples)
        if not self._has_sound.is_set():
            self._waiting_since = self._clock()
        self._has_sound.set()

    def finish(self, call: Call) -> None:
        """End `call` once all of its sound is out. Silence pushes the last of it out, in the usual steps."""
        self.put(call, np.zeros(call.pool.latency_samples, np.float32))
        call.is_ending = True

    def close(self, call: Call, why: HangUp | None = None) -> None:
        """End `call` now, and forget its sound. A second time does nothing."""
        if call not in self._calls:
            return
        del self._calls[call]
        call.raw.clear()
        if call.pool is self._pools[call.pool.sample_rate]:  # or it has failed
            for warning in call.pool[call.stream].warnings:
                if warning != exposure(self.settings):  # which holds for all, and is said at the start
                    log.warning("In a call that has ended: %s", warning)
            call.pool.remove(call.stream)
        if not self._calls:
            self._took_s.clear()
        if why is not None:
            call.listener.hang_up(why)

    async def run(self) -> None:
        due = self._clock()
        while True:
            await self._has_sound.wait()
            due = max(due, self._clock())
            await asyncio.sleep(max(due - self._clock(), 0.0005))  # never 0, so that the sockets have a turn
            due += STEP_S
            self.step()

    def step(self) -> None:
        began = self._clock()
        due = min(began, max(self._waiting_since, self._stepped_at + STEP_S))
        elapsed_s, self._stepped_at = began - self._stepped_at, began
        batches: dict[MaskerPool, dict[Call, Samples]] = {}
        for call in self._calls:
            if (block := call.take(elapsed_s)) is not None:
                batches.setdefault(call.pool, {})[call] = block
        for pool, blocks in batches.items():
            self._mask(pool, blocks)
        for call in [call for call in self._calls if call.is_ending and not call.raw]:
            self.close(call, HangUp(code=CloseCode.NORMAL_CLOSURE))
        if not any(call.raw for call in self._calls):
            self._has_sound.clear()
        self._waiting_since = self._clock()
        if batches and self._calls:
            self._took_s.append(self._clock() - due)  # a step that the sockets held up is slow too
            self._shed_load()

    def _mask(self, pool: MaskerPool, blocks: dict[Call, Samples]) -> None:
        try:
            masked = pool.process({call.stream: block for call, block in blocks.items()})
        except Exception:
            log.exception("Masking failed, so the calls at %d Hz were ended.", pool.sample_rate)
            self._pools[pool.sample_rate] = self._new_pool(pool.sample_rate)
            for call in [call for call in self._calls if call.pool is pool]:
                self.close(call, HangUp("masking failed", CloseCode.INTERNAL_ERROR))
            return
        for call in blocks:
            call.answer(masked[call.stream])

    def _shed_load(self) -> None:
        """Something has taken the processor. Ending the newest calls is better than all falling behind."""
        if (step_s := self._usual_step_s()) > BURST_S:
            for call in list(self._calls)[math.floor(len(self) * BURST_S / step_s) :]:
                self.close(call, HangUp("the server cannot keep up", CloseCode.TRY_AGAIN_LATER))
            self._took_s.clear()

    def _usual_step_s(self) -> float:
        return median(self._took_s) if len(self._took_s) == WATCHED_STEPS else 0.0

    def _new_pool(self, rate: int) -> MaskerPool:
        return MaskerPool(sample_rate=rate, **self.settings.used_options())
