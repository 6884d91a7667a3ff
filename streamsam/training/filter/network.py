"""The learned filter's network, and what its outputs do to a spectrum."""

import torch
from torch import Tensor, nn

from streamsam.dsp.bands import BANDS, curves
from streamsam.dsp.stft import SILENT, STRIDE, TINY
from streamsam.engines.spectral.filter import CONTRAST_POINTS, CONTRAST_RANGE_DB, GAIN_POINTS, LOCAL_MEAN
from streamsam.training.features import constant, normaliser, power_of
from streamsam.training.profiler.network import gru_cell

WIDTH = 128
LIMIT_DB = 14.0
LIMIT_CONTRAST = 0.6


class FilterNet(nn.Module):
    scale: Tensor
    shift: Tensor
    limits: Tensor

    def __init__(self, code_size: int) -> None:
        super().__init__()
        for name, value in zip(("scale", "shift"), normaliser(), strict=True):
            self.register_buffer(name, value, persistent=False)
        self.code_size = code_size
        self._sizes = [len(GAIN_POINTS), len(CONTRAST_POINTS)]
        limits = torch.tensor([LIMIT_DB, LIMIT_CONTRAST]).repeat_interleave(torch.tensor(self._sizes))
        self.register_buffer("limits", limits, persistent=False)
        self.steer = nn.Sequential(nn.Linear(code_size, 64), nn.Tanh(), nn.Linear(64, 3 * WIDTH))
        self.hear = nn.Linear(BANDS, WIDTH)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.mix = nn.Linear(2 * WIDTH, WIDTH)
        self.out = nn.Linear(WIDTH, sum(self._sizes))
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.out.bias)

    def _before(self, bands_db: Tensor, code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        nudge, times, plus = self.steer(2 * code).chunk(3, dim=-1)
        return torch.relu(self.hear(bands_db @ self.scale + self.shift) + nudge), times, plus

    def _after(self, x: Tensor, state: Tensor, times: Tensor, plus: Tensor) -> list[Tensor]:
        hidden = torch.relu(self.mix(torch.cat([x, state], dim=-1)) * (1 + times) + plus)
        return list((torch.tanh(self.out(hidden)) * self.limits).split(self._sizes, dim=-1))

    def forward(self, bands_db: Tensor, code: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(batch, frames, BANDS) -> gains in dB and contrasts for each frame, and the last state."""
        x, times, plus = self._before(bands_db, code[:, None])
        states = self.gru(x, state[None].contiguous())[0]
        gains, contrast = self._after(x, states, times, plus)
        return gains, contrast, states[:, -1]

    def frame(self, bands_db: Tensor, code: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The same for (batch, BANDS), in operations that export."""
        x, times, plus = self._before(bands_db, code)
        gru = dict(self.gru.named_parameters())
        from_input = nn.functional.linear(x, gru["weight_ih_l0"], gru["bias_ih_l0"])
        state = gru_cell(
            from_input, nn.functional.linear(state, gru["weight_hh_l0"], gru["bias_hh_l0"]), state
        )
        gains, contrast = self._after(x, state, times, plus)
        return gains, contrast, state


class Reshaping(nn.Module):
    """`streamsam.engines.spectral.filter` in torch."""

    gain_curves: Tensor
    contrast_curves: Tensor
    local_mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("gain_curves", constant(curves(GAIN_POINTS)))
        self.register_buffer("contrast_curves", constant(curves(CONTRAST_POINTS)))
        self.register_buffer("local_mean", constant(LOCAL_MEAN.T))

    def forward(self, spectra: Tensor, gains: Tensor, contrast: Tensor) -> Tensor:
        """The change of each bin in dB."""
        power = power_of(spectra)
        detail = 10 * torch.log10((power + TINY) / (power @ self.local_mean + SILENT))
        detail = detail.clamp(-CONTRAST_RANGE_DB, CONTRAST_RANGE_DB)
        gains, contrast = (x.repeat_interleave(STRIDE, dim=1) for x in (gains, contrast))
        return gains @ self.gain_curves + detail * (contrast @ self.contrast_curves)
