"""A quick score for a freshly trained model; `streamsam evaluate` gives the full picture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.speech.profiler import Profiler
from streamsam.training.bank import load

MAX_CLIPS = 2_000


def balanced_accuracies(model: Path, clips: Sequence[Clip]) -> dict[str, tuple[float, int, int]]:
    """Per head: the mean of the classes' recalls, the classes present, and the clips scored."""
    profiler = Profiler(model)
    hits: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips[:: 1 + len(clips) // MAX_CLIPS]:
        for head, odds in (profiler.read([load(clip)], SPEECH_RATE) or {}).items():
            if (truth := clip.labels.get(head)) in odds:
                hits[head][truth].append(odds[truth] == max(odds.values()))
    return {
        head: (fmean(map(fmean, classes.values())), len(classes), sum(map(len, classes.values())))
        for head, classes in hits.items()
    }
