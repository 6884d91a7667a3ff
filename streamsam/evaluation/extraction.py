"""Treats each take once, sends it through the channels, and has the extractors hear its cuts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache as memoised

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.judges.extractors import Extractor
from streamsam.evaluation.material.assembly import CUT_NAMES, EVERYONE, Cut, shared_labels, stage
from streamsam.evaluation.material.cache import Cache, digest, source_digest
from streamsam.evaluation.material.channels import transmit
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.sampling import voice
from streamsam.evaluation.material.treatments import Treatment
from streamsam.evaluation.options import Options
from streamsam.evaluation.workers import spread
from streamsam.media.decode import read_mono
from streamsam.runtime.sample import SAMPLE

FRAME_OFFSET = 77  # samples; a multiple of no hop, so a listener's frames never line up with the engine's
SHORTEST_SEGMENT = SPEECH_RATE // 4
WORD_GAP = SPEECH_RATE // 2
TASK_SIZE = 8  # clips; larger tasks leave workers idle at the end
BATCHED_TASK_SIZE = 16 * TASK_SIZE  # enough for 16 calls side by side
_COST = {"clip": 1, "start": 1, "call": TASK_SIZE, "turns": 4, "hard": 2, "words": TASK_SIZE}
_SOURCES = (
    "evaluation/material/assembly.py",
    "evaluation/material/surroundings.py",
    "evaluation/extraction.py",
)

Ear = tuple[str, Extractor]  # a channel, and who listens at its end
Wanted = dict[Take, set[Ear]]
Heard = dict[Ear | None, np.ndarray]  # a row per cut; under None, each cut's name and owner
Rendered = tuple[Samples, Samples, list[Cut]]  # the clean sound, the treated sound, and the cuts of either


@dataclass(frozen=True)
class Truth:
    """What is known of each scored segment."""

    speakers: np.ndarray
    corpora: np.ndarray
    takes: np.ndarray
    labels: list[Mapping[str, str]]

    def of(self, attribute: str) -> np.ndarray:
        """Each segment's class, or "" where it is unknown."""
        return np.array([labels.get(attribute, "") for labels in self.labels])


@dataclass(frozen=True)
class Hearing:
    """All that the extractors made of one treatment."""

    heard: dict[Take, Heard]

    def rows(self, takes: Iterable[Take], cut: str, ear: Ear | None) -> np.ndarray:
        heard = [self.heard[take] for take in takes]
        names = np.concatenate([own[None] for own in heard])[:, 0]
        return np.concatenate([own[ear] for own in heard])[names == CUT_NAMES.index(cut)]

    def truth(self, takes: Sequence[Take], cut: str) -> Truth:
        segments = [
            (number, take.clips if owner == EVERYONE else take.clips[owner : owner + 1])
            for number, take in enumerate(takes)
            for name, owner in self.heard[take][None].tolist()
            if CUT_NAMES[name] == cut
        ]
        return Truth(
            np.array([voice(clips[0]) for _, clips in segments]),
            np.array([clips[0].corpus or "" for _, clips in segments]),
            np.array([number for number, _ in segments]),
            [shared_labels(clips) for _, clips in segments],
        )


def listen(wanted: Wanted, treatment: Treatment, cache: Cache, title: str, options: Options) -> Hearing:
    if not treatment.varies and any(take.repeat for take in wanted):  # repeats would all sound alike
        firsts: Wanted = defaultdict(set)
        for take, ears in wanted.items():
            firsts[replace(take, repeat=0)] |= ears
        once = listen(firsts, treatment, cache, title, options).heard
        return Hearing({take: once[replace(take, repeat=0)] for take in wanted})
    heard: dict[Take, Heard] = {}
    edition = treatment.edition(cache) if wanted else None
    keys: dict[Take, dict[Ear | None, str]] = {}
    missing: list[tuple[Take, set[Ear]]] = []
    for take, ears in wanted.items():
        sound = digest(
            take.content, edition, treatment.key(take), take.seed(options.seed), source_digest(*_SOURCES)
        )
        keys[take] = {} if edition is None else _keys(sound, ears)
        heard[take] = {ear: rows for ear, key in keys[take].items() if (rows := cache.get(key)) is not None}
        if len(heard[take]) <= len(ears):
            missing.append((take, ears - heard[take].keys()))
    size = TASK_SIZE
    if treatment.works_in_batches:
        share = sum(_COST[take.kind] for take, _ in missing) // options.jobs + 1
        size = max(TASK_SIZE, min(share, BATCHED_TASK_SIZE))
    tasks = [(task, treatment, options.seed) for task in _tasks(missing, size)]
    for (task, *_), results in zip(tasks, spread(_hear, tasks, title, options), strict=True):
        fresh: dict[str, np.ndarray] = {}
        for (take, _), result in zip(task, results, strict=True):
            heard[take] |= result
            fresh |= {key: result[ear] for ear, key in keys[take].items() if ear in result}
        cache.put(fresh)
    return Hearing(heard)


def _keys(sound: str, ears: set[Ear]) -> dict[Ear | None, str]:
    keys: dict[Ear | None, str] = {None: f"{sound} {_path_digest('plain')}"}
    for channel, extractor in ears:
        keys[channel, extractor] = f"{sound} {_path_digest(channel)} {extractor.name} {extractor.identity}"
    return keys


@memoised
def _path_digest(channel: str) -> str:
    """Changes when the decoder, its resampler or the channel gives other samples."""
    return digest(channel, transmit(channel, read_mono(SAMPLE, 3 * SPEECH_RATE // 2)[:SPEECH_RATE]))


def _tasks(missing: list[tuple[Take, set[Ear]]], size: int) -> list[list[tuple[Take, set[Ear]]]]:
    """Portions of about equal cost. The long takes go first, so that the workers end together."""
    tasks = defaultdict(list)
    cost = 0
    for item in sorted(missing, key=lambda item: -_COST[item[0].kind]):
        tasks[cost // size].append(item)
        cost += _COST[item[0].kind]
    return list(tasks.values())


def _hear(task: list[tuple[Take, set[Ear]]], treatment: Treatment, seed: int) -> list[Heard]:
    results: list[Heard] = []
    queues: dict[Extractor, list[tuple[Heard, str, list[Samples], list[Samples]]]] = defaultdict(list)
    rendered = _render([take for take, _ in task], treatment, seed)
    for (_, ears), (clean, treated, cuts) in zip(task, rendered, strict=True):
        results.append({None: np.array([(CUT_NAMES.index(cut.name), cut.owner) for cut in cuts])})
        received = {channel: transmit(channel, treated) for channel in {channel for channel, _ in ears}}
        for channel, extractor in ears:
            queues[extractor].append((results[-1], channel, _cut(received[channel], cuts), _cut(clean, cuts)))
    for extractor, queue in queues.items():
        rows = extractor.hear([s for item in queue for s in item[2]], [s for item in queue for s in item[3]])
        for result, channel, segments, _ in queue:
            result[channel, extractor], rows = rows[: len(segments)], rows[len(segments) :]
    return results


def _render(takes: Sequence[Take], treatment: Treatment, seed: int) -> Iterator[Rendered]:
    parts = [[(part, stage(part, part.seed(seed))) for part in _parts(take)] for take in takes]
    sounds = [(part, staged.samples, part.seed(seed)) for own in parts for part, staged in own]
    treated = iter(treatment.apply_all(sounds))
    for take, own in zip(takes, parts, strict=True):
        rendered = [(staged.samples, next(treated), staged.cuts) for _, staged in own]
        yield _joined(rendered) if take.kind == "words" else rendered[0]


def _parts(take: Take) -> list[Take]:
    """What is treated by itself. Clips for the recogniser are joined only afterwards."""
    if take.kind != "words":
        return [take]
    return [Take("hard" if take.previous else "clip", (clip,), previous=take.previous) for clip in take.clips]


def _joined(parts: list[Rendered]) -> Rendered:
    pieces = [(clean[cut.start :], treated[cut.start :]) for clean, treated, (cut,) in parts]
    clean, treated = (
        np.concatenate([np.pad(x, WORD_GAP // 2) for x in side]) for side in zip(*pieces, strict=True)
    )
    return clean, treated, [Cut("whole", EVERYONE, 0, None)]


def _cut(samples: Samples, cuts: list[Cut]) -> list[Samples]:
    segments = [samples[cut.start + FRAME_OFFSET : cut.stop] for cut in cuts]
    return [np.pad(segment, (0, max(0, SHORTEST_SEGMENT - len(segment)))) for segment in segments]
