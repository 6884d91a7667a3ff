"""The people of a recording: their turns, found or given, and which of them are meant."""

import logging
from dataclasses import dataclass, replace

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.errors import FileError, SettingsError, StreamSamError
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import title
from streamsam.files.interview.times import listed_stretches
from streamsam.files.interview.turns.labels import find_person, without_stray_labels
from streamsam.files.interview.turns.turn_files import END_SLACK_S, TurnsFile, read_turns_file
from streamsam.files.interview.turns.vetting import mistaken_turns, without_strangers
from streamsam.speech.diarisation.channels import channel_turns
from streamsam.speech.diarisation.diarise import diarise
from streamsam.speech.diarisation.listening import listen
from streamsam.speech.text.transcript import clock
from streamsam.speech.turns import Turn, trusted

_UNSURE = (
    "%s: person %d is hard to tell from the others, so all their turns are in doubt. "
    "Check the number of people, or correct the turns and give them with --turns."
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class People:
    turns: list[Turn]
    names: dict[int, str]  # from a file of turns
    numbers: list[int]
    chosen: list[int]  # by `only`, or else everyone
    by_channel: bool

    @property
    def kept_turns(self) -> list[Turn]:
        """Those that the user has allowed to stay raw."""
        return [t for t in self.turns if t.sure and t.confirmed and t.person not in self.chosen]


def find_people(recording: Passes, choices: Choices) -> People:
    if choices.by_channel and recording.channels < 2:
        part = "track" if choices.by_track else "channel"
        raise SettingsError(f"--people {part}s needs a {part} for each person, and {recording.name} has one")
    if choices.by_channel and 1 < len(recording.track_channels) < recording.channels:
        raise SettingsError(
            f"{recording.name} has several sound tracks; for a person each, use --people tracks"
        )
    file = None
    if isinstance(choices.turns, tuple):
        turns = _within(list(choices.turns), recording.seconds)
    elif choices.turns is not None:
        file = read_turns_file(choices.turns, recording)
        turns = file.turns
    else:
        turns = _listen(recording, choices) if choices.finds_turns else []
    people = _chosen(recording, choices, turns, file)
    return replace(people, turns=trusted(people.turns)) if choices.trust_turns else people


def vetted(recording: Passes, people: People, choices: Choices) -> People:
    """`people`, once the turns that are to stay raw have been listened to for a voice that must not."""
    kept = sorted({turn.person for turn in people.kept_turns})
    if kept and people.by_channel and not choices.finds_turns:
        people = replace(people, turns=without_strangers(recording, people.turns, kept))
    if not choices.trust_turns and (found := mistakes(recording, people)):
        raise StreamSamError(
            f"{' '.join(found)} Listen, and correct the turns; a label with a question mark is masked. "
            "If they are right, --trust-turns keeps them, and every proposal too"
        )
    return people


def mistakes(recording: Passes, people: People) -> list[str]:
    """A sentence for each masked person whom a turn that is kept sounds like."""
    found = mistaken_turns(recording, people.turns, people.chosen) if people.kept_turns else {}
    return [
        f"What is kept at {listed_stretches(stretches)} sounds like "
        f"{title(n, people.names.get(n))}, who is masked."
        for n, stretches in found.items()
    ]


def _chosen(recording: Passes, choices: Choices, turns: list[Turn], file: TurnsFile | None) -> People:
    numbers, names = sorted({turn.person for turn in turns}), file.names if file else {}
    if choices.by_channel:
        if max(numbers, default=0) > recording.channels:
            raise SettingsError(f"the turns have a person {numbers[-1]}, and there is no such channel")
        numbers = list(range(1, recording.channels + 1))
    if isinstance(choices.people, int) and len(numbers) != choices.people:
        if choices.turns is not None:
            listed = ", ".join(names.get(number, str(number)) for number in numbers)
            raise SettingsError(f"--people is {choices.people}, and the turns have {len(numbers)}: {listed}")
        log.warning("%s: found %d of the %d people", recording.name, len(numbers), choices.people)
    if choices.only is None:
        return People(turns, names, numbers, numbers, choices.by_channel)
    chosen = sorted({find_person("--only", person, numbers, names) for person in choices.only})
    if file and not choices.by_channel:
        turns = without_stray_labels(file, chosen, is_counted=isinstance(choices.people, int))
        numbers = sorted({turn.person for turn in turns})
    return People(turns, names, numbers, chosen, choices.by_channel)


def _listen(recording: Passes, choices: Choices) -> list[Turn]:
    if not choices.by_channel:
        count = choices.people if isinstance(choices.people, int) else None
        turns = diarise(listen(recording.mono_blocks(SPEECH_RATE)), count)
        for person in sorted({t.person for t in turns} - {t.person for t in turns if t.sure}):
            log.warning(_UNSURE, recording.name, person)
    elif turns := channel_turns(recording.blocks(SPEECH_RATE)):
        turns = without_strangers(recording, turns, range(1, recording.channels + 1))
    else:
        raise FileError(
            recording.name, f"its {choices.people} hold the same sound, not a person each; try --people auto"
        )
    end_s = round(recording.seconds, 2)
    return [replace(turn, end_s=min(turn.end_s, end_s)) for turn in turns if turn.start_s < end_s]


def _within(turns: list[Turn], seconds: float) -> list[Turn]:
    if (end_s := max((turn.end_s for turn in turns), default=0)) > seconds + END_SLACK_S:
        raise SettingsError(f"a turn ends at {clock(end_s)}, and the recording at {clock(seconds)}")
    return turns
