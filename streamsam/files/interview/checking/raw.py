"""Finds the original's waveform in a masked recording: moved, fainter, encoded or under other sound."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsam.dsp.samples import Floats
from streamsam.files.interview.checking.outline import FULL, MARK_HOP, RATE, STEP, Outline
from streamsam.speech.steps import smoothed, widened

FRAME = RATE // 10
REACH = 600  # samples on either side of a lag that is tried
# The correlations that count as raw: over two frames, and over LONG_FRAMES for a voice under other sound.
ALIKE, LONG_FRAMES, FAINTLY_ALIKE = 0.25, 20, 0.07
INAUDIBLE = 1e-5  # of the power of loud speech
LEAST_VOTES, LAGS_A_SECOND = 4, 3  # of landmarks
COMMON = 200  # a landmark that the masked recording has this often tells nothing

_PASSAGE_FRAMES = 50
_FFT = 2048
_MARKS_AT_ONCE = 10_000


class RawSearch:
    """`lags` are worth trying: pairs of a step of the original and the steps by which it is later."""

    def __init__(self, original: Outline, masked: Outline, lags: Iterable[tuple[int, int]]) -> None:
        self._original, self._masked = original, masked
        loud = np.percentile(original.power.max(axis=0), 95)
        self._is_audible = original.power > max(INAUDIBLE * loud, 1e-12)
        self._lags: dict[int, set[int]] = defaultdict(lambda: {0})  # for each passage, in REACHes
        places = [(STEP * step, STEP * lag) for step, lag in lags]
        for sample, lag in [*places, *_landmark_lags(original.marks, masked.marks)]:
            for near in sample - RATE, sample + RATE:
                self._lags[near // (_PASSAGE_FRAMES * FRAME)].add(round(lag / REACH))

    def among(self, steps: np.ndarray) -> np.ndarray:
        """Which of these steps of the original can be heard raw, on any channel."""
        frames = -(-len(steps) * STEP // FRAME)
        is_raw = np.zeros(frames + _PASSAGE_FRAMES, bool)
        for passage, first in enumerate(range(0, frames, _PASSAGE_FRAMES)):
            # With a margin, so that a stretch across two passages is heard whole.
            start, count = first - LONG_FRAMES // 2, _PASSAGE_FRAMES + LONG_FRAMES
            span = start * FRAME // STEP, count * FRAME // STEP
            gate = (_cut(self._is_audible, *span) & _cut(steps, *span)).repeat(STEP, axis=1)
            sought = _cut(self._original.white, start * FRAME, count * FRAME) * gate
            for lag in self._lags[passage] if sought.any() else ():
                heard = _cut(self._masked.white, start * FRAME + (lag - 1) * REACH, count * FRAME + 2 * REACH)
                found = _raw_frames(sought, heard)[LONG_FRAMES // 2 :][:_PASSAGE_FRAMES]
                is_raw[first : first + _PASSAGE_FRAMES] |= found
        return is_raw.repeat(FRAME // STEP)[: len(steps)] & steps


def _raw_frames(sought: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Both are (channels, samples), and `heard` goes on for REACH at either end."""
    ours = np.fft.rfft(sought.reshape(len(sought), -1, FRAME).astype(np.float32), _FFT).conj()
    theirs = np.fft.rfft(
        sliding_window_view(heard.astype(np.float32), FRAME + 2 * REACH, 1)[:, ::FRAME], _FFT
    )
    is_raw = np.zeros(ours.shape[1], bool)
    for own in ours:
        for other in theirs:
            is_raw |= _alike(np.fft.irfft(own * other, _FFT)[:, : 2 * REACH + 1] / (FRAME * FULL**2))
    return is_raw


def _alike(correlations: Floats) -> np.ndarray:
    """For each frame of (frames, lags), whether it adds to a peak that chance does not explain."""
    is_raw = np.zeros(len(correlations), bool)
    for frames, least in (2, ALIKE), (LONG_FRAMES, FAINTLY_ALIKE):
        means = smoothed(correlations * ~widened(is_raw, 1)[:, None], frames)
        lags = np.abs(means).argmax(axis=1)
        for centre, lag in enumerate(lags):
            if abs(mean := means[centre, lag]) > least:
                span = slice(max(0, centre - frames // 2), centre + (frames + 1) // 2)
                is_raw[span] |= np.sign(mean) * correlations[span, lag] > least / 2
    return is_raw


def _landmark_lags(ours: np.ndarray, theirs: np.ndarray) -> list[tuple[int, int]]:
    """Samples of the original, with the lags at which several of the landmarks there are found again."""
    theirs, found = theirs[theirs[:, 0].argsort()], []
    hashes = np.ascontiguousarray(theirs[:, 0])
    for marks in np.array_split(ours[ours[:, 1].argsort()], 1 + len(ours) // _MARKS_AT_ONCE):
        firsts, ends = (np.searchsorted(hashes, marks[:, 0], side) for side in ("left", "right"))
        counts = np.where(ends - firsts < COMMON, ends - firsts, 0)
        matches = np.arange(counts.sum()) + (firsts - np.cumsum(counts) + counts).repeat(counts)
        times = marks[:, 1].repeat(counts).astype(np.int64)
        # A second and a lag in one number, since those are counted much faster than pairs.
        ballots = (times * MARK_HOP // RATE << 32) + (theirs[matches, 1] - times + 2**31)
        choices, votes = np.unique(ballots, return_counts=True)
        taken: dict[int, int] = defaultdict(int)
        for choice in choices[votes >= LEAST_VOTES][np.argsort(-votes[votes >= LEAST_VOTES])].tolist():
            second, lag = divmod(choice, 2**32)
            taken[second] += 1
            if taken[second] <= LAGS_A_SECOND:
                found.append((second * RATE + RATE // 2, (lag - 2**31) * MARK_HOP))
    return found


def _cut(values: np.ndarray, start: int, count: int) -> np.ndarray:
    """`count` of the last axis from `start`, with zeros beyond its ends."""
    inside = values[..., max(0, start) : max(0, start + count)]
    before = min(count, max(0, -start))
    return np.pad(inside, [(0, 0)] * (values.ndim - 1) + [(before, count - before - inside.shape[-1])])
