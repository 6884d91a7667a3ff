"""What each preset hides from independent judges, beside three well-known voice changers.

python -m benchmarks.protection --corpus PATH --out DIR [--quick] [--download]
"""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from benchmarks.support.baselines import BASELINES
from benchmarks.support.evaluated import chosen, evaluated, evaluation_parser, filed
from benchmarks.support.harness import Result, Run, main, printed, read_json
from benchmarks.support.protection_report import tables
from benchmarks.support.samples import CLIPS, EMOTION, HARD, HARD_IDENTITY, IDENTITY, readers
from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import with_splits
from streamsam.engines.preset import EVERYTHING
from streamsam.evaluation.api import Masking
from streamsam.evaluation.judges.probes import contrast
from streamsam.evaluation.material.fingerprint import Fingerprint
from streamsam.evaluation.material.treatments import Treatment
from streamsam.settings import Settings

SAMPLE = CLIPS | {"call_speakers": 32}
# Each is one evaluation. wav2vec2 takes most of the time, so without --full it hears only some.
TRIALS: dict[str, dict[str, Any]] = {
    "clips": {},
    "aware": {"aware": True},
    "opus": {"channels": "opus", "judges": "development"},
    "call": {"views": "call", "judges": "development"},
    "start": {"views": "start", "judges": "development"},
    "turns": {"views": "turns", "judges": "development"},
    "hard": {"views": "hard", "aware": True},
}


class Case(NamedTuple):
    treatment: Treatment
    trials: tuple[str, ...] = ("clips",)


def masking(*hide: str, preset: str, other_class: tuple[str, ...] = (), **options: Any) -> Masking:
    return Masking(Settings(preset=preset, hide=hide, **options), other_class)


strong = partial(masking, preset="strong")


CASES = {
    "subtle gender": Case(masking("gender", preset="subtle"), ("aware", "hard")),
    **{f"subtle {name}": Case(masking(name, preset="subtle")) for name in EVERYTHING[1:4]},
    "strong gender": Case(strong("gender"), ("aware", "opus", "call", "start", "turns", "hard")),
    "strong gender, low delay": Case(strong("gender", latency="low")),
    "strong gender as the other": Case(strong("gender", other_class=("gender",))),
    "strong age": Case(strong("age"), ("aware",)),
    "strong age as the other": Case(strong("age", other_class=("age",))),
    "strong accent": Case(strong("accent")),
    "strong emotion": Case(strong("emotion")),
    "strong identity": Case(strong("identity"), ("aware",)),
    "strong gender and identity": Case(strong("gender", "identity"), ("aware", "hard")),
    "strong all five": Case(strong(*EVERYTHING), ("aware", "opus", "call")),
    "respeak": Case(masking(*EVERYTHING, preset="respeak"), ("aware", "hard")),
    **{baseline.name: Case(baseline) for baseline in BASELINES.values()},
}


def telling_clips(clips: list[Clip], hide: tuple[str, ...]) -> list[Clip]:
    """Where age, accent or emotion is hidden alone, the judges hear only the clips that bear on it."""
    if hide not in [("age",), ("accent",), ("emotion",)]:
        return clips
    return list(compress(clips, contrast(hide[0], np.array([c.labels.get(hide[0], "") for c in clips]))))


def measure_case(run: Run, name: str) -> Result:
    treatment, trials = CASES[name]
    figures: Result = {"key": None, "attributes": [], "identity": [], "samples": {}}
    hide = treatment.settings.hide if isinstance(treatment, Masking) else EVERYTHING
    if isinstance(treatment, Masking) and not treatment.other_class:  # no user's settings follow the truth
        figures |= filed(run, name, treatment.settings)
    if not (clips := telling_clips(run.clips, hide)):
        run.notes.append(f"Not measured: {hide[0]} alone, since no clip is labelled for it.")
        return figures
    sample = SAMPLE | (EMOTION if hide == ("emotion",) else {})
    for trial in (trial for trial in trials if trial in (run.args.trials or TRIALS)):
        options = {"aware": False} | TRIALS[trial]
        if hide != ("identity",):
            title, sizes = f"{name}: {trial}", HARD if trial == "hard" else sample
            result = evaluated(run, title, treatment, sizes, clips, **options, measures="attributes")
            figures["attributes"] += result["attributes"]
            figures["samples"][trial] = result["samples"]
        if "identity" in hide and ("views" not in options or trial == "hard"):
            title, sizes = f"{name}: {trial}, identity", HARD_IDENTITY if trial == "hard" else IDENTITY
            result = evaluated(run, title, treatment, sizes, readers(clips), **options, measures="identity")
            figures["identity"] += result["identity"]
    return figures


def joined(fresh: Result, earlier: Result | None) -> Result:
    """`fresh`, with the figures that only `earlier` has, if its engine sounded the same."""
    if not (earlier and fresh["key"] and fresh["key"] == earlier["key"]):
        return fresh
    if not Fingerprint(**earlier["fingerprint"]).matches(Fingerprint(**fresh["fingerprint"])):
        return fresh
    case = fresh | {"samples": earlier["samples"] | fresh["samples"]}
    for table in ("attributes", "identity"):
        renewed = {(row["view"], row["channel"]) for row in fresh[table]}
        case[table] = fresh[table] + [x for x in earlier[table] if (x["view"], x["channel"]) not in renewed]
    return case


def measure(run: Run) -> Result:
    run.clips = with_splits(run.clips, run.seed)  # before any are left out, so that the parts agree
    cases = read_json(run.args.keep)["cases"] if run.args.keep else {}
    for name in chosen(run, CASES, ["strong gender"]):
        cases[name] = joined(measure_case(run, name), cases.get(name))
    return {"cases": {name: cases[name] for name in CASES if name in cases}}


def command(argv: Sequence[str] | None = None) -> int:
    parser = evaluation_parser("Measure what each preset hides from independent judges.", can_keep=True)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, help="measure only these (default: all)")
    return main("protection", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
