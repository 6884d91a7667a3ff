"""FGSM and PGD on a whole spectrogram, with the loss and the step of the streaming attack."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.papers.sam.models import Panel
from benchmarks.papers.sam.spectrogram import BOUND
from streamsam.training.profiler.attack import composite_loss, projected_step, same_head

STEPS = 15
STEP_SIZE = 0.01
SOFTNESS = 1e-30  # none to speak of: the step is the gradient's sign
BATCH = 36
LABELS = ("true", "predicted")


class Attack(NamedTuple):
    method: str  # "fgsm", "pgd", or "random" for signs by chance; any of them at ε = 0 only rebuilds
    epsilon: float
    hold_weight: float = 1.0  # λ
    labels: str = "true"

    @property
    def step_size(self) -> float:
        """The paper's 15 steps of 0.01 end at 0.15, so beyond that they grow just enough to reach ε."""
        return max(STEP_SIZE, self.epsilon / STEPS) if self.method == "pgd" else self.epsilon


class Aim(NamedTuple):
    attack: Attack
    target: str
    labels: tuple[int, ...]


def perturb(panel: Panel, features: Tensor, aims: Sequence[Aim], seed: int) -> Iterator[Tensor]:
    """One clip's features under each aim. Aims share a batch, where clips would need padding."""
    for method, group in groupby(aims, lambda aim: aim.attack.method):
        alike = list(group)
        for batch in (alike[start : start + BATCH] for start in range(0, len(alike), BATCH)):
            if method == "random":
                signs = (
                    torch.randint(2, features.shape, generator=torch.Generator().manual_seed(seed)) * 2 - 1
                )
                yield from ((features + aim.attack.epsilon * signs).clamp(-BOUND, BOUND) for aim in batch)
            else:
                yield from _descend(
                    panel, features.to(panel.device), batch, STEPS if method == "pgd" else 1
                ).cpu()


def _descend(panel: Panel, features: Tensor, aims: Sequence[Aim], steps: int) -> Tensor:
    """Algorithm 1. It climbs equation 1, which is to descend the shared loss with -1 on the target's head."""
    places = [
        (n, head, k) for n, (head, classes) in enumerate(panel.heads.items()) for k in range(len(classes))
    ]
    table = features.new_tensor
    labels = table([[aim.labels[n] == k for n, _, k in places] for aim in aims])
    weights = table(
        [[-1 if head == aim.target else aim.attack.hold_weight for _, head, _ in places] for aim in aims]
    )
    size, limit = table([(aim.attack.step_size, aim.attack.epsilon) for aim in aims]).T[:, :, None, None]
    siblings, moved = same_head(panel.heads).to(features), features.repeat(len(aims), 1, 1)
    for _ in range(steps):
        loss = composite_loss(panel(moved.requires_grad_()), labels, weights, siblings)
        (gradient,) = torch.autograd.grad(loss, moved)
        change = projected_step(moved.detach() - features, gradient, size, limit, table(SOFTNESS))
        moved = change.add_(features).clamp_(-BOUND, BOUND)
    return moved
