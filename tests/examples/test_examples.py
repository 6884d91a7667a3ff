"""Each example, run as its reader would run it."""

import inspect
import runpy
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile

from streamsam import MaskerPool
from streamsam.media.decode import read_mono
from streamsam.speech.speaker import calibrate
from tests.live.rig import is_masked, raw_ms, voice
from tests.voices import vowels

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch):
    def run(name, *arguments, **names):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(EXAMPLES / name, names, "__main__")

    return run


def test_the_sounddevice_callback_plays_the_microphone_masked_and_tells_when_it_stops(run, monkeypatch):
    """The stream is a stand-in, since PortAudio 19.6 loses a two-way one on a busy machine."""
    try:
        import sounddevice
    except OSError:
        pytest.skip("PortAudio is not installed; run: sudo apt-get install libportaudio2")
    signature, said = inspect.signature(sounddevice.Stream), voice()[:48_000]
    played = np.zeros_like(said)

    @contextmanager
    def stream(**options):
        signature.bind(**options)
        assert (options["samplerate"], options["device"]) == (48_000, ("mic", "headphones"))
        shape = (-1, options["blocksize"], options["channels"])
        for heard, out in zip(said.reshape(shape), played.reshape(shape), strict=True):
            options["callback"](heard, out, len(heard), None, None)
        options["finished_callback"]()
        yield

    def interrupt(line, flush):
        assert "44 ms" in line
        raise KeyboardInterrupt

    monkeypatch.setattr(sounddevice, "Stream", stream)
    command = ["sounddevice_callback.py", "--input", "mic", "--output", "headphones", "--preset", "strong"]
    run(*command, print=interrupt)  # Ctrl-C ends it without an error
    assert is_masked(played[-12_000:]) and raw_ms(played) == 0
    with pytest.raises(SystemExit, match="The stream has stopped"):
        run(*command)


def test_the_aiortc_track_masks_a_call(tmp_path):
    pytest.importorskip("aiortc", reason="needs the dev extra")
    soundfile.write(said := tmp_path / "said.wav", vowels(2.0, pitch_hz=95), 16000)
    command = [sys.executable, EXAMPLES / "aiortc_track.py", said, tmp_path / "heard.wav"]
    subprocess.run([*command, "--preset", "strong"], check=True, timeout=120)
    heard = read_mono(tmp_path / "heard.wav")
    assert len(heard) == pytest.approx(32000, abs=4000)
    assert calibrate([heard], 16000).pitch_hz > 130


def test_many_streams_are_all_masked_and_share_the_processor_time(run, tmp_path, monkeypatch, capsys):
    masked, process = [], MaskerPool.process
    monkeypatch.setattr(MaskerPool, "process", lambda *given: masked.append(process(*given)))
    monkeypatch.setattr(time, "process_time", lambda: len(masked) / 100)
    soundfile.write(said := tmp_path / "said.wav", vowels(0.7), 16000)
    run("many_streams.py", said, "--streams", 2, "--seconds", 1)
    assert [[len(block) for block in moment.values()] for moment in masked] == [[320, 320]] * 50
    assert capsys.readouterr().out == "One stream takes 0.250 of a core, so a full core carries 4.\n"
