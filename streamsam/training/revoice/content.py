"""What is said, as Whisper hears it: the measure of the loss on the words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.training.revoice.networks.teacher_and_head import CONTENT
from streamsam.training.revoice.spectra import mean_over_speech
from streamsam.training.revoice.spoken import spoken
from streamsam.training.whisper import WhisperEncoder

CROP_STEPS = 160  # 3.2 s
LATE_LAYERS = (4, 6)


def listen(whisper: WhisperEncoder, powers: Tensor) -> list[Tensor]:
    """(batch, frames, BINS) -> Whisper's input and layers, each (batch, steps, width)."""
    return [layer.float() for layer in whisper.from_mel(whisper.mel_filters @ powers.mT + 1e-10)]


def shared_axes(one: Tensor, other: Tensor, count: int) -> Tensor:
    """The directions in which paired rows agree most, whitened and weighted by that agreement."""
    one, other = (rows.double() - rows.double().mean(0) for rows in (one, other))
    total = (one.T @ one + other.T @ other) / (2 * len(one))
    values, axes = torch.linalg.eigh(total + 0.03 * total.diag().diag())
    whitening = axes * values.clamp(min=1e-9).rsqrt()
    cross = (one.T @ other + other.T @ one) / (2 * len(one))
    agreement, axes = torch.linalg.eigh(whitening.T @ cross @ whitening)
    return (whitening @ axes[:, -count:] * agreement[-count:].clamp(min=0).sqrt()).float()


@dataclass(frozen=True)
class Content:
    """The directions of Whisper's late layers in which a person and the stock voice agree on the same words.

    They are fitted before a stage, so that the network cannot agree on a code with them.
    """

    usual: Tensor  # at each place of a crop, which all speech shares
    axes: Tensor

    @classmethod
    @torch.no_grad()
    def fit(cls, whisper: WhisperEncoder, examples: Iterable[tuple[Tensor, Tensor, Tensor]]) -> Self:
        """Each example is people's power spectra, their labels' features, and each step's share of speech."""
        heard = [
            (_late(listen(whisper, powers)), _late(listen(whisper, spoken(features))), speech)
            for powers, features, speech in examples
        ]
        people, labels, speech = (torch.cat(parts) for parts in zip(*heard, strict=True))
        usual, said = (people.mean(0) + labels.mean(0)) / 2, speech >= speech.median().clamp(max=0.5)
        one, other = (_centred(late - usual, speech)[said] for late in (people, labels))
        return cls(usual, shared_axes(one, other, CONTENT))

    def __call__(self, layers: list[Tensor], speech: Tensor) -> Tensor:
        return F.normalize(_centred(_late(layers) - self.usual, speech) @ self.axes, dim=-1)


def content_distance(guess: Tensor, truth: Tensor, speech: Tensor) -> Tensor:
    """One less the cosine. Pauses count a little."""
    weights = 0.1 + 0.9 * F.max_pool1d(speech[:, None], 7, 1, 3)[:, 0]
    return ((1 - (F.normalize(guess.float(), dim=-1) * truth).sum(-1)) * weights).sum() / weights.sum()


def _late(layers: list[Tensor]) -> Tensor:
    return torch.cat([layers[number] for number in LATE_LAYERS], -1)


def _centred(late: Tensor, speech: Tensor) -> Tensor:
    return late - mean_over_speech(late, speech)[:, None]
