"""A turn: who speaks when, and on whose word."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

MAX_PEOPLE = 8


@dataclass(frozen=True, order=True)
class Turn:
    """A stretch in which one person speaks. People count from 1, and turns may overlap.

    It is a proposal until someone has listened to it. Only a turn that is sure and confirmed can stay raw.
    """

    start_s: float
    end_s: float
    person: int
    sure: bool = True  # if not, someone else may be heard in it
    confirmed: bool = False  # someone listened, and heard this person alone
    doubt: float = 0.0  # ranks proposals: up to 0.5 if it is sure, and 1 once a listener has rejected it

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s

    def confirm(self) -> "Turn":
        """This turn, after a listener heard nobody else in it."""
        return replace(self, sure=True, confirmed=True, doubt=0.0)

    def reject(self) -> "Turn":
        """This turn, after a listener chose to have it masked."""
        return replace(self, sure=False, confirmed=False, doubt=1.0)


def trusted(turns: Iterable[Turn]) -> list[Turn]:
    """As if every sure proposal had been confirmed."""
    return [turn.confirm() if turn.sure else turn for turn in turns]


def introduction(turns: Iterable[Turn], person: int) -> Turn:
    """Where to hear who `person` is: their longest sure turn, or without any their longest."""
    own = (turn for turn in turns if turn.person == person)
    return max(own, key=lambda turn: (turn.sure, turn.seconds))
