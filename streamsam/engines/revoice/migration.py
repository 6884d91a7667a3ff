"""Makes a step of a weights folder of version 1, which holds only a head, for one stream."""

from functools import lru_cache
from pathlib import Path

import platformdirs

from streamsam.drafts import explaining_write_errors, write_whole
from streamsam.engines.revoice.weights import damaged, digest

LOOK_AHEADS = {"normal": 7}


def migrated_step(folder: Path, bundled_step: Path) -> Path:
    """The step is made once and kept in the user's cache, so that the folder may be read-only."""
    head = folder / "head.onnx"
    try:
        status = head.stat()
        name = _digest(head, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    except OSError as error:
        raise damaged(head) from error
    file = platformdirs.user_cache_path("streamsam", appauthor=False) / "revoice-2" / f"{name}.onnx"
    if not file.exists():
        step = _step(head, bundled_step)
        with explaining_write_errors(file.parent):
            file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, step)
    return file


@lru_cache(maxsize=4)
def _digest(file: Path, _stamp: tuple[int, ...]) -> str:
    return digest(file.read_bytes())


def _step(head_file: Path, bundled_step: Path) -> bytes:
    import onnx
    from google.protobuf.message import DecodeError
    from onnx import TensorProto, helper

    from streamsam.engines.revoice import graphs

    try:
        body = onnx.load_from_string(head_file.read_bytes()).graph
    except DecodeError as error:
        raise damaged(head_file) from error
    if [value.name for value in body.input] != [graphs.ENCODED, "past"]:
        raise damaged(head_file)
    sizes = [axis.dim_value for axis in body.input[1].type.tensor_type.shape.dim]
    past: list[str | int] = ["streams", *sizes]
    body = onnx.compose.add_prefix_graph(body, "head/")
    inputs, outputs = [graphs.ENCODED, "past"], ["features", "next_past"]
    shapes = {"past": past, "next_past": past}
    values = [helper.make_tensor_value_info(n, TensorProto.FLOAT, shapes.get(n)) for n in inputs + outputs]
    each_stream = helper.make_node("Scan", inputs, outputs, body=body, num_scan_inputs=len(inputs))
    head = helper.make_graph([each_stream], "head", [*values[:2], graphs.LATENESS], values[2:])
    graphs.keep_in_rows(head, "past")
    step = graphs.on_mimi(onnx.load(bundled_step), head)
    return graphs.described(
        step, hop=graphs.MIMI_HOP, look_aheads=LOOK_AHEADS, most_hops=graphs.MIMI_MOST_HOPS
    )
