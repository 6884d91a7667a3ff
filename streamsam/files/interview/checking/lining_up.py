"""Lines a masked recording up with its original, through shifts and cuts, by the loudness that they share."""

from dataclasses import dataclass

import numpy as np

from streamsam.dsp.samples import Floats
from streamsam.files.interview.checking.outline import Outline
from streamsam.speech.steps import runs, smoothed

RANGE_DB = 30.0  # below loud speech; all that is fainter counts as silence
# Correlations. A passage moves to another lag if it FITS there, and BETTER by this than where it was.
HOLDS, FITS, BETTER = 0.4, 0.8, 0.3
# In steps of 10 ms:
PASSAGE = 400
NEAR = 5
SLACK = 30  # a codec may add this much

NOWHERE = -1


@dataclass(frozen=True)
class Lineup:
    origins: np.ndarray  # for each step of the masked recording, the original's, or NOWHERE
    unexplained: np.ndarray  # flags for its steps that are audible and have no origin
    lags: list[tuple[int, int]]  # steps of the original, and how much later each may be in the masked one


def line_up(original: Outline, masked: Outline) -> Lineup:
    ours, theirs = _loudness(original), _loudness(masked)
    steps, is_as_long = np.arange(len(theirs)), abs(len(theirs) - len(ours)) <= SLACK
    shift = _shift(ours, theirs)
    # The starts or the ends are likely to agree. Lags that are nearly the same count as one.
    likely = [lag for lag in (0, len(theirs) - len(ours)) if shift is None or abs(lag - shift) > NEAR]
    fits = _fits(ours, theirs, {*likely, shift or 0})
    if is_as_long and not shift:
        whole = [0]  # though a preset that speaks phrases again has other loudness
    else:
        whole = (
            [shift]
            if shift is not None and set(fits) <= {shift, None} and fits.count(shift) >= len(fits) / 2
            else []
        )
    origins, lags = np.full(len(theirs), NOWHERE), []
    for place, start in enumerate(range(0, len(theirs), PASSAGE)):
        own = slice(start, start + PASSAGE)
        near = sorted({lag for lag in fits[max(0, place - 1) : place + 2] if lag is not None})
        lags += [(step - lag, lag) for lag in near for step in range(start, start + PASSAGE, PASSAGE // 4)]
        if near := whole or near:
            errors = [smoothed(abs(theirs[own] - _at(ours, steps[own] - lag)), PASSAGE // 2) for lag in near]
            origins[own] = steps[own] - np.array(near)[np.argmin(errors, axis=0)]
    origins[(origins < 0) | (origins >= len(ours))] = NOWHERE
    return Lineup(origins, _unexplained(origins, theirs > RANGE_DB / 3), lags)


def _shift(ours: Floats, theirs: Floats) -> int | None:
    """The one lag that suits most of the recording, if there is one."""
    size = 1 << (len(ours) + len(theirs)).bit_length()
    first, second = (np.fft.rfft(each - each.mean(), size) for each in (ours, theirs))
    products = np.fft.irfft(second * first.conj(), size)
    lag = int(products.argmax())
    if products[lag] <= HOLDS * min(len(ours), len(theirs)) * max(ours.std() * theirs.std(), 1):
        return None
    if products[0] >= (1 - BETTER) * products[lag]:
        return 0
    return lag if lag < len(theirs) else lag - size


def _fits(ours: Floats, theirs: Floats, likely: set[int]) -> list[int | None]:
    """For each passage of the masked recording, its lag if it fits anywhere. It tries the `likely` first."""
    size = 1 << (len(ours) + 2 * PASSAGE).bit_length()
    padded = np.pad(ours, PASSAGE)
    spectrum = np.fft.rfft(padded, size)
    spread = np.sqrt(np.maximum(smoothed(padded**2, PASSAGE) - smoothed(padded, PASSAGE) ** 2, 1))
    fits: list[int | None] = []
    lag = 0
    for start in range(0, len(theirs), PASSAGE):
        steps = np.arange(PASSAGE) + max(0, min(start, len(theirs) - PASSAGE))
        sought = _at(theirs, steps)
        sought = (sought - sought.mean()) / (max(sought.std(), 1) * PASSAGE)
        tried = {each: _at(ours, steps - each) for each in sorted({lag, *likely}, key=abs)}
        helds = {each: sought @ there / max(there.std(), 1) for each, there in tried.items()}
        lag = max(helds, key=lambda each: helds[each] + (each == lag) * BETTER / 3)
        if (held := helds[lag]) + BETTER < 1 and sought.any():
            products = np.fft.irfft(spectrum * np.fft.rfft(sought, size).conj(), size)
            likeness = products[: len(ours) + PASSAGE] / spread[PASSAGE // 2 :][: len(ours) + PASSAGE]
            if likeness.max() >= max(FITS, held + BETTER):
                lag, held = int(steps[0] + PASSAGE - likeness.argmax()), FITS
        fits.append(lag if held >= HOLDS else None)
    # A lag that no neighbour shares is chance, or drifts because the speed was changed.
    return [
        lag if fits[max(0, n - 1) : n + 2].count(lag) > 1 or len(fits) < 3 else None
        for n, lag in enumerate(fits)
    ]


def _unexplained(origins: np.ndarray, is_audible: np.ndarray) -> np.ndarray:
    """The sound without an origin, and that around a step back, where something was put in or said twice."""
    unexplained, placed = origins == NOWHERE, np.flatnonzero(origins != NOWHERE)
    jumps = np.diff(origins[placed])
    for step, added in zip(placed[1:][jumps < -SLACK], -jumps[jumps < -SLACK], strict=True):
        around = slice(max(0, step - min(added, PASSAGE)), step + min(added, PASSAGE))
        longest_pause = max((end - start for start, end in runs(~is_audible[around])), default=0)
        unexplained[around] |= longest_pause < min(added, PASSAGE) - SLACK
    for start, end in runs(unexplained):
        unexplained[start:end] = np.count_nonzero(is_audible[start:end]) > SLACK
    return unexplained


def _loudness(outline: Outline) -> Floats:
    """In decibels above silence."""
    power = smoothed(outline.power.sum(axis=0), 5)
    floor = np.percentile(power, 95) * 10 ** (-RANGE_DB / 10) + 1e-12
    return 10 * np.log10(np.maximum(power / floor, 1))


def _at(values: Floats, steps: np.ndarray) -> Floats:
    return np.where((steps >= 0) & (steps < len(values)), values.take(steps, mode="clip"), 0)
