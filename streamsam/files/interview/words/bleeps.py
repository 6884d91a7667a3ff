"""Turns names into the stretches that a tone covers, and takes what is bleeped out of transcripts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamsam.errors import StreamSamError
from streamsam.files.interview.words.likeness import letters
from streamsam.files.interview.words.names import HeardWords, Match
from streamsam.speech.text.transcript import BLEEP, TONES, Phrase, clock
from streamsam.speech.text.words import Word, spoken

MARGIN_S = 0.25  # on either side, since the recogniser's times are rough
OPTIONAL = "?"  # after a name that need not be in the recording
DOUBTS_SHOWN = 3


@dataclass(frozen=True)
class Bleep:
    start_s: float
    end_s: float
    word: str | None = None  # as it was asked for; None if the times were given
    heard: str | None = None  # as the recogniser spelled it


@dataclass(frozen=True)
class NameSearch:
    """What was found of one name."""

    name: str
    is_optional: bool
    bleeps: tuple[Bleep, ...]
    unheard_parts: tuple[str, ...]  # of a name that was found only by its other parts
    others: tuple[Bleep, ...]  # not bleeped: the near misses, or if anything is unheard the nearest things

    @property
    def not_found(self) -> tuple[str, ...]:
        return self.unheard_parts if self.bleeps else (self.name,)

    def doubt(self) -> str | None:
        """Where to go and listen."""
        places = ", ".join(f'"{b.heard}" at {clock(b.start_s)}' for b in self.others[:DOUBTS_SHOWN])
        if self.not_found:
            listed = ", ".join(f'"{text}"' for text in self.not_found)
            return f"Not found, so not bleeped: {listed}." + f" The nearest: {places}." * bool(places)
        return f'Near "{self.name}", but not bleeped: {places}.' if places else None


class NameNotFound(StreamSamError):
    def __init__(self, searches: Sequence[NameSearch]) -> None:
        super().__init__(searches)
        self.searches = searches

    def __str__(self) -> str:
        lines = ["nothing was written, since a name to bleep was not found."]
        for search in self.searches:
            lines.append(f'The nearest to "{search.name}":' if search.others else f'No "{search.name}".')
            lines += [f'  {clock(b.start_s)}-{clock(b.end_s)}  "{b.heard}"' for b in search.others]
        lines.append(
            "Listen there. Then give --bleep the spelling that was heard, or --bleep-at the times; or try "
            f'--recogniser small, or --language. If it need not be there, write "{self.searches[0].name}?".'
        )
        return "\n".join(lines)


def search_names(names: Sequence[str], words: Iterable[Word]) -> list[NameSearch]:
    heard, searches = HeardWords([word for word in words if letters(word.text)]), []
    for typed in names:
        name = typed.rstrip(f"{OPTIONAL} ")
        finding = heard.find(name)
        others = finding.near if finding.matches and not finding.unheard_parts else finding.nearest
        bleeps, rest = (
            tuple(_bleep(name, heard.words, m) for m in some) for some in (finding.matches, others)
        )
        searches.append(NameSearch(name, name != typed, bleeps, tuple(finding.unheard_parts), rest))
    return searches


def require_found(searches: Iterable[NameSearch]) -> None:
    if missing := [search for search in searches if not (search.bleeps or search.is_optional)]:
        raise NameNotFound(missing)


def around(words: Sequence[Word]) -> tuple[float, float]:
    """The stretch that covers words in a row."""
    return round(max(0, words[0].start_s - MARGIN_S), 2), round(words[-1].end_s + MARGIN_S, 2)


def bleeped_places(words: Sequence[Word], bleeps: Iterable[Bleep]) -> set[int]:
    """Which of `words` a transcript must not hold.

    Given times take every word that they touch. A name's margin takes only the words that it mostly covers.
    """
    starts_s, ends_s = np.array([(word.start_s, word.end_s) for word in words]).reshape(-1, 2).T
    middles_s, taken = (starts_s + ends_s) / 2, np.zeros(len(words), bool)
    for bleep in bleeps:
        early_s, late_s = (middles_s, middles_s) if bleep.word else (starts_s, ends_s)
        taken |= (bleep.start_s < late_s) & (early_s < bleep.end_s)
    return set(np.flatnonzero(taken).tolist())


def without_bleeped(words: Sequence[Word], bleeps: Iterable[Bleep]) -> list[Word]:
    """With one mark in place of each run of bleeped words, so that their number does not show."""
    places, kept = bleeped_places(words, bleeps), list[Word]()
    for place, word in enumerate(words):
        if place in places:
            start_s = kept.pop().start_s if place - 1 in places else word.start_s
            word = Word(start_s, word.end_s, BLEEP + word.text[-1:] * (word.text[-1:] in ".,;:?!"))
        kept.append(word)
    return kept


def without_names(script: Sequence[Phrase], names: Sequence[str]) -> list[Phrase]:
    """A transcript with a tone in place of each of `names`."""
    texts = [phrase.text.split() for phrase in script]
    places = [
        (line, place)
        for line, words in enumerate(texts)
        for place, text in enumerate(words)
        if letters(text) and text not in TONES
    ]
    heard = HeardWords([Word(0, 0, texts[line][place]) for line, place in places])
    for match in [match for name in names for match in heard.find(name).matches]:
        for number, (line, place) in enumerate(places[match.first : match.end]):
            texts[line][place] = "" if number and place else BLEEP
    lines = (" ".join(filter(None, words)) for words in texts)
    return [replace(phrase, text=line) for phrase, line in zip(script, lines, strict=True)]


def _bleep(name: str, words: Sequence[Word], match: Match) -> Bleep:
    run = words[match.first : match.end]
    return Bleep(*around(run), name, spoken(run).strip(' .,;:!?"。、，'))
