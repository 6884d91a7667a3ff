"""Sounds that are not speech. Under a voice the network must ignore them; alone, they must give silence."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from streamsam.dsp.samples import Samples
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ as RATE

Sound = np.ndarray  # mono, at RATE


def at_level(sound: Sound, level_db: float = 0.0) -> Sound:
    return sound * (10 ** (level_db / 20) / (sound.std() + 1e-9))


def coloured(sound: Sound, rng: Generator, amount: float, tilt: float = 0.0) -> Sound:
    """Through a random smooth filter, whose gain also follows the frequency to the power `tilt`."""
    size = fft.next_fast_len(len(sound), real=True)
    place = np.linspace(0, 1, size // 2 + 1, dtype=np.float32)
    curve = np.exp(np.interp(np.sqrt(place), np.linspace(0, 1, 10), rng.normal(0, amount, 10)))
    spectrum = fft.rfft(sound.astype(np.float32), size) * (curve * (place + 0.007) ** tilt).astype(np.float32)
    return fft.irfft(spectrum, size)[: len(sound)]


def background(length: int, rng: Generator, recordings: Sequence[Samples]) -> Sound:
    """`length` samples of a random kind, at 0 dB."""
    kind = rng.choice(["fan", "keys", "notes", "recording"], p=[0.42, 0.13, 0.1, 0.35])
    if kind == "recording" and recordings:
        recording = recordings[int(rng.integers(len(recordings)))]
        return at_level(np.resize(np.roll(recording, rng.integers(len(recording))), length))
    return at_level({"fan": _fan, "keys": _keys}.get(kind, _notes)(length, rng))


def _fan(length: int, rng: Generator) -> Sound:
    sound = at_level(coloured(rng.standard_normal(length, np.float32), rng, 0.7, rng.uniform(-1.3, 0.1)))
    if rng.random() < 0.35:
        period = rng.standard_normal(round(RATE / rng.uniform(45, 240)))
        sound += at_level(coloured(np.resize(period, length), rng, 1.0, -1.5), rng.uniform(-12, 12))
    return sound


def _keys(length: int, rng: Generator) -> Sound:
    strokes = np.zeros(length)
    places = rng.integers(length, size=1 + round(length / RATE * rng.uniform(2, 14)))
    strokes[places] = rng.lognormal(0, 0.6, len(places))
    decay = np.exp(-1 / (RATE * np.exp(rng.uniform(np.log(0.002), np.log(0.04)))))
    clicks = signal.lfilter([1], [1, -decay], strokes) + 0.002
    return coloured(clicks * rng.standard_normal(length), rng, 1.2, rng.uniform(-0.8, 0.3))


def _notes(length: int, rng: Generator) -> Sound:
    """A few instruments, each with a waveform, a register and a pace of its own."""
    time, sound = np.arange(length) / RATE, np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        harmonics = rng.lognormal(0, 0.8, 12) * np.arange(1, 13) ** -rng.uniform(0.5, 2.5)
        waveform = fft.irfft(np.append(0, harmonics), 1024)
        note, age = np.divmod(time, rng.uniform(0.12, 1.2))
        semitones = rng.integers(0, 15, int(note[-1]) + 1)[note.astype(int)]
        vibrato = rng.choice([0, 0.3]) * np.sin(2 * np.pi * rng.uniform(4, 7) * time)
        cycles = np.cumsum(2 ** (rng.uniform(6, 8.7) + (semitones + vibrato) / 12)) / RATE
        shape = np.minimum(1, age / rng.uniform(0.003, 0.08)) * np.exp(-age * rng.uniform(0, 8))
        sound += at_level(waveform[(cycles % 1 * 1024).astype(int)] * shape, rng.uniform(-8, 0))
    return coloured(sound, rng, 0.6)
