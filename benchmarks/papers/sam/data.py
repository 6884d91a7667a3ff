"""The masking paper's two data sets, and their splits by utterance and by speaker."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from streamsam.corpora.clip import Clip
from streamsam.evaluation.material.sampling import by_voice, shuffled, voice

Heads = dict[str, tuple[str, ...]]

ATTRIBUTES = ("gender", "accent", "age")
BINARY: Heads = {"gender": ("female", "male"), "accent": ("england", "canada"), "age": ("young", "old")}
MULTI_CLASS: Heads = BINARY | {
    "accent": ("england", "canada", "us", "india"),
    "age": ("young", "adult", "old"),
}
TEST_SHARE = 0.2
VALID_SHARE = 0.125  # of the rest; the paper names no third part, and choosing on its test part would flatter


class Parts(NamedTuple):
    train: list[Clip]
    valid: list[Clip]
    test: list[Clip]  # shuffled, so that its first clips are a fair sample


def labels_of(clip: Clip, heads: Heads) -> list[int]:
    return [classes.index(clip.labels[head]) for head, classes in heads.items()]


def select(clips: Iterable[Clip], heads: Heads, most: int, seed: int) -> list[Clip]:
    """Up to `most` clips that have a class for every head, spread as evenly as the corpus allows."""
    complete = (c for c in clips if all(c.labels.get(head) in classes for head, classes in heads.items()))
    turns = zip_longest(*_cells(shuffled(complete, seed)))
    return [clip for turn in turns for clip in turn if clip][:most]


def divide(clips: Sequence[Clip], split: str, seed: int) -> Parts:
    """`split` is "utterance" or "speaker". By speaker, clips without an id can only be trained on."""
    rest, test = _hold_out(shuffled(clips, seed + 1), TEST_SHARE, split)
    train, valid = _hold_out(rest, VALID_SHARE, split)
    return Parts(train, valid, shuffled(test, seed + 2))


def _cells(clips: Iterable[Clip]) -> list[list[Clip]]:
    cells = defaultdict(list)
    for clip in clips:
        cells[tuple(clip.labels[head] for head in ATTRIBUTES)].append(clip)
    return [cells[key] for key in sorted(cells)]


def _hold_out(clips: list[Clip], share: float, split: str) -> tuple[list[Clip], list[Clip]]:
    """About `share` of each combination of classes, but never all of one."""
    held: set[str] = set()
    unit = voice if split == "speaker" else lambda clip: clip.name
    for cell in _cells(clips):
        groups = list(by_voice(cell).values()) if split == "speaker" else [[clip] for clip in cell]
        free = [group for group in groups if split != "speaker" or group[0].speaker]
        taken = 0
        # Half of the known speakers stay, or none would be left to validate on.
        for group in free[: min((len(free) + 1) // 2, len(groups) - 1)]:
            if taken < share * len(cell):
                held.add(unit(group[0]))
                taken += len(group)
    return [c for c in clips if unit(c) not in held], [c for c in clips if unit(c) in held]
