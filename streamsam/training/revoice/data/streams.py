"""Joins clips into waveforms that sound like calls, for Mimi: speakers, pauses, rooms and microphones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ as RATE
from streamsam.training.revoice.data.backgrounds import Sound, at_level, background, coloured

HOP, STEP = RATE // 25, RATE // 50  # of Mimi, and of the tape
PAUSES_HOPS = {0: 0.5, 2: 0.2, 8: 0.15, 30: 0.1, 80: 0.05}  # before a clip, and their chances
NO_CLIP = -1


@dataclass(frozen=True)
class Stream:
    heard: Samples  # at RATE, in whole hops
    clean: Samples  # the speech alone, at SPEECH_RATE, each clip with a deviation of 1
    clips: np.ndarray  # for each step, which of the clips is spoken, or NO_CLIP
    places: np.ndarray  # for each step, how many steps into its clip it was before the speed changed


def make_stream(clips: Sequence[Samples], rng: Generator, recordings: Sequence[Samples]) -> Stream:
    """`clips` are at RATE, and `recordings` hold no speech."""
    spoiled, sounds, cleans, numbers, places = rng.random() < 0.5, [], [], [], []
    for number, clip in enumerate(clips):
        hops = rng.choice(list(PAUSES_HOPS), p=list(PAUSES_HOPS.values()))
        gap = np.zeros(hops * HOP)
        if rng.random() < 0.12:
            gap = background(int(rng.integers(30, 110)) * HOP, rng, recordings)
            gap *= 10 ** (rng.uniform(-25, 3) / 20)
        # Pitch and formants move with the speed: a new speaker, saying the same.
        speed = round(np.exp(rng.uniform(-0.17, 0.17)), 2) if rng.random() < 0.5 else 1.0
        clip = soxr.resample(clip, RATE * speed, RATE)
        clip = clip[: len(clip) // HOP * HOP]
        voice = whispered(clip, rng) if rng.random() < 0.04 else clip
        sounds += [gap, at_level(voice, rng.normal(0, 3 if spoiled else 5))]
        cleans += [0 * gap, at_level(clip)]
        numbers += [np.full(len(gap) // STEP, NO_CLIP), np.full(len(clip) // STEP, number)]
        places += [np.zeros(len(gap) // STEP), speed * np.arange(len(clip) // STEP)]
    sound = np.concatenate(sounds)
    if spoiled:
        sound = _through_microphone(_in_surroundings(sound, rng, recordings), rng)
    sound = at_level(sound, rng.uniform(-54, -12)) + rng.standard_normal(len(sound)) * 1e-5
    clean = soxr.resample(np.concatenate(cleans, dtype=np.float32), RATE, SPEECH_RATE)
    return Stream(
        sound.clip(-1, 1).astype(np.float32), clean, np.concatenate(numbers), np.concatenate(places)
    )


def whispered(sound: Sound, rng: Generator) -> Sound:
    """Noise through the voice's envelope, without its lowest frequencies."""
    hz, _, spectra = signal.stft(sound, RATE, nperseg=512, noverlap=384)
    cepstra = fft.dct(np.log(np.abs(spectra) + 1e-6), axis=0)
    cepstra[42:] = 0  # the harmonics
    low_cut = 1 / (1 + (rng.uniform(400, 900) / (hz + 1)) ** 2)
    envelope = np.exp(fft.idct(cepstra, axis=0)) * low_cut[:, None]
    noise = signal.stft(rng.standard_normal(len(sound)), nperseg=512, noverlap=384)[2]
    return signal.istft(envelope * noise, nperseg=512, noverlap=384)[1][: len(sound)]


def _in_surroundings(sound: Sound, rng: Generator, recordings: Sequence[Samples]) -> Sound:
    if rng.random() < 0.35:
        room = rng.standard_normal(RATE // 2) * 10 ** (
            -3 * np.arange(RATE // 2) / RATE / rng.uniform(0.1, 0.7)
        )
        room[:60] = 0
        room *= 10 ** (rng.uniform(-15, 3) / 20) / np.linalg.norm(room)
        room[0] = 1
        sound = signal.oaconvolve(sound, room)[: len(sound)]
    sound = at_level(sound)
    if rng.random() < 0.7:
        sound = sound + background(len(sound), rng, recordings) * 10 ** (rng.uniform(-30, -7) / 20)
    if rng.random() < 0.08:
        babble = np.sum([np.roll(sound, rng.integers(len(sound)))[::-1] for _ in range(5)], axis=0)
        sound = sound + at_level(babble, rng.uniform(-28, -14))
    return sound


def _through_microphone(sound: Sound, rng: Generator) -> Sound:
    sound = at_level(coloured(sound, rng, rng.uniform(0, 0.5)))
    if rng.random() < 0.15:
        band = [rng.uniform(80, 300), rng.uniform(3400, 7000)]
        sound = signal.sosfilt(signal.butter(6, band, "band", fs=RATE, output="sos"), sound)
    if rng.random() < 0.12:  # another program's gain control
        power = signal.lfilter([1 / 4000], [1, 1 / 4000 - 1], sound**2)
        sound = sound * (power + 0.02) ** -rng.uniform(0.15, 0.4)
    if rng.random() < 0.08:
        sound = at_level(sound).clip(-(limit := rng.uniform(1.5, 4)), limit)
    return sound
