"""A copy of the vocoder that passes gradients, and gives power spectra in place of sound."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines.revoice.features import (
    APERIODICITY,
    APERIODICITY_HZ,
    ENVELOPE,
    LOG_PITCH,
    TOP_HZ,
    VOICING,
    interpolation,
)
from streamsam.engines.revoice.voices import FORMANT_SCALE, PITCH_HZ, TRAINED_LOG_PITCH
from streamsam.training.features import power_of
from streamsam.training.revoice.spectra import BIN_HZ, FRAME, Draws, spectra

_POINTS = torch.arange(ENVELOPE.stop)
_POINTS_PER_LOG = (ENVELOPE.stop - 1) / np.log1p(TOP_HZ / 700)
_NOISE_CURVES = torch.tensor(interpolation(np.array([0, *APERIODICITY_HZ, TOP_HZ]), BIN_HZ.numpy())[:-1])


def spoken(features: Tensor) -> Tensor:
    """(batch, frames, 84) -> (batch, frames, BINS), each in a random voice. Pitch has no gradient."""
    draw, bin_hz, points = Draws(features), BIN_HZ.to(features), _POINTS.to(features)
    with torch.no_grad():
        place = draw.uniform(0, 1)
        usual_hz = PITCH_HZ[0] * (PITCH_HZ[1] / PITCH_HZ[0]) ** place[:, 0]
        pulses = _pulses(usual_hz * torch.exp(1.15 * (features[..., LOG_PITCH] - TRAINED_LOG_PITCH)))
        pulses, noise = power_of(spectra(pulses)), power_of(spectra(torch.randn_like(pulses)))
        scale = FORMANT_SCALE[0] + (FORMANT_SCALE[1] - FORMANT_SCALE[0]) * place + draw.uniform(-0.035, 0.035)
        bin_points = _POINTS_PER_LOG * torch.log1p(bin_hz / scale / 700)
        to_bins = (1 - (bin_points - points[:, None]).abs()).clamp(min=0)
        ripples = (draw.uniform(-0.58, 0.58) * torch.cos(torch.pi * n * bin_points / 80) for n in range(1, 5))
        timbre, curves = sum(ripples), _NOISE_CURVES.to(features)
        breath = 10 ** ((features[..., APERIODICITY].clamp(max=-0.6) @ curves[1:] - 60 * curves[0]) / 10)
    periodic = torch.sigmoid(14 * (features[..., VOICING, None] - 0.5)) * (1 - breath)
    envelope = F.pad(torch.exp(features[..., ENVELOPE].clamp(max=4) @ to_bins + timbre), (0, 0, 1, 1))
    envelope = 0.66 * envelope[:, 1:-1] + 0.17 * (envelope[:, :-2] + envelope[:, 2:])  # as a window blurs it
    hiss = draw.gain(-85, -55) ** 2 / (1 + bin_hz / 500) * noise.flip(1)  # so faint detail carries nothing
    return envelope * (periodic * pulses + (1 - periodic) * noise) + hiss


def _pulses(pitch_hz: Tensor) -> Tensor:
    """A pitch for each frame -> equal harmonics of it, with a power of 1, by the Dirichlet kernel."""
    pitch_hz = F.interpolate(pitch_hz.clamp(55, 500)[:, None], scale_factor=FRAME, mode="linear")[:, 0]
    angle = (torch.pi * ((pitch_hz.double() / SPEECH_RATE).cumsum(1) % 1 - 0.5)).float()
    angle, harmonics = torch.where(angle.abs() < 1e-5, 1e-5, angle), (7900 / pitch_hz).floor()
    return (torch.sin((2 * harmonics + 1) * angle) / torch.sin(angle) - 1) * (2 * harmonics).rsqrt()
