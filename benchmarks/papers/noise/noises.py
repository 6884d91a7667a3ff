"""The rows of the noise paper's table, and of ours beside it: what each does to a clip."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.support.baselines import mcadams
from streamsam.corpora.clip import Clip
from streamsam.dsp.mixture import fit, histogram
from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.engines.spectral.noise import COMPONENTS, DEFAULT_LEVELS, add_mixture, scaled
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.material.cache import derived_seed
from streamsam.files.api import mask_array

LEAST_VARIANCE = 1e-6  # scikit-learn's default, which the paper used
TOLERANCE = 1e-4


class Method(NamedTuple):
    kind: str  # a noise, "sum" for the mixture's components added up, "clean", "mcadams" or a preset
    level: float | None = None
    components: int = 1
    scope: str = "utterance"  # what the noise is fitted to: the utterance, the speaker, or the past (causal)

    @property
    def name(self) -> str:
        if self.level is None:
            return {"mcadams": "McAdams", "strong": "strong, hiding identity"}.get(self.kind, self.kind)
        kind = "weighted sum" if self.kind == "sum" else self.kind
        level = f"{'σ' if kind == 'uniform' else 'γ'} = {self.level:g}"
        parts = [kind, f"n = {self.components}" * (self.components > 1), level]
        return ", ".join(
            filter(None, [*parts, {"speaker": "per speaker", "causal": "causal"}.get(self.scope)])
        )

    @property
    def uses_engine(self) -> bool:
        return self.scope == "causal" and self.kind != "mcadams"


CLEAN = Method("clean")
PUBLISHED = (
    *(Method("uniform", level) for level in (0.003, 0.01, 0.03)),
    *(Method("adaptive", level) for level in (0.03, 0.1, 0.3)),
    *(Method("mixture", level, 3) for level in (0.03, 0.1, 0.3)),
    *(Method("mixture", 0.1, components) for components in (5, 8)),
)
DEFAULTS = [
    Method(kind, level, COMPONENTS if kind == "mixture" else 1) for kind, level in DEFAULT_LEVELS.items()
]
# Uniform noise is fitted to nothing, so it has one form.
ADDED = (
    Method("sum", 0.1, 3),
    *(method._replace(scope=scope) for scope in ("speaker", "causal") for method in DEFAULTS[1:]),
    Method("mcadams", scope="causal"),
    Method("strong", scope="causal"),
)


def draw_noise(method: Method, bins: Floats, length: int, rng: np.random.Generator) -> Floats:
    """`length` samples of noise for the sound that `bins` is the histogram of."""
    if method.kind == "uniform":
        return rng.normal(0, method.level or 0, length)
    mixture = scaled(fit(bins, method.components, LEAST_VARIANCE, TOLERANCE), method.level or 0.0)
    if method.kind == "sum":  # a weighted sum of Gaussians is one Gaussian
        return rng.normal(0, np.sqrt(mixture[:, 0] ** 2 @ mixture[:, 2]), length)
    add_mixture(noise := np.zeros(length), mixture, 1.0, rng.standard_normal(length), rng.random(length))
    return noise


class Anonymiser:
    def __init__(self, clips: Sequence[Clip]) -> None:
        self._speaker_bins = cache(
            lambda speaker: np.sum([histogram(read_part(c)) for c in clips if c.speaker == speaker], axis=0)
        )

    def treat(
        self, method: Method, seed: int, clip: Clip, sound: Samples, length: int | None = None
    ) -> Samples:
        """The first `length` samples of what `method` makes of `sound`, which is `clip`'s."""
        start, seed = sound[:length], derived_seed(seed, clip.name)
        if method == CLEAN:
            return start
        if method.kind == "mcadams":
            return mcadams(start, clip.labels, seed)
        if method.kind == "strong":
            return mask_array(start, SPEECH_RATE, preset="strong", hide="identity", device="cpu", seed=seed)
        if method.scope == "causal":
            options = {"noise": method.kind, "noise_level": method.level}
            return mask_array(start, SPEECH_RATE, preset="none", device="cpu", seed=seed, **options)
        bins = self._speaker_bins(clip.speaker) if method.scope == "speaker" else histogram(sound)
        return (start + draw_noise(method, bins, len(start), np.random.default_rng(seed))).astype(np.float32)
