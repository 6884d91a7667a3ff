"""Synthetic rooms, noise and music, to put speech in harder conditions than a corpus has."""

import numpy as np
from scipy import fft, signal

from streamsam.dsp.samples import SPEECH_RATE, Samples

BELOW_SPEECH_DB = 12
REVERBERATION_S = (0.3, 0.7)  # to fall by 60 dB
DIRECT_ABOVE_ECHO_DB = (0, 6)
FIRST_ECHO = SPEECH_RATE // 200
NOISE_SLOPES = (0.5, 1.0)  # of amplitude against frequency: from pink noise to a fan's rumble
BEATS_S = (0.3, 0.6)
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])  # semitones
HARMONICS = np.arange(1, 7)


def surrounded(speech: Samples, rng: np.random.Generator) -> Samples:
    """`speech` in a room, in noise or over music, one of them at random."""
    kind = rng.integers(3)
    if kind == 0:
        mixed = in_a_room(speech, rng)
    else:
        background = (noise if kind == 1 else music)(len(speech), rng)
        mixed = speech + background * (speech.std() / background.std() * 10 ** (-BELOW_SPEECH_DB / 20))
    return (mixed / max(1.0, np.abs(mixed).max())).astype(np.float32)


def in_a_room(speech: Samples, rng: np.random.Generator) -> np.ndarray:
    length = round(rng.uniform(*REVERBERATION_S) * SPEECH_RATE)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response[:FIRST_ECHO] = 0
    response *= 10 ** (-rng.uniform(*DIRECT_ABOVE_ECHO_DB) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(speech, response / np.linalg.norm(response))[: len(speech)]


def noise(length: int, rng: np.random.Generator) -> np.ndarray:
    size = fft.next_fast_len(length, real=True)
    hertz = fft.rfftfreq(size, 1 / SPEECH_RATE)
    shape = (hertz > 50) * np.maximum(hertz, 150) ** -rng.uniform(*NOISE_SLOPES)
    return fft.irfft(fft.rfft(rng.standard_normal(size)) * shape, size)[:length]


def music(length: int, rng: np.random.Generator) -> np.ndarray:
    """On each beat a bass note, a triad, a melody note and a tap."""
    time = np.arange(round(rng.uniform(*BEATS_S) * SPEECH_RATE)) / SPEECH_RATE
    key_hz = 110 * 2 ** rng.uniform(0, 1)
    beats: list[np.ndarray] = []
    while len(beats) * len(time) < length:
        root = rng.integers(len(SCALE))
        degrees = np.array([root - 7, root, root + 2, root + 4, rng.integers(7, 14)])
        notes_hz = key_hz * 2 ** (degrees // len(SCALE) + SCALE[degrees % len(SCALE)] / 12)
        partials = np.sin(2 * np.pi * np.multiply.outer(np.outer(notes_hz, HARMONICS), time))
        chord = partials.sum(axis=0).T @ (1 / HARMONICS) * np.exp(-3 * time) * np.minimum(1, 100 * time)
        beats.append(chord + rng.standard_normal(len(time)) * np.exp(-60 * time))
    return np.concatenate(beats)[:length]
