"""All that a command or a window can ask of the microphone guard, with a session or without one.

The guard runs in the watchdog's process. These calls block until it has acted, usually for under a second.
"""

import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from filelock import FileLock

from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.control import paths
from streamsam.live.control.client import spawn_detached
from streamsam.live.control.config import Config, ConfigError, edit_config, load_config, update_config
from streamsam.live.control.server import sole_engine
from streamsam.live.devices.connect import open_server
from streamsam.live.devices.system import NoServer
from streamsam.live.routing import records
from streamsam.live.routing.records import GuardReport, GuardState, Orders, Phase, same_app

PATIENCE_S, RESTART_S = 20.0, 1.0


class CallRunning(StreamSamError):
    def __init__(self, apps: Sequence[str]) -> None:
        super().__init__(
            f"{', '.join(apps)} still records, and would get the real microphone. "
            "Leave the call first, or add --force"
        )
        self.apps = tuple(apps)


class Watchdog:
    """Gives orders to the watchdog's process, and starts one whenever none runs."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = -RESTART_S

    def order(self, **changes: Any) -> Orders:
        orders = records.edit_orders(**changes)
        self.keep_alive()
        return orders

    def carry_out(self, **changes: Any) -> GuardReport:
        serial, deadline = self.order(**changes).serial, time.monotonic() + PATIENCE_S
        while (last := records.read_report())[1] < serial:
            if time.monotonic() > deadline:
                raise StreamSamError(f"the microphone guard does not answer; see {paths.watchdog_log()}")
            time.sleep(0.01)
            if records.read_report()[1] < serial:
                self.keep_alive()
        return last[0]

    def keep_alive(self) -> None:
        starting = self._process is not None and self._process.returncode is None
        if starting or time.monotonic() < self._started_at + RESTART_S:
            return
        if not records.is_held(records.WATCHDOG_LOCK):
            self._process = spawn_detached("streamsam.live.watchdog", log=paths.watchdog_log())
            self._started_at = time.monotonic()
            threading.Thread(target=self._process.wait, daemon=True).start()

    def await_end(self) -> None:
        """For when it has reported that nothing is left to tend."""
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(RESTART_S)


class GuardLink:
    """A session's hold on the guard. Until `begin`, as on a system without a server, it does nothing."""

    def __init__(self, config: Config) -> None:
        self.report = GuardReport(state=GuardState.UNAVAILABLE)
        self._config = config
        self._watchdog: Watchdog | None = None
        self._followed: tuple[str | None, bool] | None = None
        self._inherited = False

    @property
    def unpinned(self) -> tuple[str, ...]:
        """The apps not to pin: on PulseAudio, that would also move and unmute their other streams."""
        return (*self.report.allowed, *self.report.muted)

    def begin(self, microphone: str | None, *, echo_cancel: bool) -> None:
        """It returns at once, so that the guard starts while the engine loads."""
        config, before = self._config, records.read_orders()
        self._inherited = bool(standing_report() and before and before.phase != Phase.STOPPED)
        self._watchdog, self._followed = Watchdog(), (microphone, echo_cancel)
        self.report = GuardReport(allowed=config.allowed_apps)
        self._alive = FileLock(paths.runtime_folder() / records.SESSION_LOCK, thread_local=False)
        self._alive.acquire()
        self._watchdog.order(
            phase=Phase.STARTING,
            guard=config.guard,
            virtual=config.output is None,
            microphone=microphone,
            echo_cancel=echo_cancel,
            allowed=config.allowed_apps,
        )

    def take_over(self) -> None:
        """Wait until the guard is in force, and the watchdog has left the virtual microphone to us."""
        if self._watchdog:
            self.report = self._watchdog.carry_out(phase=Phase.RUNNING)

    def follow(self, microphone: str, *, echo_cancel: bool) -> None:
        if self._watchdog and (microphone, echo_cancel) != self._followed:
            self._followed = microphone, echo_cancel
            with suppress(StreamSamError):  # a stuck guard must not end the call
                self.report = self._watchdog.carry_out(microphone=microphone, echo_cancel=echo_cancel)

    def refresh(self) -> GuardReport:
        if self._watchdog:
            self.report = standing_report() or GuardReport(allowed=records.read_report()[0].allowed)
        return self.report

    def tend(self) -> None:
        if self._watchdog:
            self._watchdog.keep_alive()

    def let_go(self, *, started: bool, crashed: bool) -> GuardReport:
        """After a crash the guard holds, and a start that fails does not end one that held before."""
        if self._watchdog is None:
            return GuardReport()
        left = self.refresh()
        if not (crashed if started else self._inherited):
            with suppress(StreamSamError):
                left = self._watchdog.carry_out(phase=Phase.STOPPED)
                if not left.calls:
                    self._watchdog.await_end()
        elif left.state == GuardState.ON:
            left = replace(left, state=GuardState.HOLDING)
        self._alive.release()
        return left


def guard_report() -> GuardReport:
    """It reads a few small files, and never raises for a broken settings file."""
    if sys.platform != "linux":
        return GuardReport(state=GuardState.UNAVAILABLE)
    if report := standing_report():
        return report
    with suppress(ConfigError):
        return GuardReport(allowed=load_config().allowed_apps)
    return GuardReport()


def standing_report() -> GuardReport | None:
    """The report of a guard that is in force, or should be."""
    report, _ = records.read_report()
    if report.state == GuardState.OFF:
        return None
    if records.is_held(records.WATCHDOG_LOCK):
        return report
    return GuardReport(state=GuardState.LAPSED, allowed=report.allowed)


def allow_app(name: str, allowed: bool = True) -> None:
    """Let this app record the real microphone, or guard it again. It is remembered, and acts at once."""
    if not name.strip():
        raise SettingsError("name the app as `streamsam status` shows it")

    def edit(config: Config) -> Config:
        others = tuple(app for app in config.allowed_apps if not same_app(app, name))
        apps = (*others, name.strip()) if allowed else others
        _tell(allowed=apps)
        return replace(config, allowed_apps=apps)

    edit_config(edit)


def set_guard(on: bool) -> None:
    """Remember it, and switch the guard of a running session."""
    update_config(guard=on)
    if not on or records.is_held(records.SESSION_LOCK):
        _tell(guard=on)


def stop_guard() -> GuardReport:
    """Have a guard that lingers let go, now or else when the call ends."""
    with sole_engine():
        return Watchdog().carry_out(phase=Phase.STOPPED) if standing_report() else GuardReport()


def end_guard(*, force: bool = False) -> list[str]:
    """Give the microphones back, and remove all that an earlier session left. Returns those devices.

    Without `force`, it raises `CallRunning` if an app would then get the real microphone.
    """
    if sys.platform != "linux":
        return []
    with sole_engine():
        found: list[str] = []
        with suppress(NoServer), open_server() as server:  # modules do not outlive their server
            found, muted = sorted(dict(server.modules())), records.read_report()[0].muted
            if not force and (apps := sorted({*server.wiring().calls(), *muted})):
                raise CallRunning(apps)
        if found or standing_report() or records.is_held(records.WATCHDOG_LOCK):
            watchdog = Watchdog()
            watchdog.carry_out(phase=Phase.ENDED)
            watchdog.await_end()
        return found


def _tell(**changes: Any) -> None:
    if standing_report() or records.is_held(records.WATCHDOG_LOCK):
        Watchdog().carry_out(**changes)
