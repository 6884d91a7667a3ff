"""What the benchmarks that rest on `streamsam evaluate` share: flags, resumable calls, figures as text."""

import argparse
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.support.harness import MISSING, Result, Run, at_least, make_parser
from streamsam.corpora.clip import Clip
from streamsam.engines import registry
from streamsam.engines.verdicts import measurement_key
from streamsam.errors import SettingsError
from streamsam.evaluation.api import TABLES, Masking, Options, evaluate
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.fingerprint import Fingerprint
from streamsam.evaluation.material.treatments import Treatment
from streamsam.settings import Settings

Row = dict[str, Any]
QUICK = {
    "speakers": 6, "fit_speakers": 6, "clips_per_speaker": 1, "clip_seconds": 1.5, "call_speakers": 4,
    "call_seconds": 6, "wer_minutes": 0.1, "quality_clips": 2, "judges": "pitch,mfcc", "whisper": "tiny",
    "verifier_speakers": 3, "voices_per_speaker": 1,
}  # fmt: skip


def evaluation_parser(description: str, *, can_keep: bool = False) -> argparse.ArgumentParser:
    parser = make_parser(description)
    add = parser.add_argument
    add("--only", nargs="+", metavar="CASE", help="measure only these cases, such as 'strong gender'")
    add("--full", action="store_true", help="every judge, and the sample of `streamsam evaluate`: hours")
    add("--download", action="store_true", help="fetch missing judges from huggingface.co")
    add("--jobs", type=at_least(1), default=1, help="default: 1")
    add("--judge-device", choices=("cpu", "cuda"), default="cpu")
    if can_keep:
        add("--keep", type=Path, metavar="FILE", help="take the other figures from this result")
    return parser


def chosen(run: Run, names: Iterable[str], quick: Iterable[str]) -> list[str]:
    known = list(names)
    if unknown := set(run.args.only or ()) - set(known):
        raise SettingsError(f"unknown case {min(unknown)!r}; choose from: {'; '.join(known)}")
    return run.args.only or (list(quick) if run.quick else known)


def evaluated(
    run: Run, name: str, treatment: Treatment, sample: Result, clips: list[Clip] | None = None, **options: Any
) -> Result:
    """The tables of one evaluation on the test split. `sample` holds the sizes that suit two slow cores."""
    if run.args.full:
        options.pop("judges", None)
    options |= QUICK if run.quick else {} if run.args.full else sample
    args, run.on_gpu = run.args, run.args.judge_device == "cuda"
    machine = {"jobs": args.jobs, "judge_device": args.judge_device, "download": args.download}

    def work() -> Result:
        result = evaluate(
            clips or run.clips, treatment, Options(**options, **machine, seed=run.seed, progress=True)
        )
        return _rounded({key: result[key] for key in (*TABLES, "samples", "notes")})

    names = [(clip.name, clip.split) for clip in clips or ()]
    result: Result = run.step(name, work, sorted(options.items()), _source(treatment), names)
    run.notes += result["notes"]
    return result


def filed(run: Run, name: str, settings: Settings) -> Result:
    """What a verdict is filed under: the settings and weights, and the sound that they gave."""
    source = _source(Masking(settings))
    sound = run.step(f"{name}: fingerprint", lambda: asdict(Fingerprint.of(settings)), source)
    return {"key": measurement_key(settings), "fingerprint": sound}


def _source(treatment: Treatment) -> object:
    """Any change of code repeats a step. That is quick if the sound is the same, which the cache notices."""
    if not isinstance(treatment, Masking):
        return getattr(treatment, "version", None), package_digest()
    weights = registry.get(treatment.settings.preset).digest(treatment.settings)
    return treatment, treatment.settings.seed, weights, package_digest()


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 4) if isinstance(value, float) else value


def spanned(figures: Row | None, form: str = ".0f", scale: float = 100, name: str = "value") -> str:
    """A figure with its 95% interval; by default a share, in percent."""
    if figures is None:
        return MISSING
    value, low, high = (
        format(scale * x, form).replace("-", "−") for x in (figures[name], *figures["interval"])
    )
    return f"{value} ({low} to {high})"
