"""Exports Mimi's encoder. `head_step(head, export_encoder(file))` makes a whole step of it."""

from pathlib import Path

import onnx
import torch

from scripts.mimi.encoder import StreamingMimi
from streamsam.engines.revoice import graphs
from streamsam.training.revoice.export import STREAMS, exported


def export_encoder(mimi_weights: Path) -> onnx.ModelProto:
    """The part of a step that is never trained. A new head takes it from the bundled step."""
    mimi = StreamingMimi(mimi_weights)
    state = mimi.start(STREAMS) | {"memory": mimi.start(STREAMS + 2)["memory"]}
    example = {"sound": torch.zeros(STREAMS, 2 * graphs.MIMI_HOP), "rows": torch.arange(STREAMS)} | state
    model = exported(mimi, example, [graphs.ENCODED, *(f"next_{n}" for n in state)], graphs.MIMI_PREFIX)
    for name in ("tails", "clock"):
        graphs.keep_in_rows(model.graph, name)
    for number, node in enumerate(model.graph.node):
        node.name = f"{graphs.MIMI_PREFIX}{number}"
    return model
