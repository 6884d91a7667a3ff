"""Checks revoice on the GPU against the CPU and times both, on the bundled sample alone."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.revoice.engine import RevoiceRows
from streamsam.engines.revoice.features import ENVELOPE
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.preset import REVOICE
from streamsam.engines.revoice.weights import BUNDLED_WEIGHTS
from streamsam.runtime.sample import read_sample

if TYPE_CHECKING:
    from streamsam.settings import Settings

TOLERANCE_DB = 0.5  # the CPU rounds the inputs of matrix products to 8 bits, and the GPU does not
COMPARED_HOPS = 90  # more than the network remembers
CPU_CALLS, GPU_CALLS = (1, 32), (1, 32, 1_000)
WARM_UP_STEPS, TIMED_STEPS = 3, 25


def envelope_difference_db(device: str) -> float:
    """How far the features of two streams lie from the CPU's, in the mean. One waits, and starts again."""
    envelopes = []
    for where in ("cpu", device):
        network, heard = Network(BUNDLED_WEIGHTS, where), []
        network.resize(2)
        hops = np.resize(read_sample()[SPEECH_RATE:], (2, COMPARED_HOPS, network.description.hop))
        for number in range(COMPARED_HOPS):
            rows = [1, 0] if number % 4 else [1]
            if number == COMPARED_HOPS // 2:
                network.clear([0])
            heard.append(network.hear(hops[rows, number], rows, ["normal"] * len(rows)))
        envelopes.append(np.concatenate(heard)[..., ENVELOPE])
    return float(10 / np.log(10) * np.abs(envelopes[0] - envelopes[1]).mean())


def load(settings: Settings, calls: int) -> float:
    """The time that masking takes, as a share of the sound's: under 1 keeps up. It includes the vocoder."""
    rows = RevoiceRows(REVOICE, settings, SPEECH_RATE, recordings=False)
    engines, took = [rows.add(settings) for _ in range(calls)], []
    for block in np.resize(read_sample()[SPEECH_RATE:], (WARM_UP_STEPS + TIMED_STEPS, rows.step_samples)):
        start = time.perf_counter()
        rows.process(dict.fromkeys(engines, block))
        took.append(time.perf_counter() - start)
    return float(np.mean(took[WARM_UP_STEPS:]) * SPEECH_RATE / rows.step_samples)


def loads(on_device: Settings) -> dict[tuple[str, int], float]:
    counts = {on_device.device: GPU_CALLS} | {"cpu": CPU_CALLS}
    settings = {where: on_device.changed(preset=REVOICE.name, device=where) for where in counts}
    return {(where, calls): load(settings[where], calls) for where in counts for calls in counts[where]}
