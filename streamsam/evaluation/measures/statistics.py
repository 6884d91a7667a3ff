"""AUC, leak, EER and ratios, each with a 95% interval from resampling whole speakers."""

from typing import Any

import numpy as np
from scipy import sparse, stats

RESAMPLES = 500
EER_THRESHOLDS = 400

# A statistic's draws have shape (1 + RESAMPLES,): the value on the sample itself, then on each resample.
# Statistics over the same groups share their resamples, so differences of draws are paired.


def resamples(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's group number, and how often each draw holds each group: (groups, 1 + RESAMPLES)."""
    names, numbers = np.unique(groups, return_inverse=True)
    counts = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    return numbers, np.vstack([np.ones(len(names)), counts]).T


def estimate(draws: np.ndarray, name: str = "value") -> dict[str, Any]:
    """The value and its interval. Resamples that lack a class have no value, and are left out."""
    usable = draws[np.isfinite(draws)]
    return {name: float(draws[0]), "interval": np.percentile(usable, [2.5, 97.5]).tolist()}


def ratio_draws(numerators: np.ndarray, denominators: np.ndarray, groups: np.ndarray) -> np.ndarray:
    numbers, counts = resamples(groups)
    return _divide(np.bincount(numbers, numerators) @ counts, np.bincount(numbers, denominators) @ counts)


def balanced_accuracy_draws(guesses: np.ndarray, truth: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    recalls = [ratio_draws((guesses == truth) & (truth == c), truth == c, speakers) for c in np.unique(truth)]
    return np.mean(recalls, axis=0)


def auc_draws(scores: np.ndarray, truth: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """The mean over columns of the AUC. `scores` and boolean `truth` have shape (segments, columns)."""
    numbers, counts = resamples(speakers)
    areas = []
    for column, positive in zip(scores.T, truth.T, strict=True):
        levels, level = np.unique(column, return_inverse=True)
        hits, others = (_tally(level[x], numbers[x], len(levels), counts) for x in (positive, ~positive))
        beaten = others.cumsum(axis=0) - others / 2  # a tie counts half
        areas.append(_divide((hits * beaten).sum(axis=0), hits.sum(axis=0) * others.sum(axis=0)))
    return np.mean(areas, axis=0)


def leak(auc: Any) -> Any:
    return np.abs(2 * auc - 1)


def leak_floor(scores: np.ndarray, truth: np.ndarray, speakers: np.ndarray) -> float:
    """The leak that these scores exceed for one in twenty permutations of the labels.

    A speaker's segments of one class move together, since they are not independent.
    """
    units = np.column_stack([np.unique(speakers, return_inverse=True)[1], truth])
    kinds, unit = np.unique(units, axis=0, return_inverse=True)
    sizes = np.bincount(unit)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(kinds)), (RESAMPLES, 1)), axis=1)
    areas = []
    for column, positive in zip(scores.T, kinds[:, 1:].T, strict=True):
        hits = positive[orders] @ sizes
        ranks = positive[orders] @ np.bincount(unit, stats.rankdata(column))
        areas.append((ranks - hits * (hits + 1) / 2) / (hits * (len(unit) - hits)))
    return float(np.percentile(leak(np.mean(areas, axis=0)), 95))


def auc_figures(draws: np.ndarray, floor: float) -> dict[str, Any]:
    figures = estimate(draws, "auc")
    low, high = figures["interval"]
    ends = sorted(float(leak(end)) for end in (low, high))
    interval = [0.0 if low <= 0.5 <= high else ends[0], ends[1]]
    return figures | {"leak": float(leak(draws[0])), "leak_interval": interval, "floor": floor}


def eer_draws(similarity: np.ndarray, trials: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """The equal error rate. `similarity` and boolean `trials` have shape (enrolled, tested) segments."""
    rows, columns = np.nonzero(trials)
    return trial_eer_draws(similarity[trials], speakers[rows], speakers[columns])


def trial_eer_draws(scores: np.ndarray, enrolled: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The equal error rate, from each trial's score, enrolled speaker and tested speaker."""
    numbers, counts = resamples(np.concatenate([enrolled, tested]))
    enrolled, tested = np.split(numbers, 2)
    same = enrolled == tested
    shares = np.linspace(0, 1, EER_THRESHOLDS // 2)
    edges = np.unique([np.quantile(scores[side], shares) for side in (same, ~same)])
    level, size = np.searchsorted(edges, scores), len(edges) + 1
    pairs, pair = np.unique(enrolled[~same] * len(counts) + tested[~same], return_inverse=True)
    pair_counts = counts[pairs // len(counts)] * counts[pairs % len(counts)]
    targets = _tally(level[same] + 1, enrolled[same], size + 1, counts).cumsum(axis=0)
    impostors = _tally(level[~same] + 1, pair, size + 1, pair_counts).cumsum(axis=0)
    misses, alarms = _divide(targets, targets[-1]), 1 - _divide(impostors, impostors[-1])
    crossing = np.abs(misses - alarms).argmin(axis=0)
    return ((misses + alarms) / 2)[crossing, np.arange(len(crossing))]


def _tally(levels: np.ndarray, groups: np.ndarray, size: int, counts: np.ndarray) -> np.ndarray:
    """How many items each draw has at each level: (size, draws)."""
    return sparse.csr_array((np.ones(len(levels)), (levels, groups)), (size, len(counts))) @ counts


def _divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", divide="ignore"):
        return numerator / denominator
