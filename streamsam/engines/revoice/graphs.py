"""Puts a step's ONNX graph together. Training and the migration use this; running a step does not.

A step takes `sound` (streams, samples), `rows` (streams,) and `lateness` (streams,), and gives `features`
(streams, frames, 84). Any other input is state, which starts as zeros and has a row for every stream.
The step reads only the `rows` of a state x, and its output next_x is meant to be written over x.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import onnx
from onnx import TensorProto, helper

from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.engines.revoice.weights import Description, digest

MIMI_PREFIX, ENCODED = "mimi/", "encoded"  # of the nodes of Mimi's encoder, and what they give a head
MIMI_HOP, MIMI_MOST_HOPS = 960, 12
ROWS = helper.make_tensor_value_info("rows", TensorProto.INT64, ["streams"])
LATENESS = helper.make_tensor_value_info("lateness", TensorProto.INT64, ["streams"])


def rename(graph: onnx.GraphProto, names: Mapping[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def keep_in_rows(graph: onnx.GraphProto, state: str) -> None:
    """From a state with a row for each stream that is stepped, to one with a row for each that exists."""
    after, read, written, axis, places = (f"next_{state}", *(f"{state}/{n}" for n in "rwap"))
    rename(graph, {state: read, after: written})
    graph.node.insert(0, helper.make_node("Gather", [state, ROWS.name], [read]))
    graph.node.extend(
        [
            helper.make_node("Constant", [], [axis], value_ints=[1]),
            helper.make_node("Unsqueeze", [ROWS.name, axis], [places]),
            helper.make_node("ScatterND", [state, places, written], [after]),
        ]
    )
    for value in (*graph.input, *graph.output):
        if value.name in (state, after):
            value.type.tensor_type.shape.dim[0].dim_param = "capacity"
    if all(value.name != ROWS.name for value in graph.input):
        graph.input.append(ROWS)


def on_mimi(step: onnx.ModelProto, head: onnx.GraphProto) -> onnx.ModelProto:
    """Mimi's encoder, as `step` holds it, followed by `head`."""
    nodes = [node for node in step.graph.node if node.name.startswith(MIMI_PREFIX)]
    names = {name for node in nodes for name in (*node.input, *node.output)}

    def its(values: Iterable[Any]) -> list[Any]:
        return [value for value in values if value.name in names]

    inputs = {value.name: value for value in (*its(step.graph.input), *head.input) if value.name != ENCODED}
    outputs = {value.name: value for value in (*head.output, *its(step.graph.output))}
    weights = [*its(step.graph.initializer), *head.initializer]
    graph = helper.make_graph([*nodes, *head.node], "step", [*inputs.values()], [*outputs.values()], weights)
    return helper.make_model(graph, ir_version=step.ir_version, opset_imports=step.opset_import)


def described(step: onnx.ModelProto, *, hop: int, look_aheads: Mapping[str, int], most_hops: int) -> bytes:
    """The content of a step's file."""
    graph, ending = step.SerializeToString(), onnx.ModelProto()
    description = Description(SAMPLE_RATE_HZ, hop, look_aheads, most_hops, digest(graph), len(graph))
    helper.set_model_props(ending, {"description": json.dumps(asdict(description))})
    return graph + ending.SerializeToString()  # protobuf reads two messages in a row as one
