"""Cuts the training speakers' clips into pieces for the attacker's networks. Each gets a voice of its own."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.evaluation.material.assembly import read_part, speech_span
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.sampling import by_voice, may_be_recognised, shuffled

SHORTEST_SECONDS = 1.0
MARGIN_SECONDS = 0.15  # of silence, around a clip's speech
# With fewer voices than this for a speaker, a network learns those voices by heart, and not the speaker.
FEWEST_PIECES = 10
MOST_REPEATS = 3


def training_pieces(clips: Iterable[Clip], longest_seconds: float, hours: float, seed: int) -> list[Take]:
    """Every speaker's first piece comes before anyone's second, until `hours` are in."""
    voices = by_voice(shuffled(filter(may_be_recognised, clips), seed)).values()
    turns = zip_longest(*(_of_one_speaker(own, longest_seconds) for own in voices))
    pieces, left = [], 3600 * hours
    for piece in filter(None, chain.from_iterable(turns)):
        if (left := left - piece.seconds) < 0:
            break
        pieces.append(piece)
    return pieces


def _of_one_speaker(clips: Sequence[Clip], longest_seconds: float) -> Iterator[Take]:
    pieces = []
    for clip in clips:
        pieces += (fresh := _of_one_clip(clip, longest_seconds))
        yield from fresh
    repeats = (replace(piece, repeat=repeat) for repeat in range(1, MOST_REPEATS) for piece in pieces)
    yield from islice(repeats, max(0, FEWEST_PIECES - len(pieces)))


def _of_one_clip(clip: Clip, longest_seconds: float) -> list[Take]:
    samples = read_part(clip)
    start, stop = (place / SPEECH_RATE for place in speech_span(samples))
    start, stop = max(0.0, start - MARGIN_SECONDS), min(len(samples) / SPEECH_RATE, stop + MARGIN_SECONDS)
    if stop - start < SHORTEST_SECONDS:
        return []
    count = math.ceil((stop - start) / longest_seconds)
    seconds = (stop - start) / count
    return [Take("clip", (clip,), seconds, start=start + number * seconds) for number in range(count)]
