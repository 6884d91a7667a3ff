"""Trains one speaker network on pieces of speech, from a checkpoint if there is one, and runs it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from streamsam.dsp.samples import Samples
from streamsam.evaluation.judges.trained.ecapa import Ecapa, MarginLoss
from streamsam.evaluation.judges.trained.inputs import KINDS
from streamsam.evaluation.judges.trained.spectrogram import BANDS, FRAMES_PER_SECOND, spectrogram
from streamsam.training.loop import fit
from streamsam.training.precision import mixed_precision

BATCH = 64
CROP_FRAMES = 2 * FRAMES_PER_SECOND
RATE, DECAY, MARGIN = 3e-3, 0.05, 0.15
MASKED_BANDS, MASKED_FRAMES = 8, 15  # the most that a crop loses (SpecAugment, Park et al., 2019)
WARP = 0.06  # the most that a crop's bands are stretched, where the masking moves them at random too


@dataclass(frozen=True)
class Recipe:
    kind: str
    channels: int
    steps: int
    seed: int
    warps: bool


def train(recipe: Recipe, pieces: np.ndarray, speakers: np.ndarray, checkpoint: Path, device: str) -> None:
    """`pieces` are padded spectrograms, and `speakers` numbers their speakers from 0."""
    kind, frames, numbers = KINDS[recipe.kind], torch.from_numpy(pieces), torch.from_numpy(speakers)
    lengths = frames[:, :, 0].isfinite().sum(dim=1)
    chances = (
        numbers.bincount()[numbers] ** -0.5
    )  # those who speak long are heard more, but not in proportion
    torch.manual_seed(recipe.seed)
    network, loss = Ecapa(kind.inputs, recipe.channels), MarginLoss(len(numbers.unique()))
    both = nn.ModuleDict({"network": network, "loss": loss}).to(device)

    def losses() -> dict[str, Tensor]:
        drawn = torch.multinomial(chances, BATCH, replacement=True)
        crops = _crops(frames[drawn], lengths[drawn]).to(device)
        heard = kind.hear(_warped(crops) if recipe.warps else crops)
        with mixed_precision(device):
            embeddings = network(_with_gaps(heard))
        return {"speaker": loss(embeddings, numbers[drawn].to(device), MARGIN)}

    fit(both, losses, checkpoint, steps=recipe.steps, rate=RATE, decay=DECAY, recipe=repr(recipe))


def _crops(pieces: Tensor, lengths: Tensor) -> Tensor:
    """A piece that is too short goes round again."""
    starts = (torch.rand(len(pieces)) * (lengths - CROP_FRAMES).clamp(min=0)).long()
    places = (starts[:, None] + torch.arange(CROP_FRAMES)) % lengths[:, None]
    return pieces[torch.arange(len(pieces))[:, None], places].float()


def _warped(crops: Tensor) -> Tensor:
    bands = torch.arange(BANDS, device=crops.device)
    stretch = 1 + WARP * (2 * torch.rand(len(crops), 1, 1, device=crops.device) - 1)
    return crops @ (1 - (bands[:, None] - (bands * stretch).clamp(max=BANDS - 1)).abs()).relu()


def _with_gaps(crops: Tensor) -> Tensor:
    def kept(size: int, most: int) -> Tensor:
        widths, starts = torch.randint(most + 1, (len(crops), 1)), torch.randint(size, (len(crops), 1))
        return ((torch.arange(size) - starts) % size >= widths).to(crops.device)

    inputs = crops.shape[2]
    return (
        crops
        * kept(CROP_FRAMES, MASKED_FRAMES)[:, :, None]
        * kept(inputs, MASKED_BANDS * inputs // BANDS)[:, None]
    )


def embeddings(segments: Sequence[Samples], kind: str, checkpoint: Path, device: str) -> np.ndarray:
    """Shape (segments, EMBEDDING)."""
    return spectrogram_embeddings(map(spectrogram, segments), kind, checkpoint, device)


def spectrogram_embeddings(
    segments: Iterable[Tensor], kind: str, checkpoint: Path, device: str
) -> np.ndarray:
    network, hear = _network(checkpoint, device), KINDS[kind].hear
    with torch.inference_mode():
        heard = [network(hear(segment[None].to(device))) for segment in segments]
    return torch.cat(heard).cpu().numpy()


@cache
def _network(checkpoint: Path, device: str) -> Ecapa:
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)["net"]
    weights = {name.removeprefix("network."): x for name, x in saved.items() if name.startswith("network.")}
    channels, inputs, *_ = weights["front.0.weight"].shape
    network = Ecapa(inputs, channels)
    network.load_state_dict(weights)
    return network.eval().to(device)
