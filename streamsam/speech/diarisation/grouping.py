"""Groups the voiceprints of a recording by person, and counts the people."""

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.speech.diarisation.floor import NOBODY, best_path, likeness, step_owners, window_owners
from streamsam.speech.diarisation.listening import Heard
from streamsam.speech.diarisation.neighbours import unbroken_share
from streamsam.speech.voiceprint import sharpened, unit

FIRST_GROUPS = 24
SPARE_GROUPS = 2  # windows that span a change of speaker tend to form groups of their own
# Gaps between two groups: one less the cosine of their centres, and less again if either is small.
TWO_PEOPLE = 0.36  # if no number is given, a smaller gap lies within one person
SURELY_TWO_PEOPLE = 0.62  # groups this far apart are not joined, whatever number is given
PERHAPS_ONE, PERHAPS_ONE_COSINE = 0.33, 0.45  # the cosine spares a small group that is clearly apart
# Cosines of two centres. Groups that are APART are two voices however small; it takes more to count them.
APART, APART_IF_COUNTING, LEAST_COUNTED_WINDOWS = 0.46, 0.4, 6
UNBROKEN = 0.6  # with this share of their changes inside one voice's speech, two close groups are one person
ENOUGH_WINDOWS = 20
LEAST_WINDOWS = 3  # fewer are a cough or a laugh, not a person
_ROUNDS = 8


def group_windows(
    heard: Heard, short: Floats, is_audible: np.ndarray, people: int | None, most: int
) -> np.ndarray:
    """The person of each window, from 0, or NOBODY.

    There may be more than `people` if voices clearly differ, or fewer if one was split, but at most `most`.
    It starts from too many groups, and takes one away at a time. After each, the short voiceprints say which
    windows hold one person alone, and only those count.
    """
    prints = sharpened(heard.prints)
    labels = _clusters(prints, min(most, people + SPARE_GROUPS) if people else most)
    while (count := labels.max() + 1) > 1:
        floor = best_path(likeness(short, step_owners(heard, labels), is_audible, count), is_audible)
        alone = window_owners(heard, floor, is_audible)
        sizes = np.bincount(alone[alone != NOBODY], minlength=count)
        is_few = sizes.min() < LEAST_WINDOWS
        if is_few and not (people and count <= people):
            kept = np.arange(count) != np.lexsort([np.bincount(labels), sizes])[0]
            labels = (prints @ _centres(prints, labels)[kept].T).argmax(axis=1)
        else:
            groups = labels if is_few else alone
            centres, sizes = _centres(prints, groups), np.bincount(groups[groups != NOBODY])
            if people and count <= people:
                pairs = [(a, b) for a, b in np.argwhere(np.triu(_perhaps_one(centres, sizes))).tolist()]
                pair = next(
                    (p for p in pairs if unbroken_share(heard, floor, p, is_audible) >= UNBROKEN), None
                )
            else:
                pair = _to_join(centres, sizes, is_counting=not people)
            if pair is None:
                return groups
            labels = (prints @ _centres(prints, _joined(groups, *pair)).T).argmax(axis=1)
        labels = _renumbered(labels)
    return labels


def too_alike(heard: Heard, labels: np.ndarray) -> np.ndarray:
    """The groups that may be one person with another. Asked for too many, the grouping splits someone."""
    groups, sizes = np.unique(labels[labels != NOBODY], return_counts=True)
    prints = sharpened(heard.prints)
    centres = unit(np.stack([prints[labels == group].mean(axis=0) for group in groups]))
    return groups[_perhaps_one(centres, sizes).any(axis=1)]


def _perhaps_one(centres: Floats, sizes: np.ndarray) -> np.ndarray:
    is_close = (_gaps(centres, sizes) < PERHAPS_ONE) & (centres @ centres.T > PERHAPS_ONE_COSINE)
    return is_close & ~np.eye(len(sizes), dtype=bool)


def _to_join(centres: Floats, sizes: np.ndarray, *, is_counting: bool) -> tuple[int, int] | None:
    """The closest two groups that are not plainly two voices."""
    is_apart = centres @ centres.T < (APART_IF_COUNTING if is_counting else APART)
    if is_counting:
        is_apart &= np.minimum.outer(sizes, sizes) >= LEAST_COUNTED_WINDOWS
    first, second, gap = _closest(np.where(is_apart, np.inf, _gaps(centres, sizes)))
    is_close = first != second and gap <= (TWO_PEOPLE if is_counting else SURELY_TWO_PEOPLE)
    return (first, second) if is_close else None


def _clusters(prints: Floats, count: int) -> np.ndarray:
    """Up to `count` groups: many by k-means on the sphere, of which the closest are then joined."""
    # Each next start is the furthest from those before, so that someone who says little gets one too.
    starts, nearest = [0], prints @ prints[0]
    while len(starts) < min(FIRST_GROUPS, len(prints)):
        starts.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, prints @ prints[starts[-1]])
    labels = _renumbered((prints @ prints[starts].T).argmax(axis=1))
    for _ in range(_ROUNDS):
        labels = _renumbered((prints @ _centres(prints, labels).T).argmax(axis=1))
    while labels.max() >= count:
        labels = _joined(labels, *_closest(_gaps(_centres(prints, labels), np.bincount(labels)))[:2])
    return _renumbered((prints @ _centres(prints, labels).T).argmax(axis=1))


def _centres(prints: Floats, labels: np.ndarray) -> Floats:
    return unit(np.stack([prints[labels == label].mean(axis=0) for label in range(labels.max() + 1)]))


def _gaps(centres: Floats, sizes: np.ndarray) -> Floats:
    """Ward's criterion, with the sizes capped so that a talkative person is not split before a quiet one."""
    shortfall = np.maximum(1, min(ENOUGH_WINDOWS, sizes.sum() / 2.5) / sizes)
    return (1 - centres @ centres.T) * 2 / (shortfall[:, None] + shortfall)


def _closest(gaps: Floats) -> tuple[int, int, float]:
    first, second = divmod(int(np.where(np.tri(len(gaps), dtype=bool), np.inf, gaps).argmin()), len(gaps))
    return first, second, float(gaps[first, second])


def _joined(labels: np.ndarray, first: int, second: int) -> np.ndarray:
    """`first` is the lower label."""
    return np.where(labels == second, first, labels - (labels > second))


def _renumbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]
