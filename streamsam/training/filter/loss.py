"""What the teachers should make of filtered speech: the classes asked for, and nothing of the true ones."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsam.dsp.draws import VOICE_CODE
from streamsam.runtime.model import head_spans
from streamsam.training.bank import Bank
from streamsam.training.filter.data import Request
from streamsam.training.teachers import Opinion, Teachers

HOLD = 0.6
GAP = 0.6
MATCH = 0.5
IDENTITY = 3.0
SMOOTHING = 0.04
FADE = 0.02  # of the running class means, per step


def class_pattern(classes: Tensor, features: Tensor) -> Tensor:
    """(classes, features): how the features vary with the class. A row of zeros in `classes` is left out."""
    weight = classes.sum(1, keepdim=True)
    total = weight.sum() + 1e-3
    centred = classes - weight * classes.sum(0) / total
    return centred.T @ features / total


class FilterLoss(nn.Module):
    def __init__(self, teachers: Teachers, bank: Bank) -> None:
        super().__init__()
        self._bank, self._spans = bank, head_spans(bank.heads)
        self._running: dict[str, Tensor] = {}
        # A voice code is a point among the training speakers. Their first axis, gender, is asked apart.
        speakers = F.normalize(teachers.speakers, dim=2).transpose(0, 1)
        axes = torch.linalg.svd((speakers - speakers.mean(0)).flatten(1), full_matrices=False)[2][
            1 : VOICE_CODE + 1
        ]
        self._axes = F.pad(axes, (0, 0, 0, VOICE_CODE - len(axes))).unflatten(1, speakers.shape[1:])

    def _follow(self, name: str, value: Tensor) -> Tensor:
        self._running[name] = self._running.get(name, torch.zeros_like(value)).lerp(value.detach(), FADE)
        return self._running[name]

    def _shrink(self, name: str, gap: Tensor, clean_size: Tensor) -> Tensor:
        """The squared size of `gap` against `clean_size`. One batch's gap is mostly noise, so the slope
        is taken from its running mean."""
        running = self._follow(name, gap)
        return (running * (running + 2 * (gap - gap.detach()))).sum() / clean_size

    def forward(self, picks: Tensor, request: Request, clean: Opinion, masked: Opinion) -> dict[str, Tensor]:
        zero = masked.logits.new_zeros(())
        parts = dict.fromkeys(["hold", "gap", "match"], zero)
        for column, (name, span) in enumerate(self._spans.items()):
            wanted, said = request.wanted[name], masked.logits[..., span].log_softmax(2)
            hidden = wanted.sum(1)
            smooth = wanted.lerp(wanted.mean(1, keepdim=True), SMOOTHING)
            parts[name] = F.kl_div(said, smooth.expand_as(said), reduction="none").sum(2).mean()
            drift = F.kl_div(said, clean.logits[..., span].softmax(2), reduction="none").sum(2)
            parts["hold"] = parts["hold"] + HOLD * (drift * (1 - hidden)).mean()

            # Fooling fixed probes is not enough: the true classes' mean features must meet, and the asked
            # ones must differ as real ones do.
            labels = F.one_hot(self._bank.labels[picks, column].clamp(min=0), wanted.shape[1])
            truth = labels * self._bank.weights[picks, column, None]
            real = self._follow(f"real {name}", class_pattern(truth, clean.features))
            size = real.square().sum() + 20.0
            left = class_pattern(truth * hidden[:, None], masked.features)
            parts["gap"] = parts["gap"] + GAP * self._shrink(f"gap {name}", left, size)
            if name != "gender":
                short = class_pattern(wanted, masked.features) - real
                parts["match"] = parts["match"] + MATCH * self._shrink(f"match {name}", short, size)

        asked = F.normalize(torch.einsum("bk,kve->vbe", request.voice, self._axes), dim=2)
        same = (masked.voices * clean.voices).sum(2).clamp(min=0).square()
        apart = same + 0.3 * (1 - (masked.voices * asked).sum(2))
        parts["identity"] = IDENTITY * (apart * request.voice.norm(dim=1)).mean()
        return parts
