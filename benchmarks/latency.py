"""The engines' delay, load and memory, and their speed beside other ways to do the job, on the same speech.

python -m benchmarks.latency --out DIR [--corpus PATH] [--memory-minutes N] [--quick]

Without a corpus it uses the bundled sample.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.support import speed
from benchmarks.support.harness import Result, Run, at_least, main, make_parser, markdown_table, printed
from benchmarks.support.memory import READINGS
from streamsam import Masker, mask_array
from streamsam.dsp.bands import LISTEN_RATE
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.preset import EVERYTHING
from streamsam.engines.revoice.weights import weights_digest
from streamsam.engines.spectral.plan import TUNING
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.sampling import shuffled
from streamsam.media.decode import read_mono
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import load_model
from streamsam.runtime.sample import SAMPLE

CALL_RATE = 48_000
STEPS = int(TUNING["subtle"]["steps"])
SETTINGS: dict[str, Result] = {
    "subtle": {"preset": "subtle"},
    "subtle, low delay": {"preset": "subtle", "latency": "low"},
    "strong gender": {"preset": "strong"},
    "strong all five": {"preset": "strong", "hide": EVERYTHING},
    "strong all five, low delay": {"preset": "strong", "hide": EVERYTHING, "latency": "low"},
    "revoice": {"preset": "revoice"},
    "revoice, low delay": {"preset": "revoice", "latency": "low"},
}
MEMORY_PRESETS = ("strong", "revoice")


def speech(run: Run, sample_rate: int) -> Samples:
    paths = [clip.path for clip in shuffled(run.clips, run.seed)[:12]] or [SAMPLE]
    sound = np.concatenate([read_mono(path, sample_rate) for path in paths])
    return np.resize(sound, (2 if run.quick else 40) * sample_rate)


def attacks(sound: Samples, runs: int) -> Result:
    """CPU seconds that each form of PGD needs for a second of speech."""
    import torch

    from benchmarks.papers.sam.attack import STEPS as PAPER_STEPS
    from benchmarks.papers.sam.attack import Aim, Attack, perturb
    from benchmarks.papers.sam.models import Classifier, Panel
    from benchmarks.papers.sam.spectrogram import Spectrogram
    from benchmarks.papers.sam.study import heads_of
    from benchmarks.papers.sam.training import Recipe
    from benchmarks.support.torch_step import TorchStep
    from streamsam.engines.spectral.cuda_check import loaded_step

    torch.set_num_threads(1)
    panel, window = Panel([Classifier(heads_of("MHMC"), Recipe().width)]), Spectrogram.of(sound[:SPEECH_RATE])
    aims = [Aim(Attack("pgd", 0.2), "gender", (0, 0, 0))]
    paper = speed.seconds(lambda: list(perturb(panel, window.features, aims, 0)), max(1, runs // 30))
    graph = loaded_step(load_model(), "cpu", 1)
    frame_s = {
        "paper": paper,
        "paper_same_steps": paper * STEPS / PAPER_STEPS,
        "eager": speed.seconds(TorchStep(load_model(), "cpu", 1, STEPS).run, runs),
        "compiled": speed.seconds(partial(graph.run, STEPS), runs),
        "int8": int8_seconds(graph, runs),
    }
    return {name: took * LISTEN_RATE for name, took in frame_s.items()}


def int8_seconds(loaded: Graph, runs: int) -> float:
    """The same steps, with the weights quantised by ONNX Runtime."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(load_model().folder, folder, dirs_exist_ok=True)
        quantize_dynamic(load_model().folder / "step.onnx", Path(folder, "step.onnx"))
        graph = Graph(load_model(folder), "step")
    for name in graph.inputs:
        graph[name][:] = loaded[name]
    return speed.seconds(partial(graph.run, STEPS), runs)


def shifters(sound: Samples, runs: int) -> Result:
    """CPU seconds for a second of speech at 16 kHz. All get it whole, which suits the others best."""
    import pedalboard
    import pyworld

    def world() -> None:
        pitch, envelope, noise = pyworld.wav2world(sound.astype(float), SPEECH_RATE)
        pyworld.synthesize(1.4 * pitch, envelope, noise, SPEECH_RATE)

    work = {
        "world": world,
        "rubber_band": lambda: pedalboard.PitchShift(6)(sound, SPEECH_RATE),
        "strong": lambda: Masker(preset="strong", seed=0).process(sound),
        "revoice": lambda: mask_array(sound, SPEECH_RATE, preset="revoice", seed=0),
        "revoice_call": lambda: Masker(preset="revoice", seed=0).process(sound),
    }
    return {name: speed.seconds(one, runs) * SPEECH_RATE / len(sound) for name, one in work.items()}


def memory(seconds: int) -> Result:
    command = [sys.executable, "-m", "benchmarks.support.memory", str(seconds)]
    held = {preset: json.loads(subprocess.check_output([*command, preset])) for preset in MEMORY_PRESETS}
    return {"seconds": seconds, "megabytes": held}


def measure(run: Run) -> Result:
    call, sound, source = (
        speech(run, CALL_RATE),
        speech(run, SPEECH_RATE),
        (package_digest(), load_model().digest, weights_digest(None), run.args.memory_minutes),
    )
    steps = {
        "engines": lambda: {name: speed.streaming(call, CALL_RATE, **x) for name, x in SETTINGS.items()},
        "stages": lambda: speed.stage_shares(call, CALL_RATE, preset="strong", hide=EVERYTHING),
        "attacks": lambda: attacks(sound, 3 if run.quick else 300),
        "shifters": lambda: shifters(sound, 1 if run.quick else 3),
        "memory": lambda: memory(4 if run.quick else 60 * run.args.memory_minutes),
    }
    return {name: run.step(name, work, source) for name, work in steps.items()}


def tables(result: Result) -> dict[str, str]:
    attack, shift, held = result["attacks"], result["shifters"], result["memory"]
    engines = [
        [name, f"{x['delay_ms']:.0f}", f"{x['load']:.2f}", f"{x['p99_ms']:.1f}"]
        for name, x in result["engines"].items()
    ]
    rivals = [
        [title, f"{figures[theirs]:.3f}", f"{figures[ours]:.3f}", f"{figures[theirs] / figures[ours]:.1f}"]
        for title, figures, theirs, ours in (
            ("The paper's 15 PGD steps on a sliding second", attack, "paper", "compiled"),
            (f"The same, scaled to our {STEPS} steps", attack, "paper_same_steps", "compiled"),
            ("Our steps in eager torch", attack, "eager", "compiled"),
            ("Our steps in int8", attack, "int8", "compiled"),
            ("WORLD, against `strong`", shift, "world", "strong"),
            ("Rubber Band's pitch shift, against `strong`", shift, "rubber_band", "strong"),
            ("WORLD, against `revoice` on a file", shift, "world", "revoice"),
            ("WORLD, against `revoice` in a call", shift, "world", "revoice_call"),
        )
        if ours in figures
    ]
    minutes, stages = held["seconds"] / 60, result["stages"]
    return {
        "Delay and load": markdown_table(
            ["settings", "delay, ms", "share of a core", "p99 of a block, ms"], engines
        ),
        "Rivals": markdown_table(["against", "its CPU s per s", "ours", "times as fast"], rivals),
        "Stages": markdown_table(list(stages), [[f"{share:.0%}" for share in stages.values()]]),
        "Memory": markdown_table(
            ["MB after", f"{minutes / READINGS:.3g} min", f"{minutes:.3g} min"],
            [[preset, round(sizes[0]), round(sizes[-1])] for preset, sizes in held["megabytes"].items()],
        ),
    }


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Time the engines.", needs_corpus=False)
    parser.add_argument(
        "--memory-minutes", type=at_least(1), default=60, metavar="N", help="of sound (default: 60)"
    )
    return main("latency", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
