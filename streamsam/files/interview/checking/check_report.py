"""What a check found, in plain words and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from streamsam.files.interview.report import title
from streamsam.files.interview.times import Stretch, listed_stretches

FORMAT_VERSION = 1
RECOGNISABLE, NOT_RECOGNISED = "recognisable", "not recognised"
NOT_JUDGED, NOT_CHECKED = "not judged", "not checked"

NO_PROOF = (
    "Passing is evidence, not proof. A better verifier, or someone who knows the speaker, may still "
    "recognise the voice, the accent or what is said."
)
PICTURE = (
    "It has a picture, which cannot be checked: faces, places and writing are not hidden. "
    "Watch it, and then give --picture-watched."
)


@dataclass(frozen=True)
class PersonCheck:
    number: int
    name: str | None
    verdict: str
    seconds: float  # of speech that the verifier heard
    raw_seconds: float
    rank: int | None = None  # of this person among `among` speakers, by likeness to the masked voice
    among: int | None = None
    similarity: float | None = None

    def line(self) -> str:
        who = title(self.number, self.name)
        if self.verdict == NOT_CHECKED:
            return f"{who}: not checked."
        found = "There is too little speech to compare the voices."
        if self.rank is not None:
            found = f"From the masked voice, the verifier ranks them {self.rank} of {self.among} speakers."
        raw = f" {self.raw_seconds:.1f} s of their turns are still raw." * bool(self.raw_seconds)
        return (
            f"{who}: {self.verdict if self.verdict == NOT_RECOGNISED else self.verdict.upper()}. {found}{raw}"
        )


@dataclass(frozen=True)
class CheckReport:
    people: tuple[PersonCheck, ...]
    raw: tuple[Stretch, ...]  # in the original's time
    tags: tuple[str, ...]  # and all else that is left in the file
    has_picture: bool
    picture_watched: bool = False
    stray: tuple[Stretch, ...] = ()  # what is raw outside confirmed turns
    not_lined_up: tuple[Stretch, ...] = ()  # in the masked recording's time
    mistakes: tuple[str, ...] = ()  # confirmed turns that sound like someone who is masked

    @property
    def findings(self) -> tuple[str, ...]:
        """A sentence for each reason to fail."""
        failed = [
            person.line() for person in self.people if person.verdict not in (NOT_RECOGNISED, NOT_CHECKED)
        ]
        return (*failed, *self._about_the_file())

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def notes(self) -> tuple[str, ...]:
        """The findings that are about no one person."""
        return tuple(self._about_the_file())

    def lines(self) -> list[str]:
        lines = [person.line() for person in self.people]
        if not self.stray and self.raw:
            lines.append(f"Raw only in confirmed turns: {listed_stretches(self.raw)}.")
        elif not (self.stray or self.not_lined_up):
            lines.append("No raw stretch was found.")
        lines += ["No tags remain."] * (not self.tags)
        return [*lines, *self.notes, f"PASSED. {NO_PROOF}" if self.passed else "FAILED."]

    def _about_the_file(self) -> Iterator[str]:
        if self.stray:
            yield f"STILL RAW, outside confirmed turns: {listed_stretches(self.stray)} of the original."
        yield from self.mistakes
        if self.not_lined_up:
            yield (
                f"Not checked, since it has no match in the original: {listed_stretches(self.not_lined_up)}. "
                "Check a recording before you add to it or change its speed."
            )
        if self.tags:
            yield f"Left in the file: {'; '.join(self.tags)}."
        if self.has_picture and not self.picture_watched:
            yield PICTURE

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "streamsam-check",
            "version": FORMAT_VERSION,
            "passed": self.passed,
            "findings": list(self.findings),
            "people": [asdict(person) for person in self.people],
            "raw": [{"start_s": start_s, "end_s": end_s} for start_s, end_s in self.raw],
            "raw_unconfirmed": [{"start_s": start_s, "end_s": end_s} for start_s, end_s in self.stray],
            "tags": list(self.tags),
            "has_picture": self.has_picture,
            "notes": [*self.notes, NO_PROOF],
        }
