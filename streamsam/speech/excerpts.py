"""Voiceprints of short excerpts of turns, to notice a voice that is not its turn's person."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.speech.turns import Turn
from streamsam.speech.voiceprint import SIZE, sharpened, unit, voiceprints, windows_of, without_pauses

EXCERPT_S = 3.0  # a turn is cut into equal parts of about this length
LEAST_SPEECH_S = 1.0  # a shorter excerpt has no voiceprint worth comparing
# Cosines. An excerpt is mistaken for someone if it is at least ALIKE, and within USUAL of their own turns,
ALIKE, USUAL = 0.4, 0.12
# if its own person is further by AHEAD, and if it is UNLIKE them, or less like them than usual by AHEAD.
AHEAD, UNLIKE = 0.17, 0.35
# Where its person has no other turn to compare with, and where the other has only one either:
ALIKE_ALONE, ALIKE_BOTH_ALONE = 0.55, 0.7
STRANGE = 0.62  # of a person's usual likeness to the centre of their excerpts


@dataclass(frozen=True)
class Excerpts:
    stretches: Floats  # (excerpts, 2): the start and end of each, in seconds
    turns: np.ndarray  # the place of its turn in the list
    people: np.ndarray
    prints: Floats  # (excerpts, SIZE), sharpened

    @classmethod
    def of(cls, blocks: Iterable[Samples], turns: Sequence[Turn], *, by_channel: bool) -> "Excerpts":
        """`blocks` are (frames, channels) at 16 kHz. Each person has their own channel, or all the first."""
        parts = sorted((*part, place) for place, turn in enumerate(turns) for part in _parts(turn))
        heard, prints = [], [np.zeros((0, SIZE), np.float32)]
        for part, sound in zip(parts, sounds_of(blocks, [part[:2] for part in parts]), strict=False):
            speech = without_pauses(sound[:, turns[part[2]].person - 1 if by_channel else 0])
            if len(speech) >= LEAST_SPEECH_S * SPEECH_RATE:
                heard.append(part)
                prints.append(unit(voiceprints(windows_of(speech)).mean(axis=0, keepdims=True)))
        table = np.array(heard).reshape(-1, 3)
        places = table[:, 2].astype(int)
        people = np.array([turns[place].person for place in places], int)
        return cls(table[:, :2], places, people, sharpened(np.concatenate(prints)))

    def mistaken_for(self, person: int) -> np.ndarray:
        """Flags for the excerpts of other people that sound like `person`, and not like their own."""
        theirs, flags = self._likeness(person), np.zeros(len(self.people), bool)
        usual = _median(theirs[self.people == person]) - USUAL
        for other in set(self.people.tolist()) - {person}:
            own, is_other = self._likeness(other), self.people == other
            is_unlike = (own < UNLIKE) | (own < _median(own[is_other]) - AHEAD)
            if np.isnan(own[is_other]).all():
                flags |= is_other & (
                    theirs > (ALIKE_BOTH_ALONE if np.isnan(usual) else max(ALIKE_ALONE, usual))
                )
            else:
                flags |= is_other & (theirs > np.fmax(ALIKE, usual)) & (theirs > own + AHEAD) & is_unlike
        return flags

    def strangers(self, person: int) -> np.ndarray:
        """Flags for the excerpts of `person` that are unlike most of theirs."""
        flags, prints = self.people == person, self.prints[self.people == person]
        if len(prints) < 2:
            return np.zeros(len(flags), bool)
        is_core = np.ones(len(prints), bool)
        for _ in range(3):  # the centre moves away from the strangers
            cosines = (prints * unit(prints[is_core].sum(axis=0) - is_core[:, None] * prints)).sum(axis=1)
            is_core = cosines >= np.sort(cosines)[-max(2, len(prints) // 2)]
        flags[flags] = cosines < max(UNLIKE, STRANGE * np.median(cosines[is_core]))
        return flags

    def _likeness(self, person: int) -> Floats:
        """The cosine between each excerpt and `person`'s voice in all other turns; NaN if they have none."""
        is_theirs = self.people == person
        sums = np.zeros((self.turns.max(initial=0) + 1, SIZE))
        np.add.at(sums, self.turns[is_theirs], self.prints[is_theirs])
        rest = (sums.sum(axis=0) - sums)[self.turns]
        return np.where(np.abs(rest).max(axis=1) > 1e-6, (unit(rest) * self.prints).sum(axis=1), np.nan)


def _median(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan


def _parts(turn: Turn) -> list[tuple[float, float]]:
    edges = np.linspace(turn.start_s, turn.end_s, 1 + max(1, round(turn.seconds / EXCERPT_S))).tolist()
    return list(pairwise(edges))


def sounds_of(blocks: Iterable[Samples], stretches: list[tuple[float, float]]) -> Iterator[Samples]:
    """The sound of each of `stretches`, which are in order. It reads `blocks` to their end."""
    spans = [(round(start_s * SPEECH_RATE), round(end_s * SPEECH_RATE)) for start_s, end_s in stretches][::-1]
    held, first = None, 0
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while spans and spans[-1][1] <= first + len(held):
            start, end = spans.pop()
            yield held[start - first : end - first]
        done = min(len(held), spans[-1][0] - first) if spans else len(held)
        held, first = held[done:], first + done
    if held is not None:
        yield from (held[start - first : end - first] for start, end in reversed(spans))
