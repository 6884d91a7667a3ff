"""Draws the clips to fit on and to score, by seed, so that thin classes stay."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import with_splits
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.cache import derived_seed

CHOICE = 8


def voice(clip: Clip) -> str:
    """The speaker. A clip without one stands alone."""
    return clip.speaker or f"clip:{clip.name}"


def shuffled(clips: Iterable[Clip], seed: int) -> list[Clip]:
    return sorted(clips, key=lambda clip: derived_seed(seed, "order", clip.name))


def by_voice(clips: Iterable[Clip]) -> dict[str, list[Clip]]:
    voices = defaultdict(list)
    for clip in clips:
        voices[voice(clip)].append(clip)
    return dict(voices)


def divide(corpus: Iterable[Clip], split: str, seed: int) -> tuple[list[Clip], list[Clip]]:
    """The clips to fit on and the clips to score. No speaker is in both."""
    clips = with_splits(corpus, seed)
    fit = [clip for clip in clips if clip.split == "train"]
    scored = [clip for clip in clips if clip.split == ("test" if split == "test" else "valid")]
    if split == "tuning":
        # Clips without a speaker may share one, so they all stay on the fitting side.
        voices = list(by_voice(shuffled((clip for clip in fit if clip.speaker), seed)).values())
        voices.sort(key=lambda own: (own[0].corpus or "", sorted(own[0].labels.items())))
        moved = {own[0].speaker for own in voices[1::2]}
        scored += [clip for clip in fit if clip.speaker in moved]
        fit = [clip for clip in fit if clip.speaker not in moved]
    if not scored:
        raise StreamSamError(f"the corpus has no clips to score in the {split} split")
    if shared := sorted({voice(clip) for clip in fit} & {voice(clip) for clip in scored}):
        raise StreamSamError(f"speaker {shared[0]} is both in train and in {split}; split by speaker")
    return fit, scored


def may_be_recognised(clip: Clip) -> bool:
    """Whether speaker verification may use `clip`. Common Voice's terms forbid recognising its speakers."""
    origin = "".join(filter(str.isalpha, f"{clip.corpus} {clip.name} {clip.path.name}".lower()))
    return clip.speaker is not None and "commonvoice" not in origin


def labelled(clips: Iterable[Clip]) -> list[Clip]:
    return [clip for clip in clips if clip.labels]


def draw_voices(clips: Iterable[Clip], count: int, seed: int) -> list[list[Clip]]:
    """Up to `count` speakers' clips. The class with the fewest speakers so far always picks next."""
    voices = [_varied(own) for own in by_voice(shuffled(clips, seed)).values()]
    voices.sort(key=lambda own: (own[0].speaker is None, derived_seed(seed, "voice", voice(own[0]))))
    strata = [_strata(own) for own in voices]
    waiting: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index in reversed(range(len(voices))):
        for stratum in strata[index]:
            waiting[stratum].append(index)
    drawn: dict[int, list[Clip]] = {}
    sizes: Counter[tuple[str, str]] = Counter()
    while waiting and len(drawn) < count:
        thinnest = min(waiting, key=lambda stratum: (sizes[stratum], stratum))
        queue = waiting[thinnest]
        # Of the next few, take the one whose other classes are thin too.
        index = min(
            queue[-CHOICE:][::-1], key=lambda i: sum(map(sizes.__getitem__, strata[i])) / len(strata[i])
        )
        queue.remove(index)
        if index not in drawn:
            drawn[index] = voices[index]
            sizes.update(strata[index])
        if not queue:
            del waiting[thinnest]
    return list(drawn.values())


def _strata(own: Sequence[Clip]) -> set[tuple[str, str]]:
    return {("", own[0].corpus or ""), *(label for clip in own for label in clip.labels.items())}


def _varied(own: Sequence[Clip]) -> list[Clip]:
    """One speaker's clips, ordered so that the first few cover as many labels as they can."""
    kinds = defaultdict(list)
    for clip in own:
        kinds[frozenset(clip.labels.items())].append(clip)
    return [clip for turn in zip_longest(*kinds.values()) for clip in turn if clip]
