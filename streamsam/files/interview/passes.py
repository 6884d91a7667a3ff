"""Reads one recording several times, under one progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.errors import SettingsError
from streamsam.files.interview.turns.fingerprint import Fingerprint
from streamsam.files.offset import LEAST_OFFSET, without_offset
from streamsam.files.progress import Progress, reporting
from streamsam.media.decode import PIPE, Place, open_audio

_ENERGY_FRAMES = 128
_BAR = "{percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]"


class Passes:
    """It decodes the file once at the start, since a header's length may be an estimate."""

    def __init__(self, path: Place, *, mono_tracks: bool = False) -> None:
        """With `mono_tracks`, each sound track is one channel."""
        if path == PIPE or (Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir())):
            raise SettingsError(
                "people, bleeps, transcripts and checks need a file, since a pipe can be read only once"
            )
        self._open = partial(open_audio, path, mono_tracks=mono_tracks)
        with self._open() as audio:
            self.track_channels, self.has_picture = audio.track_channels, audio.has_picture
            self.path, self.name = path, audio.name
            self.sample_rate, self.channels = audio.sample_rate, audio.channels
            frames, sums, energies = 0, np.zeros(audio.channels), [np.zeros(0, np.float32)]
            for block in audio.blocks():
                frames, sums = frames + len(block), sums + block.sum(axis=0)
                steps = np.arange(0, len(block), _ENERGY_FRAMES)
                energies.append(np.add.reduceat(np.square(block - block.mean(axis=0)).sum(axis=1), steps))
            audio.warn_of_damage()
        self.seconds = frames / self.sample_rate
        self.fingerprint = Fingerprint.of(np.concatenate(energies), self.seconds)
        self._has_offset = np.abs(sums).max() > LEAST_OFFSET * frames  # if not, what is kept stays exact
        self._advance: Callable[[float], None] = lambda seconds: None

    @contextmanager
    def reporting(self, progress: Progress, passes: int) -> Iterator[None]:
        """The counted `passes` together take the progress from 0 to the recording's length."""
        with reporting(progress, 0, self.seconds, bar_format=_BAR) as advance:
            self._advance = lambda seconds: advance(seconds / passes)
            yield
            advance(self.seconds)

    def blocks(self, sample_rate: int | None = None, *, counted: bool = True) -> Iterator[Samples]:
        """(frames, channels)."""
        with self._open() as audio:
            blocks = audio.blocks(sample_rate)
            blocks = without_offset(blocks) if self._has_offset else blocks
            yield from self.counting(blocks, sample_rate) if counted else blocks

    def counting(self, blocks: Iterator[Samples], sample_rate: int | None = None) -> Iterator[Samples]:
        """`blocks`, as one of the passes."""
        for block in blocks:
            yield block
            self._advance(len(block) / (sample_rate or self.sample_rate))

    def mono_blocks(self, sample_rate: int | None = None, *, counted: bool = True) -> Iterator[Samples]:
        return map(Downmix().process, self.blocks(sample_rate, counted=counted))
