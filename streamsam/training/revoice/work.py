"""The folder in which a training run keeps what it has made, so that a stopped run can go on."""

import hashlib
import io
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from tqdm import tqdm

from streamsam.corpora.clip import Clip
from streamsam.drafts import write_whole
from streamsam.dsp.samples import Samples
from streamsam.training.bank import read_start

Arrays = Mapping[str, np.ndarray]
MAX_SECONDS = 30  # of a clip; the teacher's encoders take no more


def make_missing(folder: Path, makers: Mapping[str, Callable[[], Arrays]]) -> list[Path]:
    """A file in `folder` for each name, holding the arrays that its maker returns."""
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{name}.npz" for name in makers]
    for file, make in zip(tqdm(files, folder.name, disable=None), makers.values(), strict=True):
        if not file.exists():
            np.savez(packed := io.BytesIO(), allow_pickle=False, **make())
            write_whole(file, packed.getvalue())
    return files


def read_arrays(file: Path) -> Arrays:
    with np.load(file) as stored:
        return dict(stored)


def clip_name(clip: Clip) -> str:
    return hashlib.sha256(str(clip.path).encode()).hexdigest()[:16]


def read_sound(path: Path, sample_rate: int) -> Samples:
    """The first MAX_SECONDS, in mono, cut to whole hops of 40 ms."""
    sound, hop = read_start(path, sample_rate, MAX_SECONDS), sample_rate // 25
    return sound[: len(sound) // hop * hop]
