"""The engine's memory over a long stream, in a process that has imported nothing else.

python -m benchmarks.support.memory SECONDS PRESET
"""

import json
import sys

import numpy as np
import psutil

from streamsam import Masker
from streamsam.media.decode import read_mono
from streamsam.runtime.sample import SAMPLE

CALL_RATE = 48_000
READINGS = 4


def resident_megabytes(seconds: int, preset: str) -> list[float]:
    """After each quarter of the stream, with everything hidden, in 10 ms blocks."""
    sound = np.resize(read_mono(SAMPLE, CALL_RATE), (1000, CALL_RATE // 100))
    masker = Masker(sample_rate=CALL_RATE, preset=preset, hide="gender,age,accent,emotion,identity")
    readings = []
    for _ in range(READINGS):
        for block in range(100 * seconds // READINGS):
            masker.process(sound[block % len(sound)])
        readings.append(psutil.Process().memory_info().rss / 1e6)
    return readings


if __name__ == "__main__":
    print(json.dumps(resident_megabytes(int(sys.argv[1]), sys.argv[2])))
