"""The weights folder that a run starts from, and the one that it writes."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from streamsam.drafts import drafting, explaining_write_errors, write_whole
from streamsam.engines.revoice import weights
from streamsam.runtime.model import BUNDLED, METADATA, load_model
from streamsam.training.revoice.export import compact_step, head_step
from streamsam.training.revoice.networks.compact import Compact
from streamsam.training.revoice.networks.teacher_and_head import Head, Teacher

VOICE_FILE = "voice.safetensors"
STEPS_PER_NEPER = 4  # in which the stock voice's envelopes are stored


@dataclass(frozen=True)
class Networks:
    teacher: Teacher
    student: Head | Compact | None
    stock_voice: Tensor | None  # its envelopes, (frames, 80), for the critic


def read_networks(folder: Path) -> Networks:
    kind, voice = Compact if (folder / Compact.FILE).exists() else Head, folder / VOICE_FILE
    envelopes = load_file(voice)["envelopes"] / STEPS_PER_NEPER if voice.exists() else None
    return Networks(Teacher().load(folder), kind().load(folder), envelopes)


def write_model(out: Path, teacher: Teacher, student: Head | Compact, stock_voice: Tensor | None) -> None:
    """Make `out` a whole model folder. It gets the bundled profiler, unless it has its own."""
    folder = out / weights.FOLDER
    with explaining_write_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not (out / METADATA).exists():
            for name in [*(f"{graph}.onnx" for graph in load_model().graphs), METADATA]:
                shutil.copyfile(BUNDLED / name, out / name)
    for network in teacher, student:
        with drafting(folder / network.FILE, overwrite=True) as draft:
            network.save(draft)
    if stock_voice is not None:
        stored = (STEPS_PER_NEPER * stock_voice).round().to("cpu", torch.int8).contiguous()
        write_whole(folder / VOICE_FILE, save({"envelopes": stored}))
    step = head_step(student) if isinstance(student, Head) else compact_step(student)
    write_whole(folder / weights.STEP, step)
    write_whole(folder / weights.METADATA, f"{json.dumps({'version': weights.FORMAT_VERSION})}\n".encode())
