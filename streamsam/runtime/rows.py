"""Runs a graph whose state has a row for each stream, and stays where the graph runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import ArrayLike, NDArray

from streamsam.runtime.graph import CARRIED, zeros


class RowGraph:
    """The output next_x is bound to the memory of the input x, so a step moves only the rows that it touches.

    On a GPU, `resize` and `clear` copy the whole state out and in again.
    """

    def __init__(self, session: ort.InferenceSession, *, on_gpu: bool = False) -> None:
        self._session, self._device = session, "cuda" if on_gpu else "cpu"
        outputs = {value.name for value in session.get_outputs()}
        self._states = [value for value in session.get_inputs() if CARRIED + value.name in outputs]
        self._binding = session.io_binding()
        self._place({state.name: zeros(state, 1) for state in self._states})

    def resize(self, rows: int) -> None:
        before, arrays = self._fetch(), {state.name: zeros(state, rows) for state in self._states}
        for name, array in arrays.items():
            array[: len(before[name])] = before[name][:rows]
        self._place(arrays)

    def clear(self, rows: ArrayLike) -> None:
        arrays = self._fetch()
        for array in arrays.values():
            array[np.asarray(rows, int)] = 0
        if self._device != "cpu":
            self._place(arrays)

    def run(self, inputs: Mapping[str, NDArray[Any]], *outputs: str) -> list[NDArray[Any]]:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.clear_binding_outputs()
        for name in outputs:
            self._binding.bind_output(name, "cpu")
        for name, value in self._values.items():
            self._binding.bind_ortvalue_output(CARRIED + name, value)
        self._session.run_with_iobinding(self._binding)
        return [value.numpy().copy() for value in self._binding.get_outputs()[: len(outputs)]]

    def _fetch(self) -> dict[str, NDArray[Any]]:
        return self._arrays or {name: value.numpy() for name, value in self._values.items()}

    def _place(self, arrays: dict[str, NDArray[Any]]) -> None:
        self._arrays = arrays if self._device == "cpu" else {}  # there, the values share the arrays' memory
        self._values = {n: ort.OrtValue.ortvalue_from_numpy(x, self._device, 0) for n, x in arrays.items()}
        for name, value in self._values.items():
            self._binding.bind_ortvalue_input(name, value)
