"""Lays a recording's sound tracks side by side as the channels of one stream, and parts them again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples


def side_by_side(tracks: Sequence[Iterable[Samples]], widths: Sequence[int]) -> Iterator[Samples]:
    """(frames, all channels) from each track's (frames, its width). Silence follows one that ends early."""
    sources = [filter(len, track) for track in tracks]
    held = [np.zeros((0, width), np.float32) for width in widths]
    while True:
        held = [rest if len(rest) else next(source, rest) for rest, source in zip(held, sources, strict=True)]
        if not (frames := min(filter(None, map(len, held)), default=0)):
            return
        yield np.hstack([b[:frames] if len(b) else np.zeros((frames, b.shape[1]), np.float32) for b in held])
        held = [block[frames:] for block in held]


def split_tracks(block: Samples, widths: Sequence[int]) -> list[Samples]:
    """(frames, all channels) to each track's (frames, its width)."""
    return np.hsplit(block, np.cumsum(widths)[:-1])


def mix_tracks(blocks: Iterable[Samples], widths: Sequence[int]) -> Iterator[Samples]:
    """One track, as wide as the widest. A mono track is heard on every channel."""
    downmixes = [Downmix() for _ in range(max(widths))]
    for block in filter(len, blocks):
        tracks = [np.repeat(t, max(widths), 1) if t.shape[1] == 1 else t for t in split_tracks(block, widths)]
        sources = (np.column_stack([t[:, n] for t in tracks if n < t.shape[1]]) for n in range(max(widths)))
        yield np.column_stack(list(map(Downmix.process, downmixes, sources)))


def mono_tracks(
    blocks: Iterable[Samples], widths: Sequence[int], *, wider_than: int = 1
) -> Iterator[Samples]:
    """The same tracks, with each that is `wider_than` that many channels mixed to one."""
    downmixes = [Downmix() for _ in widths]
    for block in blocks:
        tracks = zip(split_tracks(block, widths), downmixes, strict=True)
        yield np.column_stack([mix.process(t) if t.shape[1] > wider_than else t for t, mix in tracks])
