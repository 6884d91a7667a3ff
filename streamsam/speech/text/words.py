"""Words with their times."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

UNSPACED_LANGUAGES = frozenset({"ja", "lo", "my", "th", "yue", "zh"})


@dataclass(frozen=True)
class Word:
    start_s: float
    end_s: float
    text: str  # with its punctuation
    language: str = "en"
    is_common: bool = False  # an everyday word, and so seldom a misheard name

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2


def words_in(words: Sequence[Word], start_s: float, end_s: float) -> Sequence[Word]:
    """Those of `words`, which are in order, whose middle lies in that stretch."""
    first, last = (bisect_left(words, edge_s, key=lambda word: word.middle_s) for edge_s in (start_s, end_s))
    return words[first:last]


def space_before(word: Word) -> str:
    joins = word.language in UNSPACED_LANGUAGES or (word.text[:1] in "-'’.," and len(word.text) > 1)
    return "" if joins else " "


def spoken(words: Iterable[Word]) -> str:
    """As one text."""
    return "".join(space_before(word) + word.text for word in words).strip()
