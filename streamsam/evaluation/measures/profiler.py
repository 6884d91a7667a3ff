"""What the product's own profiler makes of clean and of masked speech: accuracy, leak and SMSR."""

from collections.abc import Iterator

import numpy as np

from streamsam.evaluation.extraction import Hearing, Truth
from streamsam.evaluation.judges.extractors import profiler_extractor
from streamsam.evaluation.judges.probes import contrast
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.attributes import compare, usable_classes
from streamsam.evaluation.study import Row, Study
from streamsam.speech.profiler import Profiler

VIEWS = ("clips", "call")
SMSR_ATTRIBUTES = ("gender", "age", "accent")

Reading = dict[str, np.ndarray]  # by head: probabilities of shape (segments, classes); NaN for silence


class Profiling:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._extractor = profiler_extractor(study.traits.model)
        self._heads = {head: np.array(names) for head, names in Profiler(self._extractor.path).heads.items()}
        self._scenes = {
            scene: takes
            for scene in study.scenes
            if scene.view in VIEWS and (takes := study.order_scored(scene, study.ears([self._extractor])))
        }
        for takes in self._scenes.values():
            study.order(takes, {("plain", self._extractor)}, treated=False)
        if not any(scene.view in VIEWS for scene in study.scenes):
            study.note("The profiler was not measured: it reads the clips and call views.")
        elif self._scenes and study.options.split == "tuning":
            study.note("The tuning split scores speakers of train, whom the product's models may have heard.")

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {"profiler_accuracy": [], "profiler": [], "smsr": []}
        for scene, takes in self._scenes.items():
            truth = clean.truth(takes, scene.cut)
            original = self._reading(clean.rows(takes, scene.cut, ("plain", self._extractor)))
            tables["profiler_accuracy"] += (
                {"view": scene.name} | row for row in self._accuracy(original, truth)
            )
            for channel in self._study.options.channels:
                ear, head = (channel, self._extractor), {"view": scene.name, "channel": channel}
                sides = [self._reading(hearing.rows(takes, scene.cut, ear)) for hearing in (clean, treated)]
                tables["profiler"] += (head | row for row in self._leaks(sides[0], sides[1], truth))
                tables["smsr"] += (head | row for row in self._smsr(original, sides[0], sides[1], truth))
        return tables

    def _reading(self, rows: np.ndarray) -> Reading:
        ends = np.cumsum([len(names) for names in self._heads.values()])
        return dict(zip(self._heads, np.split(rows, ends[:-1], axis=1), strict=True))

    def _guesses(self, reading: Reading) -> dict[str, np.ndarray]:
        return {
            h: np.where(np.isnan(p[:, 0]), "", self._heads[h][p.argmax(axis=1)]) for h, p in reading.items()
        }

    def _truth(self, head: str, truth: Truth) -> np.ndarray:
        return np.where(np.isin(classes := truth.of(head), self._heads[head]), classes, "")

    def _accuracy(self, reading: Reading, truth: Truth) -> Iterator[Row]:
        corpora = sorted(set(truth.corpora.tolist()) - {""})
        for head, guesses in self._guesses(reading).items():
            for corpus in [None, *corpora] if len(corpora) > 1 else [None]:
                classes = np.where((truth.corpora == corpus) | (corpus is None), self._truth(head, truth), "")
                kept = usable_classes(classes, truth.speakers) != ""
                if kept.any():
                    draws = statistics.balanced_accuracy_draws(
                        guesses[kept], classes[kept], truth.speakers[kept]
                    )
                    yield {
                        "attribute": head,
                        "corpus": corpus,
                        "segments": int(kept.sum()),
                        "speakers": len(set(truth.speakers[kept])),
                        "chance": 1 / len(set(classes[kept])),
                        "balanced_accuracy": statistics.estimate(draws),
                    }

    def _leaks(self, clean: Reading, masked: Reading, truth: Truth) -> Iterator[Row]:
        for head, own in self._heads.items():
            merged, classes = np.split(contrast(head, np.append(own, self._truth(head, truth))), [len(own)])
            classes, names = usable_classes(classes, truth.speakers), np.unique(merged[merged != ""])
            if any(classes):
                scores = {}
                for side, reading in (("clean", clean), ("unaware", masked)):
                    mass = np.nan_to_num(reading[head], nan=1.0) @ (merged[:, None] == names) + 1e-12
                    scores[side] = mass / mass.sum(axis=1, keepdims=True)
                about = {"attribute": head, "hidden": self._study.hides(head)}
                yield about | compare(scores, names, classes, truth.speakers)

    def _smsr(self, original: Reading, clean: Reading, masked: Reading, truth: Truth) -> Iterator[Row]:
        before, hides = self._guesses(original), self._study.hides
        for head in (head for head in self._heads if head in SMSR_ATTRIBUTES or hides(head)):
            held = [
                other for other in SMSR_ATTRIBUTES if other in before and other != head and not hides(other)
            ]
            heard = before[head] != ""
            correct = heard & (before[head] == truth.of(head))
            if not heard.any():
                continue
            changed, success = selective_changes(before, self._guesses(masked), head, held)
            yield {
                "attribute": head,
                "hidden": hides(head),
                "segments": int(heard.sum()),
                "correct_segments": int(correct.sum()),
                "smsr": _share(success, heard, truth),
                "smsr_when_correct": _share(success, correct, truth),
                "changed": _share(changed, heard, truth),
                "channel_alone": _share(
                    selective_changes(before, self._guesses(clean), head, held)[1], heard, truth
                ),
            }


def selective_changes(
    before: dict[str, np.ndarray], after: dict[str, np.ndarray], target: str, held: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Where the target's guess became another class, and where no held guess changed with it."""
    changed = (after[target] != before[target]) & (after[target] != "")
    return changed, np.logical_and.reduce([changed, *(after[head] == before[head] for head in held)])


def _share(hits: np.ndarray, among: np.ndarray, truth: Truth) -> Row | None:
    return (
        statistics.estimate(statistics.ratio_draws(hits & among, among, truth.speakers))
        if among.any()
        else None
    )
