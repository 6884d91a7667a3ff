"""Two jobs against one on a folder, and memory along a long file. It wants a quiet machine.

python -m benchmarks.files --out DIR [--minutes N]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import soundfile

from benchmarks.support.harness import Result, Run, at_least, main, make_parser, markdown_table, printed
from streamsam import mask_file
from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.media.decode import open_audio, read_mono
from streamsam.media.encode import FORMATS, encode
from streamsam.runtime.model import BUNDLED

RATE = 16_000
CLIP_SECONDS = 5
CLIPS = 80  # enough that starting the processes is a small share
LONG_HOURS = 10
LONG_RATE = 8_000  # keeps ten hours of WAV at 576 MB
SETTLED_SHARE = 0.1  # of a file; by then everything is loaded


def write_speech(path: Path, seconds: int, sample_rate: int) -> Path:
    """The bundled sample, over and over."""
    sample = read_mono(BUNDLED / "sample.flac", sample_rate)
    minute = (np.resize(sample, 60 * sample_rate) * 32767).astype(np.int16)
    with soundfile.SoundFile(path, "w", sample_rate, 1) as file:
        for start in range(0, seconds, 60):
            file.write(minute[: (seconds - start) * sample_rate])
    return path


def compare_jobs(folder: Path, clips: int, clip_seconds: int, seed: int) -> Result:
    """Wall time of the whole command, the start of its processes included."""
    (raw := folder / "raw").mkdir()
    for number in range(clips):
        write_speech(raw / f"{number}.flac", clip_seconds, RATE)
    mask_file(raw / "0.flac", folder / "warm.flac")  # or the first run would pay for loading the models
    seconds, outputs = {}, []
    for jobs in ("1", "2"):
        flags = ["--jobs", jobs, "--seed", str(seed), "--device", "cpu"]
        command = [sys.executable, "-m", "streamsam", "mask", str(raw), str(folder / jobs), *flags]
        environment = os.environ | {"XDG_STATE_HOME": str(folder / "state")}
        started = time.perf_counter()
        ended = subprocess.run(command, env=environment, capture_output=True, text=True)
        seconds[jobs] = time.perf_counter() - started
        if ended.returncode:
            raise StreamSamError(f"the run with --jobs {jobs} failed: {ended.stderr}")
        outputs.append({path.name: path.read_bytes() for path in (folder / jobs).glob("*.flac")})
    return {
        "clips": clips,
        "clip_seconds": clip_seconds,
        "wall_seconds": seconds,
        "speed_up": seconds["1"] / seconds["2"],
        "same_output": outputs[0] == outputs[1],
    }


class MemoryWatch:
    """A progress function that notes this process's resident memory."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._noted: dict[int, int] = {}  # by thousandth of the file

    def __call__(self, done: float, total: float | None) -> None:
        assert total
        if done >= SETTLED_SHARE * total and (place := int(1000 * done / total)) not in self._noted:
            self._noted[place] = self._process.memory_info().rss

    def figures(self) -> Result:
        megabytes = [size / 1e6 for size in self._noted.values()]
        return {"settled_mb": megabytes[0], "peak_mb": max(megabytes)}


def masking_memory(folder: Path, seconds: int) -> Result:
    source, watch = write_speech(folder / "long.wav", seconds, RATE), MemoryWatch()
    mask_file(source, folder / "long.flac", progress=watch, device="cpu")
    return {"work": "masking", "seconds": seconds, **watch.figures()}


def coding_memory(folder: Path, seconds: int) -> Result:
    """The file code without the engine, which would take hours over this length."""
    watch = MemoryWatch()

    def watched(blocks: Iterator[Samples]) -> Iterator[Samples]:
        frames = 0
        for block in blocks:
            watch((frames := frames + len(block)) / LONG_RATE, seconds)
            yield block

    with open_audio(write_speech(folder / "longer.wav", seconds, LONG_RATE)) as audio:
        encode(watched(audio.blocks()), folder / "longer.flac", FORMATS["flac"], audio)
    return {"work": "reading and writing alone", "seconds": seconds, **watch.figures()}


def measure(run: Run) -> Result:
    sizes = (2, 1) if run.quick else (CLIPS, CLIP_SECONDS)
    masked, coded = (3, 60) if run.quick else (60 * run.args.minutes, 3600 * LONG_HOURS)
    with tempfile.TemporaryDirectory(dir=run.out) as name:
        folder = Path(name)
        return {
            "jobs": run.step("jobs", partial(compare_jobs, folder, *sizes, run.seed)),
            "memory": [
                run.step("memory of masking", partial(masking_memory, folder, masked), masked),
                run.step("memory of reading and writing", partial(coding_memory, folder, coded)),
            ],
        }


def tables(result: Result) -> dict[str, str]:
    jobs = result["jobs"]
    one, two = jobs["wall_seconds"].values()
    rows = [
        (row["work"], f"{row['seconds'] / 60:g}", f"{row['settled_mb']:.0f}", f"{row['peak_mb']:.0f}")
        for row in result["memory"]
    ]
    timed = [
        f"{jobs['clips']} of {jobs['clip_seconds']} s",
        f"{one:.1f}",
        f"{two:.1f}",
        f"{jobs['speed_up']:.2f}",
    ]
    return {
        "Jobs": markdown_table(
            ("clips", "one job, s", "two jobs, s", "times as fast", "outputs"),
            [[*timed, "match" if jobs["same_output"] else "DIFFER"]],
        ),
        "Long files": markdown_table(("work", "minutes of sound", "MB after a tenth", "MB at most"), rows),
    }


def run_benchmark(argv: list[str] | None = None) -> int:
    parser = make_parser("Time a folder run, and watch the memory of a long file.", needs_corpus=False)
    parser.add_argument("--minutes", type=at_least(1), default=2, help="of the masked long file (default: 2)")
    return main("files", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(run_benchmark())
