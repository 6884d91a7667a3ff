"""Training speech held in memory, and class-balanced random crops of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.dsp.stft import HOP
from streamsam.errors import StreamSamError
from streamsam.media.decode import open_audio
from streamsam.media.opus import through_opus
from streamsam.runtime.model import head_spans

CLIP_SECONDS = 10  # of each clip, at most
CROP = 256 * HOP  # 2 s
UNKNOWN = -1

Heads = dict[str, tuple[str, ...]]


def read_start(path: Path, sample_rate: int, seconds: int) -> Samples:
    """The first `seconds`, in mono. The rest is not decoded."""
    blocks, length = [np.zeros(0, np.float32)], 0
    with open_audio(path) as audio:
        for block in audio.blocks(sample_rate):
            blocks.append(block.mean(axis=1))
            if (length := length + len(block)) >= seconds * sample_rate:
                break
    return np.concatenate(blocks)[: seconds * sample_rate]


def load(clip: Clip) -> Samples:
    """The clip's start, peaking at 0.5."""
    sound = read_start(clip.path, SPEECH_RATE, CLIP_SECONDS)
    if not sound.any():
        raise StreamSamError(f"{clip.path} holds only silence; take it out of the corpus")
    return sound * (0.5 / np.abs(sound).max())


def with_codec(clip: Clip, number: int) -> np.ndarray:
    """(2, samples): the clip, and the same after Opus at 10 to 30 kb/s."""
    sound = load(clip)
    coded = through_opus(sound, SPEECH_RATE, 10_000 + number % 11 * 2_000)
    return np.stack([sound, coded]).astype(np.float16)


def prepare(work: Callable[[Any, int], Any], clips: Sequence[Any], jobs: int, title: str) -> list[Any]:
    """`work(clip, number)` for every clip."""
    results = Parallel(jobs, return_as="generator")(map(delayed(work), clips, range(len(clips))))
    return list(tqdm(results, title, len(clips), disable=None))


def label_indices(clips: Sequence[Clip], heads: Heads) -> np.ndarray:
    """(clips, heads): the index of each class, or UNKNOWN."""
    indices = [{name: index for index, name in enumerate(classes)} for classes in heads.values()]
    return np.array(
        [[index.get(clip.labels.get(head, ""), UNKNOWN) for head, index in zip(heads, indices, strict=True)]
         for clip in clips]
    )  # fmt: skip


class Bank:
    """Each clip as it is and after a codec, with its labels and speaker."""

    def __init__(
        self, clips: Sequence[Clip], sounds: Sequence[np.ndarray], heads: Heads, device: str
    ) -> None:
        self.heads, self.device = heads, device
        self._sound = torch.from_numpy(np.concatenate(sounds, axis=1)).to(device)
        self._lengths = torch.tensor([sound.shape[1] for sound in sounds], device=device)
        self._starts = self._lengths.cumsum(0) - self._lengths
        labels = label_indices(clips, heads)
        self.labels = torch.tensor(labels, device=device)
        names = {name: index for index, name in enumerate(sorted({c.speaker for c in clips if c.speaker}))}
        self.speaker_count = len(names)
        self.speakers = torch.tensor([names.get(c.speaker or "", UNKNOWN) for c in clips], device=device)

        # Thin classes are drawn more often and talkative speakers less; loss weights do the rest.
        talk = Counter(clip.speaker for clip in clips if clip.speaker)
        own = np.array([talk.get(clip.speaker or "", 1) ** -0.5 for clip in clips])
        chances = 0.5 * own / own.sum()
        for column in labels.T:
            share = own * _evening(column, own) ** 0.5
            chances += share / share.sum()
        self._chances = torch.tensor(chances, device=device)
        evening = np.stack([_evening(column, chances) for column in labels.T], axis=1)
        self.weights = torch.tensor(evening / (chances @ evening) * chances.sum(), device=device).float()

    def draw(self, count: int, coded_share: float) -> tuple[Tensor, Tensor]:
        """Clip numbers, and crops of shape (count, CROP). Short clips repeat."""
        picks = torch.multinomial(self._chances, count, replacement=True)
        lengths = self._lengths[picks, None]
        room = torch.where(lengths > CROP, lengths - CROP, lengths)
        offsets = (torch.rand(count, 1, device=self.device) * room).long()
        starts = self._starts[picks, None] + self._sound.shape[1] * (
            torch.rand_like(offsets.float()) < coded_share
        )
        return picks, self._sound.take(
            starts + (offsets + torch.arange(CROP, device=self.device)) % lengths
        ).float()

    def head_losses(self, logits: Tensor, picks: Tensor, smoothing: float = 0.05) -> dict[str, Tensor]:
        """Class-balanced cross-entropy of (views, batch, classes) for each head, on labelled clips."""
        losses = {}
        for column, (name, span) in enumerate(head_spans(self.heads).items()):
            said, labels = logits[..., span].transpose(1, 2), self.labels[picks, column].clamp(min=0)
            each = F.cross_entropy(
                said, labels.expand(len(logits), -1), reduction="none", label_smoothing=smoothing
            )
            losses[name] = (each * self.weights[picks, column]).mean()
        return losses


def _evening(labels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Per clip, the factor that gives every class the same total; 0 without a label."""
    totals = np.bincount(labels + 1, chances)
    return np.where(labels == UNKNOWN, 0.0, 1 / totals[labels + 1])
