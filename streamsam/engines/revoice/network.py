"""From sound to the features of the trained voice, for any number of streams."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime as ort
from numpy.typing import ArrayLike

from streamsam.dsp.samples import Samples
from streamsam.engines.revoice.features import Features
from streamsam.engines.revoice.weights import damaged, digest, read_description, step_file
from streamsam.errors import StreamSamError
from streamsam.runtime.cuda import require_cuda
from streamsam.runtime.graph import open_session
from streamsam.runtime.rows import RowGraph

CPU_HOPS_AT_ONCE = 16  # over all streams; more would no longer fit in the processor's cache


class Network:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        """It starts with one row. Any `device` but "cuda" means the CPU."""
        file = step_file(folder)
        self.description, self._on_gpu = read_description(file), device == "cuda"
        if self._on_gpu:
            require_cuda()
        session = _session(file, self.description.digest, self._on_gpu)
        self._graph = RowGraph(session, on_gpu=self._on_gpu)
        self._lateness = {latency: number for number, latency in enumerate(self.description.look_aheads)}

    def resize(self, rows: int) -> None:
        """Rows that stay keep their past, and new ones have none."""
        self._graph.resize(rows)

    def clear(self, rows: ArrayLike) -> None:
        self._graph.clear(rows)

    def hear(self, sound: Samples, rows: ArrayLike, latencies: Sequence[str]) -> Features:
        """(rows, hops * hop) -> (rows, frames, 84), late by each row's look-ahead. Other rows wait."""
        inputs: dict[str, np.ndarray] = {
            "sound": np.ascontiguousarray(sound, np.float32),
            "rows": np.ascontiguousarray(rows, np.int64),
            "lateness": np.array([self._lateness[latency] for latency in latencies], np.int64),
        }
        hops = sound.shape[1] // self.description.hop
        if not 1 <= hops <= self.description.most_hops:
            raise ValueError(f"the step takes 1 to {self.description.most_hops} hops, not {hops}")
        size = len(sound) if self._on_gpu else max(1, CPU_HOPS_AT_ONCE // hops)
        groups = ({n: x[at : at + size] for n, x in inputs.items()} for at in range(0, len(sound), size))
        features = np.concatenate(
            [self._graph.run(group, "features")[0] for group in groups], dtype=np.float64
        )
        if not np.isfinite(features).all():
            raise StreamSamError(
                "revoice's network gave numbers that are not finite; its weights are damaged"
            )
        return features


@lru_cache(maxsize=4)
def _session(file: Path, expected_digest: str, on_gpu: bool) -> ort.InferenceSession:
    """All streams share it, and so its weights. Verdicts go by the digest, so that must be true."""
    description = read_description(file)
    content = file.read_bytes()
    if digest(memoryview(content)[: description.graph_bytes]) != expected_digest:
        raise damaged(file)
    return open_session(file, on_gpu=on_gpu)
