"""Prepares turns for a listener who confirms them, in the window or on the page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from streamsam.speech.text.words import Word, words_in
from streamsam.speech.turns import Turn, introduction

LONGEST_S, SHORTEST_S = 12.0, 4.0  # of a piece of a long turn


def in_pieces(turns: Iterable[Turn], words: Sequence[Word]) -> list[Turn]:
    """Long proposals are cut at their pauses, so that one stray word does not cost a minute of the host."""
    return sorted(piece for turn in turns for piece in ([turn] if turn.confirmed else _cut(turn, words)))


def sample_of(turns: Iterable[Turn], person: int, words: Sequence[Word]) -> Turn:
    """The opening of a person's longest sure turn, to hear who they are."""
    return next(_cut(introduction(turns, person), words))


def _cut(turn: Turn, words: Sequence[Word]) -> Iterator[Turn]:
    while turn.seconds > LONGEST_S:
        first_s, last_s = turn.start_s + SHORTEST_S, min(turn.start_s + LONGEST_S, turn.end_s - SHORTEST_S)
        gaps = [
            (
                after.start_s - before.end_s + (not before.text[-1].isalnum()),
                (before.end_s + after.start_s) / 2,
            )
            for before, after in pairwise(words_in(words, first_s, last_s))
        ]
        cut_s = round(max(gaps, default=(0, last_s))[1], 2)
        yield replace(turn, end_s=cut_s)
        turn = replace(turn, start_s=cut_s)
    yield turn
