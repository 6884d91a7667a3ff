"""What the subtle preset does to the bundled profiler: the paper's SMSR, two controls, and the leak.

python -m benchmarks.smsr --corpus PATH --out DIR [--quick]
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from benchmarks.protection import masking
from benchmarks.support.evaluated import chosen, evaluated, evaluation_parser, spanned
from benchmarks.support.harness import Result, Run, main, markdown_table, printed
from streamsam.dsp import bands
from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.dsp.stft import NEPERS_PER_DB, STRIDE
from streamsam.engines.spectral.plan import TUNING
from streamsam.engines.spectral.stream import Stream
from streamsam.evaluation.api import Function
from streamsam.evaluation.material.cache import digest, file_digest, package_digest
from streamsam.evaluation.material.treatments import Treatment
from streamsam.evaluation.measures.profiler import SMSR_ATTRIBUTES
from streamsam.evaluation.report.verdict_rules import matching
from streamsam.runtime.model import load_model
from streamsam.speech.analysis import Analysis
from streamsam.training.profiler.attack import GAINS

SAMPLE = {"clips_per_speaker": 1, "clip_seconds": 3.0, "call_speakers": 12}
CALLS = {"views": "clips,call", "channels": "plain,opus"}
GAIN_CURVES = bands.curves(bands.gain_points(GAINS))


def with_gains(samples: Samples, gains_db: Iterator[Floats], *, keep_phase: bool) -> Samples:
    def mask(frame: Analysis) -> Floats:
        return frame.power * np.exp(2 * NEPERS_PER_DB * next(gains_db) @ GAIN_CURVES)

    stream = Stream(SPEECH_RATE)
    padded = np.pad(samples, (0, stream.latency_samples))
    return stream.process(padded, mask, keep_phase=keep_phase)[stream.latency_samples :]


def resynthesis(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    return with_gains(samples, repeat(np.zeros(GAINS)), keep_phase=False)


def random_gains(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    """Each band's gain anywhere within PGD's limit, drawn anew as often as PGD moves it."""

    def draws(rng: np.random.Generator) -> Iterator[Floats]:
        while True:
            yield from [TUNING["subtle"]["limit_db"] * rng.uniform(-1, 1, GAINS)] * STRIDE

    return with_gains(samples, draws(np.random.default_rng(seed)), keep_phase=True)


def cases() -> dict[str, tuple[Treatment, Result]]:
    version = digest(file_digest(Path(__file__)), package_digest(), load_model().digest)
    return {
        **{name: (masking(name, preset="subtle", goal="flip"), CALLS) for name in SMSR_ATTRIBUTES},
        "gender, low delay": (masking("gender", preset="subtle", goal="flip", latency="low"), {}),
        "resynthesis": (Function(resynthesis, "resynthesis", version=version), {}),
        "random gains": (Function(random_gains, "random gains", version=version), {}),
        "neutral": (masking("gender", preset="subtle"), {"views": "clips,call"}),
    }


def measure(run: Run) -> Result:
    known, figures = cases(), {}
    for name in chosen(run, known, ["gender", "resynthesis", "random gains", "neutral"]):
        treatment, options = known[name]
        result = evaluated(run, name, treatment, SAMPLE, measures="profiler", **options)
        figures[name] = {"smsr": result["smsr"], "leaks": matching(result["profiler"], hidden=True)}
    copy = Function(lambda samples, labels, seed: samples, "clean", version="1")
    clean = evaluated(
        run, "accuracy", copy, {"clips_per_speaker": 6, "clip_seconds": 6.0}, measures="profiler"
    )
    return {"cases": figures, "accuracy": clean["profiler_accuracy"]}


def tables(result: Result) -> dict[str, str]:
    figures = result["cases"]

    def cell(
        case: str, attribute: str, key: str = "smsr", view: str = "clips", channel: str = "plain"
    ) -> str:
        rows = matching(
            figures.get(case, {}).get("smsr", ()), attribute=attribute, view=view, channel=channel
        )
        return spanned(rows[0][key] if rows else None)

    def flipped(title: str, **where: str) -> list[str]:
        return [title, *(cell(name, name, **where) for name in SMSR_ATTRIBUTES)]

    smsr = [
        flipped("Clips"),
        flipped("Clips, after Opus", channel="opus"),
        flipped("Mid-call, 3 s", view="call-excerpts"),
        flipped("Mid-call, 3 s, after Opus", view="call-excerpts", channel="opus"),
        flipped("A whole minute", view="call-whole"),
        flipped("Clips that were read correctly when clean", key="smsr_when_correct"),
        flipped("Clips whose guess changed, held or not", key="changed"),
        ["Clips, `--latency low`", *(cell(f"{name}, low delay", name) for name in SMSR_ATTRIBUTES)],
        *(
            [f"Control: {control}", *(cell(control, name) for name in SMSR_ATTRIBUTES)]
            for control in ("resynthesis", "random gains")
        ),
    ]
    leaks = [
        [row["view"], *(spanned(row[side], ".2f", 1, "auc") for side in ("clean", "unaware")),
         f"{row['unaware']['leak']:.2f}", f"{row['unaware']['floor']:.2f}"]
        for row in figures.get("neutral", {}).get("leaks", ())
    ]  # fmt: skip
    accuracy = [
        [row["attribute"], row["corpus"] or "all", row["speakers"], row["segments"],
         spanned(row["balanced_accuracy"]), f"{100 * row['chance']:.0f}"]
        for row in result["accuracy"]
    ]  # fmt: skip
    return {
        "SMSR": markdown_table(["SMSR, %", *SMSR_ATTRIBUTES], smsr),
        "Own leak": markdown_table(["view", "clean AUC", "masked AUC", "leak", "floor"], leaks),
        "Accuracy": markdown_table(
            ["head", "corpus", "speakers", "clips", "balanced accuracy, %", "chance"], accuracy
        ),
    }


def command(argv: Sequence[str] | None = None) -> int:
    return main(
        "smsr",
        evaluation_parser("Measure SMSR against the bundled profiler."),
        measure,
        printed(tables),
        argv,
    )


if __name__ == "__main__":
    sys.exit(command())
