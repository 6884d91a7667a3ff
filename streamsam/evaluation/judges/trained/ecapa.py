"""A speaker network of the ECAPA-TDNN kind (Desplanques et al., 2020), and the loss that trains it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

EMBEDDING = 128
GROUPS = 4  # of a block's channels; each hears the one before it, and so further in time
DILATIONS = (2, 3, 4)
SCALE = 30.0  # of the cosines, as logits

# Layers are two-dimensional with a height of one, since processors have fast kernels only for that layout.


def _layer(inputs: int, outputs: int, width: int = 1, dilation: int = 1, stride: int = 1) -> nn.Sequential:
    padding = (0, dilation * (width // 2))
    convolution = nn.Conv2d(inputs, outputs, (1, width), (1, stride), padding, (1, dilation))
    return nn.Sequential(convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    """Res2Net's chained groups between two dense layers, with squeeze and excitation."""

    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        group = channels // GROUPS
        self.first, self.last = _layer(channels, channels), _layer(channels, channels)
        self.groups = nn.ModuleList(_layer(group, group, 3, dilation) for _ in range(GROUPS - 1))
        self.excite = nn.Sequential(
            nn.Conv2d(channels, group, 1), nn.ReLU(), nn.Conv2d(group, channels, 1), nn.Sigmoid()
        )

    def forward(self, frames: Tensor) -> Tensor:
        first, *rest = self.first(frames).chunk(GROUPS, dim=1)
        heard = [first]
        for part, layer in zip(rest, self.groups, strict=True):
            heard.append(layer(part + heard[-1]))
        mixed = self.last(torch.cat(heard, dim=1))
        return frames + mixed * self.excite(mixed.mean(dim=3, keepdim=True))


class Ecapa(nn.Module):
    """From (segments, frames, inputs) to (segments, EMBEDDING). It halves the frame rate, to save time."""

    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        channels -= channels % GROUPS
        wide = 2 * channels
        self.front = _layer(inputs, channels, 5, stride=2)
        self.blocks = nn.ModuleList(Block(channels, dilation) for dilation in DILATIONS)
        self.join = nn.Sequential(nn.Conv2d(len(DILATIONS) * channels, wide, 1), nn.ReLU(inplace=True))
        self.attend = nn.Sequential(
            nn.Conv2d(wide, channels // 4, 1), nn.Tanh(), nn.Conv2d(channels // 4, wide, 1)
        )
        self.embed = nn.Sequential(
            nn.BatchNorm1d(2 * wide), nn.Linear(2 * wide, EMBEDDING), nn.BatchNorm1d(EMBEDDING, affine=False)
        )

    def forward(self, frames: Tensor) -> Tensor:
        heard = [self.front(frames[:, None].permute(0, 3, 1, 2))]
        for block in self.blocks:
            heard.append(block(heard[-1]))
        joined = self.join(torch.cat(heard[1:], dim=1))
        scores, values = (x.permute(0, 2, 3, 1)[:, 0] for x in (self.attend(joined), joined))
        weighted = scores.softmax(dim=1) * values
        mean, square = weighted.sum(dim=1).float(), (weighted * values).sum(dim=1).float()
        return self.embed(torch.cat([mean, (square - mean**2).clamp(min=1e-4).sqrt()], dim=1)).float()


class MarginLoss(nn.Module):
    """Softmax over the training speakers, with an additive margin on the cosine (Wang et al., 2018)."""

    def __init__(self, speakers: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.05 * torch.randn(speakers, EMBEDDING))

    def forward(self, embeddings: Tensor, speakers: Tensor, margin: float) -> Tensor:
        cosines = functional.normalize(embeddings) @ functional.normalize(self.centres).T
        handicap = margin * functional.one_hot(speakers, len(self.centres))
        return functional.cross_entropy(SCALE * (cosines - handicap), speakers)
