"""Selective attribute masking: the composite loss and the projected step (the paper's algorithm 1)."""

import torch
from torch import Tensor, nn

from streamsam.dsp import bands
from streamsam.training.features import constant
from streamsam.training.profiler.network import FrameByFrame

GAINS = 32


def same_head(heads: dict[str, tuple[str, ...]]) -> Tensor:
    """(classes, classes): 1 where two classes share a head."""
    return torch.block_diag(*(torch.ones(len(classes), len(classes)) for classes in heads.values()))


def composite_loss(logits: Tensor, target: Tensor, weight: Tensor, siblings: Tensor) -> Tensor:
    """The sum of the heads' cross-entropies, each against its `target` probabilities and times its `weight`.

    Equation 1 of the paper is weight -1 on the hidden head and λ on the others, with labels as targets.
    Streaming gives the hidden head a target of its own and weight 1, so that it stops once it is there.
    """
    return (weight * target * (torch.log(torch.exp(logits) @ siblings) - logits)).sum()


def projected_step(change: Tensor, gradient: Tensor, size: Tensor, limit: Tensor, softness: Tensor) -> Tensor:
    """A step down the gradient's sign, kept within ±`limit`. Slopes under `softness` take shorter steps."""
    moved = change - size * gradient / (gradient.abs() + softness)
    return torch.minimum(torch.maximum(moved, -limit), limit)


class Step(nn.Module):
    """One PGD step on the gains of the newest frame."""

    spread: Tensor
    siblings: Tensor

    def __init__(self, profiler: FrameByFrame) -> None:
        super().__init__()
        self.profiler = profiler
        self.register_buffer("spread", constant(bands.curves(bands.gain_points(GAINS)) @ bands.MEL.T))
        self.register_buffer("siblings", same_head(profiler.net.heads))

    def forward(
        self, bands_db: Tensor, context: Tensor, gains: Tensor, offset: Tensor, target: Tensor,
        weight: Tensor, bounds: Tensor,
    ) -> Tensor:  # fmt: skip
        """`offset` is added to the logits; `bounds` holds the step's size, the limit and the softness."""

        def loss(gains: Tensor) -> Tensor:
            logits = self.profiler.advance(torch.addmm(bands_db, gains, self.spread), context)[0]
            return composite_loss(logits + offset, target, weight, self.siblings)

        return projected_step(gains, torch.func.grad(loss)(gains), *bounds.split(1, dim=1))
