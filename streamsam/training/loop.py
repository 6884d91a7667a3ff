"""The training loop that all networks share: schedule, progress, and a checkpoint to resume from."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from streamsam.errors import StreamSamError
from streamsam.training.checkpoint import read_checkpoint, write_checkpoint

CHECKPOINT_VERSION = 1
SAVE_EVERY_S = 20.0


def fit(
    net: nn.Module, losses: Callable[[], dict[str, Tensor]], checkpoint: Path, *,
    steps: int, rate: float, decay: float, recipe: str,
) -> None:  # fmt: skip
    """Minimise the sum of `losses()`. `recipe` names the data and options that a checkpoint must match."""
    learned = [p for p in net.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(learned, rate, weight_decay=decay, fused=True)
    done = 0
    if checkpoint.exists():
        saved = read_checkpoint(checkpoint, CHECKPOINT_VERSION)
        if (saved["recipe"], saved["steps"]) != (recipe, steps):
            raise StreamSamError(f"{checkpoint} is from other data or options; choose another --out folder")
        net.load_state_dict(saved["net"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
        torch.manual_seed(torch.initial_seed() + done)  # or the first batches would come again
    net.train()
    saved_at, shown = time.monotonic(), dict[str, Tensor]()
    for step in tqdm(range(done, steps), checkpoint.stem, steps, initial=done, disable=None):
        for group in optimiser.param_groups:
            group["lr"] = rate * min(20 * (step + 1) / steps, 1.0, 1.5 * (1 - step / steps))
        parts = losses()
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimiser.step()
        shown = {name: shown.get(name, part).lerp(part, 0.05).detach() for name, part in parts.items()}
        if step + 1 == steps or time.monotonic() - saved_at > SAVE_EVERY_S:
            if not all(part.isfinite() for part in parts.values()):
                raise StreamSamError(f"training diverged at step {step + 1}; try another --seed")
            state = {"done": step + 1, "net": net.state_dict(), "optimiser": optimiser.state_dict()}
            write_checkpoint(checkpoint, CHECKPOINT_VERSION, recipe=recipe, steps=steps, **state)
            saved_at = time.monotonic()
            summary = ", ".join(f"{name} {part:.3f}" for name, part in shown.items())
            tqdm.write(f"{checkpoint.stem} {step + 1}/{steps}: {summary}", file=sys.stderr)
    net.eval()
