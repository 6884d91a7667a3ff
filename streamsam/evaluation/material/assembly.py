"""Assembles a take's clean sound, and marks the cuts that listeners score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.sampling import by_voice
from streamsam.evaluation.material.surroundings import surrounded
from streamsam.media.decode import read_mono

CUT_NAMES = ("whole", "first", "later", "excerpt")
EVERYONE = -1
EXCERPTS = 6
EXCERPT_SAMPLES = 3 * SPEECH_RATE
TURNS = 7
TURN_SAMPLES = 4 * SPEECH_RATE
PREVIOUS_SAMPLES = 2 * SPEECH_RATE
PREVIOUS_LEVEL_DB = 6  # the other person is up to this much louder or softer
JOINED_RANGE_DB = 12  # a far quieter clip would pass for a bystander, and its silence for protection
SPEECH_RANGE_DB = 25  # a frame this close to the loudest one counts as speech
_FRAME = SPEECH_RATE // 50
_MARGIN = SPEECH_RATE // 10


class Cut(NamedTuple):
    name: str
    owner: int  # the clip that gives its labels, or EVERYONE for those that all clips share
    start: int
    stop: int | None


@dataclass(frozen=True)
class Staged:
    samples: Samples
    cuts: list[Cut]


def shared_labels(clips: Iterable[Clip]) -> dict[str, str]:
    return dict(sorted(set.intersection(*(set(clip.labels.items()) for clip in clips))))


def read_part(clip: Clip, half: int | None = None) -> Samples:
    samples = read_mono(clip.path, SPEECH_RATE)
    if not np.isfinite(samples).all():
        raise StreamSamError(f"{clip.path} holds samples that are not numbers")
    return samples if half is None else np.array_split(samples, 2)[half]


def stage(take: Take, seed: int) -> Staged:
    if take.kind == "call":
        return _call(take, seed)
    if take.kind == "turns":
        return _turns(take)
    samples = read_part(take.clips[0], take.half)
    if take.kind == "clip":
        return Staged(take.trimmed(samples), [Cut("whole", 0, 0, None)])
    if take.kind == "hard":
        return _hard(take, take.trimmed(samples), seed)
    onset, _ = speech_span(samples)
    lead = min(onset, SPEECH_RATE // 2)
    return Staged(
        samples[onset - lead : onset + SPEECH_RATE + _MARGIN], [Cut("first", 0, lead, lead + SPEECH_RATE)]
    )


def speech_span(samples: Samples) -> tuple[int, int]:
    """Where the speech starts and stops."""
    power = np.square(np.pad(samples, (0, _FRAME - len(samples) % _FRAME))).reshape(-1, _FRAME).mean(axis=1)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-SPEECH_RANGE_DB / 10))
    return int(loud[0]) * _FRAME, min(len(samples), (int(loud[-1]) + 1) * _FRAME)


def _hard(take: Take, samples: Samples, seed: int) -> Staged:
    assert take.previous is not None
    rng, other = np.random.default_rng(seed), read_part(take.previous)
    other = other[: speech_span(other)[1]][-PREVIOUS_SAMPLES:]
    gain = samples.std() / (other.std() + 1e-9) * 10 ** (rng.uniform(-1, 1) * PREVIOUS_LEVEL_DB / 20)
    lead = np.pad(other * gain, (0, 2 * _MARGIN))
    return Staged(surrounded(np.concatenate([lead, samples]), rng), [Cut("whole", 0, len(lead), None)])


def _call(take: Take, seed: int) -> Staged:
    length = round(take.seconds * SPEECH_RATE)
    samples, owners = _talk(take, take.clips, length)
    # One excerpt from each stretch, so that every call is heard early and late.
    places = (np.arange(EXCERPTS) + np.random.default_rng(seed).random(EXCERPTS)) / EXCERPTS
    starts = (places * (length - EXCERPT_SAMPLES)).astype(int).tolist()
    cuts = [_cut("excerpt", owners, start, start + EXCERPT_SAMPLES) for start in starts]
    return Staged(samples, [*cuts, Cut("whole", EVERYONE, 0, None)])


def _turns(take: Take) -> Staged:
    talks = [_talk(take, own, (TURNS + 1) // 2 * TURN_SAMPLES) for own in by_voice(take.clips).values()]
    talks = list(zip(_near_in_level([sound for sound, _ in talks]), (who for _, who in talks), strict=True))
    samples, owners = (
        np.stack([track.reshape(-1, TURN_SAMPLES) for track in tracks], axis=1).ravel()[
            : TURNS * TURN_SAMPLES
        ]
        for tracks in zip(*talks, strict=True)
    )
    cuts = []
    for change in range(TURN_SAMPLES, len(samples), TURN_SAMPLES):
        cuts.append(_cut("first", owners, change, change + SPEECH_RATE))
        cuts.append(_cut("later", owners, change + SPEECH_RATE, change + TURN_SAMPLES))
    return Staged(samples, cuts)


def _talk(take: Take, clips: Sequence[Clip], length: int) -> tuple[Samples, np.ndarray]:
    """`length` samples of one speaker, repeated if need be, and the clip that each came from."""
    parts: list[Samples] = []
    owners = []
    for clip in clips:
        if sum(map(len, parts)) >= length:
            break
        samples = read_part(clip, take.half)
        start, stop = speech_span(samples)
        parts.append(samples[max(0, start - _MARGIN) : stop + _MARGIN])
        owners.append(np.full(len(parts[-1]), take.clips.index(clip)))
    return np.resize(np.concatenate(_near_in_level(parts)), length), np.resize(np.concatenate(owners), length)


def _near_in_level(sounds: list[Samples]) -> list[Samples]:
    """`sounds`, with those raised that lie more than `JOINED_RANGE_DB` under the loudest."""
    levels = [float(sound.std()) for sound in sounds]
    least = max(levels) * 10 ** (-JOINED_RANGE_DB / 20)
    return [x * (least / level) if 0 < level < least else x for x, level in zip(sounds, levels, strict=True)]


def _cut(name: str, owners: np.ndarray, start: int, stop: int) -> Cut:
    return Cut(name, int(np.bincount(owners[start:stop]).argmax()), start, stop)
