"""A private PulseAudio or PipeWire with a fake microphone, for tests and benchmarks.

    with SoundServer("pulse") as server:
        server.speak(samples)                            # into the default source, `mic`, in a loop
        engine = server.start_live("--hide", "gender")   # `streamsam live`, once it has started
        call = server.record("streamsam", app="Zoom")
        sound = call.next(1.0)

Inside the `with`, this process's environment points at the server and at an empty settings folder, so
`Client()` and child processes reach nothing of the user's. The default output is `speakers`.
"""

from __future__ import annotations

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self
from unittest import mock

import numpy as np
import psutil

from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.live.control.client import Client, NotRunning
from streamsam.live.control.guarding import allow_app, end_guard, standing_report

Process = subprocess.Popen[bytes]

RATE = 48_000
PROGRAMS = {"pulse": ["pulseaudio"], "pipewire": ["dbus-daemon", "pipewire", "wireplumber", "pipewire-pulse"]}
PACKAGES = "pulseaudio pulseaudio-utils pipewire pipewire-pulse wireplumber dbus-daemon"
KINDS = tuple(PROGRAMS)
SERVER_PRIORITY = 10
WITNESS = "Witness"

_PCM = ["--raw", "--format=float32le", f"--rate={RATE}"]
_NO_HARDWARE = {  # WirePlumber 0.4 reads the Lua files, and 0.5 the last one
    "main.lua.d/89-test.lua": "for _, m in ipairs({alsa_monitor, v4l2_monitor, libcamera_monitor}) do\n"
    "  m.enable = function() end\nend\n",
    "bluetooth.lua.d/89-test.lua": "bluez_monitor.enable = function() end\n",
    "wireplumber.conf.d/89-test.conf": "wireplumber.profiles.main = { hardware.audio = disabled\n"
    "hardware.bluetooth = disabled\nhardware.video-capture = disabled }\n",
}


def missing(kind: str) -> str | None:
    """Why this server cannot run here, or None."""
    absent = [program for program in [*PROGRAMS[kind], "pactl", "setpriv"] if not shutil.which(program)]
    return f"{', '.join(absent)} not found; run: sudo apt-get install {PACKAGES}" if absent else None


def wait_for(condition: Callable[[], Any], what: str = "a condition", timeout_s: float = 30.0) -> Any:
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(0.01)
    return value


def make_real_time(processes: Sequence[int], priority: int) -> bool:
    """Put their threads ahead of all ordinary ones. False if that is not allowed."""
    try:
        for thread in (thread for pid in processes for thread in psutil.Process(pid).threads()):
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setscheduler(thread.id, os.SCHED_RR, os.sched_param(priority))
    except PermissionError:
        return False
    return True


def _end(process: Process) -> None:
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(process.pid).resume()
        process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


class Recorder:
    """An app that records, and that the server may move as it would a call."""

    def __init__(self, process: Process, server: SoundServer) -> None:
        self.process, self._server, self._data = process, server, bytearray()
        self._arrivals: list[tuple[float, int]] = []
        self._lock = threading.Lock()
        threading.Thread(target=self._drain, daemon=True).start()

    def _drain(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            while data := os.read(pipe.fileno(), 1 << 16):
                with self._lock:
                    self._data += data
                    self._arrivals.append((time.monotonic(), len(self)))

    def __len__(self) -> int:
        return len(self._data) // 4

    def since(self, start: int = 0) -> Samples:
        """The samples from `start`, an earlier `len(recorder)`, until now."""
        return np.frombuffer(self._data[4 * start : 4 * len(self)], "<f4")

    def next(self, seconds: float) -> Samples:
        """Wait for that much more sound, and return it."""
        start, count = len(self), round(seconds * RATE)
        wait_for(lambda: len(self) >= start + count, f"{seconds} s of sound", 30 + seconds)
        return self.since(start)[:count]

    def take(self) -> tuple[Samples, np.ndarray]:
        """Remove all samples so far, and return them with the time at which each was due here."""
        with self._lock:
            samples, arrivals, self._arrivals = self.since(), self._arrivals, []
            del self._data[: 4 * len(samples)]
        times, ends = np.array(arrivals).reshape(-1, 2).T
        counts = np.diff(ends, prepend=0).astype(int)
        return samples, np.repeat(times - ends / RATE, counts) + np.arange(len(samples)) / RATE

    def source(self) -> str | None:
        """The name of what it records now, or None."""
        with self._server.connect() as pulse:
            names = {source.index: source.name for source in pulse.source_list()}
            for stream in pulse.source_output_list():
                if stream.proplist.get("application.process.id") == str(self.process.pid):
                    return names.get(stream.source)
        return None

    def stop(self) -> None:
        _end(self.process)


class FixedRecorder:
    """An app that forbids the server to move its stream. It records from `with` to its end."""

    def __init__(self, source: str, app: str) -> None:
        self._source, self._app, self._blocks = source, app, [np.zeros(0, np.float32)]
        self._done, self._thread = threading.Event(), threading.Thread(target=self._drain, daemon=True)

    def __enter__(self) -> Self:
        from streamsam.live.devices.pulse.streams import PulseCapture
        from streamsam.live.devices.pulse.wiring import stand_in_name

        stand_in, properties = stand_in_name(self._source), {"application.name": self._app}
        self._capture = PulseCapture(self._source, [stand_in], ["mono"], properties)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()
        self._capture.close()

    def _drain(self) -> None:
        with suppress(StreamSamError):  # the server has ended the stream
            while not self._done.is_set():
                self._blocks.append(self._capture.read(0.02))

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def since(self, start: int = 0) -> Samples:
        return np.concatenate(self._blocks)[start:]

    next = Recorder.next


class SoundServer:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._daemons: list[Process] = []
        self._children: list[Process] = []
        self._microphones: dict[str, str] = {}  # the index of each one's module

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # Not pytest's tmp_path: a socket's path may have 107 bytes at most.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sound-")))
            stack.enter_context(mock.patch.dict(os.environ))
            for name in [name for name in os.environ if name.startswith(("PULSE_", "PIPEWIRE_"))]:
                del os.environ[name]
            os.environ.update(
                XDG_RUNTIME_DIR=str(self.folder),
                XDG_CONFIG_HOME=str(self.folder / "config"),
                PULSE_SERVER=f"unix:{self.folder}/pulse/native",
                PULSE_COOKIE=str(self.folder / "cookie"),
                DBUS_SESSION_BUS_ADDRESS=f"unix:path={self.folder}/bus",
            )
            stack.callback(self.halt)
            stack.callback(self._end_clients)
            self.start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def start(self) -> None:
        """Start the server, with `speakers` and `mic`. After `halt`, this is a restart."""
        if self.kind == "pulse":
            modules = ["native-protocol-unix", "stream-restore", "always-sink"]
            flags = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
            self._daemon("pulseaudio", *flags, *(f"--load=module-{name}" for name in modules))
        else:
            for name, text in _NO_HARDWARE.items():
                path = self.folder / "home/wireplumber" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            address = os.environ["DBUS_SESSION_BUS_ADDRESS"]
            self._daemon("dbus-daemon", "--session", "--nofork", f"--address={address}", socket="bus")
            self._daemon("pipewire", socket="pipewire-0")
            self._daemon("wireplumber")
            self._daemon("pipewire-pulse")
        wait_for(lambda: self.pactl("info", check=False), f"{self.kind} to answer")
        self._null_sink("speakers", RATE, 2)
        self.plug("mic")
        self.make_default("sink", "speakers")
        if not standing_report():  # after a restart, a guard would take it away again
            self.make_default("source", "mic")

    def halt(self) -> None:
        while self._daemons:
            _end(self._daemons.pop())
        self._microphones.clear()

    def make_real_time(self) -> bool:
        """Schedule the server as a desktop does, with the stand-ins for the sound card and the apps."""
        living = [psutil.Process(child.pid) for child in self._children if child.poll() is None]
        tools = [process.pid for process in living if process.name() in ("pacat", "parec")]
        return make_real_time([*(daemon.pid for daemon in self._daemons), *tools], SERVER_PRIORITY)

    def connect(self) -> Any:
        import pulsectl

        return pulsectl.Pulse("test")

    def pactl(self, *arguments: object, check: bool = True) -> str:
        command = ["pactl", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=check, timeout=30).stdout.strip()

    def names(self, kind: str = "sources") -> list[str]:
        """The names of the "sources" or "sinks"."""
        return [line.split("\t")[1] for line in self.pactl("list", "short", kind).splitlines()]

    def make_default(self, kind: str, name: str) -> None:
        def done() -> bool:
            self.pactl(f"set-default-{kind}", name, check=False)
            return self.pactl(f"get-default-{kind}", check=False) == name

        wait_for(done, f"{name} to be the default")

    def move(self, app: str, source: str) -> None:
        """Ask for an app's recording to be moved, as a mixer does.

        The connection stays open: a busy PipeWire drops the request of a client that leaves, as pactl does.
        """
        pulse = self._stack.enter_context(self.connect())
        (stream,) = (x for x in pulse.source_output_list() if x.proplist.get("application.name") == app)
        pulse.source_output_move(stream.index, pulse.get_source_by_name(source).index)

    def plug(self, name: str = "mic", *, rate: int = RATE, channels: int = 1) -> None:
        """Add a microphone, which hears what is played to the sink NAME_feed."""
        if f"{name}_feed" not in self.names("sinks"):
            self._null_sink(f"{name}_feed", rate, channels)
        self._microphones[name] = self.pactl(
            "load-module",
            "module-remap-source",
            f"source_name={name} master={name}_feed.monitor rate={rate} {_layout(channels)}",
            f"master_channel_map={_channel_map(channels)} remix=no",
            f"source_properties=device.description={name}",
        )
        wait_for(lambda: name in self.names(), f"the source {name}")

    def plug_card(self, name: str = "card") -> None:
        """Add a microphone that hears what `mic` does. Like a sound card, it is no filter to PipeWire."""
        if self.kind == "pulse":
            arguments = f"module-remap-source source_name={name} master=mic_feed.monitor {_layout(1)}"
            arguments += f" source_properties=device.description={name}"
        else:
            arguments = f"module-null-sink media.class=Audio/Source/Virtual sink_name={name} channel_map=mono"
            arguments += f" sink_properties=device.description={name}"
        self._microphones[name] = self.pactl("load-module", *arguments.split())
        wait_for(lambda: name in self.names(), f"the source {name}")
        link = ["pw-link", "mic_feed:monitor_MONO", f"{name}:input_MONO"]
        wait_for(lambda: self.kind == "pulse" or not self.spawn(link, stderr=subprocess.DEVNULL).wait())

    def unplug(self, name: str = "mic") -> None:
        self.pactl("unload-module", self._microphones.pop(name))
        wait_for(lambda: name not in self.names(), f"the source {name} to go")

    def speak(self, samples: Samples, microphone: str = "mic", *, loop: bool = True) -> Process:
        """Play 48 kHz samples into a microphone. Terminating the returned process stops them."""
        return self.play(samples, f"{microphone}_feed", loop=loop)

    def play(self, samples: Samples, sink: str, *, loop: bool = True) -> Process:
        """`samples` is mono, or of shape (frames, channels)."""
        channels = 1 if samples.ndim == 1 else samples.shape[1]
        layout = [f"--channels={channels}", f"--channel-map={_channel_map(channels)}"]
        command = ["pacat", f"--device={sink}", "--latency-msec=200", *_PCM, *layout]
        process = self.spawn(command, stdin=subprocess.PIPE)
        data = np.asarray(samples, "<f4").tobytes()

        def feed() -> None:
            assert process.stdin
            with suppress(OSError), process.stdin as pipe:
                pipe.writelines(itertools.repeat(data) if loop else [data])

        threading.Thread(target=feed, daemon=True).start()
        return process

    def record(self, source: str | None, *, app: str | None = None, latency_ms: int = 20) -> Recorder:
        """Wait until an app records `source`, or without one whatever the server gives it."""
        recorder = self.ask_for(source, app=app, latency_ms=latency_ms)
        wait_for(lambda: (now := recorder.source()) and source in (now, None), f"{app} to record {source}")
        return recorder

    def record_raw(self, microphone: str = "mic", *, latency_ms: int = 20) -> Recorder:
        """An app that the guard allows the real microphone. That is stored in the settings file."""
        allow_app(WITNESS)
        return self.record(microphone, app=WITNESS, latency_ms=latency_ms)

    def ask_for(self, source: str | None, *, app: str | None = None, latency_ms: int = 20) -> Recorder:
        """Start an app that asks for `source`, and may be given another."""
        app = app or ("Recorder" if source == "streamsam" else f"Recorder of {source}")
        command = ["parec", f"--client-name={app}", f"--latency-msec={latency_ms}"]
        command += [f"--device={source}"] if source else []
        return Recorder(self.spawn([*command, *_PCM, "--channels=1"], stdout=subprocess.PIPE), self)

    def spawn(self, command: Sequence[object], **options: Any) -> Process:
        """A process that ends with the server at the latest, even if this one is killed."""
        process = subprocess.Popen(["setpriv", "--pdeathsig=TERM", *map(str, command)], **options)
        self._children.append(process)
        return process

    def start_live(self, *flags: str, module: str = "streamsam") -> Process:
        """Run `streamsam live` until it has started. What it prints goes to the file `self.live_log`."""
        log = self.live_log = self.folder / f"live-{len(self._children)}.log"
        with log.open("wb") as output:
            process = self.spawn([sys.executable, "-m", module, "live", *flags], stdout=output, stderr=output)

        def started() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"streamsam live ended with {process.returncode}: {log.read_text()}")
            with suppress(NotRunning):
                return Client(timeout_s=120).started()
            return False

        wait_for(started, "the engine to start", timeout_s=300)  # the first start compiles
        return process

    def _end_clients(self) -> None:
        with suppress(StreamSamError):
            Client().stop()  # one from `start_engine` is no child of ours
        while self._children:
            _end(self._children.pop())
        with suppress(StreamSamError):
            end_guard(force=True)

    def _null_sink(self, name: str, rate: int, channels: int) -> None:
        prompt = ["norewinds=1"] if self.kind == "pulse" else []  # or it renders 2 s ahead
        options = (
            f"sink_name={name} rate={rate} {_layout(channels)} sink_properties=device.description={name}"
        )
        self.pactl("load-module", "module-null-sink", options, *prompt)
        wait_for(lambda: name in self.names("sinks"), f"the sink {name}")

    def _daemon(self, *command: str, socket: str | None = None) -> None:
        home = str(self.folder / "home")
        environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
        environment |= {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "STATE", "CACHE", "DATA")}
        environment |= {"HOME": home, "DBUS_SYSTEM_BUS_ADDRESS": os.environ["DBUS_SESSION_BUS_ADDRESS"]}
        if socket:
            (self.folder / socket).unlink(missing_ok=True)
        with (self.folder / "server.log").open("ab") as log:
            self._daemons.append(
                subprocess.Popen(
                    ["setpriv", "--pdeathsig=TERM", *command],
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            )
        if socket:
            wait_for((self.folder / socket).exists, f"{command[0]} to start")


def _channel_map(channels: int) -> str:
    """Beyond stereo, the inputs are numbered, as those of an audio interface are."""
    numbered = ",".join(f"aux{index}" for index in range(channels))
    return {1: "mono", 2: "front-left,front-right"}.get(channels, numbered)


def _layout(channels: int) -> str:
    return f"channels={channels} channel_map={_channel_map(channels)}"
