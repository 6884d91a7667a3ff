"""Tries to undo a voice shift before the speaker encoder listens.

Whoever knows that pitch and formants were moved, but not from where, can move them back to several
likely voices and take the best match.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import fft, signal

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.evaluation.judges.encoders import speaker_embeddings
from streamsam.evaluation.judges.pitch import log_median_pitch

CANDIDATES_HZ = (100, 125, 185, 225)
# How the shift ties formants to pitch. It is public, so an attacker knows it.
NEUTRAL_HZ, REGISTER_WIDTH, FORMANT_STEP, OWN_FORMANT_STEP = 160.0, 0.2, 0.085, 0.12
RATIO_RANGE = (0.5, 2.0)
FRAME, HOP = 512, 128
ENVELOPE_TERMS = 30  # of the cepstrum; the harmonics of any voice lie beyond
LARGEST_GAIN = np.log(10)


def candidate_embeddings(segments: Sequence[Samples], weights: Path, device: str) -> np.ndarray:
    """Shape (segments, 1 + candidates, 256). The first is of the sound as it came."""
    sounds = [x for segment in segments for x in (segment, *candidates(segment))]
    return speaker_embeddings(sounds, weights, device).reshape(len(segments), 1 + len(CANDIDATES_HZ), -1)


def candidates(samples: Samples) -> list[Samples]:
    heard_hz = float(np.exp(np.nan_to_num(log_median_pitch(samples)[0], nan=np.log(NEUTRAL_HZ))))
    heard_size = _size(heard_hz, FORMANT_STEP)
    return [
        _moved(samples, float(np.clip(hz / heard_hz, *RATIO_RANGE)), _size(hz, OWN_FORMANT_STEP) / heard_size)
        for hz in CANDIDATES_HZ
    ]


def _size(pitch_hz: float, step: float) -> float:
    return float(np.exp(step * np.tanh(np.log(pitch_hz / NEUTRAL_HZ) / REGISTER_WIDTH)))


def _moved(samples: Samples, pitch_ratio: float, formant_ratio: float) -> Samples:
    """Resampling moves the whole spectrum, and the pace; then the envelope is put where it belongs."""
    faster = signal.resample_poly(samples, 50, round(50 * pitch_ratio))
    transform = signal.ShortTimeFFT(signal.get_window("hann", FRAME), HOP, SPEECH_RATE)
    spectrum = transform.stft(np.pad(faster, (0, max(0, FRAME - len(faster)))))
    cepstrum = fft.dct(np.log(np.abs(spectrum) + 1e-7), axis=0, norm="ortho")[:ENVELOPE_TERMS]
    envelope = fft.idct(cepstrum, n=len(spectrum), axis=0, norm="ortho")
    sources = np.minimum(np.arange(len(spectrum)) * pitch_ratio / formant_ratio, len(spectrum) - 1)
    gain = np.minimum(envelope[sources.round().astype(int)] - envelope, LARGEST_GAIN)
    return transform.istft(spectrum * np.exp(gain))[: len(faster)].astype(np.float32)
