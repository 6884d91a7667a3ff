"""The one function that measures a treatment on a corpus."""

import json
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from typing import Any

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.evaluation import provenance
from streamsam.evaluation.extraction import listen
from streamsam.evaluation.material.cache import Cache
from streamsam.evaluation.material.sampling import divide, voice
from streamsam.evaluation.material.treatments import CLEAN, Folder, Function, Masking, Treatment
from streamsam.evaluation.material.trial_list import TrialList
from streamsam.evaluation.measures.attributes import Attributes
from streamsam.evaluation.measures.identity import Identity
from streamsam.evaluation.measures.listed_trials import ListedTrials
from streamsam.evaluation.measures.profiler import Profiling
from streamsam.evaluation.measures.sound_quality import Sound
from streamsam.evaluation.measures.word_errors import Words
from streamsam.evaluation.options import Options
from streamsam.evaluation.study import Measure, Study
from streamsam.settings import Settings

__all__ = ["Folder", "Function", "Masking", "Options", "evaluate"]

RESULT_VERSION = 1
TABLES = ("attributes", "identity", "profiler_accuracy", "profiler", "smsr", "wer", "quality", "dnsmos")
_MEASURES: dict[str, Callable[[Study], Measure]] = {
    "attributes": Attributes,
    "identity": Identity,
    "profiler": Profiling,
    "wer": Words,
    "quality": Sound,
}
_NOT_REPORTED = ("attacker", "cache", "models", "download", "progress")


def evaluate(
    corpus: str | os.PathLike[str] | Iterable[Clip],
    treatment: Treatment | Settings,
    options: Options | None = None,
    trials: TrialList | None = None,
) -> dict[str, Any]:
    """The result as plain JSON values. docs/evaluate.md describes its tables.

    With `trials`, identity is measured on those, and their speakers are the ones who are scored.
    """
    started = time.monotonic()
    options = options or Options()
    treatment = Masking(treatment) if isinstance(treatment, Settings) else treatment
    traits = treatment.traits(options.views)
    clips = read_corpus(corpus) if isinstance(corpus, str | os.PathLike) else corpus
    fit, scored = divide(trials.with_splits(clips) if trials else clips, options.split, options.seed)
    tables: dict[str, list[dict[str, Any]]] = {name: [] for name in TABLES}
    study, cache = Study(fit, scored, treatment, traits, options), Cache(options.cache)
    kinds = _MEASURES | ({"identity": partial(ListedTrials, listed=trials)} if trials else {})
    measures = [kinds[name](study) for name in options.measures]
    clean = listen(study.clean_wanted, CLEAN, cache, "clean speech", options)
    treated = listen(study.treated_wanted, treatment, cache, "masked speech", options)
    for measure in measures:
        tables |= measure.tables(clean, treated)
    used = {clip for take in (*study.clean_wanted, *study.treated_wanted) for clip in take.clips}
    if any(clip.speaker is None for clip in used.intersection(scored)):
        study.note("Scored clips without a speaker count as one each, so the judges may know their voices.")
    result = {
        "version": RESULT_VERSION,
        "treatment": traits.description,
        "options": {name: value for name, value in asdict(options).items() if name not in _NOT_REPORTED},
        "samples": {"fitted": _size(used.intersection(fit)), "scored": _size(used.intersection(scored))}
        | study.samples,
        **tables,
        "notes": study.notes,
        "hardware": provenance.hardware(options),
        "versions": provenance.versions(),
        "seconds": round(time.monotonic() - started, 1),
    }
    return json.loads(json.dumps(result, allow_nan=False))  # tuples become lists, as in the file


def _size(clips: set[Clip]) -> dict[str, int]:
    return {"clips": len(clips), "speakers": len(set(map(voice, clips)))}
