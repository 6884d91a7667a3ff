"""Single timings for the benchmarks. Each is CPU time on one thread, so a busy machine adds little."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any
from unittest import mock

import numpy as np

from streamsam import Masker
from streamsam.dsp.limiter import Limiter
from streamsam.dsp.pghi import Phaser
from streamsam.dsp.samples import Samples
from streamsam.dsp.stft import OverlapAdd
from streamsam.dsp.streaming.intake import Intake
from streamsam.engines.spectral.filter import Filter
from streamsam.engines.spectral.pgd import Pgd
from streamsam.engines.spectral.shift import Shift
from streamsam.speech.analysis import Analysis
from streamsam.speech.speaker import Speaker

BLOCK_S = 0.01
Stages = dict[str, list[tuple[type, str]]]  # the methods that make up each
STAGES: Stages = {
    "resampling in": [(Intake, "hops")],
    "analysis and pitch": [(Analysis, "push"), (Speaker, "hear")],
    "shift": [(Shift, "process")],
    "filter": [(Filter, "listen"), (Filter, "apply")],
    "profiler": [(Pgd, "listen")],
    "PGD": [(Pgd, "attack"), (Pgd, "hold")],
    "PGHI and synthesis": [(Phaser, "push"), (OverlapAdd, "push"), (Limiter, "process")],
}


def seconds(work: Callable[[], object], runs: int) -> float:
    """The median, after one run to warm up."""
    took = []
    for _ in range(1 + runs):
        start = time.thread_time()
        work()
        took.append(time.thread_time() - start)
    return float(np.median(took[1:]))


def blocks(sound: Samples, sample_rate: int) -> list[Samples]:
    size = round(BLOCK_S * sample_rate)
    return [sound[start : start + size] for start in range(0, len(sound) - size + 1, size)]


def streaming(sound: Samples, sample_rate: int, **options: Any) -> dict[str, float]:
    """The engine's delay, its share of a core, and how long a block takes."""
    masker, took = Masker(sample_rate=sample_rate, seed=0, **options), []
    masker.process(sound[:sample_rate])
    for block in blocks(sound, sample_rate):
        start = time.thread_time()
        masker.process(block)
        took.append(time.thread_time() - start)
    return {
        "delay_ms": 1000 * masker.latency_samples / sample_rate,
        "load": float(np.mean(took)) / BLOCK_S,
        "p99_ms": 1000 * float(np.percentile(took, 99)),
    }


@contextmanager
def timing(stages: Stages) -> Iterator[dict[str, float]]:
    """Adds up the seconds that each stage takes."""
    spent_s = dict.fromkeys(stages, 0.0)

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*args: Any, **keywords: Any) -> Any:
            start = time.thread_time()
            result = method(*args, **keywords)
            spent_s[stage] += time.thread_time() - start
            return result

        return call

    with ExitStack() as patches:
        for stage, methods in stages.items():
            for owner, name in methods:
                patches.enter_context(mock.patch.object(owner, name, timed(stage, getattr(owner, name))))
        yield spent_s


def stage_shares(sound: Samples, sample_rate: int, **options: Any) -> dict[str, float]:
    masker = Masker(sample_rate=sample_rate, seed=0, **options)
    masker.process(sound[:sample_rate])
    with timing(STAGES | {"all": [(Masker, "process")]}) as spent_s:
        for block in blocks(sound, sample_rate):
            masker.process(block)
    shares = {stage: spent_s[stage] / spent_s["all"] for stage in STAGES}
    return shares | {"resampling out, and the rest": 1 - sum(shares.values())}
