"""DNSMOS P.808 (Reddy et al., 2021): a network's estimate of listeners' opinion, without a reference.

It runs the `speechmos` package's model as that package does, less the far slower P.835 model.
"""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torchaudio.functional import melscale_fbanks

from streamsam.dsp.samples import SPEECH_RATE, Samples

WINDOW = 144_160  # 9.01 s
FRAME, HOP, MELS = 321, 160, 120
RANGE_DB = 80


def opinion_score(samples: Samples, weights: Path) -> float:
    """From 1 (bad) to 5 (excellent): the mean over windows a second apart. A short clip is repeated."""
    while len(samples) < WINDOW:
        samples = np.tile(samples, 2)
    session, starts = (
        _session(weights),
        range(0, max(1, len(samples) // SPEECH_RATE - 9) * SPEECH_RATE, SPEECH_RATE),
    )
    inputs = (_features(samples[start : start + WINDOW - HOP]) for start in starts)
    return float(np.mean([session.run(None, {"input_1": features[None]})[0] for features in inputs]))


def _features(samples: Samples) -> np.ndarray:
    window = torch.hann_window(FRAME)
    spectrum = torch.stft(
        torch.from_numpy(samples), FRAME, HOP, window=window, pad_mode="constant", return_complex=True
    )
    decibels = 10 * (spectrum.abs().square().T @ _mel_filters()).clamp(min=1e-10).log10()
    return ((decibels - decibels.max()).clamp(min=-RANGE_DB) / 40 + 1).numpy()


@cache
def _mel_filters() -> torch.Tensor:
    bins = FRAME // 2 + 1
    twice_last_bin_hz = round(
        2 * SPEECH_RATE * (bins - 1) / FRAME
    )  # an odd frame stops short of half the rate
    return melscale_fbanks(bins, 0, SPEECH_RATE / 2, MELS, twice_last_bin_hz, "slaney", "slaney")


@cache
def _session(weights: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
