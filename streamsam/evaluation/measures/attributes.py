"""How well unaware and retrained judges tell each labelled attribute."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from streamsam.evaluation.extraction import Hearing
from streamsam.evaluation.judges.panel import attribute_judges, extractors_of
from streamsam.evaluation.judges.probes import (
    INFORMATIVE_AUC,
    columns,
    contrast,
    kernel_classifier,
    linear_classifier,
)
from streamsam.evaluation.material.planning import SCENES, Scene, Take
from streamsam.evaluation.material.sampling import voice
from streamsam.evaluation.measures import label_check, statistics
from streamsam.evaluation.study import Row, Study
from streamsam.evaluation.workers import spread

FEWEST_SPEAKERS = 2  # of a class; with one, no resampling could show how unsure the figure is
MOST_CLASSES = 30  # a column with more is probably not a label
USUAL_ORDER = ("gender", "age", "accent", "emotion")

Sides = list[list[np.ndarray]]  # one judge's kinds of features, on clean and then on masked speech


class Question(NamedTuple):
    """One attribute in one scene: the classes of the fitted and of the scored segments, or ""."""

    attribute: str
    fitted: np.ndarray
    scored: np.ndarray
    speakers: np.ndarray


class Attributes:
    def __init__(self, study: Study) -> None:
        self._study, self._judges = study, attribute_judges(study.options)
        ears = study.ears(extractors_of(self._judges))
        self._scenes = {
            scene: (takes, *study.order_fit(scene, ears))
            for scene in study.scenes
            if self._judges and (takes := study.order_scored(scene, ears))
        }
        heard = (take for takes, fit, _ in self._scenes.values() for take in (*takes, *fit))
        self._label_check = label_check.LabelCheck(study, heard)

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        doubted = self._label_check.doubted(clean)
        # Scenes that learn from the same takes share their classifiers.
        taught: dict[str, dict[Scene, list[Question]]] = defaultdict(dict)
        for scene, (takes, fit, _) in self._scenes.items():
            if questions := list(self._questions(scene, takes, fit, clean, doubted)):
                taught[scene.fitted_on][scene] = questions
        tasks, options = [], self._study.options
        for (teacher, asked), channel, judge in product(taught.items(), options.channels, self._judges):
            _, fit, aware = self._scenes[next(iter(asked))]
            lessons = [
                judge.features(h, fit, SCENES[teacher].cut, channel) for h in (clean, treated)[: 1 + aware]
            ]
            exams = []
            for scene, questions in asked.items():
                sides = [
                    judge.features(h, self._scenes[scene][0], scene.cut, channel) for h in (clean, treated)
                ]
                for question in questions:
                    head = {"view": scene.name, "channel": channel, "judge": judge.name}
                    about = {"attribute": question.attribute, "hidden": self._study.hides(question.attribute)}
                    exams.append((head | about, question, sides))
            tasks.append((judge.is_linear, lessons, exams))
        rows = [row for rows in spread(_examine, tasks, "judges", options) for row in rows]
        return {"attributes": sorted(rows, key=lambda row: list(SCENES).index(row["view"]))}

    def _questions(
        self, scene: Scene, takes: list[Take], fit: list[Take], clean: Hearing, doubted: list[str]
    ) -> Iterator[Question]:
        truth = clean.truth(takes, scene.cut)
        is_doubted = np.isin([*(voice(take.clips[0]) for take in fit), *truth.speakers], doubted)
        labelled = {name for take in takes for clip in take.clips for name in clip.labels}
        labelled |= set(self._study.traits.description["hide"]) - {"identity"}
        lacking = []
        for attribute in [*filter(labelled.__contains__, USUAL_ORDER), *sorted(labelled - set(USUAL_ORDER))]:
            known = np.array(
                [*(take.clips[0].labels.get(attribute, "") for take in fit), *truth.of(attribute)]
            )
            known[is_doubted & (attribute == label_check.ATTRIBUTE)] = ""
            fitted, scored = np.split(contrast(attribute, known), [len(fit)])
            scored = usable_classes(np.where(np.isin(scored, fitted), scored, ""), truth.speakers)
            if len(set(fitted) - {""}) > MOST_CLASSES:
                self._study.note(f"Not measured: {attribute}, which has over {MOST_CLASSES} classes.")
            elif any(scored):
                yield Question(attribute, fitted, scored, truth.speakers)
            else:
                lacking.append(attribute)
        if lacking:
            self._study.note(f"Too few labelled speakers in {scene.name} to measure {', '.join(lacking)}.")


def usable_classes(classes: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """`classes` without those that too few speakers have; all "" unless two remain."""
    names = [c for c in set(classes) - {""} if len(set(speakers[classes == c])) >= FEWEST_SPEAKERS]
    return np.where(np.isin(classes, names) & (len(names) > 1), classes, "")


def compare(
    scores: dict[str, np.ndarray], names: np.ndarray, classes: np.ndarray, speakers: np.ndarray
) -> Row:
    """The figures of each listener in `scores`, whose columns are the classes `names`."""
    kept, asked = classes != "", columns(classes, names)
    truth, speakers = classes[kept, None] == names[asked], speakers[kept]
    row: Row = {
        "segments": int(kept.sum()),
        "speakers": {str(c): len(set(speakers[classes[kept] == c])) for c in np.unique(classes[kept])},
    }
    draws = {}
    for listener, values in scores.items():
        sample = values[kept][:, asked], truth, speakers
        draws[listener] = statistics.auc_draws(*sample)
        row[listener] = statistics.auc_figures(draws[listener], statistics.leak_floor(*sample))
        recall = statistics.balanced_accuracy_draws(
            names[values[kept].argmax(axis=1)], classes[kept], speakers
        )
        row[listener]["uar"] = statistics.estimate(recall)
    if "aware" in draws:
        row["aware_minus_clean"] = statistics.estimate(draws["aware"] - draws["clean"])
    return row | {"informative": row["clean"]["auc"] >= INFORMATIVE_AUC}


def _examine(is_linear: bool, lessons: Sides, exams: list[tuple[Row, Question, Sides]]) -> list[Row]:
    """One judge's rows. It learns each attribute once from clean speech, and once from masked speech."""
    fit, rows, learned = linear_classifier if is_linear else kernel_classifier, [], {}
    for head, question, (plain, masked) in exams:
        known = question.fitted != ""
        if question.attribute not in learned:
            classes = question.fitted[known]
            learned[question.attribute] = [fit([x[known] for x in kinds], classes) for kinds in lessons]
        unaware, *aware = learned[question.attribute]
        scores = {"clean": unaware(plain), "unaware": unaware(masked)}
        if aware:
            scores["aware"] = aware[0](masked)
        figures = compare(scores, np.unique(question.fitted[known]), question.scored, question.speakers)
        rows.append(head | {"aware": None, "aware_minus_clean": None} | figures)
    return rows
