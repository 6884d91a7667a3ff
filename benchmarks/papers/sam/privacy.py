"""The masking paper's accuracy and SMSR experiments."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
import torch
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.papers.listening import rounded
from benchmarks.papers.sam.attack import LABELS, Aim, Attack, perturb
from benchmarks.papers.sam.data import ATTRIBUTES, labels_of
from benchmarks.papers.sam.models import Panel
from benchmarks.papers.sam.spectrogram import Spectrogram
from benchmarks.papers.sam.study import Sample, Study, Trained
from benchmarks.support.harness import Result, progress
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import Samples
from streamsam.evaluation.extraction import FRAME_OFFSET
from streamsam.evaluation.material.cache import derived_seed
from streamsam.evaluation.material.sampling import voice
from streamsam.evaluation.measures.profiler import selective_changes
from streamsam.evaluation.measures.statistics import balanced_accuracy_draws, ratio_draws

REBUILT = Attack("random", 0.0)


def classification(study: Study, trained: Trained) -> Result:
    """Tables 1 and 2, on the whole test part, and the paper's random baseline."""
    clips, panel = trained.parts.test, trained.panel

    def read() -> list[list[int]]:
        return [
            panel.guess(study.spectrogram(c).features[None])[0].tolist() for c in progress(clips, "testing")
        ]

    guesses = np.array(study.run.step(f"testing {trained.name}", read, trained.digests))
    truth, speakers = (
        np.array([labels_of(c, panel.heads) for c in clips]),
        np.array([voice(c) for c in clips]),
    )
    accuracies, figures = (guesses == truth).mean(axis=0), {}
    for n, (head, classes) in enumerate(panel.heads.items()):
        guess, label = guesses[:, n], truth[:, n]
        scores = precision_recall_fscore_support(label, guess, labels=range(len(classes)), zero_division=0)
        figures[head] = {
            "accuracy": rounded(ratio_draws(guess == label, np.ones(len(clips)), speakers)),
            "balanced_accuracy": rounded(balanced_accuracy_draws(guess, label, speakers)),
            "random_baseline": round((1 - accuracies[n]) * np.delete(accuracies, n).prod(), 4),
            "classes": {
                name: {
                    **{key: round(scores[m][k], 3) for m, key in enumerate(("precision", "recall", "f1"))},
                    "recall_interval": _share(guess == k, label == k, speakers),
                    "clips": int(scores[3][k]),
                    "known_speakers": len({c.speaker for c in clips if c.labels[head] == name} - {None}),
                }
                for k, name in enumerate(classes)
            },
        }
    return {"all_right": round((guesses == truth).all(axis=1).mean(), 4), "heads": figures}


def attacks_on(model: str, split: str, sample: Sample) -> list[Attack]:
    """Those of one method stand together, so that they share batches."""
    strongest = sample.epsilons[-1]
    true = sample.epsilons if model != "SHC" and split == "utterance" else sample.side_epsilons
    predicted = sample.predicted_epsilons if split == "utterance" else sample.side_epsilons
    attacks = [REBUILT, Attack("random", strongest), *(Attack("pgd", epsilon) for epsilon in true)]
    attacks += [Attack("pgd", epsilon, labels="predicted") for epsilon in predicted]
    if (model, split) == ("MHMC", "utterance"):
        attacks += [Attack("pgd", strongest, *rest) for rest in product(sample.hold_weights, LABELS)]
    return attacks + [Attack("fgsm", epsilon) for epsilon in true if model != "SHC"]


def aims_at(study: Study, panel: Panel, clip: Clip, attacks: Sequence[tuple[Attack, str]]) -> list[Aim]:
    """Each attack and target, with its labels. Those that would do the same thing are equal."""
    predicted = panel.guess(study.spectrogram(clip).features[None])[0].tolist()
    labels = {"true": tuple(labels_of(clip, panel.heads)), "predicted": tuple(predicted)}
    return [
        Aim(attack._replace(labels=""), "" if attack.method == "random" else target, labels[attack.labels])
        for attack, target in attacks
    ]


def masked(
    study: Study, panel: Panel, clip: Clip, aims: Sequence[Aim]
) -> Iterator[tuple[torch.Tensor, Samples]]:
    """The perturbed features and the sound rebuilt from them, for each aim."""
    clean = study.spectrogram(clip)
    for features in perturb(panel, clean.features, aims, derived_seed(study.run.seed, clip.name)):
        yield features, clean.rebuild(features)


def overheard(sound: Samples) -> torch.Tensor:
    """The features as a listener gets them, whose frames do not line up with ours."""
    return Spectrogram.of(np.pad(sound, (0, FRAME_OFFSET))[FRAME_OFFSET:]).features


def attack_clip(study: Study, trained: Trained, clip: Clip) -> Result:
    """The guesses for the clean clip, and by attack and target for its spectrogram and its waveform."""
    attacks, panel = attacks_on(trained.model, trained.split, study.sample), trained.panel

    def read() -> Result:
        aims = aims_at(study, panel, clip, [(attack, target) for attack in attacks for target in ATTRIBUTES])
        distinct = list(dict.fromkeys(aims))
        views = torch.stack([torch.stack([x, overheard(y)]) for x, y in masked(study, panel, clip, distinct)])
        guesses = torch.cat([panel.guess(batch) for batch in views.flatten(0, 1).split(32)])
        after = guesses.unflatten(0, (-1, 2))[[distinct.index(aim) for aim in aims]]
        before = panel.guess(study.spectrogram(clip).features[None])[0]
        return {"before": before, "after": after.unflatten(0, (len(attacks), -1))}

    return study.run.step(
        f"attacking {trained.name}: {clip.path.stem}", read, clip.name, attacks, trained.digests
    )


def smsr_rows(study: Study, trained: Trained) -> Result:
    clips = trained.parts.test[: study.sample.attacked_clips]
    readings = list(map(partial(attack_clip, study, trained), progress(clips, trained.name)))
    before, after = (np.array([reading[key] for reading in readings]) for key in ("before", "after"))
    speakers = np.array([voice(clip) for clip in clips])
    right = (before == [labels_of(clip, trained.panel.heads) for clip in clips]).all(axis=1)
    rows = []
    for n, attack in enumerate(attacks_on(trained.model, trained.split, study.sample)):
        row: Result = attack._asdict()
        for k, target in enumerate(ATTRIBUTES):
            seen, heard = (successes(before, after[:, n, k, view], target) for view in (0, 1))
            row[target] = {"spectrogram": smsr(seen, speakers), "waveform": smsr(heard, speakers)}
            if attack.epsilon == study.sample.epsilons[-1]:
                row[target]["spectrogram_when_right"] = _share(seen, right, speakers)
        rows.append(row)
    return {"attacked_clips": len(clips), "attacked_right": int(right.sum()), "smsr": rows}


def successes(before: np.ndarray, after: np.ndarray, target: str) -> np.ndarray:
    """Equation 2's terms, from guesses of shape (clips, heads)."""
    sides = [dict(zip(ATTRIBUTES, side.T.astype(str), strict=True)) for side in (before, after)]
    return selective_changes(sides[0], sides[1], target, [head for head in ATTRIBUTES if head != target])[1]


def smsr(hits: np.ndarray, speakers: np.ndarray) -> list[float] | None:
    return _share(hits, np.ones(len(hits), bool), speakers)


def _share(hits: np.ndarray, among: np.ndarray, speakers: np.ndarray) -> list[float] | None:
    return rounded(ratio_draws(hits & among, among, speakers)) if among.any() else None
