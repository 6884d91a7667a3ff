"""Muon (Jordan et al., 2024). torch's own always computes in bfloat16, which most processors only emulate."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from streamsam.training.precision import fastest_type

MOMENTUM = 0.93


def orthogonal(matrix: Tensor) -> Tensor:
    """The matrix with its singular values near 1, by Newton-Schulz steps."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if is_tall else matrix).to(fastest_type(matrix.device.type))
    x = x / (x.norm() + 1e-9)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return (x.T if is_tall else x).float()


class Muon(torch.optim.Optimizer):
    """Its steps are scaled to the size of AdamW's, so that one rate serves both."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                direction = orthogonal(matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(direction, alpha=-0.2 * group["lr"] * max(matrix.shape) ** 0.5)
