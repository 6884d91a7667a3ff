"""Finds speakers whose clean voice plainly contradicts their gender label.

Self-reported labels hold slips, and some voices are not typical of their gender. Either way a judge that
hears the voice well is marked wrong, which lowers the leak and so flatters the masking.
"""

from collections.abc import Iterable

import numpy as np

from streamsam.evaluation.extraction import Hearing
from streamsam.evaluation.judges.extractors import feature_extractor
from streamsam.evaluation.judges.probes import fit_probe, probe_scores
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.sampling import by_voice, voice
from streamsam.evaluation.study import Study

ATTRIBUTE = "gender"
WITNESSES = ("resemblyzer", "mfcc", "pitch")  # too small to learn single speakers by heart
CLIPS = 2  # of each speaker
LEAST_LOG_ODDS = 1.0  # against the label, on average


class LabelCheck:
    """It hears only clean speech, so its findings do not depend on what is being measured."""

    def __init__(self, study: Study, takes: Iterable[Take]) -> None:
        self._study, self._takes = study, []
        if set(WITNESSES) <= set(study.options.judges):
            clips = dict.fromkeys(clip for take in takes for clip in take.clips if ATTRIBUTE in clip.labels)
            firsts = [clip for own in by_voice(clips).values() for clip in own[:CLIPS]]
            self._takes = [Take("clip", (clip,), study.options.clip_seconds) for clip in firsts]
            self._ears = [("plain", feature_extractor(name, study.options)) for name in WITNESSES]
            study.order(self._takes, set(self._ears), treated=False)

    def doubted(self, clean: Hearing) -> list[str]:
        """The speakers whom every witness takes for the other gender."""
        clips, fitting = [take.clips[0] for take in self._takes], set(map(voice, self._study.fit_clips))
        classes, speakers = np.array([c.labels[ATTRIBUTE] for c in clips]), np.array(list(map(voice, clips)))
        teaches = np.array([speaker in fitting for speaker in speakers], bool)
        if not len(set(classes[teaches])) == len(set(classes)) == 2:
            return []
        names, numbers = np.unique(speakers, return_inverse=True)
        labelled_as, support = np.unique(classes, return_inverse=True)[1], []
        for ear in self._ears:
            features = clean.rows(self._takes, "whole", ear)
            scores = probe_scores(fit_probe(features[teaches], classes[teaches]), features)
            support.append(np.bincount(numbers, np.choose(labelled_as, scores.T)) / np.bincount(numbers))
        doubted = names[(np.max(support, axis=0) < 0) & (np.mean(support, axis=0) < -LEAST_LOG_ODDS)].tolist()
        if doubted:
            scored = sum(speaker not in fitting for speaker in doubted)
            self._study.note(
                f"Left out for gender: {scored} scored and {len(doubted) - scored} training speakers, "
                "whose clean voice three judges all take for the other gender."
            )
        return doubted
