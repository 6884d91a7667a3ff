"""Who speaks in each clip, for the loss against the speaker. No judge has a part in it."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.training.features import power_of
from streamsam.training.revoice.content import listen, shared_axes
from streamsam.training.revoice.spectra import LEVEL, mean_over_speech, spectra
from streamsam.training.whisper import WhisperEncoder

VOICEPRINT = 48
EARLY_LAYERS = (1, 3)
HEARD_SECONDS = 5
PITCH_WEIGHT = 2.5  # it stands in for gender


@torch.no_grad()
def summary(whisper: WhisperEncoder, sound: Samples) -> Tensor:
    """The mean of Whisper's early layers over each half of the speech, and then the median log pitch."""
    early = copy.copy(whisper)
    early.depth = max(EARLY_LAYERS)
    heard = torch.from_numpy(sound[: HEARD_SECONDS * SPEECH_RATE]).to(whisper.mel_filters)
    powers = power_of(spectra(LEVEL * heard[None] / (heard.std() + 1e-6)))
    layers, levels = listen(early, powers), powers.sum(-1)[:, ::2]
    speech = (levels > levels.amax() / 1000).float()
    later = speech.cumsum(1) > speech.sum() / 2
    rows = torch.cat([layers[number] for number in EARLY_LAYERS], -1)
    halves = [mean_over_speech(rows, speech * half, 1e-3)[0] for half in (~later, later)]
    heights, lags = torch.fft.irfft(torch.log(powers[0] + 1e-6))[:, 36:200].max(-1)  # by the cepstrum
    lag = lags[heights.topk(1 + len(heights) // 6).indices].median() + 36
    return torch.cat([*halves, -lag.log()[None]]).cpu()


def voiceprints(summaries: Tensor, clips: Sequence[Clip]) -> Tensor:
    """What stays the same through a clip, less its corpus's mean: (clips, VOICEPRINT)."""
    corpora, pitches = [clip.corpus or "" for clip in clips], summaries[:, -1:]
    first, second = (rows - _means(rows, corpora) for rows in summaries[:, :-1].chunk(2, 1))
    timbres = (first + second) @ shared_axes(first, second, VOICEPRINT - 1)
    prints = _means(torch.cat([timbres, pitches - pitches.mean()], 1), [c.speaker or c.name for c in clips])
    prints = (prints / (prints.std(0, correction=0) + 1e-6)).clamp(-3, 3)
    prints[:, -1] *= PITCH_WEIGHT
    return prints


def _means(rows: Tensor, keys: Sequence[str]) -> Tensor:
    """For each row, the mean of the rows with its key."""
    groups = torch.from_numpy(np.unique(keys, return_inverse=True)[1])
    return torch.zeros_like(rows).index_add_(0, groups, rows)[groups] / groups.bincount()[groups, None]
