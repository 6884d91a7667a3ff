"""Identity over a given list of trials, for women and for men, as the VoicePrivacy Challenge reports it."""

from itertools import product

import numpy as np

from streamsam.evaluation.extraction import Hearing
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.trial_list import TrialList, utterance_id
from streamsam.evaluation.measures.identity import LINKED, LINKED_EER, Side, Verifiers, error_rates
from streamsam.evaluation.study import Row, Study

ATTACKERS = {
    "clean": "original",
    "unaware": "ignorant",
    "masked_enrolment": "lazy-informed",
    "retrained": "semi-informed",
}


class ListedTrials:
    """Whole utterances are heard, and each speaker's enrolments are averaged into one model."""

    def __init__(self, study: Study, listed: TrialList) -> None:
        self._study, self._listed, self._verifiers = study, listed, Verifiers(study)
        self._columns = {clip: n for n, clip in enumerate(dict.fromkeys(clip for _, clip in listed.trials))}
        self._sides = (
            Side([Take("clip", (clip,)) for clip in listed.enrolments], "whole"),
            Side([Take("clip", (clip,)) for clip in self._columns], "whole"),
        )
        if self._verifiers.judges:
            self._verifiers.order(*self._sides)

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        trials, enrolments = self._listed.trials, self._listed.enrolments
        names, models = np.unique([str(clip.speaker) for clip in enrolments], return_inverse=True)
        enrolled, tested = np.array([(speaker, clip.speaker) for speaker, clip in trials]).T
        cells = np.searchsorted(names, enrolled), np.array([self._columns[clip] for _, clip in trials])
        gender_of = {clip.speaker: clip.labels.get("gender", "unknown") for clip in enrolments}
        genders = np.array([gender_of[speaker] for speaker, _ in trials])
        rows: list[Row] = []
        scored: list[Row] = []
        for channel, judge in product(self._study.options.channels, self._verifiers.judges):
            matrices = self._verifiers.scores(judge, channel, (clean, treated), self._sides, models)
            scores = {name: matrix[cells] for name, matrix in matrices.items()}
            head: Row = {"channel": channel, "judge": judge.name}
            scored += [head | {"attacker": ATTACKERS[k], "scores": x.tolist()} for k, x in scores.items()]
            for gender in np.unique(genders).tolist():
                own = genders == gender
                if len(set(enrolled[own] == tested[own])) < 2:
                    self._study.note(f"No EER for {gender} speakers: it needs target and nontarget trials.")
                    continue
                figures = error_rates({k: x[own] for k, x in scores.items()}, enrolled[own], tested[own])
                rows.append(head | {"gender": gender} | figures)
        if any(row["masked_enrolment"]["eer"] < LINKED_EER < row["unaware"]["eer"] for row in rows):
            self._study.note(LINKED)
        listing = [
            {"speaker": speaker, "utterance": utterance_id(clip), "target": clip.speaker == speaker}
            for speaker, clip in trials
        ]
        return {"trials": rows, "trial_list": listing, "trial_scores": scored}


def scores_as_text(result: Row) -> str:
    """A line for each trial, judge and attacker. Kaldi's ids hold no spaces, so spaces part the columns."""
    lines = ["speaker utterance trial channel judge attacker score"]
    for row in result["trial_scores"]:
        for trial, score in zip(result["trial_list"], row["scores"], strict=True):
            kind = "target" if trial["target"] else "nontarget"
            about = f"{kind} {row['channel']} {row['judge']} {row['attacker']}"
            lines.append(f"{trial['speaker']} {trial['utterance']} {about} {score:.6f}")
    return "\n".join(lines) + "\n"
