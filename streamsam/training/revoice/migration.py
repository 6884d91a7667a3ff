"""Reads the teacher and the head of version 1, from a weights folder or from a stopped run's checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from streamsam.engines.revoice.features import FEATURES

# That head answered 7 frames late. These of its four frames are nearest to those wanted at 6 and at 2.
_NEAREST_FRAMES = ([1, 2, 3, 3], [3, 3, 3, 3])


def stopped_head(work: Path) -> Mapping[str, Tensor] | None:
    """The newest head that a run of version 1 left in its folder. Its pairs need no change."""
    newest = max(work.glob("head-*.pt"), key=lambda file: file.stat().st_mtime_ns, default=None)
    return torch.load(newest, map_location="cpu", weights_only=True)["net"] if newest else None


def upgraded(stored: Mapping[str, Tensor], fresh: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """`stored` in today's layout. What it lacks comes from `fresh`, the weights of an untrained network."""
    weights = dict(stored)
    if "content_axes" in weights:  # a teacher with fewer inputs: the new ones start with no weight
        del weights["content_axes"]
        known = len(weights["input_mean"])
        for name in ("input_mean", "input_std"):
            weights[name] = torch.cat([weights[name], fresh[name][known:].cpu()])
        extra = len(fresh["input_mean"]) - known
        weights["first.weight"] = torch.nn.functional.pad(weights["first.weight"], (0, extra))
    if "content.weight" in weights:  # a head with one look-ahead
        weights["lateness"] = fresh["lateness"]
        for part in ("weight", "bias"):
            del weights[f"content.{part}"]
            frames = weights.pop(f"out.{part}").unflatten(0, (-1, FEATURES))
            weights |= {f"outs.{n}.{part}": frames[at].flatten(0, 1) for n, at in enumerate(_NEAREST_FRAMES)}
            weights[f"guess.{part}"] = fresh[f"guess.{part}"]
    return weights
