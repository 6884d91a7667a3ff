"""Three well-known voice changers, which the protection benchmark measures beside the presets."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import linalg, signal

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.api import Function
from streamsam.evaluation.judges.pitch import log_median_pitch
from streamsam.evaluation.material.cache import file_digest

NEUTRAL_HZ = 160.0
FORMANT_EXPONENT = 0.42  # formants move by the pitch's ratio to this power, as between men and women
MCADAMS_RANGE = (0.5, 0.9)
LPC_ORDER = 20
LPC_FRAME = 320


def mcadams(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    """Raise the angle of each frame's LPC poles to a power that is drawn for the clip."""
    power, hop = np.random.default_rng(seed).uniform(*MCADAMS_RANGE), LPC_FRAME // 2
    window = np.sqrt(signal.get_window("hann", LPC_FRAME))
    padded = np.pad(samples.astype(float), LPC_FRAME)
    out = np.zeros(len(padded))
    for start in range(0, len(padded) - LPC_FRAME, hop):
        frame = padded[start : start + LPC_FRAME] * window
        products = np.correlate(frame, frame, "full")[LPC_FRAME - 1 : LPC_FRAME + LPC_ORDER]
        products[0] = products[0] * (1 + 1e-7) + 1e-12  # keeps silence solvable
        inverse = np.append(1, -linalg.solve_toeplitz(products[:-1], products[1:]))
        poles = np.roots(inverse).astype(complex)
        angles = np.sign(poles.imag) * np.abs(np.angle(poles)) ** power
        moved = np.where(poles.imag == 0, poles, np.abs(poles) * np.exp(1j * angles))
        out[start : start + LPC_FRAME] += window * signal.lfilter(inverse, np.poly(moved).real, frame)
    return _as_loud_as(samples, out[LPC_FRAME:-LPC_FRAME])


def praat_change_gender(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    """Praat's "Change gender", to a median of 160 Hz with formants to match."""
    import parselmouth

    ratio = _pitch_ratio(samples)
    if ratio is None:
        return samples
    sound = parselmouth.Sound(np.pad(samples.astype(float), (0, SPEECH_RATE // 10)), SPEECH_RATE)
    parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({seed})")
    changed = parselmouth.praat.call(
        sound, "Change gender", 60, 500, ratio**FORMANT_EXPONENT, NEUTRAL_HZ, 1, 1
    )
    return _as_loud_as(samples, changed.values[0, : len(samples)])


def pitch_shift(samples: Samples, labels: Mapping[str, str], seed: int) -> Samples:
    """Move the whole spectrum, formants included, until the median pitch is 160 Hz."""
    import torch
    from torchaudio.functional import phase_vocoder

    ratio, size, hop = _pitch_ratio(samples), 512, 128
    if ratio is None:
        return samples
    window = torch.hann_window(size)
    frames = torch.stft(
        torch.from_numpy(np.pad(samples, (0, size))), size, hop, window=window, return_complex=True
    )
    slower = phase_vocoder(frames, 1 / ratio, torch.linspace(0, np.pi * hop, size // 2 + 1)[:, None])
    stretched = torch.istft(slower, size, hop, window=window).numpy()
    return _as_loud_as(samples, signal.resample(stretched, round(len(stretched) / ratio))[: len(samples)])


def _pitch_ratio(samples: Samples) -> float | None:
    log_pitch = float(log_median_pitch(samples)[0])
    return None if np.isnan(log_pitch) else NEUTRAL_HZ / np.exp(log_pitch)


def _as_loud_as(original: Samples, changed: np.ndarray) -> Samples:
    changed = changed * original.std() / (changed.std() + 1e-12)
    return (changed / max(1.0, np.abs(changed).max())).astype(np.float32)


_VERSION = file_digest(Path(__file__))
BASELINES = {
    "mcadams": Function(mcadams, "McAdams", ("gender", "identity"), shifts=True, version=_VERSION),
    "praat": Function(
        praat_change_gender, "Praat's Change gender", ("gender",), shifts=True, version=_VERSION
    ),
    "pitch": Function(pitch_shift, "plain pitch shift", ("gender",), shifts=True, version=_VERSION),
}
