"""The masking paper's WER experiments, and the streaming engine beside its method."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from benchmarks.papers.listening import Scribe, Treat, wer_figures, windows_of
from benchmarks.papers.sam.attack import Attack
from benchmarks.papers.sam.data import ATTRIBUTES
from benchmarks.papers.sam.privacy import REBUILT, aims_at, masked, overheard, smsr, successes
from benchmarks.papers.sam.study import Study, Trained
from benchmarks.support.harness import Result, progress
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.material.cache import derived_seed, package_digest
from streamsam.evaluation.material.sampling import voice
from streamsam.files.api import mask_array
from streamsam.runtime.model import load_model

PRESETS = ("subtle", "strong")

Mask = Callable[[str, Clip], Samples]  # hides one attribute of a clip


def offline(study: Study, trained: Trained, attack: Attack, target: str, clip: Clip) -> Samples:
    return next(masked(study, trained.panel, clip, aims_at(study, trained.panel, clip, [(attack, target)])))[
        1
    ]


def streamed(study: Study, preset: str, target: str, clip: Clip) -> Samples:
    seed = derived_seed(study.run.seed, clip.name)
    return mask_array(
        study.read(clip), SPEECH_RATE, hide=target, preset=preset, goal="flip", device="cpu", seed=seed
    )


def transcribed_attacks(study: Study, model: str) -> list[Attack]:
    sample, methods = study.sample, ("pgd",) if model == "SHC" else ("fgsm", "pgd")
    attacks = [Attack(method, epsilon) for method in methods for epsilon in sample.transcribed_epsilons]
    if model == "MHMC":
        attacks += [Attack("pgd", sample.epsilons[-1], weight) for weight in sample.hold_weights[:3]]
        attacks += [Attack("pgd", epsilon) for epsilon in sample.large_epsilons]
        attacks.append(Attack("pgd", sample.epsilons[-1], labels="predicted"))
    return attacks


class Words:
    """The word errors on one model's test clips. In a sample, each clip hides one attribute, in turn."""

    def __init__(self, study: Study, trained: Trained, scribe: Scribe) -> None:
        self._study, self._trained, self._scribe = study, trained, scribe
        self.windows = windows_of(trained.parts.test, study.sample.windows)
        self._clips = [clip for window in self.windows for clip in window]

    def figures(self) -> Result:
        trained, original = self._trained, self._original()
        rebuilt = self._count("rebuilt", partial(offline, self._study, trained, REBUILT, ""))
        rows = []
        for attack in transcribed_attacks(self._study, trained.model):
            name = " ".join(map(str, (trained.model, *attack)))
            mask = partial(offline, self._study, trained, attack)
            rows.append(attack._asdict() | self._by_target(name, mask, rebuilt, trained.digests))
        plain = {"original": wer_figures(original, original), "rebuilt": wer_figures(rebuilt, original)}
        return plain | {"attacks": rows}

    def streaming(self) -> Result:
        """The engine's rise is over the original, since it does its own rebuilding."""
        masks = {preset: partial(streamed, self._study, preset) for preset in PRESETS}
        return {
            name: self._by_target(name, mask, self._original(), _engine()) for name, mask in masks.items()
        }

    def _original(self) -> np.ndarray:
        return self._count("original", self._study.read)

    def _by_target(self, name: str, mask: Mask, before: np.ndarray, inputs: object) -> Result:
        turns = 1 if self._study.sample.windows else len(ATTRIBUTES)
        targets = np.array([np.resize(np.roll(ATTRIBUTES, turn), len(self._clips)) for turn in range(turns)])

        def hear(turn: int) -> np.ndarray:
            hidden = dict(zip(self._clips, targets[turn].tolist(), strict=True))
            return self._count(f"{name}, turn {turn + 1}", lambda clip: mask(hidden[clip], clip), inputs)

        counts = np.stack([hear(turn) for turn in range(turns)])
        figures = {"mean": wer_figures(counts.mean(axis=0), before)}
        for target in ATTRIBUTES[: len(self._clips) * turns]:
            clips, own = np.nonzero(targets.transpose() == target)
            figures[target] = wer_figures(counts[own, clips], before[clips])
        return figures

    def _count(self, name: str, treat: Treat, *inputs: object) -> np.ndarray:
        work, heard = partial(self._scribe.count, self.windows, treat), [clip.name for clip in self._clips]
        return np.array(self._study.run.step(f"words: {name}", work, heard, self._scribe.name, *inputs))


def transfer(study: Study, attacked: Trained, reader: Trained) -> Result:
    """Waveform SMSR against `reader`, which neither the attack on `attacked` nor the engine has seen."""
    clips, strongest = reader.parts.test[: study.sample.streamed_clips], study.sample.epsilons[-1]
    paper = partial(offline, study, attacked, Attack("pgd", strongest, labels="predicted"))
    masks: dict[str, tuple[Mask, object]] = {
        "rebuilt": (partial(offline, study, attacked, REBUILT), None),
        "paper": (paper, attacked.digests),
        **{preset: (partial(streamed, study, preset), _engine()) for preset in PRESETS},
    }

    def read(mask: Mask, target: str) -> torch.Tensor:
        return torch.cat(
            [reader.panel.guess(overheard(mask(target, c))[None]) for c in progress(clips, target)]
        )

    before = torch.cat([reader.panel.guess(study.spectrogram(clip).features[None]) for clip in clips]).numpy()
    speakers, rows, changed = np.array([voice(clip) for clip in clips]), {}, {}
    for name, (mask, inputs) in masks.items():
        key = len(clips), reader.digests, inputs
        after = {t: study.run.step(f"transfer: {name}, {t}", partial(read, mask, t), key) for t in ATTRIBUTES}
        rows[name] = {t: smsr(successes(before, np.array(after[t]), t), speakers) for t in ATTRIBUTES}
        changed[name] = {
            t: smsr(np.array(after[t])[:, n] != before[:, n], speakers) for n, t in enumerate(ATTRIBUTES)
        }
    return {"clips": len(clips), "split": reader.split, "smsr": rows, "changed": changed}


def _engine() -> tuple[str, str]:
    return package_digest(), load_model().digest
