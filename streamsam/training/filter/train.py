"""Fits the learned filter through the teachers, at as little cost to the words and the sound as it can."""

from pathlib import Path

import torch
from torch import Tensor

from streamsam.dsp.stft import NEPERS_PER_DB, STRIDE
from streamsam.engines.spectral.disguise import code_size
from streamsam.training.bank import Bank
from streamsam.training.features import Features, power_of
from streamsam.training.filter.data import HEARD, Crops, Requests
from streamsam.training.filter.loss import FilterLoss
from streamsam.training.filter.network import WIDTH, FilterNet, Reshaping
from streamsam.training.loop import fit
from streamsam.training.teachers import Teachers

WORDS = 10.0  # per cosine distance at strength 0.5; four times as much at 0, and a quarter at 1
SIZE = 0.003  # per dB² of change
FLUTTER = 0.015  # per dB² of change from one frame to the next


def train_filter(
    bank: Bank, crops: Crops, teachers: Teachers, folder: Path, *, steps: int, batch: int, recipe: str
) -> FilterNet:
    net = FilterNet(code_size(bank.heads)).to(bank.device)
    features, reshaping = Features().to(bank.device), Reshaping().to(bank.device)
    requests, loss = Requests(bank, len(crops.picks)), FilterLoss(teachers, bank)
    state = torch.zeros(batch, WIDTH, device=bank.device)

    def losses() -> dict[str, Tensor]:
        nonlocal state
        some = torch.randint(len(crops.picks), (batch,), device=bank.device)
        request, spectra = requests.draw(some), features.spectra(crops.sound[some])
        power = power_of(spectra)
        bands_db, shares = features.bands(power)
        # Half the crops start where another ended: a call outlasts any crop, and speakers change.
        carried = state.detach() * (torch.rand_like(state[:, :1]) < 0.5)
        gains, contrast, state = net(bands_db[:, ::STRIDE], request.code(), carried)
        change_db = reshaping(spectra, gains, contrast)
        factors = torch.exp(NEPERS_PER_DB * change_db)
        pooled, words = teachers.listen(features.sound(spectra * factors)[:, HEARD])
        parts = loss(crops.picks[some], request, teachers(crops.pooled[some]), teachers(pooled))

        care = 2.0 ** (1 - 2 * request.strength[:, None])
        louder_db = 10 * torch.log10(((power * factors.square()).sum(2) + 1e-12) / (power.sum(2) + 1e-12))
        louder = shares[..., 0] * shares.shape[1] * louder_db.square()
        parts["words"] = WORDS * (care.square() * (1 - (words * crops.words[some]).sum(2))).mean()
        parts["size"] = SIZE * (care * (change_db.square().mean(2) + louder)).mean()
        steps_db = torch.cat([gains, 8 * contrast], 2).diff(dim=1)
        parts["flutter"] = FLUTTER * (care * steps_db.square().mean(2)).mean()
        return parts

    fit(net, losses, folder / "filter.pt", steps=steps, rate=4e-3, decay=0.01, recipe=recipe)
    return net
