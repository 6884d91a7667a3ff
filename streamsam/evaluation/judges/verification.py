"""Scores pairs of recordings for being of one speaker, as three kinds of attacker would."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streamsam.evaluation.judges.probes import standardiser

SHRINKAGE = 1.0  # of the median within-speaker variance; a few hundred recordings cannot fix every direction

# Features have shape (segments, width), or (segments, candidates, width) where the attacker tries several
# readings of a tested recording. The first candidate is the recording as it came.
Transform = Callable[[np.ndarray], np.ndarray]


class Lessons(NamedTuple):
    """Masked speech of other speakers, which the semi-informed attacker learns from."""

    features: np.ndarray
    speakers: np.ndarray


def similarity(
    enrolled: np.ndarray,
    tested: np.ndarray,
    *,
    is_embedding: bool,
    lessons: Lessons | None = None,
    models: np.ndarray | None = None,
) -> np.ndarray:
    """Cosines of shape (enrolled, tested). `models` numbers the enrolled rows; those alike are averaged."""
    enrolled, tested = _candidates(enrolled)[:, 0], _candidates(tested)
    if lessons is not None:
        transform = _retrained(_candidates(lessons.features)[:, 0], lessons.speakers, is_embedding)
    else:
        transform = (lambda features: features) if is_embedding else _standardising(enrolled)
    enrolled, tested = _unit(transform(enrolled)), _unit(transform(tested))
    if models is not None:
        enrolled = _unit(_sums(enrolled, models))
    return (tested @ enrolled.T).max(axis=1).T


def _retrained(features: np.ndarray, speakers: np.ndarray, is_embedding: bool) -> Transform:
    """Within-class covariance normalisation (Hatch et al., 2006).

    It shrinks the directions in which one speaker's masked recordings differ, such as the drawn voice.
    """
    centre = features.mean(axis=0)
    scale: Transform = (lambda rows: rows - centre) if is_embedding else _standardising(features)
    scaled, numbers = scale(features), np.unique(speakers, return_inverse=True)[1]
    within = scaled - (_sums(scaled, numbers) / np.bincount(numbers)[:, None])[numbers]
    _, lengths, directions = np.linalg.svd(within, full_matrices=False)
    variances = lengths**2
    usual = np.median(variances[: len(scaled) - numbers.max() - 1])  # those beyond the rank are zero
    lost = 1 - 1 / np.sqrt(1 + variances / (SHRINKAGE * usual + 1e-12))

    def transform(rows: np.ndarray) -> np.ndarray:
        rows = scale(rows)
        return rows - (rows @ directions.T * lost) @ directions

    return transform


def _standardising(features: np.ndarray) -> Transform:
    mean, deviation = standardiser(features)
    return lambda rows: (rows - mean) / deviation


def _candidates(features: np.ndarray) -> np.ndarray:
    return features.reshape(len(features), -1, features.shape[-1])


def _sums(rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    sums = np.zeros((numbers.max() + 1, rows.shape[1]))
    np.add.at(sums, numbers, rows)
    return sums


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)
