"""A recording held in memory, to draw it and to play any part of it at once."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamsam.dsp.pcm import from_int16, to_int16
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import FileError
from streamsam.media.decode import open_audio

LONGEST_HOURS = 4  # each takes 115 MB
PEAKS_PER_S = 100
_STEP = SPEECH_RATE // PEAKS_PER_S


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@dataclass(frozen=True, eq=False)
class Sound:
    """It is decoded from the start, as masking does. Seeking is inexact, and would misplace a bleep."""

    pcm: np.ndarray  # int16, mono, at SPEECH_RATE
    peaks: np.ndarray  # from 0 to 1, for the loudest
    channels: int
    tracks: int
    has_picture: bool

    @classmethod
    def read(cls, path: Path, abandoned: threading.Event) -> Sound:
        too_long = FileError(path, f"the editor takes up to {LONGEST_HOURS} hours; use: streamsam mask")
        data = bytearray()
        with open_audio(path) as audio:
            if (audio.seconds or 0) > 3600 * LONGEST_HOURS:
                raise too_long
            for block in audio.mono_blocks(SPEECH_RATE):
                data += to_int16(block).tobytes()
                if len(data) > 2 * SPEECH_RATE * 3600 * LONGEST_HOURS:
                    raise too_long
                if abandoned.is_set():
                    break
        pcm = np.frombuffer(data, np.int16)
        if len(pcm) < _STEP:
            raise FileError(path, "it holds no sound")
        peaks = pcm[: len(pcm) // _STEP * _STEP].reshape(-1, _STEP).max(axis=1).clip(0)
        return cls(
            pcm,
            peaks / np.float32(max(peaks.max(), 1)),
            audio.channels,
            len(audio.track_channels),
            audio.has_picture,
        )

    @property
    def seconds(self) -> float:
        return len(self.peaks) / PEAKS_PER_S

    def samples(self, first: int, last: int) -> Samples:
        return from_int16(self.pcm[first:last])
