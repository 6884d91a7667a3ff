"""Additive noise (Zhu, "Voice Anonymization by Multimodal Adaptive Noise"), scaled to the sound so far."""

from hashlib import blake2b

import numpy as np

from streamsam.dsp.mixture import fit, histogram, tally
from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import FRAME_RATE, HOP

# uniform: σ, the noise's deviation at full scale 1. The others: γ, its variance over the sound's.
DEFAULT_LEVELS = {"uniform": 0.01, "adaptive": 0.1, "mixture": 0.1}
COMPONENTS = 3
MEMORY_S = 7.0  # the paper's mean utterance
DECAY = np.exp(-1 / (MEMORY_S * FRAME_RATE))
FORGOTTEN = 1e-6  # of one sample; emptying such bins keeps subnormal numbers out
CREST = 16.0  # a hop with more than this many times the remembered power lifts its own noise
LEAST_VARIANCE = 1e-12
TOLERANCE = 1e-3
HASHED_STEPS = 2**20  # of full scale: finer than a recording, and coarser than rounding errors


def add_mixture(sound: Floats, mixture: Floats, gain: float, normals: Floats, picks: Floats) -> None:
    """Add `gain` times one draw of `mixture` to each sample, given a normal and a uniform draw for each."""
    _, means, variances = mixture[mixture[:-1, 0].cumsum().searchsorted(picks)].T
    sound += gain * (means + np.sqrt(variances) * normals)


def scaled(mixture: Floats, level: float) -> Floats:
    """The noise for a sound with this mixture: its variances times γ, and the sound's own offset removed."""
    noise = mixture.copy()
    noise[:, 1] -= (mixture[:, 0] * mixture[:, 1]).sum()
    noise[:, 2] *= level
    return noise


def _follow(hop: Floats, bins: Floats, components: int, level: float, normals: Floats, picks: Floats) -> None:
    bins *= DECAY * (bins[..., :1] > FORGOTTEN)
    tally(hop, bins)
    # After a long pause the memory holds only the room, and the first word would pass nearly clean.
    lift = np.mean(hop * hop) / (CREST * (bins[:, :, 2].sum() / bins[:, :, 0].sum() + LEAST_VARIANCE))
    # A mixture would keep that word in a component too rare to be drawn.
    mixture = fit(bins, components if lift < 1 else 1, LEAST_VARIANCE, TOLERANCE)
    # The means are scaled too, unlike in the paper, so that the level holds for a lopsided sound.
    add_mixture(hop, scaled(mixture, 1.0), np.sqrt(level * max(lift, 1.0)), normals, picks)


class Noise:
    """Causal noise of one of the kinds of `DEFAULT_LEVELS`. Adaptive noise is a mixture of one component.

    Noise that came twice could be subtracted, so each hop's is drawn from the seed and all the sound so far.
    Two channels, files or calls then share their noise only while their output is the same anyway.
    """

    def __init__(self, kind: str, level: float | None, seed: int) -> None:
        self._level = DEFAULT_LEVELS[kind] if level is None else float(level)
        self._components = {"uniform": 0, "adaptive": 1, "mixture": COMPONENTS}[kind]
        self._history = blake2b(f"{seed} {kind} {self._level}".encode(), digest_size=16)
        self._bins = histogram()

    def process(self, sound: Floats) -> None:
        """Add noise in place to whole hops at 16 kHz. A hop of zeros stays so, and is not remembered."""
        for start in range(0, len(sound), HOP):
            if not (hop := sound[start : start + HOP]).any():
                continue
            self._history.update(np.rint(hop * HASHED_STEPS).astype("<i8").tobytes())
            rng = np.random.default_rng(int.from_bytes(self._history.digest()))
            normals = rng.standard_normal(HOP)
            if self._components:
                _follow(hop, self._bins, self._components, self._level, normals, rng.random(HOP))
            else:
                hop += self._level * normals
