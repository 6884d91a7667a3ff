"""Compares a masked recording with its original, and trusts only the turns that were confirmed."""

from collections.abc import Iterable

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import FileError
from streamsam.files.interview.checking.check_report import (
    NOT_CHECKED,
    NOT_JUDGED,
    NOT_RECOGNISED,
    RECOGNISABLE,
    CheckReport,
    PersonCheck,
)
from streamsam.files.interview.checking.lining_up import NOWHERE, line_up
from streamsam.files.interview.checking.outline import RATE, Outline, passages
from streamsam.files.interview.checking.raw import RawSearch
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.timeline import STEPS_PER_S, alone, covered, speaking, stretches_of
from streamsam.files.interview.times import Stretch
from streamsam.files.interview.turns.people import People, find_people, mistakes
from streamsam.files.progress import Progress
from streamsam.media.leftovers import find_leftovers
from streamsam.speech.steps import bridged
from streamsam.speech.verification import Enrolment, link
from streamsam.speech.voiceprint import without_pauses

STEP = SPEECH_RATE // STEPS_PER_S
PASSAGE_STEPS = 1000
JOINED_STEPS = 50  # raw stretches this close are listed as one

Voices = dict[int, list[Enrolment]]  # of each person, on each channel that is heard


def check_recording(
    original: Passes, masked: Passes, choices: Choices, progress: Progress, *, picture_watched: bool = False
) -> CheckReport:
    with original.reporting(progress, 2 + choices.finds_turns):
        people = find_people(original, choices)
        if not people.turns:
            raise FileError(original.name, "no speech was found in it, so there is no voice to compare")
        ours, theirs = Outline.of(original.blocks(RATE)), Outline.of(masked.blocks(RATE))
        lineup = line_up(ours, theirs)
        search, allowed = RawSearch(ours, theirs, lineup.lags), _allowed(people, ours.steps)
        stray = search.among(~allowed)
        is_raw = stray | search.among(allowed)
        own = {person: alone(people.turns, person, ours.steps) for person in people.chosen}
        moved = {person: flags[lineup.origins] & (lineup.origins != NOWHERE) for person, flags in own.items()}
        if people.by_channel:
            speakers = _voices(original.blocks(SPEECH_RATE), own, None)
        else:
            speakers = _voices((mix[:, None] for mix in original.mono_blocks(SPEECH_RATE)), own, [0])
        voices = _voices(masked.blocks(SPEECH_RATE), moved, theirs.channels)
        doubts = mistakes(original, people)
    return CheckReport(
        people=tuple(
            _judge(n, people, is_raw, speakers, voices) for n in sorted({t.person for t in people.turns})
        ),
        raw=_listed(is_raw),
        tags=tuple(find_leftovers(masked.path)),
        has_picture=masked.has_picture,
        picture_watched=picture_watched,
        stray=_listed(stray),
        not_lined_up=_listed(lineup.unexplained),
        mistakes=tuple(doubts),
    )


def _allowed(people: People, steps: int) -> np.ndarray:
    """The steps that a listener has cleared, and on which no other turn lies."""
    kept = set(people.kept_turns)
    cleared, others = (
        covered(((turn.start_s, turn.end_s) for turn in turns), steps)
        for turns in (kept, set(people.turns) - kept)
    )
    return cleared & ~others


def _voices(blocks: Iterable[Samples], own: dict[int, np.ndarray], channels: list[int] | None) -> Voices:
    """Each person's voice in the steps that are their `own`, on these `channels` or else on theirs."""
    heard_on = {person: channels or [person - 1] for person in own}
    voices = {person: [Enrolment() for _ in heard_on[person]] for person in own}
    for place, (passage, _) in enumerate(passages(blocks, PASSAGE_STEPS * STEP)):
        for person, flags in own.items():
            samples = np.flatnonzero(flags[place * PASSAGE_STEPS :][:PASSAGE_STEPS].repeat(STEP))
            for voice, channel in zip(voices[person], heard_on[person], strict=True):
                voice.add(without_pauses(passage[samples, channel]))
    return voices


def _judge(person: int, people: People, is_raw: np.ndarray, speakers: Voices, voices: Voices) -> PersonCheck:
    """By the channel on which they sound most like themselves."""
    name, own = people.names.get(person), speaking([t for t in people.turns if t.sure], [person], len(is_raw))
    raw_s = int(np.count_nonzero(is_raw & own)) / STEPS_PER_S
    if person not in voices:
        return PersonCheck(person, name, NOT_CHECKED, 0.0, raw_s)
    speaker, seconds = speakers[person][0].voiceprint(), round(max(v.seconds for v in voices[person]), 1)
    prints = [found for voice in voices[person] if (found := voice.voiceprint()) is not None]
    if speaker is None or not prints:
        return PersonCheck(person, name, RECOGNISABLE if raw_s else NOT_JUDGED, seconds, raw_s)
    best = min((link(voice, speaker) for voice in prints), key=lambda found: found.rank)
    verdict = RECOGNISABLE if raw_s or best.is_linked else NOT_RECOGNISED
    return PersonCheck(
        person, name, verdict, seconds, raw_s, best.rank, best.among, round(best.similarity, 2)
    )


def _listed(flags: np.ndarray) -> tuple[Stretch, ...]:
    return tuple(stretches_of(bridged(flags, JOINED_STEPS)))
