"""How many calls one process can carry, measured on this computer with these settings."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from streamsam.engines.preset import buzz
from streamsam.masker import MaskerPool

STEP_S = 0.02  # the calls are masked together this often, as telephones send their packets
BUDGET = 0.7  # of a core. The rest is for calls that catch up, and for other programs
SOCKET_LOAD = 0.005  # of a core: an allowance for reading and writing one call's messages
MOST_CALLS = 1000
WARM_STEPS, TIMED_STEPS = 4, 12


@dataclass(frozen=True)
class Capacity:
    calls: int
    calls_per_rate: int = 0  # what each sample rate after the first costs, since it is a batch of its own

    def holds(self, calls: int, rates: int) -> bool:
        return calls + self.calls_per_rate * (rates - 1) <= self.calls


def measure(load: Callable[[int], float]) -> Capacity:
    """`load(n)` is the share of a core that n calls take. Batches make it less than n times that of one."""
    low = high = 1
    alone = low_load = high_load = load(1) + SOCKET_LOAD
    if alone > BUDGET:
        return Capacity(1)
    while high_load <= BUDGET:
        if high == MOST_CALLS:
            return Capacity(high, round(alone / high_load * high))
        low, low_load = high, high_load
        high = min(MOST_CALLS, 4 * low, max(2 * low, int(low * BUDGET / low_load)))
        high_load = load(high) + SOCKET_LOAD * high
    each = (high_load - low_load) / (high - low)
    return Capacity(low + int((BUDGET - low_load) / each), max(0, round(alone / each) - 1))


def pool_load(pool: MaskerPool, calls: int) -> float:
    """The share of a core that masking takes while all talk: CPU time, so other work adds little."""
    size, steps = round(STEP_S * pool.sample_rate), WARM_STEPS + TIMED_STEPS
    blocks = buzz((steps + 1) * STEP_S, pool.sample_rate)[: steps * size].reshape(steps, size)
    streams = [pool.add() for _ in range(calls)]
    pool.process(dict.fromkeys(streams[::2], blocks[0]))  # real calls are not in step with each other
    for step, block in enumerate(blocks):
        if step == WARM_STEPS:
            start = time.process_time()
        pool.process(dict.fromkeys(streams, block))
    spent = time.process_time() - start
    for stream in streams:
        pool.remove(stream)
    return spent / (TIMED_STEPS * STEP_S)
