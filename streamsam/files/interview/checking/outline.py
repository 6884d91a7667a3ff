"""What `check` keeps of a recording in order to search it: about 30 MB an hour for each channel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsam.dsp.samples import Floats, Samples
from streamsam.files.interview.timeline import STEPS_PER_S

RATE = 8000  # every codec and every telephone keeps this band
STEP = RATE // STEPS_PER_S
FULL = 32  # the deviation of a whitened sound that fills the band
MARK_HOP = 128  # landmarks are this many samples apart, or a multiple

_PASSAGE = 8 * RATE
_FRAME = 2 * MARK_HOP
_WINDOW = np.sqrt(np.hanning(_FRAME + 1)[:-1]).astype(np.float32)
_HZ = np.fft.rfftfreq(_FRAME, 1 / RATE)
_TILT = (np.minimum(_HZ, 2000) * ((_HZ > 150) & (_HZ < 3500))).astype(np.float32)  # speech falls about so
_FLOOR = 0.02  # of a frame's peak; weaker bins are not raised all the way, so a tone stays one line
_PEAK_FRAMES, _PEAK_BINS, _PARTNERS, _FURTHEST = 2, 5, 6, 31


@dataclass(frozen=True)
class Outline:
    white: np.ndarray  # (channels, samples) of int8: the waveform, with its level and spectrum flattened
    power: Floats  # (channels, steps)
    marks: np.ndarray  # (landmarks, 2): the hash of two spectral peaks, and its time in MARK_HOPs
    channels: list[int]  # of the recording; an exact copy of an earlier one is left out

    @classmethod
    def of(cls, blocks: Iterable[Samples]) -> "Outline":
        """`blocks` are (frames, channels) at RATE."""
        whites, powers, marks, frames = [], [], [], 0
        for passage, count in passages(blocks, _PASSAGE):
            spectra = [_spectra(channel) for channel in passage.T]
            whites.append(np.stack([_whitened(each) for each in spectra]))
            powers.append(passage.T.reshape(len(spectra), -1, STEP).var(axis=2))
            found = np.concatenate([_landmarks(np.abs(each)) for each in spectra])
            marks.append(np.unique(found, axis=0) + np.array([0, frames // MARK_HOP], np.int32))
            frames += count
        white, steps = np.concatenate(whites, axis=1), -(-frames // STEP)
        distinct = [n for n, own in enumerate(white) if not any(np.array_equal(own, w) for w in white[:n])]
        power = np.concatenate(powers, axis=1)[distinct, :steps]
        return cls(white[distinct, : steps * STEP], power, np.concatenate(marks), distinct)

    @property
    def steps(self) -> int:
        return self.power.shape[1]


def passages(blocks: Iterable[Samples], length: int) -> Iterator[tuple[Samples, int]]:
    """The same sound in pieces of `length`, the last filled up with silence, and the frames of each."""
    waiting: list[Samples] = []
    for block in blocks:
        waiting.append(block)
        while sum(map(len, waiting)) >= length:
            passage, rest = np.split(np.concatenate(waiting), [length])
            waiting = [rest]
            yield passage, length
    if count := sum(map(len, waiting)):
        yield np.pad(np.concatenate(waiting), [(0, length - count), (0, 0)]), count


def _spectra(sound: Samples) -> np.ndarray:
    frames = sliding_window_view(np.pad(sound, MARK_HOP), _FRAME)[::MARK_HOP]
    return np.fft.rfft(frames * _WINDOW) * _TILT


def _whitened(spectra: np.ndarray) -> np.ndarray:
    """The phase transform (Knapp and Carter, 1976). Without it, two vowels of one pitch would be alike."""
    sizes = np.abs(spectra)
    flat = spectra / np.maximum(sizes, _FLOOR * sizes.max(axis=1, keepdims=True) + 1e-6)
    frames = np.fft.irfft(flat) * _WINDOW
    sound = (frames[:-1, MARK_HOP:] + frames[1:, :MARK_HOP]).reshape(-1)
    scale = FULL * _FRAME / np.sqrt(4 * np.count_nonzero(_TILT))
    return np.round(scale * sound).clip(-127, 127).astype(np.int8)


def _landmarks(sizes: Floats) -> np.ndarray:
    """Pairs of peaks, which survive a codec and a change of level (Wang, 2003)."""
    around = np.pad(sizes, [(_PEAK_FRAMES,) * 2, (_PEAK_BINS,) * 2])
    for axis, reach in enumerate((_PEAK_FRAMES, _PEAK_BINS)):
        length = around.shape[axis] - 2 * reach
        around = np.max([around.take(range(n, n + length), axis) for n in range(2 * reach + 1)], axis=0)
    times, bins = np.nonzero((sizes == around) & (sizes > sizes.mean() + 1e-6))
    pairs = []
    for later in range(1, _PARTNERS + 1):
        gaps = times[later:] - times[:-later]
        hashes = (bins[:-later] * len(_HZ) + bins[later:]) * (_FURTHEST + 1) + gaps
        pairs.append(np.column_stack([hashes, times[:-later]])[gaps <= _FURTHEST])
    return np.concatenate(pairs).astype(np.int32)
