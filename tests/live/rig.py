"""What the tests of calls share: a voice whose raw form is unmistakable, and a session in a thread."""

import threading
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache

import numpy as np
import pytest

from streamsam.live.control.client import Client
from streamsam.live.control.config import Config
from streamsam.live.session import LiveSession
from streamsam.settings import Settings
from tests import voices
from tests.rigs.sound_server import RATE, missing, wait_for
from tests.toy_preset import toy_preset

PILOT_HZ = 12_000  # no engine passes anything above 8 kHz, so this tone marks the raw microphone
PITCH_HZ = 100.0
FRAME = RATE // 200

with toy_preset():
    TOY = Settings(preset="toy")
UNGUARDED = Config(settings=TOY, guard=False)


def needs(kind):
    """A parameter that skips where this kind of server is not installed."""
    skip = pytest.mark.skipif(bool(missing(kind)), reason=str(missing(kind)))
    return pytest.param(kind, marks=[skip, pytest.mark.slow])


def marked(samples):
    return (samples + 0.1 * np.cos(2 * np.pi * PILOT_HZ * np.arange(len(samples)) / RATE)).astype(np.float32)


@cache
def voice():
    return marked(voices.vowels(2.0, pitch_hz=PITCH_HZ, sample_rate=RATE))


def raw_ms(samples):
    """How much of the sound carries the pilot, to within 5 ms."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    probe = np.hanning(FRAME) * np.exp(2j * np.pi * PILOT_HZ * np.arange(FRAME) / RATE) * 4 / FRAME
    return 5 * int((np.abs(frames @ probe) > 0.025).sum())


def is_silent(samples):
    return np.abs(samples).max(initial=0) < 1e-4


def is_masked(samples):
    """Loud, and unlike `voice()` by three marks, since a filter alone would remove the pilot."""
    if samples.std() <= 0.01 or raw_ms(samples):
        return False
    return abs(pitch_hz(samples) / PITCH_HZ - 1) > 0.15 and likeness(samples) < 0.5


def likeness(samples):
    """The correlation with the stretch of the looped `voice()` that fits best, leaving out the pilot."""
    length = len(voice())
    reference, samples = np.fft.rfft(voice()), samples[:length]
    reference[8000 * length // RATE :] = 0
    products = np.fft.irfft(reference * np.conj(np.fft.rfft(samples, length)))
    window = np.conj(np.fft.rfft(np.ones(len(samples)), length))
    energies = np.fft.irfft(np.fft.rfft(np.fft.irfft(reference) ** 2) * window)
    return float((np.abs(products) / np.sqrt(energies * (samples @ samples))).max())


def strongest_hz(samples):
    return float(np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples))


def is_raw(samples):
    return raw_ms(samples) > 0.5 * 1000 * len(samples) / RATE


def hears(recorder, test, seconds=0.25):
    """Wait until a stretch of what it records passes `test`, and return that stretch."""
    (sound,) = wait_for(lambda: test(sound := recorder.next(seconds)) and [sound], test.__name__)
    return sound


def pitch_hz(samples):
    frames = samples[: len(samples) // 2400 * 2400].reshape(-1, 2400)
    frames = frames[frames.std(axis=1) > 0.7 * samples.std()] * np.hanning(2400)
    correlations = np.fft.irfft(np.abs(np.fft.rfft(frames, 4800)) ** 2)
    return float(np.median(RATE / (160 + correlations[:, 160:700].argmax(axis=1))))


def status_when(test, what="a status"):
    try:
        return wait_for(lambda: test(status := Client().status()) and status, what)
    except TimeoutError as error:
        error.add_note(f"The status is now: {Client().status()}")
        raise


def fault_name(status):
    return status.fault and status.fault.name


def start_toy(server, *flags):
    """`streamsam live` in a process of its own."""
    return server.start_live("--preset", "toy", *flags, module="tests.toy_preset")


def ours(server):
    """StreamSAM's modules in the server, as {index: line}."""
    lines = server.pactl("list", "short", "modules").splitlines()
    return {line.split()[0]: line.strip() for line in lines if "name=streamsam" in line}


def recording(server, source):
    """The streams that record `source`."""
    with server.connect() as pulse:
        indices = [item.index for item in pulse.source_list() if item.name == source]
        return [stream for stream in pulse.source_output_list() if stream.source in indices]


@contextmanager
def running(config=None, **options):
    """A session like that of `streamsam live`, which a test can give another engine or sound system."""
    session, started, ended = LiveSession(config or Config(settings=TOY), **options), Future(), Future()

    def run():
        try:
            with session:
                started.set_result(None)
                while not session.stopping:
                    session.tick()
        except Exception as error:
            (ended if started.done() else started).set_exception(error)
        else:
            ended.set_result(None)

    threading.Thread(target=run, daemon=True).start()
    started.result(300)
    try:
        yield Client()
    finally:
        session.stop()
        ended.result(30)
