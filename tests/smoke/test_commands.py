"""A file, a stream and a call, with no flags and in a process of their own, as after a fresh install."""

import subprocess
import sys

import numpy as np
import pytest

from streamsam.live.control.client import Client
from streamsam.media.decode import read_mono
from tests import voices
from tests.files.helpers import PATIENCE_SECONDS, likeness, write_container
from tests.live.rig import hears, marked, needs, raw_ms
from tests.rigs.sound_server import RATE, SoundServer

pytestmark = pytest.mark.slow
SPEECH = voices.sample()[:48_000]


@pytest.fixture
def streamsam(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))

    def run(*arguments, sound=b""):
        command = [sys.executable, "-m", "streamsam", *map(str, arguments)]
        done = subprocess.run(command, input=sound, capture_output=True, timeout=3 * PATIENCE_SECONDS)
        assert done.returncode == 0 and b"Warning" not in done.stderr, done.stderr.decode()
        return done.stdout

    return run


def assert_masked(samples):
    assert samples.std() > 0.1 * SPEECH.std() and abs(likeness(samples, SPEECH)) < 0.3


def test_a_file_is_masked(tmp_path, streamsam):
    source = write_container(tmp_path / "in.m4a", SPEECH, "aac", rate=16_000)
    streamsam("mask", source, tmp_path / "out.mp3")
    assert_masked(masked := read_mono(tmp_path / "out.mp3"))
    assert 0 <= len(masked) - len(SPEECH) <= 46


@pytest.mark.parametrize("flags", [[], ["--preset", "strong"]], ids=["default", "strong"])
def test_a_stream_is_masked(streamsam, flags):
    said = streamsam("stream", "--rate", 16_000, "--format", "f32le", *flags, sound=SPEECH.tobytes())
    assert_masked(np.frombuffer(said, np.float32)[-len(SPEECH) :])


@pytest.mark.parametrize("kind", [needs("pulse")])
def test_a_call_is_masked(kind):
    def is_loud(samples):
        assert not raw_ms(samples)
        return samples.std() > 0.005

    with SoundServer(kind) as server:
        server.speak(marked(voices.sample(RATE)))
        server.start_live()
        try:
            hears(server.record("streamsam"), is_loud)
        except TimeoutError:
            pytest.fail(f"The call stayed silent.\n{Client().status()}\n{server.live_log.read_text()}")
