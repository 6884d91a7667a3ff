"""No command, library call or child process contacts the network, as seen in their system calls."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import soundfile

from streamsam.cli.main import build_parser
from streamsam.live.control.client import Client
from tests.live.rig import needs
from tests.rigs.sound_server import SoundServer, wait_for
from tests.tracing import STREAMSAM, Trace, needs_strace
from tests.voices import sample, vowels

pytestmark = [pytest.mark.slow, needs_strace]

# Several commands share a process, to save its start. Each has its exit status.
COMMANDS = """
import json, sys
from streamsam.cli.main import main
for line, status in json.loads(sys.argv[1]).items():
    assert status in (main(line.split()), None), line
"""
RECORDINGS = {
    "analyze in/a.wav": 0,
    "calibrate in/a.wav --save me.json": 0,
    "mask in/a.wav a.ogg --preset revoice": 0,
    "mask in out --jobs 2": 0,
    "turns in/a.wav": 0,
    "check in/a.wav out/a.wav": None,
    "demo": 0,
    "stream --rate 8000 --format s16le": 0,
    "check-cuda": None,
    "download": 1,  # since nobody has agreed
}
CALLS = {
    "mute": 0,
    "devices": 0,
    "voices new work": 0,
    "set --preset revoice": 0,
    "status": None,
    "guard": None,
    "bypass off": 0,
    "stop": 0,
    "cleanup": None,
    "doctor": None,
}
MODELS = {
    "train corpus.csv --out model --epochs 1 --device cpu": 0,
    "evaluate corpus.csv --masked . --measures attributes --judges pitch,mfcc": 0,
}
WINDOW = """
import sys
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication
from streamsam.cli.main import main

def briefly(app, loop=QApplication.exec):
    QTimer.singleShot(1000, app.exit)
    return loop()

QApplication.exec = briefly
sys.exit(main(["gui"]))
"""


def run_commands(trace, commands):
    trace.run(sys.executable, "-c", COMMANDS, json.dumps(commands), given=bytes(4000))


@pytest.fixture
def trace(tmp_path, monkeypatch):
    """In a folder with two recordings, and with no model downloaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("STREAMSAM_MODELS", str(tmp_path / "models"))
    (tmp_path / "in").mkdir()
    for name in ("a", "b"):
        soundfile.write(f"in/{name}.wav", sample()[:64000], 16000)
    return Trace(tmp_path)


def test_the_trace_sees_a_child_that_connects(trace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        child = f"import socket; socket.create_connection({server.getsockname()})"
        trace.run(
            sys.executable, "-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
        )
        assert [f"htons({server.getsockname()[1]})" in line for line in trace.contacts] == [True]


def test_every_command_is_traced():
    listed = re.findall(r"^  ([a-z][a-z-]*) ", build_parser().format_help(), re.MULTILINE)
    assert set(listed) == {line.split()[0] for line in RECORDINGS | CALLS | MODELS} | {"live", "gui", "serve"}


def test_commands_for_recordings_and_their_workers(trace):
    run_commands(trace, RECORDINGS)
    assert "multiprocessing" in trace.programs and "streamsam.runtime.cuda" in trace.programs
    assert trace.contacts == []


def test_the_library_leaves_no_device_id_either(trace):
    trace.run(sys.executable, "-c", "import streamsam; streamsam.mask_file('in/a.wav', 'a.wav')")
    assert trace.contacts == []
    assert [path for path in trace.home.rglob("*") if path.is_file()] == []


def test_the_hubs_client_is_told_not_to_report(trace):
    pytest.importorskip("huggingface_hub", reason="needs the respeak extra")
    program = "import streamsam, huggingface_hub.constants as hub; print(hub.HF_HUB_DISABLE_TELEMETRY)"
    assert trace.run(sys.executable, "-c", program).split() == [b"True"]


@pytest.mark.parametrize("kind", [needs("pulse")])
def test_a_call_with_its_watchdog_and_controls(trace, kind):
    with ExitStack() as traced, SoundServer(kind):  # the watchdog may last as long as the server
        live = traced.enter_context(trace.started(*STREAMSAM, "live", "--preset", "subtle"))
        wait_for(lambda: live.poll() is not None or Client().running(), "the engine", 300)
        wait_for(Client(timeout_s=120).started, "the engine to start", 300)
        run_commands(trace, CALLS)
    assert live.returncode == 0 and "watchdog" in trace.programs
    assert trace.contacts == []


@pytest.mark.parametrize("kind", [needs("pulse")])
def test_the_window_and_its_file_worker(trace, kind):
    pytest.importorskip("PyQt6", reason="needs the gui extra")
    with SoundServer(kind):
        trace.run(sys.executable, "-c", WINDOW)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with trace.started(sys.executable, "-m", "streamsam_gui.files.child", **pipes) as worker:
        print(
            json.dumps({"task": "mask_whole", "source": "in/a.wav", "target": "a.wav", "options": {}}),
            file=worker.stdin,
            flush=True,
        )
        assert next(news for news in map(json.loads, worker.stdout) if "ok" in news)["ok"]
    assert trace.contacts == []


def test_training_and_evaluation(trace):
    pytest.importorskip("torch", reason="needs the train and evaluate extras")
    rows = ["path,speaker,split,gender"]
    for speaker in range(24):
        soundfile.write(f"{speaker}.wav", vowels(1.4, pitch_hz=(100, 200)[speaker % 2] + speaker), 16000)
        rows.append(
            f"{speaker}.wav,{speaker},{('train', 'test')[speaker // 12]},{('male', 'female')[speaker % 2]}"
        )
    Path("corpus.csv").write_text("\n".join(rows))
    run_commands(trace, MODELS)
    assert trace.contacts == []
