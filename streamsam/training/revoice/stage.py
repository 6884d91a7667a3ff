"""One stage of training a network beside its rivals, with a checkpoint to resume from."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from streamsam.errors import StreamSamError
from streamsam.training.checkpoint import read_checkpoint, write_checkpoint
from streamsam.training.revoice.content import Content, content_distance
from streamsam.training.revoice.losses import Answer, Balance, Listeners, feature_distance
from streamsam.training.revoice.muon import Muon
from streamsam.training.revoice.networks.teacher_and_head import Network

CHECKPOINT_VERSION = 2
SAVE_EVERY_S = 60.0
WARM_UP_STEPS = 60
SCORED_BATCHES = 4

Lesson = Callable[[int], Answer]  # runs the network on that many new crops


@dataclass(frozen=True, kw_only=True)
class Stage:
    steps: int
    batch: int
    rate: float
    last_rate_share: float = 0.0
    shares: Mapping[str, float] = field(default_factory=dict)  # of the listeners; none is far quicker
    muon: bool = True  # for the blocks' matrices

    def rate_at(self, step: int) -> float:
        falling = self.last_rate_share + (1 - self.last_rate_share) * (1 - step / self.steps) / 0.7
        return self.rate * min((step + 1) / WARM_UP_STEPS, 1, falling)


class Trainer:
    def __init__(self, network: Network, listeners: Listeners, content: Content) -> None:
        self._network, self._listeners, self._content = network, listeners, content

    def train(self, stage: Stage, lesson: Lesson, checkpoint: Path, seed: int) -> None:
        """A run that is stopped and resumed ends as one that never stopped."""
        network, balance = self._network.train(), Balance(stage.shares)
        optimisers, rivals = self._optimisers(stage), self._rivals_optimiser()
        parts: list[Any] = [network, self._listeners, rivals, *optimisers]
        done, saved_at, shown = _resume(checkpoint, parts, balance), time.monotonic(), dict[str, Tensor]()
        for step in tqdm(range(done, stage.steps), checkpoint.stem, stage.steps, initial=done, disable=None):
            torch.manual_seed(seed + step)
            answer = lesson(stage.batch)
            balanced, guessed, rivalled = self._losses(answer, bool(stage.shares))
            network.zero_grad()
            total = balance(balanced, answer.output, step) + sum(guessed.values())
            total.backward(inputs=list(network.parameters()))
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = stage.rate_at(step)
                optimiser.step()
            if rivalled:
                rivals.zero_grad()
                torch.stack(list(rivalled.values())).sum().backward()
                nn.utils.clip_grad_norm_(self._listeners.parameters(), 5.0)
                rivals.step()
            losses = balanced | guessed | rivalled
            shown = {name: shown.get(name, loss).lerp(loss, 0.05).detach() for name, loss in losses.items()}
            if step + 1 == stage.steps or time.monotonic() - saved_at > SAVE_EVERY_S:
                if not all(loss.isfinite() for loss in shown.values()):
                    raise StreamSamError(f"training diverged by step {step + 1}; try another --seed")
                state = {"sizes": balance.sizes, "parts": [part.state_dict() for part in parts]}
                write_checkpoint(checkpoint, CHECKPOINT_VERSION, done=step + 1, **state)
                saved_at = time.monotonic()
                summary = ", ".join(f"{name} {loss:.3f}" for name, loss in shown.items())
                tqdm.write(f"{checkpoint.stem} {step + 1}/{stage.steps}: {summary}", file=sys.stderr)
        network.eval()

    @torch.no_grad()
    def score(self, lesson: Lesson, batch: int) -> dict[str, float]:
        """The mean losses over fixed crops, less those that rest on a rival."""
        torch.manual_seed(0)
        scores = [self._losses(lesson(batch), True)[0] for _ in range(SCORED_BATCHES)]
        return {name: sum(s[name].item() for s in scores) / len(scores) for name in ("label", "words")}

    def _losses(self, answer: Answer, listening: bool) -> tuple[dict[str, Tensor], ...]:
        """Those that are balanced, the one on the guessed content, and those of the rivals."""
        heard, rivalled = self._listeners(self._network, answer, self._content) if listening else ({}, {})
        guessed = {}
        if answer.guess is not None:
            guessed["guess"] = content_distance(answer.guess, answer.content, answer.speech)
        return {"label": feature_distance(answer.output, answer.labels)} | heard, guessed, rivalled

    def _optimisers(self, stage: Stage) -> list[torch.optim.Optimizer]:
        matrices, rest = list[Tensor](), list[Tensor]()
        for name, weights in self._network.named_parameters():
            is_inner = (
                name.startswith(("blocks", "memories")) and name.endswith("weight") and weights.ndim == 2
            )
            (matrices if is_inner and stage.muon else rest).append(weights)
        adam = torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        return [adam, Muon(matrices, weight_decay=0.05)] if matrices else [adam]

    def _rivals_optimiser(self) -> torch.optim.Optimizer:
        rates = {self._listeners.critic: 3e-4, self._listeners.spy: 1e-3}
        groups = [{"params": rival.parameters(), "lr": rate} for rival, rate in rates.items()]
        return torch.optim.AdamW(groups, betas=(0.8, 0.99), weight_decay=0.1, fused=True)


def _resume(checkpoint: Path, parts: list[Any], balance: Balance) -> int:
    """Returns the steps that are done."""
    if not checkpoint.exists():
        return 0
    saved = read_checkpoint(checkpoint, CHECKPOINT_VERSION)
    for part, state in zip(parts, saved["parts"], strict=True):
        part.load_state_dict(state)
    balance.sizes = saved["sizes"]
    return saved["done"]
