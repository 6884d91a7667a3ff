"""What the user has decided about one interview. It never changes in place, so undoing is going back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

from streamsam.files.interview.timeline import kept_stretches
from streamsam.files.interview.times import Stretch
from streamsam.files.interview.words.bleeps import MARGIN_S, Bleep
from streamsam.files.interview.words.captions import pseudonym
from streamsam.speech.text.transcript import BLEEP
from streamsam.speech.turns import Turn


@dataclass(frozen=True)
class Edit:
    turns: tuple[Turn, ...] = ()
    kept: frozenset[int] = frozenset()  # the people whose confirmed turns stay as recorded
    bleeps: tuple[Stretch, ...] = ()
    microphones: str | None = None  # CHANNELS or TRACKS, if each person has one
    labels: tuple[tuple[int, str], ...] = ()  # from a file of turns; they may be real names
    pseudonyms: tuple[tuple[int, str], ...] = ()
    voices: tuple[tuple[int, str], ...] = ()  # named ones

    @cached_property
    def people(self) -> list[int]:
        return sorted({turn.person for turn in self.turns})

    @property
    def only(self) -> list[int] | None:
        return [person for person in self.people if person not in self.kept] if self.kept else None

    @cached_property
    def raw(self) -> list[Stretch]:
        """Exactly what will stay as recorded."""
        return [
            piece
            for stretch in kept_stretches(self.turns, self.only)
            for piece in _less(stretch, self.bleeps)
        ]

    def masked(self, seconds: float) -> list[Stretch]:
        """The rest of a recording of that length."""
        edges = [0.0, *(edge for stretch in sorted([*self.raw, *self.bleeps]) for edge in stretch), seconds]
        return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

    def people_options(self) -> dict[str, Any]:
        """As `mask_file` and `check_file` take them, with the turns as lists."""
        turns = [astuple(turn) for turn in self.turns]
        return {"turns": turns, "only": self.only, "people": self.microphones}

    @property
    def word_bleeps(self) -> list[Bleep]:
        """For `bleeped_places`: a word goes if it is mostly under a bleep, or reaches inside its margins."""
        insides = [Bleep(start_s + MARGIN_S, end_s - MARGIN_S) for start_s, end_s in self.bleeps]
        insides = [inside for inside in insides if inside.start_s < inside.end_s]
        return [*(Bleep(*stretch, word=BLEEP) for stretch in self.bleeps), *insides]

    def called(self, person: int) -> str:
        return pseudonym(person, dict(self.pseudonyms))

    def found_anew(
        self, turns: Iterable[Turn], microphones: str | None = None, labels: dict[int, str] | None = None
    ) -> Edit:
        """The numbers may mean other people now, so everyone is masked again, in a new voice."""
        return Edit(
            tuple(sorted(turns)), frozenset(), self.bleeps, microphones, tuple((labels or {}).items())
        )

    def calling(self, person: int, name: str) -> Edit:
        return replace(self, pseudonyms=_with(self.pseudonyms, person, name))

    def voiced(self, person: int, name: str | None) -> Edit:
        return replace(self, voices=_with(self.voices, person, name))

    def answered(self, piece: Turn, *, keep: bool) -> Edit:
        """After the user has listened to `piece`, a proposed turn or a part of one."""
        stretch, own = (piece.start_s, piece.end_s), [t for t in self.turns if t.person == piece.person]
        others = [turn for turn in self.turns if turn.person != piece.person]
        return self._with_turns(
            [*others, *_outside(own, stretch), piece.confirm() if keep else piece.reject()]
        )

    def keeping(self, person: int, on: bool) -> Edit:
        return replace(self, kept=self.kept | {person} if on else self.kept - {person})._checked()

    def reassigned(self, stretch: Stretch, person: int) -> Edit:
        """Only `person` speaks in `stretch`, on the user's word."""
        return self._with_turns([*_outside(self.turns, stretch), Turn(*stretch, person).confirm()])

    def doubted(self, stretch: Stretch) -> Edit:
        """Whoever speaks in `stretch` is masked there."""
        start_s, end_s = stretch
        inside = [
            Turn(max(turn.start_s, start_s), min(turn.end_s, end_s), turn.person).reject()
            for turn in self.turns
            if turn.start_s < end_s and start_s < turn.end_s
        ]
        return self._with_turns([*_outside(self.turns, stretch), *inside])

    def bleeping(self, stretch: Stretch, on: bool) -> Edit:
        rest = [piece for bleep in self.bleeps for piece in _less(bleep, [stretch])]
        joined: list[Stretch] = []
        for start_s, end_s in sorted([*rest, stretch] if on else rest):
            joined.append((joined.pop()[0] if joined and joined[-1][1] >= start_s else start_s, end_s))
        return replace(self, bleeps=tuple(joined))

    def is_bleeped(self, stretch: Stretch) -> bool:
        return not _less(stretch, self.bleeps)

    def _with_turns(self, turns: Iterable[Turn]) -> Edit:
        return replace(self, turns=tuple(sorted(turns)))._checked()

    def _checked(self) -> Edit:
        """A number that has fallen free is not kept for its next owner, and someone is always masked."""
        kept = self.kept.intersection(self.people)
        labels, pseudonyms, voices = (
            tuple(pair for pair in pairs if pair[0] in self.people)
            for pairs in (self.labels, self.pseudonyms, self.voices)
        )
        kept = frozenset() if kept.issuperset(self.people) else kept
        return replace(self, kept=kept, labels=labels, pseudonyms=pseudonyms, voices=voices)


def _with(pairs: Iterable[tuple[int, str]], person: int, text: str | None) -> tuple[tuple[int, str], ...]:
    return tuple(sorted((number, name) for number, name in (dict(pairs) | {person: text}).items() if name))


def _outside(turns: Iterable[Turn], stretch: Stretch) -> Iterator[Turn]:
    for turn in turns:
        for start_s, end_s in _less((turn.start_s, turn.end_s), [stretch]):
            yield replace(turn, start_s=start_s, end_s=end_s)


def _less(stretch: Stretch, holes: Iterable[Stretch]) -> list[Stretch]:
    pieces = [stretch]
    for left_s, right_s in holes:
        cut = [p for start, end in pieces for p in ((start, min(end, left_s)), (max(start, right_s), end))]
        pieces = [(start, end) for start, end in cut if start < end]
    return pieces
