"""Every experiment of the selective attribute masking paper, and the streaming engine beside it.

python -m benchmarks.sam_paper --corpus PATH --out DIR [--quick | --full] [--device auto|cpu|cuda]
"""

import argparse
import sys
from collections.abc import Sequence
from itertools import product

from benchmarks.papers.listening import Listeners, paper_parser
from benchmarks.papers.sam.privacy import classification, smsr_rows
from benchmarks.papers.sam.report import report
from benchmarks.papers.sam.study import MODELS, SPLITS, Study, Trained, heads_of
from benchmarks.papers.sam.utility import Words, transfer
from benchmarks.support import harness
from benchmarks.support.harness import Result, Run, at_least
from streamsam.engines.options import DEVICES
from streamsam.errors import StreamSamError


def feasible(study: Study, notes: list[str]) -> list[tuple[str, str]]:
    """The models and splits that the corpus has clips for. It must have them for MHMC."""
    cases = []
    for split, model in product(SPLITS, MODELS):
        if all(study.parts(model, split)):
            cases.append((model, split))
        else:
            wanted = "; ".join(f"{head}: {', '.join(classes)}" for head, classes in heads_of(model).items())
            who = "speakers with ids" if split == "speaker" else "clips"
            notes.append(
                f"{model} by {split} was not measured: too few {who} have all three labels ({wanted})."
            )
    if ("MHMC", "utterance") not in cases:
        raise StreamSamError(next(note for note in notes if note.startswith("MHMC")))
    return cases


def model_figures(study: Study, trained: Trained) -> Result:
    parts = trained.parts._asdict()
    return {
        "model": trained.model,
        "split": trained.split,
        "clips": {name: len(clips) for name, clips in parts.items()},
        "training": trained.logs,
        **classification(study, trained),
        **smsr_rows(study, trained),
    }


def measure(run: Run) -> Result:
    study, listeners = Study(run), Listeners(run)
    cases = feasible(study, run.notes)
    scribe = listeners.scribe()
    trained = {case: study.trained(*case) for case in cases}
    models = [model_figures(study, one) for one in trained.values()]
    # The words are the paper's split's: the choice of speakers has no bearing on them.
    heard = {
        m: Words(study, one, scribe) for (m, split), one in trained.items() if scribe and split == SPLITS[0]
    }
    words = {model: own.figures() for model, own in heard.items() if own.windows}
    if scribe and not words:
        run.notes.append("WER was not measured: no test clip has its text.")
    split = next(split for model, split in reversed(cases) if model == "SHC")
    streaming = transfer(study, trained["MHMC", split], trained["SHC", split])
    return {
        "sample": study.sample._asdict() | {"recipe": study.sample.recipe._asdict()},
        "recogniser": scribe and scribe.name,
        "models": models,
        "words": words,
        "streaming": streaming | {"words": heard["MHMC"].streaming() if "MHMC" in words else None},
    }


def build_parser() -> argparse.ArgumentParser:
    parser = paper_parser("Every experiment of the selective attribute masking paper.")
    parser.add_argument("--device", choices=DEVICES, default="auto", help="for training and attacks")
    parser.add_argument("--clips", type=at_least(1), metavar="N", help="attack this many test clips a model")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return harness.main("sam_paper", build_parser(), measure, report, argv)


if __name__ == "__main__":
    sys.exit(main())
