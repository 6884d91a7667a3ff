"""What was done to one recording, for the caller alone."""

from dataclasses import dataclass

from streamsam.files.interview.timeline import STEPS_PER_S, kept_steps, speaking, steps_in
from streamsam.files.interview.times import Stretch
from streamsam.files.interview.turns.turn_files import name_key
from streamsam.files.interview.words.bleeps import Bleep
from streamsam.speech.text.transcript import clock
from streamsam.speech.turns import Turn, introduction, trusted

HOW_TO_CONFIRM = (
    "To confirm turns, listen to them in the window, or on the page that `streamsam turns IN --page "
    "confirm.html` writes, and give the saved file with --turns. In a file of turns, a confirmed label "
    'reads "person 1 (confirmed)". --trust-turns keeps proposals unheard, with their errors.'
)


@dataclass(frozen=True)
class Person:
    number: int
    name: str | None  # in the file of turns
    sample: Stretch  # their longest sure turn, which tells who this is
    is_sure: bool  # false if they have no such turn, so that the sample is in doubt
    seconds: float
    masked: bool  # all of them
    kept_share: float  # of their turns, left as recorded
    unconfirmed_s: float  # more, which would be left so if it were confirmed

    def speech(self) -> str:
        where = f"{'best' if self.is_sure else 'perhaps'} heard at {'-'.join(map(clock, self.sample))}"
        return f"{title(self.number, self.name)}: {self.seconds:.0f} s in all, {where}"

    def fate(self) -> str:
        if self.masked:
            return "masked, since no turn of theirs is confirmed" if self.unconfirmed_s else "masked"
        why = "not confirmed, " * bool(self.unconfirmed_s) + "in doubt or near a masked voice"
        return "LEFT AS RECORDED" + f" ({self.kept_share:.0%} of it; the rest is {why})" * (
            self.kept_share < 0.995
        )


@dataclass(frozen=True)
class FileReport:
    people: tuple[Person, ...] = ()
    bleeps: tuple[Bleep, ...] = ()
    not_found: tuple[str, ...] = ()  # optional names, and parts of names, that were not heard
    doubts: tuple[str, ...] = ()  # sentences on where a name may have been missed

    def lines(self) -> list[str]:
        lines = [f"{person.speech()}; {person.fate()}." for person in self.people]
        lines += [HOW_TO_CONFIRM] * any(person.unconfirmed_s for person in self.people)
        for bleep in self.bleeps:
            word = f': "{bleep.word}"' if bleep.word else ""
            heard = f', heard as "{bleep.heard}"' if bleep.heard != bleep.word else ""
            lines.append(f"Bleeped {clock(bleep.start_s)}-{clock(bleep.end_s)}{word}{heard}.")
        lines += self.doubts
        if self.not_found or any(bleep.word for bleep in self.bleeps):
            lines.append(
                "The recogniser can miss a name. Listen to the result, and add --bleep-at if it did."
            )
        return lines


def title(number: int, name: str | None) -> str:
    return f"Person {number}" + (f" ({name})" if name and name_key(name) != str(number) else "")


def describe_people(turns: list[Turn], names: dict[int, str], masked: list[int]) -> tuple[Person, ...]:
    steps = steps_in(max((turn.end_s for turn in turns), default=0))
    kept, hoped, people = kept_steps(turns, masked, steps), kept_steps(trusted(turns), masked, steps), []
    for number in sorted({turn.person for turn in turns}):
        best, flags = introduction(turns, number), speaking(turns, [number], steps)
        people.append(
            Person(
                number,
                names.get(number),
                (best.start_s, best.end_s),
                best.sure,
                seconds=int(flags.sum()) / STEPS_PER_S,
                masked=not kept[flags].any(),
                kept_share=float(kept[flags].mean()),
                unconfirmed_s=int((hoped & ~kept & flags).sum()) / STEPS_PER_S,
            )
        )
    return tuple(people)
