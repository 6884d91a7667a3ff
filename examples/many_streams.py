"""Masks several streams side by side, as a server would, and says how many one core can carry.

python examples/many_streams.py speech.wav [--preset NAME] [--streams N] [--seconds S]
"""

import argparse
import time

import numpy as np
import soundfile

from streamsam import MaskerPool

BLOCKS_PER_SECOND = 50  # 20 ms, as in WebRTC


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", help="a recording, which each stream loops from another place")
    parser.add_argument("--preset", default="revoice")
    parser.add_argument("--streams", type=int, default=4)
    parser.add_argument("--seconds", type=int, default=5)
    args = parser.parse_args()

    speech, sample_rate = soundfile.read(args.speech, dtype="float32", always_2d=True)
    shape = (args.streams, args.seconds * BLOCKS_PER_SECOND, sample_rate // BLOCKS_PER_SECOND)
    moments = np.resize(speech[:, 0], shape).swapaxes(0, 1)
    pool = MaskerPool(sample_rate=sample_rate, preset=args.preset)
    streams = [pool.add() for _ in range(args.streams)]  # each draws its own voice

    start = time.process_time()
    for blocks in moments:
        pool.process(dict(zip(streams, blocks, strict=True)))  # a server would send each result on
    load = (time.process_time() - start) / (args.seconds * args.streams)
    print(f"One stream takes {load:.3f} of a core, so a full core carries {int(1 / load)}.")


if __name__ == "__main__":
    main()
