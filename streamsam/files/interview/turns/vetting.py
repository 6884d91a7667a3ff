"""Listens to the turns that would stay raw, for a voice that is not their person's."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.timeline import STEPS_PER_S, speaking, steps_in
from streamsam.files.interview.times import Stretch, listed_stretches
from streamsam.speech.excerpts import Excerpts
from streamsam.speech.steps import runs, widened
from streamsam.speech.turns import Turn

STRANGER_DOUBT = 0.9
MOST_STRANGE = 0.4  # of a channel's excerpts; with more, it is unclear whose channel it is

log = logging.getLogger(__name__)


def mistaken_turns(
    recording: Passes, turns: Sequence[Turn], masked: Sequence[int]
) -> dict[int, list[Stretch]]:
    """For each of the `masked` people, where a confirmed turn of someone else sounds like them."""
    turns = [turn for turn in turns if turn.sure and (turn.confirmed or turn.person in masked)]
    mono = (block[:, None] for block in recording.mono_blocks(SPEECH_RATE, counted=False))
    excerpts = Excerpts.of(mono, list(_apart(turns)), by_channel=False)
    is_kept = ~np.isin(excerpts.people, masked)
    found = {person: excerpts.stretches[is_kept & excerpts.mistaken_for(person)] for person in masked}
    return {person: _joined(stretches) for person, stretches in found.items() if len(stretches)}


def without_strangers(recording: Passes, turns: Sequence[Turn], channels: Sequence[int]) -> list[Turn]:
    """`turns`, in doubt wherever one of `channels` holds another voice than its usual one."""
    heard = [turn for turn in turns if turn.sure and turn.person in channels]
    excerpts = Excerpts.of(recording.blocks(SPEECH_RATE, counted=False), heard, by_channel=True)
    vetted = [turn for turn in turns if not (turn.sure and turn.person in channels)]
    for channel in channels:
        is_own, is_strange = excerpts.people == channel, excerpts.strangers(channel)
        if is_strange.sum() > MOST_STRANGE * is_own.sum():
            is_strange = is_own
        for place, turn in enumerate(heard):
            if turn.person != channel:
                continue
            if (parts := excerpts.turns == place).any():
                # The other voice may begin inside the excerpt before, or end in the next.
                vetted += _doubted(turn, _joined(excerpts.stretches[parts][widened(is_strange[parts], 1)]))
            else:  # too short to judge
                vetted += _doubted(turn, [(turn.start_s, turn.end_s)] * bool(is_strange.any()))
        if is_strange.any():
            log.warning(
                "%s: person %d's microphone holds another voice too, at %s. That is in doubt, and so masked.",
                *(recording.name, channel, listed_stretches(_joined(excerpts.stretches[is_strange]))),
            )
    return sorted(vetted)


def _apart(turns: Sequence[Turn]) -> Iterator[Turn]:
    """The parts of `turns` in which nobody else speaks."""
    steps = steps_in(max((turn.end_s for turn in turns), default=0))
    people = {turn.person for turn in turns}
    others = {person: speaking(turns, people - {person}, steps) for person in people}
    for turn in turns:
        first = steps_in(turn.start_s)
        for start, end in runs(~others[turn.person][first : steps_in(turn.end_s)]):
            yield replace(turn, start_s=(first + start) / STEPS_PER_S, end_s=(first + end) / STEPS_PER_S)


def _doubted(turn: Turn, stretches: Sequence[Stretch]) -> list[Turn]:
    """`turn` in pieces, of which those in `stretches` are in doubt."""
    edges = [turn.start_s, *(edge for stretch in stretches for edge in stretch), turn.end_s]
    doubted = replace(turn, sure=False, confirmed=False, doubt=STRANGER_DOUBT)
    return [
        replace(doubted if place % 2 else turn, start_s=start_s, end_s=end_s)
        for place, (start_s, end_s) in enumerate(pairwise(edges))
        if end_s > start_s
    ]


def _joined(stretches: np.ndarray) -> list[Stretch]:
    joined: list[Stretch] = []
    for start_s, end_s in stretches.tolist():
        joined.append((joined.pop()[0] if joined and joined[-1][1] >= start_s else start_s, end_s))
    return joined
