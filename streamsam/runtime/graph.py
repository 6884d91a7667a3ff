"""Runs an exported graph on buffers that are allocated once."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from streamsam.errors import StreamSamError
from streamsam.runtime.model import Model

CUDA = "CUDAExecutionProvider"
CARRIED = "next_"  # the output next_x replaces the input x after each run
_NUMPY_NAMES = {"float": "float32", "double": "float64"}  # ONNX spells the other types as NumPy does

ort.disable_telemetry_events()  # for a program that imported ONNX Runtime before StreamSAM


def open_session(
    file: Path, content: bytes | None = None, *, on_gpu: bool = False, captured: bool = False
) -> ort.InferenceSession:
    """`content` is the file's, if it has been read. A `captured` graph is replayed, in fixed shapes."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # pool threads would spin while idle
    options.log_severity_level = 3
    provider: Any = "CPUExecutionProvider"
    if on_gpu:
        if CUDA not in ort.get_available_providers():
            raise StreamSamError(
                "the installed ONNX Runtime has no CUDA support. Replace it with: pip uninstall -y "
                'onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
            )
        ort.preload_dlls()
        provider = (CUDA, {"enable_cuda_graph": str(int(captured)), "use_tf32": "0"})
    try:
        source = file if content is None else content
        session = ort.InferenceSession(source, options, providers=[provider], enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise StreamSamError(f"cannot load {file}: {error}") from error
    if on_gpu and CUDA not in session.get_providers():
        raise StreamSamError("ONNX Runtime could not start CUDA; check the driver with nvidia-smi")
    return session


def _source(model: Model | Path, name: str) -> tuple[Path, bytes | None]:
    if isinstance(model, Path):
        return model / f"{name}.onnx", None
    return model.folder / f"{name}.onnx", model.graphs[name]


@lru_cache(maxsize=12)
def cpu_session(model: Model | Path, name: str) -> ort.InferenceSession:
    """The graph `name` of a model, or a bundled `name`.onnx. All streams share it, and so its weights."""
    return open_session(*_source(model, name))


class Graph:
    """Write the inputs in `self[name]`, call `run`, and read the outputs there.

    An axis whose length the graph leaves open has the length `batch`. A carried output is written over its
    input, which is safe only if the graph has spent that by then.
    """

    def __init__(self, model: Model | Path, name: str, batch: int = 1) -> None:
        self._session = self._open(model, name)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self.inputs = [value.name for value in inputs]
        self._outputs = {value.name: value.name.removeprefix(CARRIED) for value in outputs}
        self._arrays = {
            value.name: zeros(value, batch)
            for value in inputs + outputs
            if not value.name.startswith(CARRIED)
        }
        self._values = {key: self._place(array) for key, array in self._arrays.items()}
        self._binding = self._session.io_binding()
        for key in self.inputs:
            self._binding.bind_ortvalue_input(key, self._values[key])
        for output, key in self._outputs.items():
            self._binding.bind_ortvalue_output(output, self._values[key])

    def _open(self, model: Model | Path, name: str) -> ort.InferenceSession:
        return cpu_session(model, name)

    def _place(self, array: NDArray[Any]) -> ort.OrtValue:
        return ort.OrtValue.ortvalue_from_numpy(array)

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            raise StreamSamError(f"the model's graphs do not fit together: one lacks {name!r}")
        return self._arrays[name]

    def run(self, times: int = 1) -> None:
        for _ in range(times):
            self._session.run_with_iobinding(self._binding)


def zeros(value: Any, batch: int) -> NDArray[Any]:
    kind = value.type.removeprefix("tensor(").removesuffix(")")
    shape = [axis if isinstance(axis, int) else batch for axis in value.shape]
    return np.zeros(shape, _NUMPY_NAMES.get(kind, kind))


class CudaGraph(Graph):
    """The same on a GPU: captured once and replayed, with carried values staying there between runs."""

    def _open(self, model: Model | Path, name: str) -> ort.InferenceSession:
        return open_session(*_source(model, name), on_gpu=True, captured=True)

    def _place(self, array: NDArray[Any]) -> ort.OrtValue:
        return ort.OrtValue.ortvalue_from_numpy(array, "cuda", 0)

    def run(self, times: int = 1) -> None:
        for key in self.inputs:
            self._values[key].update_inplace(self._arrays[key])
        super().run(times)
        for key in self._outputs.values():
            self._arrays[key][:] = self._values[key].numpy()
