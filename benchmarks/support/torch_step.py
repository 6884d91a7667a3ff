"""The streaming PGD step in torch, behind the interface of the exported graph, to time against it."""

import numpy as np
import torch
from torch import Tensor

from streamsam.engines.spectral.cuda_check import step_inputs
from streamsam.runtime.model import Model
from streamsam.training.profiler.attack import GAINS, Step, composite_loss, projected_step
from streamsam.training.profiler.network import FrameByFrame, ProfilerNet


class TorchStep:
    """The weights are random, which costs the same. On CUDA, all the steps are one captured graph."""

    def __init__(self, model: Model, device: str, streams: int, steps: int) -> None:
        self._step = Step(FrameByFrame(ProfilerNet(model.heads).eval())).requires_grad_(False).to(device)
        given = step_inputs(model, streams) | {"gains": np.zeros(GAINS), "offset": np.zeros(model.classes)}
        self._host = {name: torch.tensor(x).float().expand(streams, -1).clone() for name, x in given.items()}
        self._in = {name: x.to(device) for name, x in self._host.items()}
        self._steps, self._graph = steps, None
        if device == "cuda":
            with torch.cuda.stream(torch.cuda.Stream()):
                self._all_steps()
            torch.cuda.synchronize()
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):
                self._out = self._all_steps()

    def _all_steps(self) -> Tensor:
        step, x, gains = self._step, self._in, self._in["gains"]
        for _ in range(self._steps):
            gains = gains.detach().requires_grad_()
            logits = step.profiler.advance(torch.addmm(x["bands"], gains, step.spread), x["context"])[0]
            loss = composite_loss(logits + x["offset"], x["target"], x["weight"], step.siblings)
            (gradient,) = torch.autograd.grad(loss, gains)
            gains = projected_step(gains.detach(), gradient, *x["bounds"].split(1, dim=1))
        return gains

    def run(self) -> Tensor:
        if self._graph is None:
            return self._all_steps()
        for name, value in self._in.items():
            value.copy_(self._host[name])
        self._graph.replay()
        return self._out.cpu()
