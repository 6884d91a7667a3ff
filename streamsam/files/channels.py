"""Masks a recording's channels and tracks, each as one stream of a driver."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np

from streamsam.driver import Driver
from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.engines.protocol import Engine
from streamsam.settings import Settings

Preview = Callable[[], Iterable[Samples]]  # gives the stream's (frames, channels) blocks from their start


def add_channels(
    driver: Driver, settings: Settings, track_channels: Sequence[int], preview: Preview
) -> dict[Engine, slice]:
    """Start a stream for each channel. Returns each stream's engine, and the channels that it serves.

    All get one seed: most stereo holds one speaker twice, who would otherwise become a chorus.
    For that reason too, some presets have a single stream for all the channels of a track.
    """
    widths = track_channels if registry.get(settings.preset).mixes_channels else [1] * sum(track_channels)
    if settings.seed is None:
        settings = settings.changed(seed=secrets.randbits(128))
    groups = [slice(*edges) for edges in pairwise(accumulate(widths, initial=0))]
    return {driver.add(settings, _previewed(preview, group)): group for group in groups}


def mask_channels(
    blocks: Iterable[Samples], driver: Driver, streams: Mapping[Engine, slice], name: str
) -> Iterator[Samples]:
    """The masked (frames, channels) blocks, in step with the input. Warnings go under `name`.

    A stream hears the mix of its channels, and each of them gets its output.
    """
    widths = [group.stop - group.start for group in streams.values()]
    downmixes = {engine: Downmix() for engine in streams}

    def spread(said: Mapping[Engine, Samples]) -> Samples:
        longest = max(map(len, said.values()))  # their ends differ where the delay is not fixed
        columns = [np.pad(said[engine], (0, longest - len(said[engine]))) for engine in streams]
        return np.repeat(np.column_stack(columns), widths, axis=1)

    def steps() -> Iterator[Mapping[Engine, Samples]]:
        for block in blocks:
            yield driver.process({each: downmixes[each].process(block[:, streams[each]]) for each in streams})
        yield driver.finish(name)

    return filter(len, map(spread, steps()))


def _previewed(preview: Preview, channels: slice) -> Iterator[Samples]:
    downmix = Downmix()
    for block in preview():
        yield downmix.process(block[:, channels])
