"""Three ways to tell who speaks: the noise paper's as described and as its code runs, and a real verifier."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_curve
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from torchaudio.transforms import MFCC

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.measures.statistics import eer_draws

FRAMES = 50
HOP = 512
SHORTEST = (FRAMES - 1) * HOP  # samples; the paper skips shorter clips

# librosa's defaults
_MEL = {"n_fft": 2048, "n_mels": 128, "norm": "slaney", "mel_scale": "slaney", "pad_mode": "constant"}
_mfcc = MFCC(SPEECH_RATE, n_mfcc=20, melkwargs=_MEL | {"hop_length": HOP})


def first_frames(sounds: Sequence[Samples]) -> np.ndarray:
    """Shape (sounds, FRAMES, 20)."""
    return np.stack([_mfcc(torch.from_numpy(sound)).numpy().T[:FRAMES] for sound in sounds])


def equal_error_rate(targets: np.ndarray, scores: np.ndarray) -> float:
    alarms, hits, _ = roc_curve(targets.ravel(), scores.ravel())
    return float(np.interp(0, alarms - (1 - hits), alarms))


def described_eer(frames: np.ndarray, speakers: np.ndarray, seed: int, epochs: int) -> float:
    """Section 3.3: an MLP names each frame's speaker. Every held-out frame is tried against every speaker."""
    model, rows, truth = _learn(frames, speakers, seed, epochs)
    return equal_error_rate(truth[:, None] == model.classes_, model.predict_proba(rows))


def coded_eer(frames: np.ndarray, speakers: np.ndarray, seed: int, epochs: int) -> float:
    """The author's script: one clip for each label, and a row is one coefficient's course over time.

    Its score is the predicted label's number, and its only target is label 1, so it measures next to nothing.
    """
    firsts = np.unique(speakers, return_index=True)[1]
    model, rows, truth = _learn(frames[firsts].transpose(0, 2, 1), np.arange(len(firsts)), seed, epochs)
    return equal_error_rate(truth == 1, model.predict(rows))


def _learn(
    groups: np.ndarray, labels: np.ndarray, seed: int, epochs: int
) -> tuple[MLPClassifier, np.ndarray, np.ndarray]:
    """A model of half of each label's rows, and the other half."""
    rows, labels = np.concatenate(groups), np.repeat(labels, groups.shape[1])
    known, unknown, taught, truth = train_test_split(
        rows, labels, test_size=0.5, stratify=labels, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the paper keeps the default
        return MLPClassifier(max_iter=epochs, random_state=seed).fit(known, taught), unknown, truth


def verifier_draws(enrolled: np.ndarray, tested: np.ndarray, clips: Sequence[Clip]) -> np.ndarray:
    """The EER of cosine scores between different clips of one gender, and its resamples by speaker."""
    genders, speakers = np.array([(clip.labels.get("gender", ""), clip.speaker) for clip in clips]).T
    if len(set(speakers)) == len(set(genders)):  # no two of a gender
        genders = np.zeros(len(clips))
    return eer_draws(
        enrolled @ tested.T, (genders[:, None] == genders) & ~np.eye(len(clips), dtype=bool), speakers
    )
