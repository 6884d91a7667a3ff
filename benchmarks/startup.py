"""How long a new process needs for its first masked sound, beside two peers, and how large an install is.

python -m benchmarks.startup --out DIR [--quick]

It wants a quiet machine. `live_delay` times the same through a sound server.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from importlib.metadata import distribution
from importlib.resources import files
from operator import itemgetter
from pathlib import Path

from packaging.requirements import Requirement

from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam.evaluation.material.cache import package_digest

_SOUND = "import numpy; sound = (0.2 * (numpy.arange(14400) / 384 % 1 - 0.5)).astype('f4')"
_PRESET = "import streamsam; streamsam.Masker(preset='{}', sample_rate=48000).process(sound)"
PROGRAMS = {  # each turns 0.3 s of a buzz at 48 kHz into other sound
    "revoice": _PRESET.format("revoice"),
    "strong": _PRESET.format("strong"),
    "Rubber Band (pedalboard)": "import pedalboard; pedalboard.PitchShift(6)(sound, 48000)",
    "WORLD (pyworld)": "import pyworld as w; w.synthesize(*w.wav2world(sound.astype(float), 48000), 48000)",
}
OWN_PACKAGES = ("streamsam", "streamsam_gui", "streamsam_models")
TRAINING_WEIGHTS = ".safetensors"  # a checkout has them, and a wheel does not
LISTED_MEGABYTES = 10


def one_start(program: str) -> Result:
    command = [sys.executable, "-W", "ignore", "-c", f"{_SOUND}; {program}"]
    cpu_s, started = _children_cpu_s(), time.monotonic()
    subprocess.run(command, check=True)
    return {"wall_s": time.monotonic() - started, "cpu_s": _children_cpu_s() - cpu_s}


def _children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def median_start(program: str, repeats: int) -> Result:
    return sorted((one_start(program) for _ in range(repeats)), key=itemgetter("wall_s"))[repeats // 2]


def installed_megabytes() -> dict[str, float]:
    """StreamSAM, and each package that it needs without extras. The largest come first."""
    own = (path for name in OWN_PACKAGES for path in Path(str(files(name))).rglob("*"))
    paths, waiting = {"streamsam": [x for x in own if x.suffix != TRAINING_WEIGHTS]}, ["streamsam"]
    while waiting:
        for needed in map(Requirement, distribution(waiting.pop()).requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": ""}):
                found = distribution(needed.name)
                if found.name not in paths:
                    paths[found.name] = [Path(file.locate()) for file in found.files or ()]
                    waiting.append(found.name)
    sizes = {name: sum(x.stat().st_size for x in own if x.is_file()) / 1e6 for name, own in paths.items()}
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def measure(run: Run) -> Result:
    names, repeats = (["revoice"], 1) if run.quick else (list(PROGRAMS), 5)
    timed = {x: run.step(x, partial(median_start, PROGRAMS[x], repeats), package_digest()) for x in names}
    return {"starts": timed, "megabytes": installed_megabytes()}


def tables(result: Result) -> dict[str, str]:
    times = [[name, f"{start['wall_s']:.1f}"] for name, start in result["starts"].items()]
    large = {name: size for name, size in result["megabytes"].items() if size >= LISTED_MEGABYTES}
    total = sum(result["megabytes"].values())
    sizes = large | {"the rest": total - sum(large.values()), "in all": total}
    return {
        "Startup: time": markdown_table(["program", "start, s"], times),
        "Startup: size": markdown_table(["package", *sizes], [["MB", *map(round, sizes.values())]]),
    }


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Time a start, and weigh the install.", needs_corpus=False)
    return main("startup", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
