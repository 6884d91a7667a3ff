"""The log mel spectrogram, from which the trained networks take all that they hear."""

import numpy as np
import torch
from torchaudio import transforms

from streamsam.dsp.samples import SPEECH_RATE, Samples

BANDS = 64
FRAMES_PER_SECOND = 100
PIECE_SECONDS = 4  # the longest piece of speech that is trained on
FLOOR = 1e-4  # of a band's power, once the sound's RMS is 1; digital silence has no logarithm

_mel_power = transforms.MelSpectrogram(
    SPEECH_RATE, n_fft=512, win_length=400, hop_length=SPEECH_RATE // FRAMES_PER_SECOND, n_mels=BANDS,
    f_min=40, f_max=7600,
)  # fmt: skip


def spectrogram(samples: Samples) -> torch.Tensor:
    """Shape (frames, BANDS): the natural logarithm of the power, whatever the sound's level."""
    levelled = torch.from_numpy(samples / np.float32(samples.std() + 1e-7))
    return (_mel_power(levelled) + FLOOR).log().T


def padded_spectrogram(samples: Samples) -> np.ndarray:
    """That of a piece, filled up with NaN to the length of the longest."""
    padded = np.full((PIECE_SECONDS * FRAMES_PER_SECOND, BANDS), np.nan, np.float16)
    frames = spectrogram(samples)[: len(padded)]
    padded[: len(frames)] = frames.numpy()
    return padded
