"""The judges: the features that each listens through, and the questions that it is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamsam.evaluation.extraction import Hearing
from streamsam.evaluation.judges.extractors import Extractor, feature_extractor
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.options import Options

COMBINED = ("resemblyzer", "mfcc", "pitch", "prosody", "wav2vec2")


@dataclass(frozen=True)
class Judge:
    name: str
    extractors: tuple[Extractor, ...]
    layer: int | None = None  # the one layer that it takes of a network, counted from 1
    retrained: Extractor | None = None  # the same network, trained from scratch on masked speech

    @property
    def is_linear(self) -> bool:
        return len(self.extractors) == 1

    @property
    def has_embedding(self) -> bool:
        """Whether its features were trained to be compared by their angle, as they are."""
        return self.name in ("resemblyzer", "unshifted", "verifier") or self.retrained is not None

    def features(self, hearing: Hearing, takes: Sequence[Take], cut: str, channel: str) -> list[np.ndarray]:
        """An array for each extractor, with a row for each segment."""
        heard = [hearing.rows(takes, cut, (channel, extractor)) for extractor in self.extractors]
        return heard if self.layer is None else [rows[:, self.layer - 1] for rows in heard]


def attribute_judges(options: Options) -> list[Judge]:
    return _judges(options, without=("unshifted",))


def identity_judges(options: Options) -> list[Judge]:
    return _judges(options, without=("pitch", "combined"))


def _judges(options: Options, without: tuple[str, ...]) -> list[Judge]:
    names = [*options.judges, *["verifier"] * (options.verifier is not None)]
    return [_judge(name, options) for name in names if name not in without]


def _judge(name: str, options: Options) -> Judge:
    if name == "combined":
        return Judge(name, tuple(feature_extractor(part, options) for part in COMBINED))
    network, _, layer = name.partition("-")
    return Judge(name, (feature_extractor(network, options),), int(layer) if layer else None)


def extractors_of(judges: Sequence[Judge]) -> list[Extractor]:
    return [extractor for judge in judges for extractor in judge.extractors]
