"""The profiler: causal convolutions, a GRU, and logits for every head at every frame."""

import torch
from torch import Tensor, nn

from streamsam.dsp.bands import BANDS
from streamsam.training.features import normaliser

WIDTH = 128
DILATIONS = (1, 2, 4)
TAPS = 3


def gru_cell(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """The rest of torch's GRU cell, once both matrix products are made."""
    input_gates, input_new = from_input.split([2 * state.shape[1], state.shape[1]], dim=1)
    state_gates, state_new = from_state.split([2 * state.shape[1], state.shape[1]], dim=1)
    reset, keep = torch.sigmoid(input_gates + state_gates).chunk(2, dim=1)
    new = torch.tanh(input_new + reset * state_new)
    return new + keep * (state - new)


class ProfilerNet(nn.Module):
    scale: Tensor
    shift: Tensor

    def __init__(self, heads: dict[str, tuple[str, ...]]) -> None:
        super().__init__()
        self.heads = heads
        for name, value in zip(("scale", "shift"), normaliser(), strict=True):
            self.register_buffer(name, value, persistent=False)
        self.widths = [BANDS] + [WIDTH] * (len(DILATIONS) - 1)
        self.convs = nn.ModuleList(
            nn.Conv1d(width, WIDTH, TAPS, dilation=dilation)
            for width, dilation in zip(self.widths, DILATIONS, strict=True)
        )
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.out = nn.Linear(WIDTH, sum(map(len, heads.values())))
        self.dropout = nn.Dropout1d(0.1)

    def forward(self, bands_db: Tensor) -> Tensor:
        """(batch, frames, BANDS) -> (batch, frames, classes), from a fresh state."""
        x = (bands_db @ self.scale + self.shift).transpose(1, 2)
        for layer, (conv, dilation) in enumerate(zip(self.convs, DILATIONS, strict=True)):
            y = self.dropout(torch.relu(conv(nn.functional.pad(x, ((TAPS - 1) * dilation, 0)))))
            x = x + y if layer else y
        return self.out(self.gru(x.transpose(1, 2))[0])


class FrameByFrame(nn.Module):
    """The same network, one frame at a time.

    All that the past adds to each layer is summed once into a `context`, so that a PGD step
    pays only for the newest frame. Zeros are a fresh `context` and a fresh `history`.
    """

    def __init__(self, net: ProfilerNet) -> None:
        super().__init__()
        self.net = net
        self.newest, self.older = nn.ModuleList(), nn.ModuleList()
        for conv in net.convs:
            assert isinstance(conv, nn.Conv1d)
            self.newest.append(linear(conv.weight[..., -1], conv.bias))
            self.older.append(linear(conv.weight[..., :-1].transpose(1, 2).flatten(1)))
        gru = dict(net.gru.named_parameters())
        self.from_input = linear(gru["weight_ih_l0"], gru["bias_ih_l0"])
        self.from_state = linear(gru["weight_hh_l0"])
        self.state_bias = gru["bias_hh_l0"]
        self.context_sizes = [WIDTH] * len(DILATIONS) + [3 * WIDTH, WIDTH]
        self.history_sizes = [(TAPS - 1) * d * width for d, width in zip(DILATIONS, net.widths, strict=True)]

    def advance(self, bands_db: Tensor, context: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The frame's logits, the GRU's new state, and what each convolution was given."""
        *pasts, from_state, state = context.split(self.context_sizes, dim=1)
        x, given = torch.addmm(self.net.shift, bands_db, self.net.scale), []
        for layer, (newest, past) in enumerate(zip(self.newest, pasts, strict=True)):
            given.append(x)
            y = torch.relu(newest(x) + past)
            x = x + y if layer else y
        state = gru_cell(self.from_input(x), from_state + self.state_bias, state)
        return self.net.out(state), state, given

    def forward(self, bands_db: Tensor, context: Tensor, history: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits, state, given = self.advance(bands_db, context)
        rows, pasts = [], []
        for x, row, older, dilation in zip(
            given, history.split(self.history_sizes, dim=1), self.older, DILATIONS, strict=True
        ):
            width = x.shape[1]
            rows.append(torch.cat([row[:, width:], x], dim=1))
            starts = [tap * dilation * width for tap in range(TAPS - 1)]
            pasts.append(older(torch.cat([rows[-1][:, start : start + width] for start in starts], dim=1)))
        return logits, torch.cat([*pasts, self.from_state(state), state], dim=1), torch.cat(rows, dim=1)


def linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias=bias is not None)
    layer.weight = nn.Parameter(weight.detach().clone())
    if bias is not None:
        layer.bias = nn.Parameter(bias.detach().clone())
    return layer
