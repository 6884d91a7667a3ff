"""The encoder of Kyutai's Mimi codec, as a function of some hops of many streams and of their past."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from scripts.mimi import leveller

LAYERS, HEADS, HEAD_SIZE = 8, 8, 64
PAST_HOPS = 75  # how far attention looks back: 3 s
STRIDES = {3: 4, 6: 5, 9: 6, 12: 8}  # by the number of the layer that shortens time
FIRST = "0"
KEPT_LAYERS = (3, 5, 7)

# Rotary positions, in whole parts of a turn, so that they are as exact after days as at the start.
_TURN = 2**32
_TURNS_PER_HOP = (
    (_TURN / (2 * torch.pi) * 1e4 ** -(torch.arange(0, HEAD_SIZE, 2).double() / HEAD_SIZE)).long().repeat(2)
)
_SINE_SIGNS = torch.tensor([-1.0, 1.0]).repeat_interleave(HEAD_SIZE // 2)


class StreamingMimi(nn.Module):
    """Convolutions are written as matrix products, which ONNX Runtime can run on 8-bit weights."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._tail_shapes: dict[str, tuple[int, int]] = {}
        self._taps: dict[str, int] = {}
        with safe_open(file, "pt") as stored:
            for key in stored.keys():  # noqa: SIM118 (not a mapping)
                part, _, name = key.partition(".layers.")
                if part in ("encoder", "encoder_transformer"):
                    self._keep(name.replace(".conv", "").replace(".", "_"), stored.get_tensor(key))
        for layer in range(LAYERS):
            query, key_, value = (self.get_buffer(f"w{layer}_self_attn_{part}_proj_weight") for part in "qkv")
            joined = torch.cat([query * HEAD_SIZE**-0.5, key_, value], 1)
            self.register_buffer(f"w{layer}_self_attn_qkv_weight", joined)

    def _keep(self, name: str, weights: Tensor) -> None:
        if weights.ndim < 3:
            self.register_buffer(f"w{name}", weights.T.contiguous() if weights.ndim == 2 else weights)
            return
        layer, (outputs, _, size) = name.removesuffix("_weight"), weights.shape
        matrix = weights.transpose(1, 2).flatten(1).T
        if layer == FIRST:
            self._tail_shapes[layer] = (size - 1, 1)
            self.register_buffer(f"w{name}", matrix.contiguous())
            return
        self._taps[layer] = size // STRIDES.get(int(layer.split("_")[0]), 1)
        for tap, part in enumerate(matrix.chunk(self._taps[layer])):
            self.register_buffer(f"w{layer}_{tap}_weight", part.contiguous())
            if tap:
                self._tail_shapes[f"{layer}_{tap}"] = (1, outputs)

    def start(self, streams: int) -> dict[str, Tensor]:
        """The state before any sound."""
        return {
            "tails": torch.zeros(streams, sum(self._sizes())),
            "clock": torch.zeros(streams, 1, dtype=torch.long),  # hops so far
            # Keys and values lie in rings, so that a step writes its own and moves nothing.
            "memory": torch.zeros(streams, 2 * LAYERS, HEADS, PAST_HOPS, HEAD_SIZE, dtype=torch.half),
        }

    def _sizes(self) -> list[int]:
        return [leveller.STATE, *(rows * columns for rows, columns in self._tail_shapes.values())]

    def forward(
        self, sound: Tensor, rows: Tensor, tails: Tensor, clock: Tensor, memory: Tensor
    ) -> tuple[Tensor, ...]:
        """(streams, hops * HOP) -> (streams, hops, ENCODED), and the state. `memory` holds every row."""
        levels, *flat = tails.split(self._sizes(), 1)
        kept = {
            n: x.unflatten(1, shape) for (n, shape), x in zip(self._tail_shapes.items(), flat, strict=True)
        }
        levelled, levels = leveller.levelled(sound, levels)
        x = self._first(levelled[..., None], kept)
        for layer in STRIDES:
            block = f"{layer - 2}_block"
            x = x + self._convolve(_elu(self._convolve(_elu(x), f"{block}_1", kept)), f"{block}_3", kept)
            x = self._convolve(_elu(x), str(layer), kept)
        encoded, memory = self._attend(self._convolve(_elu(x), "14", kept), rows, clock, memory)
        tails = torch.cat([levels, *(tail.flatten(1) for tail in kept.values())], 1)
        return encoded, tails, clock + encoded.shape[1], memory

    def _attend(self, x: Tensor, rows: Tensor, clock: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        new = torch.arange(x.shape[1])
        angles = ((clock + new)[:, None, :, None] * _TURNS_PER_HOP % _TURN).float() * (2 * torch.pi / _TURN)
        cosines, sines = angles.cos(), angles.sin() * _SINE_SIGNS
        ages = (clock + (PAST_HOPS - 1 - torch.arange(PAST_HOPS)))[
            :, None
        ] % PAST_HOPS + 1  # of the rings' places
        forgotten = (ages > clock[:, None]) | (ages + new[:, None] > PAST_HOPS)
        mask = torch.cat([forgotten, (new > new[:, None]).expand(x.shape[0], -1, -1)], 2)[:, None] * -1e9
        rings = torch.stack(torch.broadcast_tensors(rows, torch.arange(2 * LAYERS)[:, None]), 2).unbind()

        outputs, remembered = [], []
        for layer in range(LAYERS):
            normed = self._norm(x, f"{layer}_input_layernorm")
            heads = self._linear(normed, f"{layer}_self_attn_qkv").unflatten(2, (3 * HEADS, HEAD_SIZE))
            positioned, value = heads.transpose(1, 2).split(2 * HEADS, 1)
            query, key = _rotated(positioned, cosines, sines).split(HEADS, 1)
            keys, values = (_gathered(memory, ring).float() for ring in rings[2 * layer : 2 * layer + 2])
            shares = (torch.cat([query @ keys.mT, query @ key.mT], -1) + mask).softmax(-1)
            mixed = shares[..., :PAST_HOPS] @ values + shares[..., PAST_HOPS:] @ value
            change = self._linear(mixed.transpose(1, 2).flatten(2), f"{layer}_self_attn_o_proj")
            x = x + change * self.get_buffer(f"w{layer}_self_attn_layer_scale_scale")
            wide = F.gelu(
                self._linear(self._norm(x, f"{layer}_post_attention_layernorm"), f"{layer}_mlp_fc1")
            )
            x = x + self._linear(wide, f"{layer}_mlp_fc2") * self.get_buffer(
                f"w{layer}_mlp_layer_scale_scale"
            )
            outputs.append(x)
            remembered += [key, value]
        # The rings are written in place, so that must wait for the last layer to have read its own.
        remembered[-1] = remembered[-1] + 0 * x[:, None, :, :1]
        places = torch.broadcast_tensors(
            rows[:, None, None, None],
            torch.arange(2 * LAYERS)[:, None, None],
            torch.arange(HEADS)[:, None],
            ((clock + new) % PAST_HOPS)[:, None, None],
        )
        memory = _scattered(memory, torch.stack(places, -1), torch.stack(remembered, 1).half())
        return torch.cat([outputs[layer] for layer in KEPT_LAYERS], -1), memory

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return x @ self.get_buffer(f"w{name}_weight")

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return F.layer_norm(
            x, x.shape[-1:], self.get_buffer(f"w{name}_weight"), self.get_buffer(f"w{name}_bias")
        )

    def _first(self, samples: Tensor, tails: dict[str, Tensor]) -> Tensor:
        """Its tail is the last samples."""
        kept, x = tails[FIRST].shape[1], torch.cat([tails[FIRST], samples], 1)
        tails[FIRST] = x[:, -kept:]
        windows = torch.cat([x[:, shift : shift - kept or None] for shift in range(kept + 1)], 2)
        return self._linear(windows, FIRST) + self.get_buffer(f"w{FIRST}_bias")

    def _convolve(self, x: Tensor, name: str, tails: dict[str, Tensor]) -> Tensor:
        """(streams, time, channels). Replaces the layer's entries in `tails`.

        It delays the taps' running sum and not the input, which is larger and so slower to copy.
        """
        x = x.reshape(x.shape[0], -1, len(self.get_buffer(f"w{name}_0_weight")))
        total = self._linear(x, f"{name}_0")
        for tap in (f"{name}_{number}" for number in range(1, self._taps[name])):
            delayed = torch.cat([tails[tap], total], 1)
            total, tails[tap] = delayed[:, :-1] + self._linear(x, tap), delayed[:, -1:]
        return total + self.get_buffer(f"w{name}_bias")


def _rotated(x: Tensor, cosines: Tensor, signed_sines: Tensor) -> Tensor:
    return x * cosines + torch.cat(x.chunk(2, -1)[::-1], -1) * signed_sines


def _elu(x: Tensor) -> Tensor:
    """Faster than the ELU of ONNX Runtime."""
    return torch.maximum(x, x.clamp(max=0).exp() - 1)


def _gathered(memory: Tensor, places: Tensor) -> Tensor:
    """It names the operator, as does `_scattered`, since torch's own choices copy the whole memory."""
    shape = (places.shape[0], *memory.shape[2:])
    return torch.onnx.ops.symbolic(
        "::GatherND", (memory, places), dtype=memory.dtype, shape=shape, version=18
    )


def _scattered(memory: Tensor, places: Tensor, new: Tensor) -> Tensor:
    inputs = (memory, places, new)
    return torch.onnx.ops.symbolic("::ScatterND", inputs, dtype=memory.dtype, shape=memory.shape, version=18)
