"""Frames and spectra at 16 kHz, as Whisper takes them, and random draws for each item of a batch."""

import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.revoice.features import ENVELOPE

WINDOW, FRAME, STEP = 400, 160, 320  # samples; the networks take a step for every two frames
BINS = WINDOW // 2 + 1
BIN_HZ = torch.linspace(0, SPEECH_RATE / 2, BINS)
LEVEL = 0.06  # the deviation of clean speech


def spectra(sound: Tensor, hop: int = FRAME) -> Tensor:
    """(batch, samples) -> (batch, frames, BINS). Frame j ends with sample hop * (j + 1)."""
    window = torch.hann_window(WINDOW, device=sound.device)
    return torch.fft.rfft(F.pad(sound, (WINDOW - hop, 0)).unfold(1, WINDOW, hop) * window)


def speech_share(features: Tensor) -> Tensor:
    """About 1 where the features are loud enough to be speech, and 0 in a pause: (..., 84) -> (...)."""
    return torch.sigmoid(1.5 * (features[..., ENVELOPE].mean(-1) + 15.5))


def mean_over_speech(rows: Tensor, speech: Tensor, prior: float = 20) -> Tensor:
    """(batch, steps, any) -> (batch, any). With little speech, it is drawn to zero."""
    return (rows * speech[..., None]).sum(1) / (speech.sum(1, keepdim=True) + prior)


class Draws:
    """Each draw has the shape (count, 1, 1)."""

    def __init__(self, batch: Tensor) -> None:
        self._shape, self._device = (len(batch), 1, 1), batch.device

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self._shape, device=self._device)

    def chance(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def gain(self, low_db: float, high_db: float) -> Tensor:
        return 10 ** (self.uniform(low_db, high_db) / 20)
