"""The masking paper's 256/128 magnitudes, our normalisation of them, and the way back to sound by PGHI."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from streamsam.dsp.pghi import integrate
from streamsam.dsp.samples import Floats, Samples

WINDOW = 256
HOP = 128
BINS = WINDOW // 2 + 1
RANGE_DB = 80.0  # below the clip's loudest bin
BOUND = 3.0  # the paper's clipping range, in the clip's deviations

_HANN = torch.hann_window(WINDOW)


@dataclass(frozen=True)
class Spectrogram:
    db: Tensor  # (frames, BINS)
    features: Tensor  # what the models read: dB less the clip's mean, over its deviation, within ±BOUND
    deviation_db: float
    length: int

    @classmethod
    def of(cls, sound: Samples) -> "Spectrogram":
        frames = torch.stft(
            torch.from_numpy(sound), WINDOW, HOP, window=_HANN, pad_mode="constant", return_complex=True
        )
        db = 20 * torch.log10(frames.T.abs() + 1e-10)
        floored = db.clamp(min=db.max() - RANGE_DB)
        deviation = max(float(floored.std()), 1e-3)
        return cls(db, ((floored - floored.mean()) / deviation).clamp(-BOUND, BOUND), deviation, len(sound))

    def rebuild(self, features: Tensor) -> Samples:
        """The sound of these magnitudes, each moved as far as its feature has. No phase is kept."""
        logs = (self.db + self.deviation_db * (features - self.features)).contiguous() * (np.log(10) / 20)
        phases = _phases(np.pad(logs.double().numpy(), ((1, 1), (0, 0)), "edge"))
        spectra = torch.polar(logs.exp(), torch.from_numpy(phases))
        return torch.istft(spectra.T, WINDOW, HOP, window=_HANN, length=self.length).numpy()


def _phases(logs: Floats) -> Floats:
    """For all frames but the first and the last."""
    phases, phase = np.empty((len(logs) - 2, BINS), np.float32), np.zeros(BINS)
    for n in range(len(phases)):
        integrate(logs[n : n + 3], phase, HOP, look_ahead=True)
        phases[n] = phase
    return phases
