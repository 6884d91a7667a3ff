"""The compact network: from the spectrum to features in one causal network of 12 million weights."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchaudio.functional import melscale_fbanks

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.revoice.features import FEATURES, FRAME
from streamsam.training.revoice.networks.teacher_and_head import CONTENT, Student
from streamsam.training.revoice.spectra import BINS

WIDTH, INNER, BLOCKS, TAPS, BANDS = 384, 768, 12, 5, 80
MEMORY_STEPS, MEMORY_AFTER = (5, 15, 50, 150), (1, 4, 7)  # time constants, and the blocks that they follow
MEMORY_WIDTH = 128  # for each time constant: values, and as many weights
PEAK_FALL, PEAK_FLOOR = 0.014, -11.0  # of the log power: 6 dB a second, and about -70 dBFS

HOP, WINDOW, HEARD_BINS = 2 * FRAME, 600, 191  # at 24 kHz, these bins lie where training's do at 16 kHz
_PARTS = [WINDOW - FRAME, 1, *[(TAPS - 1) * INNER] * BLOCKS]
_PARTS += [len(MEMORY_STEPS) * MEMORY_WIDTH] * len(MEMORY_AFTER)
STATE = sum(_PARTS)


class Block(nn.Module):
    """A gated layer whose one half hears the last TAPS steps."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.up = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * INNER)
        self.taps = nn.Parameter(0.3 * torch.randn(TAPS, INNER) + 0.5 * torch.eye(TAPS)[-1, :, None])
        self.down = nn.Linear(INNER, WIDTH)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor) -> Tensor:
        heard, gate = self.up(self.norm(x)).chunk(2, -1)
        longer = F.pad(heard, (0, 0, TAPS - 1, 0))
        return x + self.down(
            sum(self.taps[n] * longer[:, n : n + x.shape[1]] for n in range(TAPS)) * F.silu(gate)
        )

    def step(self, x: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        heard, gate = self.up(self.norm(x)).chunk(2, -1)
        recent = torch.cat([past.reshape(-1, TAPS - 1, INNER), heard], 1)
        return x + self.down((recent * self.taps).sum(1, keepdim=True) * F.silu(gate)), recent[:, 1:].flatten(
            1
        )


class Memory(nn.Module):
    """Fading weighted means of the past, from which the network learns the speaker and the room."""

    keep: Tensor

    def __init__(self) -> None:
        super().__init__()
        size = len(MEMORY_STEPS) * MEMORY_WIDTH
        self.norm, self.up = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, size)
        self.down = nn.Linear(size // 2, WIDTH)
        self.register_buffer("keep", torch.exp(-1 / torch.tensor(MEMORY_STEPS))[:, None], persistent=False)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor) -> Tensor:
        times = torch.arange(x.shape[1], device=x.device)
        fading = (self.keep[..., None] ** (times[:, None] - times).clamp(min=0)).tril()
        return x + self._recalled(torch.einsum("gts,bsgc->btgc", fading, self._noted(x)))

    def step(self, x: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
        sums = sums.reshape(-1, 1, len(MEMORY_STEPS), MEMORY_WIDTH) * self.keep + self._noted(x)
        return x + self._recalled(sums), sums.flatten(1)

    def _noted(self, x: Tensor) -> Tensor:
        value, weight = self.up(self.norm(x)).unflatten(2, (-1, MEMORY_WIDTH)).chunk(2, -1)
        return torch.cat([weight.sigmoid() * value, weight.sigmoid()], -1)

    def _recalled(self, sums: Tensor) -> Tensor:
        total, count = sums.chunk(2, -1)
        return self.down((total / (count + 0.5)).flatten(2))


class Compact(Student):
    FILE = "compact.safetensors"
    LOOK_AHEADS: ClassVar[Mapping[str, int]] = {"normal": 8, "low": 4}
    filters: Tensor
    fourier: Tensor

    def __init__(self) -> None:
        super().__init__()
        filters = 40 * melscale_fbanks(BINS, 0, 7_600, BANDS, SPEECH_RATE, "slaney", "slaney")
        angles = 2 * torch.pi * torch.arange(WINDOW)[:, None].double() * torch.arange(HEARD_BINS) / WINDOW
        fourier = (
            torch.cat([angles.cos(), angles.sin()], 1).float() * torch.hann_window(WINDOW)[:, None] / 1.5
        )
        self.register_buffer("filters", filters, persistent=False)
        self.register_buffer("fourier", fourier, persistent=False)
        self.first = nn.Linear(2 * (2 * BANDS + 1), WIDTH)
        self.lateness = nn.Parameter(0.3 * torch.randn(len(self.LOOK_AHEADS), WIDTH))
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCKS))
        self.memories = nn.ModuleList(Memory() for _ in MEMORY_AFTER)
        self.norm, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * FEATURES)
        self.guess = nn.Linear(WIDTH, CONTENT)

    def forward(self, powers: Tensor, lateness: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, frames, BINS) -> the output for each frame, and a guess at the content of each step."""
        with torch.autocast(powers.device.type, enabled=False):
            mel = powers @ self.filters
            fall = PEAK_FALL * torch.arange(mel.shape[1], device=mel.device)[:, None]
            x = self._input(
                mel, ((_level(mel) + fall).cummax(1).values - fall).clamp(min=PEAK_FLOOR), lateness
            )
        for number, block in enumerate(self.blocks):
            x = block(x)
            if number in MEMORY_AFTER:
                x = self.memories[MEMORY_AFTER.index(number)](x)
        with torch.autocast(x.device.type, enabled=False):
            x = self.norm(x)
            return self.out(x).reshape(len(x), -1, FEATURES), self.guess(x)

    def step(self, sound: Tensor, lateness: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The same for one hop at 24 kHz: (streams, HOP) -> (streams, 2, FEATURES), and the next state."""
        tail, peak, *pasts = state.split(_PARTS, 1)
        sound, peaks = torch.cat([tail, sound], 1), [peak + PEAK_FLOOR]
        frames = torch.stack([sound[:, :WINDOW], sound[:, FRAME:]], 1)
        mel = (frames @ self.fourier).square() @ self.filters[:HEARD_BINS].repeat(2, 1)
        for level in _level(mel).unbind(1):
            peaks.append(torch.maximum(level, peaks[-1] - PEAK_FALL).clamp(min=PEAK_FLOOR))
        x, layers = self._input(mel, torch.stack(peaks[1:], 1), lateness), [*self.blocks, *self.memories]
        for number in range(BLOCKS):
            for at in [number, BLOCKS + MEMORY_AFTER.index(number)] if number in MEMORY_AFTER else [number]:
                x, pasts[at] = layers[at].step(x, pasts[at])
        output = self.out(self.norm(x)).reshape(-1, 2, FEATURES)
        return self.features(output), torch.cat([sound[:, HOP:], peaks[-1] - PEAK_FLOOR, *pasts], 1)

    def _input(self, mel: Tensor, peak: Tensor, lateness: Tensor) -> Tensor:
        """Log bands against the recent peak, and against their own frame: the same at any level."""
        bands = torch.log(mel * torch.exp(-peak) + 1e-7)
        mean = bands.mean(-1, keepdim=True)
        frames = torch.cat([(bands + 7) / 4, (bands - mean) / 2, (mean + 7) / 2], -1)
        return (
            self.first(frames.reshape(mel.shape[0], -1, self.first.in_features))
            + self.lateness[lateness][:, None]
        )


def _level(mel: Tensor) -> Tensor:
    return mel.mean(-1, keepdim=True).clamp(min=1e-12).log()
