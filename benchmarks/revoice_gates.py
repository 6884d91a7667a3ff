"""What revoice keeps out of a call: quieter talkers, and sound without speech.

python -m benchmarks.revoice_gates --corpus PATH --out DIR [--backgrounds DIR] [--quick]
"""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam import MaskerPool
from streamsam.corpora.corpus import with_splits
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.engines.revoice.weights import weights_digest
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.sampling import shuffled
from streamsam.media.decode import read_mono

PAIRS, TALK_S, BACKGROUND_S = 6, 5, 20
USER_DB, ROOM_DB, BACKGROUND_DB = -22, -75, -30
DOWN_DB = (0, 15, 20, 25, 30, 35)
AUDIBLE_DB, STRETCH = -45, SPEECH_RATE // 25  # the voice is at about -25


def at_level(sound: Floats, level_db: float) -> Floats:
    return (sound * 10 ** (level_db / 20) / max(float(sound.std()), 1e-9)).clip(-1, 1)


def audible_s(sounds: Sequence[Floats], skip_s: float = 0) -> float:
    """Of the output, with each sound as a call of its own."""
    pool = MaskerPool()
    calls = {
        pool.add(seed=seed): np.pad(sound, (0, pool.latency_samples)) for seed, sound in enumerate(sounds)
    }
    outs = (out[pool.latency_samples + round(skip_s * SPEECH_RATE) :] for out in pool.process(calls).values())
    levels = np.concatenate(
        [out[: len(out) // STRETCH * STRETCH].reshape(-1, STRETCH).std(axis=1) for out in outs]
    )
    return float(np.sum(levels > 10 ** (AUDIBLE_DB / 20))) * STRETCH / SPEECH_RATE


def talkers(run: Run, count: int, seconds: int) -> list[Floats]:
    """Of as many test speakers."""
    found: dict[str | None, Floats] = {}
    for clip in shuffled(
        [clip for clip in with_splits(run.clips, run.seed) if clip.split == "test"], run.seed
    ):
        if (
            clip.speaker not in found
            and len(sound := read_mono(clip.path, SPEECH_RATE)) >= seconds * SPEECH_RATE
        ):
            found[clip.speaker] = sound[: seconds * SPEECH_RATE]
        if len(found) == count:
            return list(found.values())
    raise StreamSamError(f"the corpus needs {count} test speakers with a clip of {seconds} s")


def second_talker_s(sounds: list[Floats], down_db: int) -> float:
    """How long the second of each pair is heard. They begin as the first one stops."""
    pairs = zip(sounds[::2], sounds[1::2], strict=True)
    talks = [np.append(at_level(user, USER_DB), at_level(other, USER_DB - down_db)) for user, other in pairs]
    room = at_level(np.random.default_rng(0).standard_normal(len(talks[0])), ROOM_DB)
    return audible_s([talk + room for talk in talks], len(sounds[0]) / SPEECH_RATE)


def background(folder: Path) -> Result:
    sounds = [read_mono(file, SPEECH_RATE)[: BACKGROUND_S * SPEECH_RATE] for file in sorted(folder.iterdir())]
    seconds = sum(map(len, sounds)) / SPEECH_RATE
    return {"seconds": seconds, "audible": audible_s([at_level(x, BACKGROUND_DB) for x in sounds]) / seconds}


def measure(run: Run) -> Result:
    sounds = talkers(run, 2, 1) if run.quick else talkers(run, 2 * PAIRS, TALK_S)
    kinds = sorted(run.args.backgrounds.iterdir()) if run.args.backgrounds else []
    source = package_digest(), weights_digest(None)
    return {
        "heard_s": {
            str(down_db): run.step(f"{down_db} dB down", partial(second_talker_s, sounds, down_db), source)
            for down_db in (DOWN_DB[:1] if run.quick else DOWN_DB)
        },
        "backgrounds": {kind.name: run.step(kind.name, partial(background, kind), source) for kind in kinds},
    }


def tables(result: Result) -> dict[str, str]:
    heard_s = result["heard_s"]
    shares = [f"{100 * seconds / max(heard_s['0'], 1e-9):.0f}" for seconds in heard_s.values()]
    other = [
        [name, f"{x['seconds']:.0f}", f"{100 * x['audible']:.0f}"]
        for name, x in result["backgrounds"].items()
    ]
    return {
        "Revoice gates: quieter talkers": markdown_table(
            ["dB below the user", *heard_s], [["heard, %", *shares]]
        ),
        "Revoice gates: no speech": markdown_table(
            ["sound", "seconds", "audible output, % of the time"], other
        ),
    }


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Measure what revoice makes of quieter talkers, and of sound without speech.")
    parser.add_argument(
        "--backgrounds", type=Path, metavar="DIR", help="a folder of recordings for each kind"
    )
    return main("revoice_gates", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
