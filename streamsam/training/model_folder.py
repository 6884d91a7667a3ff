"""From a labelled corpus to a model folder."""

import hashlib
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus, with_splits
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.preset import IDENTITY
from streamsam.errors import SettingsError, StreamSamError
from streamsam.runtime.model import BUNDLED, FORMAT_VERSION, METADATA, load_model
from streamsam.speech.speaker import calibrate
from streamsam.training.bank import Bank, Heads, load, prepare, with_codec
from streamsam.training.export import export_filter, export_profiler, write_metadata
from streamsam.training.filter.data import in_drawn_voices, make_crops
from streamsam.training.filter.train import train_filter
from streamsam.training.precision import choose_device
from streamsam.training.profiler.train import train_profiler
from streamsam.training.teachers import Teachers, fit_probes, logits_by_clip

MAX_CLASSES = 32
MAX_CLIPS = 40_000  # up to 10 s of each is held in memory, twice: 0.64 MB a clip
CROPS_PER_CLIP, MAX_CROPS = 2, 24_000  # what the teachers hear; 0.3 MB a crop
AVERAGED_CLIPS = 300


@dataclass(frozen=True, kw_only=True)
class Recipe:
    heads: tuple[str, ...] = ()  # empty: every label of the corpus
    epochs: int = 20
    batch: int = 32
    filter_steps: int = 0
    teachers: tuple[Path, ...] = ()  # Whisper weights
    seed: int = 0
    device: str = "auto"
    jobs: int = 1


def find_heads(clips: Sequence[Clip], wanted: Sequence[str]) -> Heads:
    """Each wanted label's classes. A head that the bundled model has too keeps its order."""
    columns = list(dict.fromkeys(name for clip in clips for name in clip.labels))
    known, heads = load_model().heads, {}
    for name in wanted or sorted(columns, key=[*known, *columns].index):
        if name not in columns:
            raise SettingsError(
                f"no training clip has a label {name!r}; the labels are: {', '.join(columns)}"
            )
        if name == IDENTITY or {",", "="} & set(name):
            raise SettingsError(f"a head cannot be called {name!r}; rename that column")
        classes = sorted({clip.labels[name] for clip in clips if name in clip.labels})
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise SettingsError(
                f"{name!r} has {len(classes)} different value(s) among the training clips, and a head takes "
                f"2 to {MAX_CLASSES}; choose the columns with --heads"
            )
        heads[name] = known[name] if sorted(known.get(name, ())) == classes else tuple(classes)
    if not heads:
        raise StreamSamError("the corpus has no labels to learn")
    return heads


def average_envelope(clips: Sequence[Clip]) -> list[float]:
    """The mean spectrum of as many women as men, which levelling aims at."""
    means = []
    for gender in ("female", "male"):
        theirs = [clip for clip in clips if clip.labels.get("gender") == gender]
        found = (
            calibrate([load(clip)], SPEECH_RATE) for clip in theirs[:: 1 + 2 * len(theirs) // AVERAGED_CLIPS]
        )
        means.append(np.mean([calibration.envelope_db for calibration in found if calibration], axis=0))
    return np.mean(means, axis=0).round(2).tolist()


def train(corpus: Path, out: Path, recipe: Recipe) -> list[Clip]:
    """Train into `out`, going on from the checkpoints there. Returns the clips of the `valid` split."""
    everything = with_splits(read_corpus(corpus), recipe.seed)
    clips = [clip for clip in everything if clip.split == "train"]
    if len(clips) > MAX_CLIPS:
        print(
            f"Training on {MAX_CLIPS} of the {len(clips)} training clips, drawn by the seed.", file=sys.stderr
        )
        clips = random.Random(recipe.seed).sample(clips, MAX_CLIPS)
    heads, device, folder = find_heads(clips, recipe.heads), choose_device(recipe.device), out / "checkpoints"
    if out.resolve() == BUNDLED.resolve() or ((out / METADATA).exists() and not folder.exists()):
        raise StreamSamError(f"{out} already holds a model; choose another --out folder")
    if recipe.filter_steps and not (recipe.teachers and heads.get("gender") == ("female", "male")):
        raise SettingsError("the filter needs --teacher, and a gender head with the classes female and male")
    folder.mkdir(parents=True, exist_ok=True)
    inputs = [(clip.name, clip.speaker, sorted(clip.labels.items())) for clip in clips]
    options = recipe.seed, recipe.batch, [file.stat().st_size for file in recipe.teachers]
    name = hashlib.sha256(repr((inputs, heads, options)).encode()).hexdigest()

    torch.manual_seed(recipe.seed)
    bank = Bank(clips, prepare(with_codec, clips, recipe.jobs, "reading"), heads, device)
    teachers = crops = taught = None
    if recipe.teachers:
        teachers = Teachers(list(recipe.teachers), bank).to(device)
        crops = make_crops(bank, teachers, min(MAX_CROPS, CROPS_PER_CLIP * len(clips)))
        fit_probes(teachers, bank, crops.picks, crops.pooled, folder, name)
        taught = logits_by_clip(teachers, bank, crops.picks, crops.pooled)
    steps = recipe.epochs * ceil(len(clips) / recipe.batch)
    torch.manual_seed(recipe.seed)
    export_profiler(train_profiler(bank, taught, folder, steps=steps, batch=recipe.batch, recipe=name), out)
    metadata: dict[str, Any] = {"version": FORMAT_VERSION, "heads": heads}
    if recipe.filter_steps and teachers and crops:
        torch.manual_seed(recipe.seed)
        average_db = average_envelope(clips)
        crops = in_drawn_voices(crops, np.array(average_db), recipe.jobs)
        net = train_filter(
            bank, crops, teachers, folder, steps=recipe.filter_steps, batch=recipe.batch, recipe=name
        )
        export_filter(net, out)
        metadata |= {"filter": True, "average_envelope_db": average_db}
    write_metadata(out, metadata)
    return [clip for clip in everything if clip.split == "valid"]
