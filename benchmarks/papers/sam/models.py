"""The masking paper's profilers: two convolutions, bidirectional GRUs, and a dense head an attribute."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from benchmarks.papers.sam.data import Heads
from benchmarks.papers.sam.spectrogram import BINS

DROPOUT = 0.5


class Classifier(nn.Module):
    """MHBC or MHMC, or with one head an SHC. The paper gives no sizes; `width` scales ours."""

    def __init__(self, heads: Heads, width: int) -> None:
        super().__init__()
        self.heads, units = heads, 3 * width
        self.convolutions = nn.Sequential(
            nn.Conv2d(1, width, 4, stride=4, padding=(2, 0), bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.Conv2d(width, 2 * width, (4, 2), stride=(4, 2), padding=(2, 0), bias=False),
            nn.BatchNorm2d(2 * width),
            nn.ReLU(),
        )
        for convolution in self.convolutions[::3]:  # twice as fast to train on a CPU
            convolution.to(memory_format=torch.channels_last)
        self.grus = nn.GRU(2 * width * (BINS // 8), units, num_layers=2, batch_first=True, bidirectional=True)
        self.outputs = nn.ModuleList(
            nn.Sequential(
                nn.Linear(2 * units, 2 * units),
                nn.ReLU(),
                nn.Dropout(DROPOUT),
                nn.Linear(2 * units, 1 if len(classes) == 2 else len(classes)),
            )
            for classes in heads.values()
        )

    def forward(self, features: Tensor) -> Tensor:
        """From (clips, frames, BINS) to all heads' logits in a row."""
        maps = self.convolutions(features[:, None])
        shared = self.grus(maps.permute(0, 2, 3, 1).flatten(2))[0].mean(dim=1)
        logits = (output(shared) for output in self.outputs)
        # A sigmoid is a softmax whose first logit is 0.
        return torch.cat([nn.functional.pad(x, (int(x.shape[1] == 1), 0)) for x in logits], dim=1)


class Panel(nn.Module):
    """Trained classifiers that answer as one: a multi-head model alone, or three SHCs."""

    def __init__(self, members: Iterable[Classifier]) -> None:
        super().__init__()
        self.members = nn.ModuleList(listed := list(members))
        self.heads = {head: classes for member in listed for head, classes in member.heads.items()}
        self.device = next(self.parameters()).device
        self.eval().requires_grad_(False)
        for member in listed:
            member.grus.train()  # cuDNN gives no gradient otherwise, and the GRUs have no dropout

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([member(features) for member in self.members], dim=1)

    def guess(self, features: Tensor) -> Tensor:
        """Shape (clips, heads), on the CPU."""
        return guesses(self(features.to(self.device)), self.heads).cpu()


def by_head(logits: Tensor, heads: Heads) -> tuple[Tensor, ...]:
    return logits.split([len(classes) for classes in heads.values()], dim=1)


def guesses(logits: Tensor, heads: Heads) -> Tensor:
    return torch.stack([own.argmax(dim=1) for own in by_head(logits, heads)], dim=1)
