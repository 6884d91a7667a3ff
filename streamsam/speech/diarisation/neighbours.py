"""What the segmentation model says of voices within ten seconds of each other.

It often takes two people for one. But it seldom hears a change of voice where there is none.
"""

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.speech.diarisation.listening import Heard
from streamsam.speech.diarisation.segmentation import HOP_STEPS, WINDOW_STEPS
from streamsam.speech.steps import runs, smoothed

JOINT_STEPS = 12  # on either side of a change of speaker
_LEAST_STEPS = 50  # of a person in a window, to know which of its voices is theirs


def other_voice(heard: Heard, owners: np.ndarray, is_audible: np.ndarray) -> Floats:
    """For each step, the probability of another voice than that of its person's neighbouring speech."""
    sums, counts = np.zeros(len(owners)), np.zeros(len(owners))
    for place, window in enumerate(heard.voices):
        steps = np.arange(place * HOP_STEPS, min(place * HOP_STEPS + WINDOW_STEPS, len(owners)))
        voices = window[: len(steps)].astype(np.float32)
        for person in np.unique(owners[steps]):
            if (own := (owners[steps] == person) & is_audible[steps]).sum() >= _LEAST_STEPS:
                sums[steps[own]] += np.delete(voices[own], voices[own].sum(axis=0).argmax(), axis=1).max(
                    axis=1
                )
                counts[steps[own]] += 1
    return sums / np.maximum(counts, 1)


def unbroken_share(heard: Heard, floor: np.ndarray, pair: tuple[int, int], is_audible: np.ndarray) -> float:
    """Of the changes between two groups, those in the middle of what one voice says."""
    is_either = np.isin(floor, pair)
    is_one_voice = (heard.speech > 0.5) & (other_voice(heard, is_either.astype(int), is_audible) < 0.3)
    is_unbroken = smoothed(is_one_voice, 2 * JOINT_STEPS) > 0.99
    changes = [
        start + 1 + step
        for start, end in runs(is_either)
        for step in np.flatnonzero(np.diff(floor[start:end]))
    ]
    return float(np.mean(is_unbroken[changes])) if changes else 0.0
