"""What each kind of network is let hear of spectrograms of shape (segments, frames, bands)."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from streamsam.evaluation.judges.trained.spectrogram import BANDS

PAUSE_RANGE = 6.5  # under the loud frames, as a natural logarithm of power: 28 dB
NOISE_MARGIN = 1.5  # above the quiet frames, so that a noisy room has pauses too
HISS_BAND = 42  # bands from here on lie above 3 kHz
CHANGE_FRAMES = 2  # a sound's edge is found by comparing the spectra this far before and after
LEAST_CHANGE = 1.0


class Kind(NamedTuple):
    hear: Callable[[Tensor], Tensor]
    inputs: int
    size: float  # its channels and its training steps, as a share of those in the options


def spectrum(frames: Tensor) -> Tensor:
    """All but each band's mean, which is mostly the microphone, or the drawn timbre."""
    return frames - frames.mean(dim=1, keepdim=True)


def durations(frames: Tensor) -> Tensor:
    """Three flags a frame: a pause, a hiss, and the edge of a sound. No level, pitch or timbre is left."""
    low, high = (part.logsumexp(dim=2) for part in frames.split(HISS_BAND, dim=2))
    level = torch.logaddexp(low, high)
    quiet, loud = level.quantile(level.new_tensor([0.02, 0.95]), dim=1, keepdim=True)
    pause = level < torch.maximum(
        loud - PAUSE_RANGE, torch.minimum(quiet + NOISE_MARGIN, loud - NOISE_MARGIN)
    )
    coarse = functional.avg_pool1d(frames, 8)  # too coarse for harmonics
    gap = 2 * CHANGE_FRAMES
    change = (coarse[:, gap:] - coarse[:, :-gap]).abs().mean(dim=2)
    change = functional.pad(change, (CHANGE_FRAMES, CHANGE_FRAMES))
    peak = change >= functional.max_pool1d(change, gap + 1, 1, CHANGE_FRAMES).clamp(min=LEAST_CHANGE)
    return torch.stack([pause, (high > low) & ~pause, peak & ~pause], dim=2).float()


KINDS = {"ecapa": Kind(spectrum, BANDS, 1.0), "durations": Kind(durations, 3, 0.25)}
