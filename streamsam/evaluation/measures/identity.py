"""How well each verifier tells whether two takes are of one speaker, as an equal error rate."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from streamsam.evaluation.extraction import Hearing, Truth
from streamsam.evaluation.judges.panel import Judge, extractors_of, identity_judges
from streamsam.evaluation.judges.verification import Lessons, similarity
from streamsam.evaluation.material.planning import SCENES, Take
from streamsam.evaluation.material.sampling import may_be_recognised
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.attackers import trained_judges
from streamsam.evaluation.study import Row, Study
from streamsam.evaluation.workers import spread

INFORMATIVE_EER = 0.3
FEWEST_TEACHERS = 2  # speakers
ONE_VOICE = (
    "A fixed seed gives all speakers one voice. Where each speaker keeps a voice of their own instead, as "
    "with `mask --speakers`, their masked clips can be linked to each other: that is intended."
)
LINKED = (
    "The masked clips of one speaker are easily linked to each other. If each speaker was given one voice, "
    "as by `mask --speakers`, that is intended; the unaware figure says whether they lead back to the person."
)
LINKED_EER = 0.1


class Side(NamedTuple):
    """The enrolled or the tested half of the trials."""

    takes: list[Take]
    cut: str


class Verifiers:
    """The judges of identity, and what the retrained ones learn from."""

    def __init__(self, study: Study) -> None:
        self.judges, self._study = identity_judges(study.options) + trained_judges(study), study
        self._taught_on: list[Take] | None = None
        if not self.judges:
            study.note("Identity was not measured: none of the chosen judges verifies speakers.")

    def order(self, *sides: Side) -> None:
        study, networks = self._study, [judge.retrained for judge in self.judges if judge.retrained]
        for side in sides:
            study.order(side.takes, study.ears(extractors_of(self.judges)))
            study.order(side.takes, study.ears(networks), clean=False)
        if self._taught_on is None:
            takes = study.planner.verifier_takes()
            enough = len({take.clips[0].speaker for take in takes}) >= FEWEST_TEACHERS
            if study.options.aware and not enough:
                study.note("No verifier was retrained: the corpus has no training speakers for it.")
            self._taught_on = takes if enough and study.can_retrain(takes) else []
            fixed = extractors_of([judge for judge in self.judges if not judge.retrained])
            study.order(self._taught_on if fixed else [], study.ears(fixed), clean=False)

    def scores(
        self,
        judge: Judge,
        channel: str,
        hearings: tuple[Hearing, Hearing],
        sides: tuple[Side, Side],
        models: np.ndarray | None = None,
    ) -> dict[str, np.ndarray]:
        """Each attacker's similarities, of shape (enrolled, tested)."""
        (enrolled, tested), (masked_enrolled, masked) = (
            [judge.features(hearing, *side, channel)[0] for side in sides] for hearing in hearings
        )
        pairs: dict[str, tuple[np.ndarray, np.ndarray, Lessons | None]] = {
            "clean": (enrolled, tested, None),
            "unaware": (enrolled, masked, None),
            "masked_enrolment": (masked_enrolled, masked, None),
        }
        if judge.retrained:
            known, heard = (hearings[1].rows(*side, (channel, judge.retrained)) for side in sides)
            pairs["retrained"] = known, heard, None
        elif takes := self._taught_on:
            features = judge.features(hearings[1], takes, "whole", channel)[0]
            lessons = Lessons(features, hearings[1].truth(takes, "whole").speakers)
            pairs["retrained"] = masked_enrolled, masked, lessons
        return {
            name: similarity(known, heard, is_embedding=judge.has_embedding, lessons=taught, models=models)
            for name, (known, heard, taught) in pairs.items()
        }


class Identity:
    def __init__(self, study: Study) -> None:
        self._study, self._verifiers = study, Verifiers(study)
        self._scenes: dict[str, tuple[Side, Side]] = {}
        for scene in (scene for scene in study.scenes if scene.kind != "turns" and self._verifiers.judges):
            enrolled, tested = study.planner.identity_takes(scene)
            groups = list({take.clips[0].speaker: _group(take) for take in tested}.values())
            if len(groups) > len(set(groups)):
                cut = scene.cut if scene.kind == "start" else SCENES["clips"].cut
                self._scenes[scene.name] = Side(enrolled, cut), Side(tested, scene.cut)
                self._verifiers.order(*self._scenes[scene.name])
            elif any(clip.speaker for clip in study.scored_clips) and not any(
                map(may_be_recognised, study.scored_clips)
            ):
                study.note("Identity was not measured: Common Voice's terms forbid recognising its speakers.")
            else:
                study.note(f"Not measured in {scene.name}: identity, which needs two speakers of one gender.")

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        study = self._study
        rows = list(spread(_row, list(self._tasks(clean, treated)), "speaker trials", study.options))
        if rows and study.traits.description.get("fixed_seed"):
            study.note(ONE_VOICE)
        elif any(row["masked_enrolment"]["eer"] < LINKED_EER < row["unaware"]["eer"] for row in rows):
            study.note(LINKED)
        return {"identity": rows}

    def _tasks(self, clean: Hearing, treated: Hearing) -> Iterator[tuple[object, ...]]:
        for view, sides in self._scenes.items():
            known, heard = (clean.truth(*side) for side in sides)
            trials = _trials(sides[0].takes, sides[1].takes)[np.ix_(known.takes, heard.takes)]
            for channel, judge in product(self._study.options.channels, self._verifiers.judges):
                scores = self._verifiers.scores(judge, channel, (clean, treated), sides)
                head: Row = {"view": view, "channel": channel, "judge": judge.name}
                head["hidden"] = self._study.hides("identity")
                yield head, known, heard, trials, {k: x.astype(np.float32) for k, x in scores.items()}


def _group(take: Take) -> str:
    """Impostors come from the speaker's own corpus and gender, or the trial would be too easy."""
    return repr((take.clips[0].corpus, take.clips[0].labels.get("gender")))


def _trials(enrolled: Sequence[Take], tested: Sequence[Take]) -> np.ndarray:
    """Which pairs are tried: those of one group that have no speech in common."""
    groups = [np.array([_group(take) for take in side]) for side in (enrolled, tested)]
    apart = [[known.parts.isdisjoint(heard.parts) for heard in tested] for known in enrolled]
    return (groups[0][:, None] == groups[1]) & np.array(apart)


def error_rates(scores: dict[str, np.ndarray], enrolled: np.ndarray, tested: np.ndarray) -> Row:
    """Each attacker's EER, from its score for each trial, and each trial's two speakers."""
    row: Row = {
        "speakers": len({*enrolled, *tested}),
        "target_trials": int((enrolled == tested).sum()),
        "impostor_trials": int((enrolled != tested).sum()),
        "retrained": None,
    }
    for name, values in scores.items():
        row[name] = statistics.estimate(statistics.trial_eer_draws(values, enrolled, tested), "eer")
    return row | {"informative": row["clean"]["eer"] <= INFORMATIVE_EER}


def _row(head: Row, known: Truth, heard: Truth, trials: np.ndarray, scores: dict[str, np.ndarray]) -> Row:
    rows, columns = np.nonzero(trials)
    tried = {name: values[trials] for name, values in scores.items()}
    return head | error_rates(tried, known.speakers[rows], heard.speakers[columns])
