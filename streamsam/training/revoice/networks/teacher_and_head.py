"""The teacher, which hears a whole clip, and the head, which streams from Mimi's encoder."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.nn import functional as F

from streamsam.engines.revoice.features import FEATURES
from streamsam.errors import StreamSamError
from streamsam.training.revoice import migration

WIDTH, BLOCKS = 384, 5
ENCODED = 1536  # numbers for each 40 ms from Mimi's encoder: three of its layers
HEARD = 2560  # numbers for each 20 ms from the teacher's encoders
PAIRED = 2048  # those that it learns from in pairs; the rest get their weights when it is tuned
CONTENT = 256  # numbers for each 20 ms that tell what is said
PAST = 3  # hops that each of the head's convolutions looks back


class Network(nn.Module):
    """Gives standardised features, which `features` turns into the vocoder's."""

    FILE: ClassVar[str]
    feature_mean: Tensor
    feature_std: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("feature_mean", torch.zeros(FEATURES))
        self.register_buffer("feature_std", torch.ones(FEATURES))

    def features(self, output: Tensor) -> Tensor:
        return self.feature_mean + self.feature_std * output.float()

    def as_output(self, features: Tensor) -> Tensor:
        return (features - self.feature_mean) / self.feature_std

    def save(self, file: Path) -> None:
        state = {name: x.half() if x.ndim > 1 else x for name, x in self.state_dict().items()}
        file.write_bytes(save({name: x.cpu().contiguous() for name, x in state.items()}))

    def load(self, folder: Path) -> Self:
        file = folder / self.FILE
        try:
            self.load_state_dict(migration.upgraded(load_file(file), self.state_dict()))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise StreamSamError(f"cannot use the weights in {file}: {error}") from error
        return self.eval()


class Student(Network):
    """A network that streams. It answers late, by the look-ahead that its input `lateness` numbers."""

    LOOK_AHEADS: ClassVar[Mapping[str, int]]  # in frames; even, since content comes in steps of two


class _OnEncoder(Network):
    input_mean: Tensor
    input_std: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("input_mean", torch.zeros(inputs))
        self.register_buffer("input_std", torch.ones(inputs))
        self.first = nn.Linear(inputs, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.GELU(), nn.Linear(3 * WIDTH, WIDTH)
            )
            for _ in range(BLOCKS)
        )
        self.norm = nn.LayerNorm(WIDTH)

    def standardise_like(self, inputs: Tensor, columns: slice = slice(None)) -> None:
        chosen = inputs[:, columns].float()
        self.input_mean[columns], self.input_std[columns] = chosen.mean(0), chosen.std(0) + 1e-4

    def standardised(self, inputs: Tensor) -> Tensor:
        return (inputs - self.input_mean) / self.input_std


class Teacher(_OnEncoder):
    """(batch, steps of 20 ms, HEARD), standardised -> (batch, frames, FEATURES)."""

    FILE = "teacher.safetensors"
    usual: Tensor  # its mean output over voiced frames

    def __init__(self) -> None:
        super().__init__(HEARD)
        self.register_buffer("usual", torch.zeros(FEATURES))
        self.mixers = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 5, padding=2, groups=WIDTH) for _ in range(BLOCKS)
        )
        self.out = nn.Linear(WIDTH, 2 * FEATURES)

    def forward(self, heard: Tensor, dropout: float = 0.1) -> Tensor:
        x = self.first(F.dropout(heard, dropout, self.training))
        for mixer, block in zip(self.mixers, self.blocks, strict=True):
            x = x + block(mixer(x.mT).mT)
        return self.out(self.norm(x)).reshape(len(x), -1, FEATURES).float()


class Head(_OnEncoder, Student):
    """From Mimi's encoding of each 40 ms to features, with nothing from the future."""

    FILE = "head.safetensors"
    LOOK_AHEADS: ClassVar[Mapping[str, int]] = {"normal": 6, "low": 2}

    def __init__(self) -> None:
        super().__init__(ENCODED)
        self.join = nn.Linear((PAST + 1) * WIDTH, WIDTH)
        self.taps = nn.Parameter(0.3 * torch.randn(BLOCKS, PAST + 1, WIDTH))  # of a filter for each channel
        self.offsets = nn.Parameter(torch.zeros(BLOCKS, WIDTH))
        self.lateness = nn.Parameter(torch.zeros(len(self.LOOK_AHEADS), WIDTH))
        self.outs = nn.ModuleList(nn.Linear(WIDTH, 4 * FEATURES) for _ in self.LOOK_AHEADS)
        self.guess = nn.Linear(WIDTH, 2 * CONTENT)

    def forward(self, encoded: Tensor, lateness: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, hops, ENCODED) -> the output for each frame, and a guess at the content of each step."""
        x = self.hidden(encoded, lateness, encoded.new_zeros(len(encoded), BLOCKS + 1, PAST, WIDTH))[0]
        return self.output(x, lateness), self.guess(x).reshape(len(x), -1, CONTENT)

    def output(self, hidden: Tensor, lateness: Tensor) -> Tensor:
        both = torch.where(lateness[:, None, None] == 0, self.outs[0](hidden), self.outs[1](hidden))
        return both.reshape(hidden.shape[0], -1, FEATURES).float()

    def hidden(self, encoded: Tensor, lateness: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer, and the next `past`."""
        x = F.gelu(self.first(F.dropout(self.standardised(encoded), 0.06, self.training)))
        before, tails = past.unbind(1), list[Tensor]()

        def delayed(x: Tensor) -> list[Tensor]:
            longer = torch.cat([before[len(tails)].to(x.dtype), x], 1)
            tails.append(longer[:, -PAST:])
            return [longer[:, shift : shift - PAST or None] for shift in range(PAST + 1)]

        x = self.join(torch.cat(delayed(x), 2)) + self.lateness[lateness][:, None]
        for taps, offset, block in zip(self.taps, self.offsets, self.blocks, strict=True):
            x = x + block(sum((tap * copy for tap, copy in zip(taps, delayed(x), strict=True)), x + offset))
        return self.norm(x), torch.stack(tails, 1)
