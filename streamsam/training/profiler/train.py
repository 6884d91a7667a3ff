"""Fits the profiler."""

from pathlib import Path

from torch import Tensor
from torch.nn import functional as F

from streamsam.runtime.model import head_spans
from streamsam.training.augment import augment
from streamsam.training.bank import Bank
from streamsam.training.features import Features
from streamsam.training.loop import fit
from streamsam.training.profiler.network import ProfilerNet

SETTLING = 20  # frames after which a fresh state should agree with one that has run all along
STEADY = 0.03
DISTIL = 2.0


def train_profiler(
    bank: Bank, taught: Tensor | None, folder: Path, *, steps: int, batch: int, recipe: str
) -> ProfilerNet:
    """`taught` holds the teachers' logits for each clip, or zeros."""
    net, features = ProfilerNet(bank.heads).to(bank.device), Features().to(bank.device)

    def losses() -> dict[str, Tensor]:
        picks, sound = bank.draw(batch, coded_share=0.4)
        bands_db, shares = features(augment(sound, 0.5))
        logits = net(bands_db)
        answer = (shares * logits).sum(1)
        parts = bank.head_losses(answer[None], picks)
        if taught is not None:  # teachers have an opinion on every head, also where a clip has no label
            heard = taught[picks].any(1, keepdim=True)
            for name, span in head_spans(bank.heads).items():
                said, wanted = answer[:, span].log_softmax(1), taught[picks, span].softmax(1)
                gaps = heard * F.kl_div(said, wanted, reduction="none")
                parts[name] = parts[name] + DISTIL * gaps.sum(1).mean()
        # The attack works on one frame of one carried state, and must reach a listener who joins later
        # and averages many frames. So the memory is kept short, and no single frame may outvote the rest.
        start, some = logits.shape[1] - 2 * SETTLING, slice(1 + batch // 4)
        late = net(bands_db[some, start:])[:, SETTLING:]
        parts["memory"] = F.mse_loss(late, logits[some, start + SETTLING :])
        parts["steady"] = STEADY * (shares * (logits - answer[:, None]).square()).sum(1).mean()
        return parts

    fit(net, losses, folder / "profiler.pt", steps=steps, rate=3e-3, decay=0.05, recipe=recipe)
    return net
