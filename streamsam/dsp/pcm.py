"""Converts between floats and raw samples: 16-bit integers, 32-bit floats, and G.711's mu-law and A-law."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Samples
from streamsam.errors import SettingsError

FULL_SCALE = 32_768
SAMPLE_BYTES = {"s16le": 2, "f32le": 4, "mulaw": 1, "alaw": 1}  # by FFmpeg's name for each format


def from_int16(samples: NDArray[np.int16]) -> Samples:
    return samples.astype(np.float32) / np.float32(FULL_SCALE)


def to_int16(samples: Samples) -> NDArray[np.int16]:
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def check_format(sample_format: str) -> str:
    if not isinstance(sample_format, str) or sample_format not in SAMPLE_BYTES:
        raise SettingsError(f"unknown format {sample_format!r}; choose from {', '.join(SAMPLE_BYTES)}")
    return sample_format


def decode(data: bytes | bytearray | memoryview, sample_format: str) -> Samples:
    """Whole samples in one of the formats of `SAMPLE_BYTES`, as float32 of shape (n,)."""
    if (size := memoryview(data).nbytes) % SAMPLE_BYTES[sample_format]:
        raise SettingsError(f"{size} bytes are not a whole number of {sample_format} samples")
    if sample_format == "f32le":
        return np.frombuffer(data, "<f4").astype(np.float32)
    if sample_format == "s16le":
        return from_int16(np.frombuffer(data, "<i2"))
    return _levels(sample_format)[np.frombuffer(data, np.uint8)]


def encode(samples: Samples, sample_format: str) -> bytes:
    """Floats from -1 to 1 as bytes, in row order, so that (frames, channels) is interleaved.

    Make silence here too: in mu-law and A-law, a zero byte is loud.
    """
    if sample_format == "f32le":
        return samples.astype("<f4", copy=False).tobytes()
    if sample_format == "s16le":
        return to_int16(samples).astype("<i2", copy=False).tobytes()
    return _codes(sample_format)[to_int16(samples).view(np.uint16)].tobytes()


def _intervals(law: str) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """G.711's 128 intervals of magnitude, rising, in 16-bit steps: their starts, middles and codes.

    They lie in 8 segments of 16, and each segment's are twice as wide as the last one's. A code is sent with
    some bits inverted, and with its top bit set for a positive sample.
    """
    index = np.arange(128)
    segment, step = divmod(index, 16)
    if law == "mulaw":
        width, inverted = 8 << segment, 0x7F
        starts = (16 + step) * width - 132  # this bias centres the first interval on zero
    else:
        width, inverted = 8 << np.maximum(segment, 1), 0x55  # the first two segments are alike
        starts = (16 * (segment > 0) + step) * width
    return starts, starts + width // 2, index ^ inverted


@cache
def _levels(law: str) -> Samples:
    """The sample that each byte stands for."""
    _, middles, codes = _intervals(law)
    levels = np.empty(256, np.int16)
    levels[codes], levels[codes | 0x80] = -middles, middles
    return from_int16(levels)


@cache
def _codes(law: str) -> NDArray[np.uint8]:
    """The byte for each 16-bit sample, indexed by that sample's bits."""
    starts, _, codes = _intervals(law)
    samples = np.arange(2**16, dtype=np.uint16).view(np.int16).astype(int)
    interval = np.searchsorted(starts, np.abs(samples), side="right") - 1
    return (codes[interval] | 0x80 * (samples >= 0)).astype(np.uint8)
