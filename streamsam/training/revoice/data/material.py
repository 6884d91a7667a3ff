"""What a run learns from: the corpus's usable clips, and recordings of noise and of rooms."""

import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import soxr
import torch
from safetensors.torch import load_file
from torch import Tensor

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus, with_splits
from streamsam.dsp.draws import generator
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.errors import StreamSamError
from streamsam.training.revoice.data.backgrounds import at_level, background
from streamsam.training.revoice.data.spoiling import Spoiler, nearer
from streamsam.training.revoice.data.tape import Reel, make_reels
from streamsam.training.revoice.data.voiceprints import summary, voiceprints
from streamsam.training.revoice.work import read_sound
from streamsam.training.whisper import WhisperEncoder

MAX_VALID_CLIPS = 120
MAX_RECORDINGS = 500
LEAST_SECONDS = 0.5
MADE_UP_NOISES, NOISE_SECONDS = 150, 8
SUMMARIES_PER_FILE = 50


@dataclass(frozen=True)
class Split:
    clips: list[Clip]
    voiceprints: Tensor
    folder: Path  # for its tapes


def choose_clips(corpus: Path, most: int, seed: int) -> tuple[list[Clip], list[Clip]]:
    """Those to train on, and those to score."""
    clips = with_splits(read_corpus(corpus), seed)
    random.Random(seed).shuffle(clips)
    train, valid = ([clip for clip in clips if clip.split == split] for split in ("train", "valid"))
    return train[:most], valid[:MAX_VALID_CLIPS]


def speech(clip: Clip) -> Samples | None:
    sound = read_sound(clip.path, SPEECH_RATE)
    if len(sound) >= LEAST_SECONDS * SPEECH_RATE and sound.std() > 0:
        return sound
    print(f"Leaving out {clip.name}: it is silent, or shorter than {LEAST_SECONDS} s.", file=sys.stderr)
    return None


def usable(folder: Path, clips: Sequence[Clip], whisper: WhisperEncoder) -> Split | None:
    """The clips that hold enough sound, if any do."""

    def summaries(first: int) -> Reel:
        sounds = enumerate(map(speech, clips[first : first + SUMMARIES_PER_FILE]), first)
        return {str(number): summary(whisper, sound) for number, sound in sounds if sound is not None}

    makers = {str(first): partial(summaries, first) for first in range(0, len(clips), SUMMARIES_PER_FILE)}
    found = {int(n): x for file in make_reels(folder / "voices", makers) for n, x in load_file(file).items()}
    if not found:
        return None
    kept = [clips[number] for number in sorted(found)]
    prints = voiceprints(torch.stack([found[number] for number in sorted(found)]), kept)
    return Split(kept, prints.to(whisper.mel_filters.device), folder)


def read_recordings(folder: Path | None, sample_rate: int) -> list[Samples]:
    if folder is None:
        return []
    files = sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".wav", ".flac", ".ogg", ".mp3"))
    sounds = [sound for file in files[:MAX_RECORDINGS] if (sound := read_sound(file, sample_rate)).any()]
    if not sounds:
        raise StreamSamError(f"{folder} holds no WAV, FLAC, Ogg or MP3 file with sound in it")
    return sounds


def make_spoiler(backgrounds: Sequence[Samples], rooms: Sequence[Samples], seed: int, device: str) -> Spoiler:
    """`backgrounds` are at the engine's rate, and `rooms` at that of speech."""
    rng = generator(seed, "noise")
    made_up = (background(NOISE_SECONDS * SAMPLE_RATE_HZ, rng, []) for _ in range(MADE_UP_NOISES))
    noises = [soxr.resample(at_level(x), SAMPLE_RATE_HZ, SPEECH_RATE) for x in (*backgrounds, *made_up)]
    noise = torch.cat([torch.from_numpy(x).half() for x in noises]).to(device)
    return Spoiler(noise, [room for response in rooms for room in nearer(torch.from_numpy(response))])
