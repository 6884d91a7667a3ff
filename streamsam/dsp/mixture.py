"""Fits a Gaussian mixture to samples through their histogram, so that EM costs the same at any length."""

import math

import numpy as np

from streamsam.dsp.samples import Floats

# A bin is a float32 exponent and the top of the mantissa: narrow near zero, where speech is dense.
MANTISSA_BITS = 2
LOWEST_OCTAVE = -18
MAGNITUDES = (1 - LOWEST_OCTAVE) << MANTISSA_BITS
MAX_ROUNDS = 200


def histogram(*sounds: Floats) -> Floats:
    """Shape (magnitudes, 2 signs, 3): each bin's count, sum and sum of squares. Histograms may be added."""
    bins = np.zeros((MAGNITUDES, 2, 3))
    for sound in sounds:
        tally(sound, bins)
    return bins


def tally(sound: Floats, bins: Floats) -> None:
    bits = sound.astype(np.float32).view(np.uint32).astype(np.int64)
    sizes = ((bits & 0x7FFFFFFF) >> (23 - MANTISSA_BITS)) - ((127 + LOWEST_OCTAVE) << MANTISSA_BITS)
    cells, values = 2 * sizes.clip(0, MAGNITUDES - 1) + (bits >> 31), sound.astype(np.float64)
    for order, weights in enumerate((None, values, values * values)):
        bins[..., order] += np.bincount(cells, weights, 2 * MAGNITUDES).reshape(-1, 2)


def fit(bins: Floats, components: int, least_variance: float, tolerance: float) -> Floats:
    """Shape (components, 3): weight, mean and variance. `bins` must not be empty.

    EM with one responsibility for all samples of a bin. It stops when a round gains less than `tolerance`
    in log-likelihood per sample. `least_variance` is added to each variance, like `reg_covar`.
    """
    rows = bins.reshape(-1, 3)
    rows = rows[rows[:, 0] > 0] / rows[:, 0].sum()
    moments = rows / rows[:, :1]  # of each bin's samples: 1, their mean and their mean square
    # Start from equal shares of the samples, from the quietest to the loudest.
    above, edges = rows[:, 0].cumsum(), np.arange(components + 1)[:, None] / components
    shares = np.minimum(above, edges[1:]) - np.maximum(above - rows[:, 0], edges[:-1])
    mixture, before = _maximise(np.maximum(shares, 0) @ moments, least_variance), -np.inf
    for _ in range(MAX_ROUNDS):
        logs = np.array([_log_density(*component) for component in mixture]) @ moments.T
        totals = np.logaddexp.reduce(logs)
        mixture = _maximise(np.exp(logs - totals) @ rows, least_variance)
        likelihood = totals @ rows[:, 0]  # a lower bound of the samples' own
        if likelihood - before < tolerance:
            break
        before = likelihood
    return np.array(mixture)


def _log_density(weight: float, mean: float, variance: float) -> tuple[float, float, float]:
    """A component's, as the factors of 1, x and x²."""
    offset = math.log(weight) - math.log(2 * math.pi * variance) / 2
    return offset - mean * mean / (2 * variance), mean / variance, -1 / (2 * variance)


def _maximise(sums: Floats, least_variance: float) -> list[tuple[float, float, float]]:
    mixture = []
    for count, first, second in sums.tolist():
        weight = count + 1e-15  # a component may have lost all its samples
        mean = first / weight
        mixture.append((weight, mean, max(second / weight - mean * mean, 0.0) + least_variance))
    return mixture
