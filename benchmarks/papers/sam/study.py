"""What the masking paper's experiments stand on: the sample, the data and the trained models."""

from functools import cache, lru_cache, partial
from typing import NamedTuple

import torch

from benchmarks.papers.sam.data import ATTRIBUTES, BINARY, MULTI_CLASS, Heads, Parts, divide, select
from benchmarks.papers.sam.models import Classifier, Panel
from benchmarks.papers.sam.spectrogram import Spectrogram
from benchmarks.papers.sam.training import Recipe, train
from benchmarks.support.harness import Result, Run
from streamsam.drafts import drafting
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.material.cache import file_digest

MODELS = ("MHBC", "MHMC", "SHC")
SPLITS = ("utterance", "speaker")
EPSILONS = (0.01, 0.03, 0.05, 0.1, 0.125, 0.15, 0.175, 0.2)
HOLD_WEIGHTS = (5.0, 10.0, 15.0, 20.0)  # besides 1


class Sample(NamedTuple):
    """How much is trained on, attacked and transcribed. None is everything."""

    recipe: Recipe = Recipe()
    binary_clips: int = 8_000
    multi_class_clips: int = 22_212
    attacked_clips: int | None = 96
    streamed_clips: int | None = 72
    windows: int | None = 8
    epsilons: tuple[float, ...] = EPSILONS  # of tables 3 and 4; the next three end where this one does
    predicted_epsilons: tuple[float, ...] = (0.01, 0.05, 0.2)
    side_epsilons: tuple[float, ...] = (0.2,)  # by speaker, and for SHC with true labels
    transcribed_epsilons: tuple[float, ...] = (0.05, 0.2)
    large_epsilons: tuple[float, ...] = (0.4, 0.9)  # transcribed only
    hold_weights: tuple[float, ...] = HOLD_WEIGHTS


FULL = Sample(Recipe(width=32, frames=500), 8_000, 22_212, None, None, None, *[EPSILONS] * 4)
QUICK = Sample(Recipe(2, 4, 64, 32), 48, 96, 2, 1, 1, (0.01, 0.2), (0.2,), (0.2,), (0.2,), (), (10.0,))


class Trained(NamedTuple):
    """One of `MODELS` on one of `SPLITS`."""

    model: str
    split: str
    panel: Panel
    parts: Parts
    logs: list[Result]
    digests: list[str]  # of its weights

    @property
    def name(self) -> str:
        return f"{self.model} by {self.split}"


class Study:
    def __init__(self, run: Run) -> None:
        args = run.args
        if args.device == "cuda" and not torch.cuda.is_available():
            raise StreamSamError("--device cuda was asked for, but torch finds no GPU")
        run.on_gpu = args.device != "cpu" and torch.cuda.is_available()
        self.run, self.device = run, "cuda" if run.on_gpu else "cpu"
        sample = QUICK if run.quick else FULL if args.full else Sample()
        self.sample = sample._replace(
            attacked_clips=args.clips or sample.attacked_clips,
            streamed_clips=args.clips or sample.streamed_clips,
            windows=args.windows or sample.windows,
        )
        self.read = lru_cache(256)(read_part)
        self.spectrogram = lru_cache(256)(lambda clip: Spectrogram.of(self.read(clip)))
        self._features = cache(lambda clip: self.spectrogram(clip).features.half())

    def parts(self, model: str, split: str) -> Parts:
        most = self.sample.binary_clips if model == "MHBC" else self.sample.multi_class_clips
        return divide(select(self.run.clips, heads_of(model), most, self.run.seed), split, self.run.seed)

    def trained(self, model: str, split: str) -> Trained:
        heads, parts, recipe = heads_of(model), self.parts(model, split), self.sample.recipe
        members, logs, digests = [], [], []
        for own in [{head: heads[head]} for head in ATTRIBUTES] if model == "SHC" else [heads]:
            name = f"training {model} for {', '.join(own)} by {split}"
            path = self.run.step_file(name, ".pt", recipe)
            if not path.exists():  # then its log is of no use
                self.run.step_file(name, ".json", recipe).unlink(missing_ok=True)
            logs.append(self.run.step(name, partial(self._train, name, own, parts), recipe))
            members.append(Classifier(own, recipe.width))
            members[-1].load_state_dict(torch.load(path, "cpu", weights_only=True))
            digests.append(file_digest(path))
        return Trained(
            model, split, Panel(member.to(self.device) for member in members), parts, logs, digests
        )

    def _train(self, name: str, heads: Heads, parts: Parts) -> Result:
        recipe = self.sample.recipe
        network, log = train(heads, parts, self._features, recipe, self.run.seed % 2**32, self.device)
        with (
            drafting(self.run.step_file(name, ".pt", recipe), overwrite=True) as draft,
            draft.open("wb") as file,
        ):
            torch.save(network.state_dict(), file)
        return log


def heads_of(model: str) -> Heads:
    return BINARY if model == "MHBC" else MULTI_CLASS
