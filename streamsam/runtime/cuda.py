"""Finds out whether CUDA works, in a child process, since a library mismatch can kill the one that asks."""

import subprocess
import sys
from functools import cache

from streamsam.errors import StreamSamError
from streamsam.runtime.graph import CudaGraph, Graph
from streamsam.runtime.model import Model, load_model

PROBE_TIMEOUT_S = 120


@cache
def cuda_problem() -> str | None:
    """Why a graph cannot run on CUDA here, or None if it can."""
    command = [sys.executable, "-m", "streamsam.runtime.cuda"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=PROBE_TIMEOUT_S, check=False)
    except subprocess.TimeoutExpired:
        return f"starting CUDA took over {PROBE_TIMEOUT_S} s"
    if probe.returncode == 0:
        return None
    return (probe.stderr.strip().splitlines() or [f"starting CUDA crashed (status {probe.returncode})"])[-1]


def require_cuda() -> None:
    if problem := cuda_problem():
        raise StreamSamError(f"cannot use CUDA: {problem}")


def step_graph(model: Model, device: str, batch: int = 1) -> Graph:
    """The PGD step on `device`. One stream is faster on the CPU, so `auto` means the CPU."""
    if device != "cuda":
        return Graph(model, "step", batch)
    require_cuda()
    return CudaGraph(model, "step", batch)


if __name__ == "__main__":
    try:
        CudaGraph(load_model(), "step").run(3)
    except StreamSamError as error:
        sys.exit(" ".join(str(error).split()))
