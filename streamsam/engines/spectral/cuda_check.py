"""Checks the CUDA path against the CPU's and times both, on the bundled sample alone."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.stft import HOP, STRIDE, Slider
from streamsam.engines.spectral.engine import SpectralEngine
from streamsam.engines.spectral.plan import TUNING
from streamsam.runtime.cuda import step_graph
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import Model, load_model
from streamsam.runtime.sample import read_sample
from streamsam.speech.profiler import listen_graph

if TYPE_CHECKING:
    from streamsam.settings import Settings

STEP_TOLERANCE_DB = 0.01
SOUND_TOLERANCE = 0.25  # of the perturbation's size; rounding can send a sign step the other way
LONG_STEPS, BATCH = 15, 1024
WARM_UP_RUNS, TIMED_RUNS = 5, 1000


@dataclass(frozen=True)
class Timing:
    device: str
    streams: int
    steps: int
    median_ms: float
    p99_ms: float

    @property
    def times_real_time(self) -> float:
        return self.streams * 1000 / bands.LISTEN_RATE / self.median_ms


def step_inputs(model: Model, count: int) -> dict[str, Floats]:
    """The PGD step's inputs for `count` frames of the sample, each asked for every head's first class."""
    slider, ear, rows = Slider(), listen_graph(model), []
    for index, hop in enumerate(np.resize(read_sample()[SPEECH_RATE:], (count * STRIDE, HOP)).astype(float)):
        slider.push(hop)
        if (index + 1) % STRIDE == 0:
            bands.measure(slider.power, ear["bands"][0])
            rows.append((ear["bands"][0].copy(), ear["context"][0].copy()))
            ear.run()
    target = np.zeros(model.classes)
    target[[span.start for span in model.spans.values()]] = 1
    heard = dict(zip(("bands", "context"), map(np.array, zip(*rows, strict=True)), strict=True))
    return heard | {"target": target, "weight": np.ones(1), "bounds": np.array([0.5, 6.0, 0.01])}


def loaded_step(model: Model, device: str, streams: int) -> Graph:
    graph = step_graph(model, device, streams)
    for name, values in step_inputs(model, streams).items():
        graph[name][:] = values
    return graph


def step_difference_db(device: str) -> float:
    """How far the gains after three steps lie from the CPU's, at the 99.9th percentile."""
    graphs = [loaded_step(load_model(), where, BATCH) for where in ("cpu", device)]
    for graph in graphs:
        graph.run()
        graph.run(2)
    return float(np.percentile(abs(graphs[0]["gains"] - graphs[1]["gains"]), 99.9))


def sound_difference(on_device: Settings) -> float:
    """How far the masked sample lies from the CPU's, as a share of the CPU's change to it."""
    sample = read_sample()
    settings = on_device.changed(preset="subtle", goal="flip", seed=0)
    engines = [SpectralEngine(each, SPEECH_RATE) for each in (settings.changed(device="cpu"), settings)]
    expected, got = (engine.process(sample)[engine.latency_samples :] for engine in engines)
    return float(np.std(got - expected) / np.std(expected - sample[: len(expected)]))


def time_steps(device: str, streams: int, steps: int, frames: int) -> Timing:
    """Copies to and from the device are included."""
    graph, took = loaded_step(load_model(), device, streams), []
    for _ in range(WARM_UP_RUNS + frames):
        start = time.perf_counter()
        graph.run(steps)
        took.append(time.perf_counter() - start)
    median, p99 = 1000 * np.percentile(took[WARM_UP_RUNS:], [50, 99])
    return Timing(device, streams, steps, median, p99)


def timings(device: str) -> list[Timing]:
    usual = int(TUNING["subtle"]["steps"])
    cases = [(1, usual, TIMED_RUNS), (1, LONG_STEPS, TIMED_RUNS), (BATCH, usual, TIMED_RUNS // 20)]
    return [time_steps(where, *case) for case in cases for where in dict.fromkeys(["cpu", device])]
