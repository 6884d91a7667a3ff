"""Fits a new teacher to the pairs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.engines.revoice.features import ENVELOPE, LOG_PITCH, VOICING
from streamsam.engines.revoice.voices import TRAINED_LOG_PITCH
from streamsam.errors import StreamSamError
from streamsam.training.loop import fit
from streamsam.training.precision import mixed_precision
from streamsam.training.revoice.losses import feature_distance
from streamsam.training.revoice.networks.teacher_and_head import HEARD, PAIRED, Teacher
from streamsam.training.revoice.work import Arrays

CROP_STEPS, BATCH, DROPOUT = 48, 20, 0.25
KEPT_PERCENT = 90  # of the pairs; those that align worst tend to have a wrong transcript
LEAST_STEPS, SAMPLED_STEPS = 256, 60_000  # of speech; the second is for statistics


def train_teacher(
    pairs: Sequence[Arrays], checkpoint: Path, *, steps: int, device: str, recipe: str
) -> tuple[Teacher, Tensor]:
    """The teacher, and the stock voice's envelopes."""
    aligned = [pair for pair in pairs if np.isfinite(pair["cost"])]
    if sum(len(pair["heard"]) for pair in aligned) < LEAST_STEPS:
        raise StreamSamError("too little speech has a transcript that fits it, so no teacher can be trained")
    worst = np.percentile([pair["cost"] for pair in aligned], KEPT_PERCENT)
    heard, features = (
        torch.from_numpy(np.concatenate([pair[name] for pair in aligned if pair["cost"] <= worst])).to(device)
        for name in ("heard", "features")
    )
    features, teacher = features.float(), Teacher().to(device)
    features[:, LOG_PITCH] += TRAINED_LOG_PITCH - features[:, LOG_PITCH].mean()  # as the engine expects
    teacher.standardise_like(heard[:SAMPLED_STEPS], slice(PAIRED))
    teacher.feature_mean[:], teacher.feature_std[:] = features.mean(0), features.std(0) + 1e-3
    teacher.feature_std[ENVELOPE] = teacher.feature_std[ENVELOPE].mean()
    torch.nn.init.zeros_(teacher.first.weight[:, PAIRED:])
    targets = teacher.as_output(features).unflatten(0, (len(heard), 2))

    def output(inputs: Tensor) -> Tensor:
        with mixed_precision(device):
            return teacher(teacher.standardised(F.pad(inputs, (0, HEARD - PAIRED))), DROPOUT)

    def losses() -> dict[str, Tensor]:
        at = torch.randint(len(heard) - CROP_STEPS, (BATCH, 1)) + torch.arange(CROP_STEPS)
        return {"sound": feature_distance(output(heard[at]), targets[at].flatten(1, 2))}

    fit(teacher, losses, checkpoint, steps=steps, rate=1.5e-3, decay=0.1, recipe=recipe)
    with torch.no_grad():
        said = output(heard[None, :SAMPLED_STEPS])[0]
        voiced = teacher.features(said)[:, VOICING, None].clamp(0, 1)
        teacher.usual[:] = (said * voiced).sum(0) / (voiced.sum() + 1e-6)
    return teacher, features[:SAMPLED_STEPS, ENVELOPE]
