"""Pairs a person's clip with the features of the trained voice saying the same words at the same times."""

import numpy as np
import soxr

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.respeak.stock_voice import StockVoice
from streamsam.engines.revoice.features import (
    ENVELOPE_HZ,
    LOG_PITCH,
    SILENCE,
    SILENT_POWER,
    TOP_HZ,
    Features,
    interpolation,
)
from streamsam.training.revoice.data.alignment import warped
from streamsam.training.revoice.networks.teacher_and_head import PAIRED
from streamsam.training.revoice.networks.teacher_input import OfflineEncoders
from streamsam.training.revoice.spectra import LEVEL
from streamsam.training.revoice.work import MAX_SECONDS, Arrays, read_sound

ANALYSIS_RATE = 2 * TOP_HZ  # at which WORLD codes the aperiodicity in two bands


def analyse(sound: Samples) -> Features:
    """WORLD's analysis of a clean voice at ANALYSIS_RATE."""
    import pyworld

    wave = sound.astype(np.float64)
    rough, times = pyworld.dio(wave, ANALYSIS_RATE, 60, 450, frame_period=10, allowed_range=0.2, speed=4)
    pitch = pyworld.stonemask(wave, rough, times, ANALYSIS_RATE)
    power, noise = (step(wave, pitch, times, ANALYSIS_RATE) for step in (pyworld.cheaptrick, pyworld.d4c))
    voiced = (pitch > 0) & (noise[:, 0] < 0.5)
    log_pitch = np.full(len(times), SILENCE[LOG_PITCH])
    if voiced.any():
        log_pitch = np.interp(times, times[voiced], np.log(pitch[voiced]))
    shares = interpolation(ENVELOPE_HZ, np.linspace(0, TOP_HZ, power.shape[1]))
    envelope = np.log(power + SILENT_POWER) @ (shares / shares.sum(axis=1, keepdims=True)).T
    return np.column_stack([envelope, pyworld.code_aperiodicity(noise, ANALYSIS_RATE), log_pitch, voiced])


def make_pair(clip: Clip, voice: StockVoice, encoders: OfflineEncoders) -> Arrays:
    """What is `heard` in the clip, the `features` for it, and the `cost` of aligning the two."""
    text = clip.text or ""
    said = voice.speak(f"{text.capitalize()}." if text.isupper() else text, ANALYSIS_RATE, stretch=1.0)
    said = np.pad(said, ANALYSIS_RATE // 10)
    said *= LEVEL / (said.std() + 1e-6)
    sound = read_sound(clip.path, SPEECH_RATE)
    heard = encoders(sound)[:, :PAIRED].cpu().numpy()
    reading = soxr.resample(said, ANALYSIS_RATE, SPEECH_RATE)[: MAX_SECONDS * SPEECH_RATE]
    reading_heard = encoders(reading)[:, :PAIRED].cpu().numpy()
    features, cost = warped(sound, heard, reading_heard, analyse(said))
    return {
        "heard": heard.astype(np.float16),
        "features": features.astype(np.float16),
        "cost": np.array(cost),
    }
