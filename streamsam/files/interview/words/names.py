"""Finds a name among the words that were heard: whole or by its parts, by spelling or by sound."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamsam.files.interview.words.likeness import Form, Forms, form_of, letters
from streamsam.speech.text.words import UNSPACED_LANGUAGES, Word

LONGEST_PAUSE_S = 2.0  # between the words of one name
SPARE_WORDS, MOST_WORDS = 2, 14  # a name may be heard as that many words more than it has; and in all
NEAREST = 5
NEAR_BY = 0.08  # a miss by less than this is worth a listen
LEAST_CONSONANTS = 3
LEAST_STEM = 4  # letters of a name that is looked for inside longer words

# These say little by themselves, so "Elm Street" does not bleep every "Street".
GENERIC_PARTS = frozenset(
    """
    the of and mr mrs ms miss dr doctor prof professor sir saint st jr sr van von der den de del di da du
    la le el bin ibn herr frau monsieur madame senor senora street road rd avenue ave lane drive square
    strasse rue calle via new north south east west city county school university college hospital
    company inc ltd
    """.split()  # noqa: SIM905
)


class Kind(IntEnum):
    """What the recogniser took a word for. It gives a capital to a name, also to one that it mishears."""

    COMMON = 0
    RARE = 1
    NAME = 2


# The least likeness for each kind: for a name of 3 letters, and for one of 12 or more.
# They were chosen with benchmarks.names, on the training split.
LEAST_LIKENESS = {Kind.COMMON: (0.95, 0.8), Kind.RARE: (0.87, 0.74), Kind.NAME: (0.75, 0.68)}
SPLIT = 0.04  # more is asked where a name is heard as more words than it has
SAME_CONSONANTS = 0.16  # less where an unknown name has the same consonants, since its vowels are a guess


class Match(NamedTuple):
    first: int
    end: int  # the place after its last word
    likeness: float


@dataclass(frozen=True)
class Finding:
    matches: list[Match]
    nearest: list[Match]  # of the rest, the likeliest first
    near: list[Match]  # those that only just missed
    unheard_parts: list[str]


class HeardWords:
    """A recording's words, ready for any number of searches."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self._forms = [form_of(word.text, word.language) for word in words]
        opens = [True, *map(_opens_a_sentence, words, words[1:])]
        self._kinds = list(map(_kind, words, opens))
        self._languages = sorted({word.language for word in words})
        self._by_character = not UNSPACED_LANGUAGES.isdisjoint(self._languages)
        self._runs: dict[int, _Runs] = {}
        self._unknown_names: dict[str, list[int]] = {}  # their places, by their consonants
        for place, form in enumerate(self._forms):
            if self._is_unknown_name(place) and len(form.consonants) >= LEAST_CONSONANTS:
                self._unknown_names.setdefault(form.consonants, []).append(place)

    def find(self, name: str) -> Finding:
        whole, near, nearest = self._search(name, is_part=False)
        parts, matches = _parts(name), list(whole)
        found = {place: self._search(part, is_part=True) for place, part in _telling(parts)}
        unheard = [place for place, (own, _, _) in found.items() if not (own or whole)]
        for place, (own, part_near, part_nearest) in found.items():
            matches += [self._with_neighbours(m, place, parts, unheard) for m in _apart(own, whole)]
            near, nearest = near + part_near, nearest + part_nearest
        matches = _joined(matches)
        matches = _joined([*matches, *self._spelled_alike(matches)])
        near, nearest = (_apart(rest, matches)[:NEAREST] for rest in (near, nearest))
        return Finding(matches, nearest, near, [parts[place] for place in unheard])

    def _spelled_alike(self, matches: Sequence[Match]) -> Iterator[Match]:
        """Once "Adam Diggard" is known for "Adam Duguid", "Diggard" is that name anywhere."""
        places = (place for match in matches for place in range(match.first, match.end))
        spellings = {self._forms[at].spelling for at in places if self._is_unknown_name(at)} - GENERIC_PARTS
        return (Match(at, at + 1, 1) for at, form in enumerate(self._forms) if form.spelling in spellings)

    def _is_unknown_name(self, place: int) -> bool:
        return self._kinds[place] == Kind.NAME and not self.words[place].is_common

    def _search(self, text: str, *, is_part: bool) -> tuple[list[Match], list[Match], list[Match]]:
        """The matches, the near misses, and the nearest things."""
        forms = {form_of(reading, language) for reading in _readings(text) for language in self._languages}
        size = np.clip((len(form_of(text, "en").spelling) - 3) / 9, 0, 1)
        least = np.array([short + size * (long - short) for short, long in LEAST_LIKENESS.values()])
        matches, near, nearest = list[Match](), list[Match](), list[Match]()
        for count in range(1, min(self._most_words(text), len(self.words)) + 1):
            if count not in self._runs:
                self._runs[count] = _Runs(self.words, self._forms, self._kinds, count)
            runs = self._runs[count]
            alike = np.max([runs.forms.likeness(form) for form in forms], axis=0)
            alike[runs.is_broken] = 0
            margins = alike - np.interp(runs.kinds, list(Kind), least) - SPLIT * (count > len(_parts(text)))
            for place in self._holding(text, runs):
                margins[place], alike[place] = max(margins[place], 0), max(alike[place], 0.9)
            if count == 1:
                alike_places = [at for form in forms for at in self._unknown_names.get(form.consonants, ())]
                margins[alike_places] += SAME_CONSONANTS
            for place in map(int, np.flatnonzero(margins >= -NEAR_BY)):
                match = Match(place, place + count, float(alike[place]))
                if self._may_be(text, match, is_part):
                    (matches if margins[place] >= 0 else near).append(match)
            best = np.argsort(-alike, kind="stable")[: 4 * NEAREST]
            nearest += [Match(int(at), int(at) + count, float(alike[at])) for at in best if alike[at]]
        return _apart(matches), near, nearest

    def _most_words(self, text: str) -> int:
        count = len(letters(text)) if self._by_character else len(_parts(text)) + sum(map(str.isdigit, text))
        return max(min(count + SPARE_WORDS, MOST_WORDS), len(text.split()))

    def _holding(self, text: str, runs: "_Runs") -> Iterator[int]:
        """Runs with the name inside: with an ending, in a compound, or in a script without spaces."""
        stem, own = form_of(text, "en").spelling, letters(text)
        may_hold = runs.count == 1 or self._by_character
        for place, spelling in enumerate(runs.forms.spellings if may_hold else ()):
            if stem in spelling and not runs.is_broken[place]:
                run = self.words[place : place + runs.count]
                if run[0].language in UNSPACED_LANGUAGES:
                    texts = [letters(word.text) for word in run]
                    if own in "".join(texts) and own not in f"{''.join(texts[1:])} {''.join(texts[:-1])}":
                        yield place
                elif runs.count == 1 and len(stem) >= LEAST_STEM and self._kinds[place] == Kind.NAME:
                    yield place

    def _may_be(self, text: str, match: Match, is_part: bool) -> bool:
        run = self.words[match.first : match.end]
        sought, heard = (re.sub(r"\D", "", said) for said in (text, "".join(word.text for word in run)))
        if sought and heard and sought != heard:
            return False
        if match.likeness < 1 and GENERIC_PARTS.issuperset(letters(word.text) for word in run):
            return False
        # "Will Smith" must not bleep every "will".
        return not (is_part and len(run) == 1 and run[0].is_common and run[0].text.islower())

    def _with_neighbours(self, match: Match, part: int, parts: list[str], unheard: list[int]) -> Match:
        """Beside one part of a name may stand the others, misheard past recognition."""

        def belongs(place: int, other_part: int, border: int) -> bool:
            if not (0 <= place < len(self.words) and 0 <= other_part < len(parts)):
                return False
            before, after = self.words[border - 1], self.words[border]
            if not before.text[-1].isalnum() or after.start_s - before.end_s > LONGEST_PAUSE_S:
                return False
            return self._kinds[place] == Kind.NAME or other_part in unheard

        first, end = match.first, match.end
        while belongs(first - 1, part - (match.first - first) - 1, first):
            first -= 1
        while belongs(end, part + (end - match.end) + 1, end):
            end += 1
        return Match(first, end, match.likeness)


class _Runs:
    """Every `count` words in a row."""

    def __init__(self, words: Sequence[Word], forms: list[Form], kinds: list[Kind], count: int) -> None:
        self.count, places, window = count, range(len(words) - count + 1), np.ones(count)
        self.forms = Forms([Form.joined(forms[place : place + count]) for place in places])
        sizes = np.array([len(form.spelling) or 1 for form in forms])
        # The mean of its words' kinds, by their letters.
        self.kinds = np.convolve(sizes * kinds, window, "valid") / np.convolve(sizes, window, "valid")
        pauses = np.cumsum([0, *(b.start_s - a.end_s > LONGEST_PAUSE_S for a, b in pairwise(words))])
        self.is_broken = pauses[count - 1 :] > pauses[: len(places)]


def _opens_a_sentence(before: Word, word: Word) -> bool:
    return before.text.rstrip("\"'”»")[-1:] in ".?!…" or word.start_s - before.end_s > LONGEST_PAUSE_S


def _kind(word: Word, opens_a_sentence: bool) -> Kind:
    initial = next(filter(str.isalnum, word.text), "")
    if word.is_common and (opens_a_sentence or not initial.isupper() or len(letters(word.text)) < 3):
        return Kind.COMMON
    return Kind.NAME if initial.isupper() else Kind.RARE


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[\s·‐–-]+", name) if letters(part)]


def _telling(parts: list[str]) -> Iterator[tuple[int, str]]:
    """The parts that are looked for by themselves too, with their places."""
    has_capitals = any(part[0].isupper() for part in parts)
    for place, part in enumerate(parts if len(parts) > 1 else []):
        is_slight = len(letters(part)) < 2 or letters(part).isdigit() or letters(part) in GENERIC_PARTS
        if not is_slight and not (has_capitals and part.islower() and len(part) < LEAST_STEM):
            yield place, part


def _readings(text: str) -> set[str]:
    """A number may be said whole, digit by digit, or in pairs as a year is."""
    in_pairs = re.sub(r"(?<=\d)(?=(?:\d\d)+(?!\d))", " ", text)
    return {text, in_pairs, re.sub(r"(?<=\d)(?=\d)", " ", text)}


def _apart(matches: Sequence[Match], taken: Sequence[Match] = ()) -> list[Match]:
    """The likeliest first, without those that share a word with a likelier one, or with one of `taken`."""
    used, chosen = {place for match in taken for place in range(match.first, match.end)}, []
    for match in sorted(matches, key=lambda match: (-match.likeness, match.end - match.first)):
        if used.isdisjoint(places := range(match.first, match.end)):
            used.update(places)
            chosen.append(match)
    return chosen


def _joined(matches: Sequence[Match]) -> list[Match]:
    joined: list[Match] = []
    for match in sorted(matches):
        if joined and match.first < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(match.end, joined[-1].end))
        else:
            joined.append(match)
    return joined
