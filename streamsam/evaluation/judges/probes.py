"""The class-balanced classifiers of the judges, and the question that each attribute puts to them."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

INFORMATIVE_AUC = 0.7
STRENGTH = 10.0  # scikit-learn's C, times the number of features
KERNEL_WIDTH = 2.0  # of the mean squared distance between two segments
KERNEL_RIDGE = 0.3

Classifier = Callable[[Sequence[np.ndarray]], np.ndarray]  # from kinds of features to (segments, classes)


def contrast(attribute: str, classes: np.ndarray) -> np.ndarray:
    """Age is young against old, and accent is US against the rest. "" leaves a segment out."""
    if attribute == "age":
        return np.where(classes == "adult", "", classes)
    if attribute == "accent" and "us" in classes:
        return np.where(np.isin(classes, ["", "us"]), classes, "other")
    return classes


def columns(classes: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Which of the sorted `names` are scored against the rest: those in `classes`, and one of two."""
    present = np.flatnonzero(np.isin(names, classes))
    return present[1:] if len(names) == 2 else present


def standardiser(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and deviation. NaN is a feature that could not be measured."""
    known = np.ma.masked_invalid(features)
    mean, deviation = (x.filled(0).astype(np.float32) for x in (known.mean(axis=0), known.std(axis=0)))
    return mean, deviation + 1e-6


def fit_probe(features: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Shape (2 + classes, 1 + features): mean, deviation and each class's weights, with the bias last."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    mean, deviation = standardiser(features)
    deviation = np.maximum(deviation, 0.05 * np.median(deviation))  # a unit that is nearly dead stays small
    model = LogisticRegression(
        C=STRENGTH / features.shape[1], class_weight="balanced", tol=1e-3, max_iter=200
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(np.nan_to_num((features - mean) / deviation), classes)
    weights = np.column_stack([model.coef_, model.intercept_])
    if len(weights) == 1:
        weights = np.vstack([np.zeros_like(weights), weights])
    return np.vstack([np.append(mean, 0), np.append(deviation, 1), weights])


def probe_scores(probe: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Shape (segments, classes): each class's log-odds, which unlike a probability never saturates."""
    mean, deviation = probe[:2, :-1].astype(np.float32)
    logits = np.where(np.isnan(features), 0, features - mean) @ (probe[2:, :-1] / deviation).T + probe[2:, -1]
    rest = [np.logaddexp.reduce(np.delete(logits, c, axis=1), axis=1) for c in range(logits.shape[1])]
    return logits - np.column_stack(rest)


def linear_classifier(kinds: Sequence[np.ndarray], classes: np.ndarray) -> Classifier:
    probe = fit_probe(np.hstack(kinds), classes)
    return lambda heard: probe_scores(probe, np.hstack(heard))


def kernel_classifier(kinds: Sequence[np.ndarray], classes: np.ndarray) -> Classifier:
    """Kernel ridge regression with a Gaussian kernel: a non-linear head that needs no tuning or seed."""
    from sklearn.kernel_ridge import KernelRidge

    scales = [standardiser(features.reshape(len(features), -1)) for features in kinds]
    # A wider kind of feature counts for more, but far less than its width.
    shares = np.array([np.log(2 + len(mean)) ** 2 for mean, _ in scales])

    def joined(heard: Sequence[np.ndarray]) -> np.ndarray:
        parts = []
        for features, (mean, deviation), share in zip(heard, scales, shares / shares.sum(), strict=True):
            centred = np.nan_to_num(features.reshape(len(features), -1) - mean)
            scaled = centred / np.maximum(deviation, 0.05 * np.median(deviation))
            parts.append(scaled * np.float32(np.sqrt(share / len(mean))))
        return np.hstack(parts)

    names, numbers, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    model = KernelRidge(KERNEL_RIDGE, kernel="rbf", gamma=1 / (2 * KERNEL_WIDTH))
    weights = len(classes) / (len(names) * sizes[numbers])
    model.fit(joined(kinds), np.eye(len(names))[numbers] - 1 / len(names), weights)
    return lambda heard: model.predict(joined(heard))
