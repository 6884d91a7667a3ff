"""Reads a caller's blocks, whatever their type and shape, and answers in kind."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamsam.dsp import pcm
from streamsam.dsp.samples import Floats, Samples
from streamsam.errors import SettingsError

Bytes = bytes | bytearray | memoryview
Block = ArrayLike | Bytes


@dataclass(frozen=True)
class BlockKind:
    """What a stream's last block was like."""

    sample_format: str  # of blocks that are bytes
    type: str = "float"
    shape: tuple[int, ...] = (-1,)
    cut: bytes = b""  # the start of a sample, which the next block completes

    def read(self, block: Block) -> tuple[Floats, Self]:
        """The samples of the next block, of shape (n,), and its kind."""
        if isinstance(block, bytes | bytearray | memoryview) and memoryview(block).itemsize == 1:
            data = self.cut + bytes(block)
            whole = len(data) - len(data) % pcm.SAMPLE_BYTES[self.sample_format]
            return pcm.decode(data[:whole], self.sample_format), self._like("bytes", (-1,), data[whole:])
        given = np.asarray(block)
        if not (given.ndim == 1 or (given.ndim == 2 and 1 in given.shape)):
            raise SettingsError(f"a block must be mono, of shape (n,), (n, 1) or (1, n), not {given.shape}")
        shape = self.shape
        if given.shape != (1, 1) or len(shape) == 1:  # a single sample could be a row or a column
            shape = (-1,) if given.ndim == 1 else (-1, 1) if given.shape[1] == 1 else (1, -1)
        if given.dtype == np.int16:
            return pcm.from_int16(given.reshape(-1)), self._like("int16", shape)
        if given.dtype.kind != "f":
            raise SettingsError(f"a block must hold floats from -1 to 1, int16 or bytes, not {given.dtype}")
        return given.reshape(-1), self._like("float", shape)

    def write(self, samples: Samples) -> NDArray[Any] | bytes:
        if self.type == "bytes":
            return pcm.encode(samples, self.sample_format)
        return (pcm.to_int16(samples) if self.type == "int16" else samples).reshape(self.shape)

    def _like(self, type: str, shape: tuple[int, ...], cut: bytes = b"") -> Self:
        if (type, shape, cut) == (self.type, self.shape, self.cut):
            return self
        return replace(self, type=type, shape=shape, cut=cut)
