"""A conversation in two synthesised voices."""

from functools import cache

import av
import numpy as np
from scipy import signal

from streamsam.speech.turns import Turn
from tests.voices import sample

RATE = 16_000


@cache
def voice(person):
    """The bundled sample, and for person 2 the same as a much larger speaker would say it."""
    return sample() if person == 1 else signal.resample_poly(sample(), 29, 20).astype(np.float32)


def conversation(lengths=(4.0, 4.5, 3.5, 4.0), gap_s=0.5):
    """(frames, 2) with a person on each channel, and their turns, confirmed."""
    tracks = np.zeros((round((sum(lengths) + gap_s * (len(lengths) + 1)) * RATE), 2), np.float32)
    turns, start_s, used = [], gap_s, {1: 0, 2: 0}
    for number, seconds in enumerate(lengths):
        person, start, count = number % 2 + 1, round(start_s * RATE), round(seconds * RATE)
        sound = voice(person).take(used[person] + np.arange(count), mode="wrap")
        tracks[start : start + count, person - 1] = 0.5 * sound * signal.windows.tukey(count, 0.01)
        turns.append(Turn(start_s, start_s + seconds, person, confirmed=True))
        used[person], start_s = used[person] + count, start_s + seconds + gap_s
    return tracks, turns


def write_tracks(path, sounds, layout="mono"):
    """A Matroska file with a sound track for each of `sounds`."""
    with av.open(path, "w") as container:
        streams = [container.add_stream("flac", RATE, layout=layout) for _ in sounds]
        for stream, sound in zip(streams, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound[None], np.float32), "flt", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def during(sound, turn, rate=RATE, margin_s=0.0):
    return sound[round((turn.start_s + margin_s) * rate) : round((turn.end_s - margin_s) * rate)]


def pitch_hz(sound, rate=RATE):
    return np.abs(np.fft.rfft(sound.reshape(-1), 4 * rate)).argmax() / 4
