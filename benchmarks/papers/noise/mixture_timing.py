"""Times our mixture fit against scikit-learn's default on the same clips; scores both on every sample."""

import time
from collections.abc import Sequence

import numpy as np
from scipy import special, stats
from sklearn.mixture import GaussianMixture

from benchmarks.papers.noise.noises import LEAST_VARIANCE, TOLERANCE
from benchmarks.support.harness import Result, progress
from streamsam.dsp.mixture import fit, histogram
from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples


def log_likelihood(sound: Floats, mixture: Floats) -> float:
    """Nats per sample."""
    weights, means, variances = mixture.T
    densities = stats.norm.logpdf(sound[:, None], means, np.sqrt(variances))
    return float(special.logsumexp(densities, axis=1, b=weights).mean())


def compare_fits(sounds: Sequence[Samples], components: int, seed: int) -> Result:
    def ours(sound: Samples) -> Floats:
        return fit(histogram(sound), components, LEAST_VARIANCE, TOLERANCE)

    def theirs(sound: Samples) -> Floats:
        model = GaussianMixture(components, random_state=seed).fit(sound[:, None])
        return np.column_stack([model.weights_, model.means_[:, 0], model.covariances_[:, 0, 0]])

    result: Result = {
        "components": components,
        "clips": len(sounds),
        "seconds": sum(map(len, sounds)) / SPEECH_RATE,
    }
    likelihoods = []
    for name, fitter in (("scikit_learn", theirs), ("ours", ours)):
        fitter(np.random.default_rng(0).standard_normal(100, np.float32))  # warms up, untimed
        started = time.process_time()
        mixtures = [fitter(sound) for sound in progress(sounds, name)]
        spent = time.process_time() - started
        likelihoods.append(np.array([log_likelihood(*pair) for pair in zip(sounds, mixtures, strict=True)]))
        # γ scales the variances only, so whatever the means hold goes into the noise in full.
        held = [m[:, 0] @ (m[:, 1] - x.mean()) ** 2 / x.var() for x, m in zip(sounds, mixtures, strict=True)]
        result[name] = {
            "cpu_seconds": spent,
            "likelihood": likelihoods[-1].mean(),
            "power_in_means": np.mean(held),
        }
    return result | {"worst_likelihood_gain": (likelihoods[1] - likelihoods[0]).min()}
