"""Recordings for the tests of files, and an engine whose output is easy to recognise."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import av
import numpy as np
import psutil
import soundfile

from streamsam.media.decode import open_audio
from tests.voices import vowels

PATIENCE_SECONDS = 120
SOUND_OPTIONS = {"aac": {"aac_coder": "fast"}}  # the other coders can hang


class Inverter:
    """Delays and inverts, so that raw, shifted and swapped sound all show."""

    latency_samples = 333
    warnings = ()

    def __init__(self, settings, sample_rate, preview):
        self.settings, self.sample_rate, self.preview = settings, sample_rate, preview
        self.inside = np.zeros(self.latency_samples, np.float32)

    def process(self, block):
        out, self.inside = np.split(np.concatenate([self.inside, -block]), [len(block)])
        return out

    def flush(self):
        return self.inside

    def close(self):
        pass


def speech(seconds=1.0, rate=16000, channels=1, seed=0):
    voices = [
        vowels(seconds, pitch_hz=110 + 35 * c, sample_rate=rate, seed=seed + c) for c in range(channels)
    ]
    return np.column_stack(voices)


def write(path, samples=None, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, speech(0.5, rate) if samples is None else samples, rate, **options)
    return path


def write_container(path, samples, codec, *, rate=48000, tag=None, picture=None, options=None, starts=(0,)):
    """Mono sound by FFmpeg. `picture` is "video", which outlasts the sound, or "cover".

    The sound is repeated at each of `starts`, in seconds.
    """
    with av.open(str(path), "w", options=options) as container:
        sound = container.add_stream(codec, rate, SOUND_OPTIONS.get(codec), layout="mono")
        if tag:
            container.metadata.update(title=tag, artist=tag, comment=tag)
            sound.metadata["title"] = tag
        if picture:
            video = container.add_stream("mpeg4" if picture == "video" else "png", rate=5)
            video.codec_context.width = video.codec_context.height = 32
            if picture == "cover":
                video.codec_context.pix_fmt, video.disposition = "rgb24", av.stream.Disposition.attached_pic
            for _ in range(20 if picture == "video" else 1):
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            container.mux(video.encode(None))
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", "mono")
        frame.rate, frame.pts = rate, 0
        packets = [
            (bytes(p), p.pts, p.duration, p.time_base, p) for p in sound.encode(frame) + sound.encode(None)
        ]
        for start in starts:
            for data, pts, duration, time_base, encoded in packets:
                packet = encoded if len(starts) == 1 else av.Packet(data)
                packet.stream, packet.time_base, packet.duration = sound, time_base, duration
                packet.pts = packet.dts = pts + round(start / time_base)
                container.mux(packet)
    return path


def read(path):
    with open_audio(path) as audio:
        return np.concatenate(list(audio.blocks())), audio.sample_rate


def likeness(a, b):
    """The correlation: 1 for the same sound, -1 after the Inverter."""
    frames = min(len(a), len(b))
    return np.corrcoef(a[:frames].ravel(), b[:frames].ravel())[0, 1]


def make_tree(folder, names, seconds=0.5):
    for index, name in enumerate(names):
        write(folder / name, speech(seconds, seed=index))
    return folder


def contents(folder):
    """Every file's bytes, hidden ones included, but for the run manifest."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "streamsam-run.json"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def run_manifest(folder):
    return json.loads((folder / "streamsam-run.json").read_text())


def outcomes(folder):
    return {row["path"]: row["outcome"] for row in run_manifest(folder)["files"]}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


@contextmanager
def python(*args, **options):
    """A Python process which, with its children, does not outlive the block."""
    with subprocess.Popen([sys.executable, *map(str, args)], **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
