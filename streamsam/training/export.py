"""Writes trained networks as a model folder of ONNX graphs."""

import json
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch._decomp import core_aten_decompositions
from torch.fx.experimental.proxy_tensor import make_fx

from streamsam.dsp.bands import BANDS
from streamsam.runtime.graph import CARRIED
from streamsam.runtime.model import FILTER_GRAPH, METADATA
from streamsam.training.filter.network import FilterNet
from streamsam.training.profiler.attack import GAINS, Step
from streamsam.training.profiler.network import FrameByFrame, ProfilerNet

EXAMPLE_BATCH = 7  # no layer has this size, so the batch axis cannot be taken for another


def export_graph(
    function: Callable[..., Any], inputs: dict[str, int], outputs: list[str], path: Path
) -> None:
    """Export `function` of (batch, size) inputs. Tracing first turns its gradients into plain operations."""
    example = tuple(torch.ones(EXAMPLE_BATCH, size) for size in inputs.values())

    def flat(*arguments: Tensor) -> Any:
        return function(*arguments)

    with warnings.catch_warnings(action="ignore"):
        plain: Any = core_aten_decompositions()  # torch types its keys more widely than make_fx's
        traced = make_fx(flat, plain, tracing_mode="symbolic", _allow_non_fake_inputs=True)(*example)
    shapes = tuple({0: torch.export.Dim.DYNAMIC} for _ in example)
    model = to_onnx(_Positional(traced), example, shapes=(shapes,), inputs=list(inputs), outputs=outputs)
    _check_carried(model.graph)
    onnx.save(model, path)


def to_onnx(
    net: nn.Module, example: tuple[Any, ...], *, shapes: Any, inputs: list[str], outputs: list[str]
) -> onnx.ModelProto:
    """`shapes` marks the axes of `example` whose length may vary, as `torch.export` takes them."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            net.eval(), example, dynamo=True, dynamic_shapes=shapes, verbose=False,
            input_names=inputs, output_names=outputs, opset_version=18,
        )  # fmt: skip
    assert program is not None
    model = program.model_proto
    graph = model.graph
    items: list[Any] = [graph, *graph.node, *graph.value_info, *graph.input, *graph.output]
    for item in (*items, *graph.initializer):
        del item.metadata_props[:]  # stack traces, with the paths of whoever exported
    return model


class _Positional(nn.Module):
    def __init__(self, traced: nn.Module) -> None:
        super().__init__()
        self.traced = traced

    def forward(self, *arguments: Tensor) -> Any:
        return self.traced(*arguments)


def _check_carried(graph: onnx.GraphProto) -> None:
    """The runtime writes next_x over x, so every reader of x must come before next_x's writer."""
    writers = {name: node for node in graph.node for name in node.output}
    for output in (value.name for value in graph.output if value.name.startswith(CARRIED)):
        before, waiting = set(), list(writers[output].input)
        while waiting:
            if (node := writers.get(waiting.pop())) and node.name not in before:
                before.add(node.name)
                waiting += node.input
        readers = [n for n in graph.node if output.removeprefix(CARRIED) in n.input and n.op_type != "Shape"]
        assert all(node.name in before for node in readers), f"{output} may be written too early"


def export_profiler(net: ProfilerNet, folder: Path) -> None:
    frames = FrameByFrame(net.cpu().eval()).requires_grad_(False)
    heard = {"bands": BANDS, "context": sum(frames.context_sizes)}
    listen = heard | {"history": sum(frames.history_sizes)}
    export_graph(frames, listen, ["logits", "next_context", "next_history"], folder / "listen.onnx")
    per_class = dict.fromkeys(("offset", "target", "weight"), net.out.out_features)
    step = heard | {"gains": GAINS} | per_class | {"bounds": 3}
    export_graph(Step(frames), step, ["next_gains"], folder / "step.onnx")


def export_filter(net: FilterNet, folder: Path) -> None:
    inputs = {"bands": BANDS, "code": net.code_size, "state": net.gru.hidden_size}
    frame = net.cpu().eval().requires_grad_(False).frame
    export_graph(frame, inputs, ["gains", "contrast", "next_state"], folder / f"{FILTER_GRAPH}.onnx")


def write_metadata(folder: Path, metadata: dict[str, Any]) -> None:
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in metadata.items())
    (folder / METADATA).write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
