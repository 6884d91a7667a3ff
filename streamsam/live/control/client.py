"""The client side of the control channel: all that a command or a window can ask of the engine.

    client = start_engine()                   # or Client(), for one that already runs
    client.update(hide=["gender", "age"])     # for this run; `config.update_config` remembers
    print(client.status().state)

Every call blocks, usually for a millisecond and at worst for the timeout, so a window makes them from a
worker thread. A client holds no connection and may be shared by threads. Calls raise `NotRunning` when
there is no engine, `SettingsError` for a refused value (the old one still holds), or else `StreamSamError`.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from multiprocessing import connection
from pathlib import Path
from typing import Any

from streamsam.calibration import Calibration
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.audio.figures import Feed
from streamsam.live.control import paths
from streamsam.live.control.status import OTHER_RELEASE, PROTOCOL_VERSION, State, Status
from streamsam.typed_text import parse_json

LOADING_S = 180.0  # models load slowly on a busy machine
LEASE_S = 1.0


class NotRunning(StreamSamError):
    def __init__(self) -> None:
        super().__init__("StreamSAM is not running. Start it with: streamsam live")


class Client:
    def __init__(self, *, timeout_s: float = 10.0) -> None:
        self.timeout_s = timeout_s

    def running(self) -> bool:
        """Whether an engine holds the channel, even one too busy to answer."""
        try:
            self._connect().close()
        except NotRunning:
            return False
        return True

    def started(self) -> bool:
        """Whether the engine is past STARTING. It works even if it has a preset that is unknown here."""
        return self._ask("status")["state"] != State.STARTING

    def status(self) -> Status:
        """Cheap enough for ten calls a second. It does not count as listening."""
        return self._order("status")

    def mute(self, on: bool | None = True, *, finish: bool = False) -> Status:
        """Send silence. None toggles. With `finish`, what was said before still comes out of the engine.

        A session that ends while muted is followed by one that starts muted.
        """
        return self._order("mute", on=on, finish=finish)

    def talk(self, lease_s: float = LEASE_S) -> Status:
        """Push-to-talk: unmute for `lease_s` only, so that a lost key release ends in mute.

        While the key is down, call `keep_talking` several times a lease. Then call `mute(finish=True)`.
        """
        return self._order("talk", lease_s=lease_s)

    def keep_talking(self, lease_s: float = LEASE_S) -> Status:
        """Renew the lease of `talk`. It never unmutes: once `Status.muted` is set, the lease is over."""
        return self._order("keep_talking", lease_s=lease_s)

    def bypass(self, on: bool) -> Status:
        """Send the RAW voice. It is never remembered, and mute and faults still silence it."""
        return self._order("bypass", on=on)

    def update(self, **changes: Any) -> Status:
        """Change fields of `Settings`, without a click. For a profile: `**profile.public_options()`.

        `named_voice=NAME` switches to a stored voice, and `named_voice=None` to a newly drawn one.
        Some changes need another engine, which can take seconds to load; the call hears silence meanwhile.
        """
        return self._order("update", patience_s=LOADING_S, changes=_spelled_out(changes))

    def keep_voice(self, name: str | None = None) -> str:
        """Store the voice that the call hears now, and return its name. `choose_voice` makes it the usual."""
        return self._ask("keep_voice", name=name)

    def set_microphone(self, name: str | None) -> Status:
        """Switch to a `Device.name`; None takes the system's present default."""
        return self._order("set_microphone", name=name)

    def set_monitoring(self, on: bool) -> Status:
        """Play the masked voice on the default output too. For headphones: speakers would feed back."""
        return self._order("set_monitoring", on=on)

    def set_echo_cancel(self, on: bool) -> Status:
        """Put the sound server's echo canceller ahead of the masker (Linux only).

        It removes what the call app plays to the output named "StreamSAM Speakers".
        """
        return self._order("set_echo_cancel", on=on)

    def unmute_mixer(self) -> Status:
        """Undo `Status.mixer_muted`. `mute(False)` never does, so push-to-talk cannot beat a mute key."""
        return self._order("unmute_mixer")

    def feed(self, *, readings: bool = True) -> Feed:
        """Meters, spectrogram columns and, with `readings`, the profiler's guesses since the last poll.

        Poll it 10 to 30 times a second, from one place. A poll counts as listening for the next second, so
        stop when the window is hidden. A late poll loses columns; the sound never waits for it.
        """
        return Feed.from_json(self._ask("feed", readings=readings))

    def record_trial(self, seconds: float = 5.0) -> None:
        """Start "try my voice": keep the next seconds (30 at most) in the engine's memory, muted or not.

        It returns at once; `Status.trial` goes from RECORDING to READY.
        """
        self._ask("record_trial", seconds=seconds)

    def play_trial(self, *, masked: bool, output: str | None = None, **changes: Any) -> None:
        """Play the trial on `output` or the default one, never into the call. `Status.trial` is PLAYING.

        The masked version is what the call would hear after `update(**changes)`, but the call is not
        changed. Making it takes a moment. The original is refused while an app records what is played.
        """
        extras = {"output": output, "changes": _spelled_out(changes)}
        given = {name: value for name, value in extras.items() if value}
        self._ask("play_trial", patience_s=LOADING_S, masked=masked, **given)

    def hush_trial(self) -> None:
        """Stop playing the trial, and keep it."""
        self._ask("hush_trial")

    def keep_trial(self) -> None:
        """Calibrate from the trial, use the result now, and store it for later starts. No audio is stored.

        Raises `StreamSamError` if the trial holds too little speech.
        """
        self._ask("keep_trial", patience_s=LOADING_S)

    def forget_trial(self) -> None:
        """Stop recording or playing the trial, and drop it from memory."""
        self._ask("forget_trial")

    def stop(self, *, wait: bool = True) -> Status:
        """Silence and end the engine, and return its last status. With `wait`, it has tidied up by then.

        Apps in `Status.listeners` keep the virtual microphone, and hear silence from it.
        """
        status = self._order("stop")
        deadline = time.monotonic() + self.timeout_s
        while wait and self.running():
            if time.monotonic() > deadline:
                raise StreamSamError(f"the engine is silent, but its process ({status.pid}) has not ended")
            time.sleep(0.02)
        return status

    def _connect(self) -> connection.Connection:
        try:
            return connection.Client(paths.control_address())
        except (FileNotFoundError, ConnectionError) as error:
            raise NotRunning from error

    def _order(self, command: str, **arguments: Any) -> Status:
        """For the commands that are answered with the status."""
        reply = self._ask(command, **arguments)
        try:
            return Status.from_json(reply)
        except (KeyError, TypeError, ValueError, SettingsError) as error:
            raise StreamSamError(OTHER_RELEASE) from error

    def _ask(self, command: str, *, patience_s: float = 0.0, **arguments: Any) -> Any:
        timeout_s = max(self.timeout_s, patience_s)
        request = {"version": PROTOCOL_VERSION, "command": command, "arguments": arguments}
        with self._connect() as channel:
            try:
                channel.send_bytes(json.dumps(request).encode())
                if not channel.poll(timeout_s):
                    raise StreamSamError(f"the engine has not answered for {timeout_s:g} s")
                reply = parse_json(channel.recv_bytes())
            except (EOFError, ConnectionError) as error:
                raise NotRunning from error
        if "error" in reply:
            raise (SettingsError if reply["usage"] else StreamSamError)(reply["error"])
        return reply["result"]


def _spelled_out(changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` as JSON that means the same to the engine, which runs in another folder."""
    if (calibration := changes.get("calibration")) is not None:
        loaded = calibration if isinstance(calibration, Calibration) else Calibration.load(calibration)
        changes = changes | {"calibration": loaded.to_json()}
    return registry.with_absolute_paths(changes)


def start_engine(*, muted: bool | None = None) -> Client:
    """Start `streamsam live` in the background, from the settings file, unless it runs already.

    Blocks until the state is no longer STARTING: a second or two, or longer for large models.
    The engine outlives the caller. If it refuses to start, its message is raised.
    Without `muted`, it starts muted if the settings file says so or the last session ended muted.
    """
    client = Client()
    flags = {None: [], True: ["--muted"], False: ["--no-muted"]}[muted]
    process = None if client.running() else spawn_detached("streamsam", "live", *flags, log=paths.log_file())
    deadline = time.monotonic() + LOADING_S
    while time.monotonic() < deadline:
        try:
            if client.started():
                return client
        except NotRunning:
            if process is None or process.poll() is not None:
                raise StreamSamError(_last_words()) from None
        time.sleep(0.1)
    raise StreamSamError(f"the engine has not started in {LOADING_S:g} s; see {paths.log_file()}")


def spawn_detached(module: str, *arguments: str, log: Path) -> subprocess.Popen[bytes]:
    """Run a Python module out of reach of this process's terminal and signals."""
    with log.open("wb") as output:
        return subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _last_words() -> str:
    log = paths.log_file()
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    _, refused, message = text.rpartition("streamsam: ")
    return message.strip() if refused else f"the engine ended as it started; see {log}"
