"""The bundled profiler, or a user's, as a listener: what does this voice sound like?"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.samples import Floats, check_sample_rate
from streamsam.dsp.stft import STRIDE, Slider
from streamsam.dsp.streaming.intake import Intake, pieces
from streamsam.errors import StreamSamError
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import Model, load_model

Reading = dict[str, dict[str, float]]


def best_guess(odds: dict[str, float]) -> str:
    """One attribute of a reading, such as "female (87%)"."""
    best = max(odds, key=odds.__getitem__)
    return f"{best} ({odds[best]:.0%})"


def listen_graph(model: Model, states: int = 1) -> Graph:
    graph = Graph(model, "listen", states)
    if graph["logits"].shape[1] != model.classes or graph["bands"].shape[1] != bands.BANDS:
        raise StreamSamError(f"the graphs in {model.folder} do not match its metadata")
    return graph


def remember(mean: Floats, evidence: float, logits: Floats, level_db: float) -> float:
    """A profiler's answer is the `mean` of its frames' logits, by loudness. Returns the weights' sum."""
    weight = bands.loudness(level_db)
    if weight:
        mean += weight / (evidence + weight) * (logits - mean)
    return evidence + weight


class ProfilerStream:
    """Follows one stream from a fresh state."""

    def __init__(self, model: Model, sample_rate: int, memory_s: float | None) -> None:
        self._model, self._graph = model, listen_graph(model)
        self._intake, self._slider = Intake(sample_rate), Slider()
        self._mean = np.zeros(model.classes)
        self._evidence, self._frames = 0.0, 0
        self._keep = 1.0 if memory_s is None else 1 - 1 / (memory_s * bands.LISTEN_RATE)

    def hear(self, block: Floats) -> None:
        bands_db, logits = self._graph["bands"][0], self._graph["logits"][0]
        for piece in pieces(block):
            for hop in self._intake.hops(piece):
                self._slider.push(hop)
                if self._frames % STRIDE == 0:
                    level_db = bands.measure(self._slider.power, bands_db)
                    self._graph.run()
                    self._evidence = remember(self._mean, self._evidence * self._keep, logits, level_db)
                self._frames += 1

    def reading(self) -> Reading | None:
        """Each class's probability, or None while there has been only silence."""
        if self._evidence < bands.loudness(bands.SILENT_LEVEL_DB + 1):
            return None
        reading = {}
        for name, span in self._model.spans.items():
            odds = np.exp(self._mean[span] - self._mean[span].max())
            reading[name] = dict(zip(self._model.heads[name], (odds / odds.sum()).tolist(), strict=True))
        return reading


class Profiler:
    def __init__(self, model: str | Path | None = None) -> None:
        self._model = load_model(model)
        self.heads = self._model.heads

    def listener(self, sample_rate: int, memory_s: float | None = 3.0) -> ProfilerStream:
        return ProfilerStream(self._model, check_sample_rate(sample_rate), memory_s)

    def read(self, blocks: Iterable[Floats], sample_rate: int) -> Reading | None:
        """The answer for a whole recording, given as mono blocks."""
        listener = self.listener(sample_rate, memory_s=None)
        for block in blocks:
            listener.hear(block)
        return listener.reading()
