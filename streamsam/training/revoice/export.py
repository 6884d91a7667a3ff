"""Writes a student as revoice's step, with 8-bit weights. `engines/revoice/graphs.py` lays out a step."""

import logging
import math
from collections.abc import Mapping, Sequence

import onnx
import torch
from onnxruntime.quantization.matmul_nbits_quantizer import DefaultWeightOnlyQuantConfig, MatMulNBitsQuantizer
from torch import Tensor, nn

from streamsam.engines.revoice import graphs
from streamsam.engines.revoice.weights import BUNDLED_WEIGHTS, STEP
from streamsam.training.export import to_onnx
from streamsam.training.revoice.networks import compact
from streamsam.training.revoice.networks.teacher_and_head import BLOCKS, ENCODED, PAST, WIDTH, Head

SMALL_MATRIX = 100_000  # weights; rounding a smaller one saves little time, and the first layers suffer most
STREAMS = 3  # in the examples that are traced

logging.getLogger().setLevel(logging.WARNING)  # importing the quantiser makes every library log its progress


def head_step(head: Head, encoder: onnx.ModelProto | None = None) -> bytes:
    example = {
        graphs.ENCODED: torch.zeros(STREAMS, 5, ENCODED),
        "lateness": torch.zeros(STREAMS, dtype=torch.long),
        "past": torch.zeros(STREAMS, BLOCKS + 1, PAST, WIDTH),
    }
    graph = exported(_StreamingHead(head.cpu()), example, ["features", "next_past"], "head/").graph
    graphs.keep_in_rows(graph, "past")
    step = graphs.on_mimi(encoder or onnx.load(BUNDLED_WEIGHTS / STEP), graph)
    kept = [value for value in step.graph.output if value.name != graphs.ENCODED]
    del step.graph.output[:]
    step.graph.output.extend(kept)
    return graphs.described(
        step, hop=graphs.MIMI_HOP, look_aheads=head.LOOK_AHEADS, most_hops=graphs.MIMI_MOST_HOPS
    )


def compact_step(network: compact.Compact) -> bytes:
    example = {
        "sound": torch.zeros(STREAMS, compact.HOP),
        "lateness": torch.zeros(STREAMS, dtype=torch.long),
        "state": torch.zeros(STREAMS, compact.STATE),
    }
    outputs, exact = ["features", "next_state"], 3  # the spectrum, its bands and the first layer
    step = exported(_CompactStep(network.cpu()), example, outputs, "", any_hops=False, exact_products=exact)
    graphs.keep_in_rows(step.graph, "state")
    return graphs.described(step, hop=compact.HOP, look_aheads=network.LOOK_AHEADS, most_hops=1)


class _CompactStep(nn.Module):
    def __init__(self, network: compact.Compact) -> None:
        super().__init__()
        self.network = network

    def forward(self, sound: Tensor, lateness: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.step(sound, lateness, state)


class _StreamingHead(nn.Module):
    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def forward(self, encoded: Tensor, lateness: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        hidden, past = self.head.hidden(encoded, lateness, past)
        return self.head.features(self.head.output(hidden, lateness)), past


def exported(
    net: nn.Module, example: Mapping[str, Tensor], outputs: Sequence[str], prefix: str, *,
    any_hops: bool = True, exact_products: int = 0,
) -> onnx.ModelProto:  # fmt: skip
    """For any number of streams, and of hops on the first input's second axis. Inner names get the prefix."""
    free = torch.export.Dim.DYNAMIC
    shapes = [{0: free, 1: free} if any_hops and not number else {0: free} for number in range(len(example))]
    model = to_onnx(net, tuple(example.values()), shapes=shapes, inputs=list(example), outputs=list(outputs))
    model = _quantised(model, exact_products)
    graph = model.graph
    del graph.value_info[:]
    inner = {name for node in graph.node for name in (*node.input, *node.output)} - {"", *example, *outputs}
    graphs.rename(graph, {name: prefix + name for name in inner})
    for weights in graph.initializer:
        weights.name = prefix + weights.name
    for node in graph.node:
        node.name = prefix + node.name
    for value in (*graph.input, *graph.output):
        for number, axis in enumerate(value.type.tensor_type.shape.dim):
            if axis.dim_param:
                axis.dim_param = f"{value.name}_{number}"
    return model


def _quantised(model: onnx.ModelProto, exact_products: int) -> onnx.ModelProto:
    sizes = {weights.name: math.prod(weights.dims) for weights in model.graph.initializer}
    products = [node for node in model.graph.node if node.op_type == "MatMul"]
    small = [node.name for node in products if sizes.get(node.input[1], 0) < SMALL_MATRIX]
    small += [node.name for node in products[:exact_products]]
    # Accuracy level 4 multiplies in integers too.
    config = DefaultWeightOnlyQuantConfig(block_size=64, is_symmetric=True, accuracy_level=4, bits=8)
    quantiser = MatMulNBitsQuantizer(model, nodes_to_exclude=small, algo_config=config)
    quantiser.process()
    return quantiser.model.model
