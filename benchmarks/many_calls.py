"""What a call of revoice costs in a MaskerPool, alone and among others, in processor time and in memory.

python -m benchmarks.many_calls --out DIR [--corpus PATH] [--quick]

Without a corpus it uses the bundled sample.
"""

import sys
import tracemalloc
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import psutil

from benchmarks.latency import speech
from benchmarks.support import speed
from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam import MaskerPool
from streamsam.dsp.samples import Samples
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.noises import NoiseGate
from streamsam.engines.revoice.vocoder import Vocoder
from streamsam.engines.revoice.weights import BUNDLED_WEIGHTS, weights_digest
from streamsam.evaluation.material.cache import package_digest

CALLS, SECONDS, BLOCK_S = 32, 4, 0.02
RATES_HZ = (8_000, 48_000)
STAGES: speed.Stages = {
    "all": [(MaskerPool, "process")],
    "network": [(Network, "hear")],
    "vocoder": [(Vocoder, "speak")],
    "speech detector": [(NoiseGate, "is_open")],
}


def load(sound: Samples, sample_rate: int, calls: int, seconds: float) -> Result:
    """Each stage's share of a core, for each call. All talk without a break, each from another place."""
    pool, size = MaskerPool(sample_rate=sample_rate), round(BLOCK_S * sample_rate)
    sounds = {pool.add(seed=call): np.roll(sound, call * len(sound) // calls) for call in range(calls)}
    pool.process({stream: one[-10 * size :] for stream, one in sounds.items()})
    starts = range(0, round(seconds * sample_rate), size)
    with speed.timing(STAGES) as spent_s:
        for start in starts:
            pool.process({stream: one[start : start + size] for stream, one in sounds.items()})
    return {stage: spent_s[stage] / (calls * len(starts) * BLOCK_S) for stage in STAGES}


def megabytes(sound: Samples, sample_rate: int, calls: int) -> Result:
    """For each call, from `calls` to twice as many, so that what all of them share is left out."""
    pool, resident = MaskerPool(sample_rate=sample_rate), []
    for _ in range(2):
        for _ in range(calls):
            pool.add()
        pool.process(dict.fromkeys(pool, sound))
        resident.append(psutil.Process().memory_info().rss)
    network = Network(BUNDLED_WEIGHTS)
    tracemalloc.start()
    network.resize(calls)
    state_bytes, _ = tracemalloc.get_traced_memory()
    return {"all": (resident[1] - resident[0]) / calls / 1e6, "network": state_bytes / calls / 1e6}


def memory(sound: Samples, calls: int) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(megabytes, sound[: RATES_HZ[0] // 2], RATES_HZ[0], calls).result()


def measure(run: Run) -> Result:
    calls, seconds = (2, 0.2) if run.quick else (CALLS, SECONDS)
    sounds, source = {rate: speech(run, rate) for rate in RATES_HZ}, (package_digest(), weights_digest(None))
    loads = [
        {"rate_hz": rate, "calls": count}
        | run.step(f"{count} at {rate}", partial(load, sounds[rate], rate, count, length_s), source)
        for rate in RATES_HZ
        for count, length_s in ((1, 4 * seconds), (calls, seconds))
    ]
    return {
        "loads": loads,
        "megabytes": run.step("memory", partial(memory, sounds[RATES_HZ[0]], calls), source),
    }


def tables(result: Result) -> dict[str, str]:
    header = ["calls", "share of a core for each", "of that, the network"]
    loads = [
        [f"{x['calls']} at {x['rate_hz'] // 1000} kHz", f"{x['all']:.2f}", f"{x['network']:.2f}"]
        for x in result["loads"]
    ]
    return {
        "Many calls: load": markdown_table(header, loads),
        "Many calls: memory": markdown_table(["MB for each call"], [[f"{result['megabytes']['all']:.1f}"]]),
    }


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Measure many calls in one process.", needs_corpus=False)
    return main("many_calls", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
