"""Decides from the turns what stays as recorded, and whose new voice says the rest."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.files.interview.times import Stretch
from streamsam.speech.steps import runs, widened
from streamsam.speech.turns import Turn, trusted

STEPS_PER_S = 100  # a gate opens and closes over one step
MARGIN_STEPS = 10  # masked on either side of a masked person's turn
LEAST_KEPT_STEPS = 40  # less is an interjection, which could be anyone's


def steps_in(seconds: float) -> int:
    return math.ceil(round(seconds * STEPS_PER_S, 6))


def covered(stretches: Iterable[Stretch], steps: int) -> np.ndarray:
    """A flag for each step that any of `stretches` touches."""
    flags = np.zeros(steps, bool)
    for start_s, end_s in stretches:
        flags[_span(start_s, end_s)] = True
    return flags


def speaking(turns: Iterable[Turn], people: Collection[int], steps: int) -> np.ndarray:
    return covered(((turn.start_s, turn.end_s) for turn in turns if turn.person in people), steps)


def stretches_of(flags: np.ndarray) -> list[Stretch]:
    return [(start / STEPS_PER_S, end / STEPS_PER_S) for start, end in runs(flags)]


def kept_steps(turns: Sequence[Turn], masked: Collection[int], steps: int) -> np.ndarray:
    """The confirmed turns of those who are not `masked`, where no other kind of turn lies over them."""
    confirmed = [turn for turn in turns if turn.confirmed and turn.person not in masked]
    others = [turn for turn in turns if not (turn.confirmed and turn.sure)]
    kept = covered(map(_stretch, confirmed), steps) & ~covered(map(_stretch, others), steps)
    kept &= ~widened(speaking(turns, masked, steps), MARGIN_STEPS)
    for start, end in runs(kept):
        kept[start:end] = end - start >= LEAST_KEPT_STEPS
    return kept


def kept_stretches(turns: Sequence[Turn], only: Collection[int] | None) -> list[Stretch]:
    """All that stays as recorded when `only` these people are masked. None masks everyone."""
    if only is None or not turns:
        return []
    return stretches_of(kept_steps(turns, only, _steps_of(turns)))


def to_confirm(turns: Sequence[Turn], only: Collection[int] | None, *, in_doubt: bool = False) -> list[Turn]:
    """The proposals that would stay raw once confirmed, the most doubtful first.

    With `in_doubt`, also those in which someone else may be heard, unless a listener has rejected them.
    """
    if only is None or not turns:
        return []
    is_open = [
        not (turn.confirmed or turn.person in only) and (turn.sure or (in_doubt and turn.doubt < 1))
        for turn in turns
    ]
    hoped = [turn.confirm() if asked else turn for turn, asked in zip(turns, is_open, strict=True)]
    kept = kept_steps(hoped, only, _steps_of(turns))
    worthwhile = [turn for turn in compress(turns, is_open) if kept[_span(*_stretch(turn))].any()]
    return sorted(worthwhile, key=lambda turn: (turn.sure, -turn.doubt, turn.start_s))


def alone(turns: Sequence[Turn], person: int, steps: int) -> np.ndarray:
    """Where to learn a person's voice: in their sure turns, or without any in all of them."""
    sure = kept_steps(trusted(turns), {turn.person for turn in turns} - {person}, steps)
    return sure if sure.any() else speaking(turns, [person], steps)


def voice_owners(turns: Sequence[Turn], masked: Sequence[int], steps: int) -> np.ndarray:
    """For each step, the one of the `masked` people who speaks then, or nearest in time.

    A stretch in doubt never goes to the engine of someone who is kept. That engine would have learned another
    voice, and might leave a masked person's nearly as it is.
    """

    def precedence(turn: Turn) -> tuple[bool, float]:
        """Of sure turns the shorter wins, which is an interjection. Of others, the longer."""
        return turn.sure, (turn.start_s - turn.end_s) * (1 if turn.sure else -1)

    owners = np.zeros(steps, np.int8)
    for turn in sorted((turn for turn in turns if turn.person in masked), key=precedence):
        owners[_span(turn.start_s, turn.end_s)] = turn.person
    for start, end in runs(owners == 0):
        before = owners[start - 1] if start else owners[end] if end < steps else masked[0]
        owners[start:end] = before
        owners[(start + end) // 2 : end] = owners[end] if end < steps else before
    return owners


def gain(flags: np.ndarray, first: int, count: int, sample_rate: int) -> Samples:
    """For `count` samples from `first`: 0 where the flag is false, and rising to 1 inside true ones."""
    places = (first + np.arange(count)) * (STEPS_PER_S / sample_rate)
    edges = np.arange(first * STEPS_PER_S // sample_rate, (first + count) * STEPS_PER_S // sample_rate + 2)
    is_open = flags.take(edges - 1, mode="clip") & flags.take(edges, mode="clip")
    return np.interp(places, edges, is_open).astype(np.float32)


def _span(start_s: float, end_s: float) -> slice:
    return slice(math.floor(round(start_s * STEPS_PER_S, 6)), steps_in(end_s))


def _stretch(turn: Turn) -> Stretch:
    return turn.start_s, turn.end_s


def _steps_of(turns: Iterable[Turn]) -> int:
    return steps_in(max(turn.end_s for turn in turns))
