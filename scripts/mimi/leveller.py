"""The start of Mimi's step: brings any microphone's sound to the level and bandwidth that the head knows."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.engines.revoice.graphs import MIMI_HOP as HOP

TARGET_DB = -18.0  # of the loudest recent hop
FLOOR_DB = -50.0  # a sound that stays below this is not raised all the way
BANDWIDTH_HZ = 7_600  # training speech is sampled at 16 kHz
OFFSET_HOPS, RECENT_HOPS, TAPS = 8, 75, 25
_PARTS = [TAPS - 1, OFFSET_HOPS - 1, RECENT_HOPS]  # the last samples, offsets, and levels above the floor
STATE = sum(_PARTS)

# A loud hop counts for less as it ages: slowly at first, so that a sentence keeps one gain, and then fast,
# so that a quiet speaker is heard soon after a loud one or a bang.
_FADING_DB = 6 * (torch.arange(RECENT_HOPS).flip(0) * HOP / SAMPLE_RATE_HZ) ** 2
_SINC = np.sinc((np.arange(TAPS) - TAPS // 2) * 2 * BANDWIDTH_HZ / SAMPLE_RATE_HZ) * np.kaiser(TAPS, 5)
_LOW_PASS = torch.tensor(_SINC / _SINC.sum()).float()[None, None]
_GLIDE = (torch.arange(1, HOP + 1) / 96).clamp(max=1)  # quick, since a loud onset must not get the old gain


def levelled(sound: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """(streams, hops * HOP) -> the same, and the next state."""
    tail, offsets, levels_db = state.split(_PARTS, 1)
    sound = torch.cat([tail, sound], 1)
    hops = F.conv1d(sound[:, None], _LOW_PASS).reshape(sound.shape[0], -1, HOP)
    offsets = torch.cat([offsets, hops.mean(2)], 1)
    hops = hops - F.avg_pool1d(offsets[:, None], OFFSET_HOPS, 1).mT

    levels_db = torch.cat([levels_db, 10 * torch.log10(hops.square().mean(2).clamp(min=1e-12)) - FLOOR_DB], 1)
    windows = torch.arange(hops.shape[1] + 1)[:, None] + torch.arange(
        RECENT_HOPS
    )  # from the hop before these
    recent_db = (levels_db[:, windows] - _FADING_DB).amax(2, keepdim=True).clamp(min=0) + FLOOR_DB
    gains = 10 ** ((TARGET_DB - recent_db) / 20)
    hops = hops * (gains[:, :-1] + (gains[:, 1:] - gains[:, :-1]) * _GLIDE)
    kept = [past[:, -size:] for past, size in zip((sound, offsets, levels_db), _PARTS, strict=True)]
    return hops.clamp(-1, 1).flatten(1), torch.cat(kept, 1)
