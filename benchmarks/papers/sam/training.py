"""The masking paper's training recipe (its section 4.2)."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from benchmarks.papers.sam.data import Heads, Parts, labels_of
from benchmarks.papers.sam.models import Classifier, by_head, guesses
from benchmarks.support.harness import Result, progress
from streamsam.corpora.clip import Clip

LEARNING_RATE = 1e-4
BATCH = 32
CLIP_NORM = 1.0
LOSS_WEIGHTS = {"gender": 1.0, "accent": 0.7, "age": 0.7}
STOP_PATIENCE = 15
SLOW_PATIENCE = 4
SLOW_FACTOR = 0.2
L2 = 1e-4  # the paper gives no figure


class Recipe(NamedTuple):
    epochs: int = 50
    width: int = 16
    frames: int = 188  # of each clip, at a random place
    least_clips: int = 1024  # in an epoch; a smaller set is gone through more than once


def train(
    heads: Heads, parts: Parts, features: Callable[[Clip], Tensor], recipe: Recipe, seed: int, device: str
) -> tuple[Classifier, Result]:
    """The checkpoint with the lowest validation loss, and how the training went."""
    torch.manual_seed(seed)
    model = Classifier(heads, recipe.width).to(device)
    optimiser = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=L2, foreach=True)
    # torch waits for one epoch more than its patience
    slowing = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, "max", SLOW_FACTOR, SLOW_PATIENCE - 1)
    lessons = [features(clip) for clip in progress(parts.train, "reading")]
    answers, truth = (torch.tensor([labels_of(c, heads) for c in part], device=device) for part in parts[:2])
    exam = _crops([features(clip) for clip in parts.valid], recipe.frames).to(device)
    lesson_weights, exam_weights = _balance(answers), _balance(truth)
    losses: list[float] = []
    accuracies: list[float] = []
    for epoch in progress(range(recipe.epochs), "epochs"):
        model.train()
        order = torch.cat(
            [torch.randperm(len(lessons)) for _ in range(-(-recipe.least_clips // len(lessons)))]
        )
        for batch in order.split(BATCH):
            logits = model(_crops([lessons[n] for n in batch], recipe.frames).to(device))
            optimiser.zero_grad()
            _loss(logits, answers[batch], lesson_weights[batch], heads).backward()
            nn.utils.clip_grad_norm_(model.parameters(), CLIP_NORM)
            optimiser.step()
        with torch.no_grad():
            logits = torch.cat([model.eval()(batch) for batch in exam.split(BATCH)])
        losses.append(float(_loss(logits, truth, exam_weights, heads)))
        accuracies.append(float((exam_weights * (guesses(logits, heads) == truth)).mean()))
        if losses[-1] <= min(losses):
            best, kept = copy.deepcopy(model.state_dict()), epoch
        slowing.step(accuracies[-1])
        if epoch - accuracies.index(max(accuracies)) >= STOP_PATIENCE:
            break
    model.load_state_dict(best)
    return model, {
        "epochs": len(losses),
        "kept_epoch": kept + 1,
        "weights": sum(map(Tensor.numel, model.parameters())),
    }


def _crops(clips: Sequence[Tensor], frames: int) -> Tensor:
    """A short clip is repeated."""
    starts = [int(torch.randint(max(1, len(clip) - frames + 1), ())) for clip in clips]
    places = torch.arange(frames)
    return torch.stack(
        [clip[(start + places) % len(clip)] for clip, start in zip(clips, starts, strict=True)]
    ).float()


def _balance(labels: Tensor) -> Tensor:
    """Each label's weight, so that a head's classes count alike, as they do in the paper's even data."""
    weights = torch.stack([1 / column.bincount()[column] for column in labels.T], dim=1)
    return weights / weights.mean(dim=0)


def _loss(logits: Tensor, labels: Tensor, weights: Tensor, heads: Heads) -> Tensor:
    return torch.stack(
        [
            LOSS_WEIGHTS[head] * (weight * nn.functional.cross_entropy(own, label, reduction="none")).mean()
            for head, own, label, weight in zip(
                heads, by_head(logits, heads), labels.T, weights.T, strict=True
            )
        ]
    ).sum()
