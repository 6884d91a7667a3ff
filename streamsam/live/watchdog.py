"""A small process that outlasts the engine, however that ends, and leaves the sound server safe.

It runs the microphone guard, which thus neither waits for the engine's threads nor falls with them.

With no session, it unloads PulseAudio's echo canceller, which would keep the real microphone open. It pins
each app on the virtual microphone, since the server could otherwise move it to the real one, and feeds them
silence, since PulseAudio would give them no samples at all. It removes the virtual microphone from under an
app only when the user forces it to.
"""

import os
import signal
import time
from contextlib import closing, suppress
from dataclasses import replace

from filelock import FileLock, Timeout

from streamsam.live.devices.pulse.pipe import PipePlayback
from streamsam.live.devices.pulse.server import PulseServer
from streamsam.live.devices.system import DEVICE_RATE, VIRTUAL_SOURCE, DeviceError, NoServer
from streamsam.live.folders import runtime_folder
from streamsam.live.routing import records
from streamsam.live.routing.microphone_guard import MicrophoneGuard
from streamsam.live.routing.records import GuardReport, GuardState, Orders, Phase

STEP_S, POLL_S, RECHECK_S = 0.02, 0.1, 2.0
NICENESS = -11  # the sound server's
CALL_GAP_S = 3.0  # an app may close its microphone for a moment in mid-call
RESTART_GAP_S = 10.0  # and takes longer to come back when the server restarts


class Watch:
    def __init__(self) -> None:
        self._guard: MicrophoneGuard | None = None
        self._told: tuple[GuardReport, int] | None = None
        self._serial = records.read_report()[1]
        self._call_until = 0.0  # a stopped guard holds until then
        self._logging_out = False

    def run(self) -> None:
        """Until nothing is left to tend, or the session's folder has gone."""
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_logging_out", True))
        lost_at = None
        while self._orders():
            with suppress(NoServer, DeviceError), PulseServer() as server:
                lost_at = None
                return self._tend(server)
            lost_at = lost_at or time.monotonic()
            if not (orders := self._orders()):
                break
            alone, lost_s = not records.is_held(records.SESSION_LOCK), time.monotonic() - lost_at
            in_call = orders.guarding and self._call_until and lost_s < RESTART_GAP_S
            waits = {Phase.ENDED: False, Phase.STOPPED: in_call}.get(
                orders.phase, orders.guarding or not alone
            )
            state = self._state(orders, alone=alone) if waits else GuardState.OFF
            self._tell(GuardReport(state=state, allowed=orders.allowed), orders.serial)
            if not waits:
                break
            # Apps connect again as soon as they can, so we must too.
            time.sleep(STEP_S if lost_s < RESTART_GAP_S else 2 * POLL_S)
        return None

    def _tend(self, server: PulseServer) -> None:
        self._guard, seen, due_at, changed = None, None, 0.0, True
        if self._call_until:
            self._call_until = time.monotonic() + RESTART_GAP_S
        with closing(_Silence()) as silence:
            while orders := self._orders():
                alone = not records.is_held(records.SESSION_LOCK)
                if changed or (orders, alone) != seen or time.monotonic() > due_at:
                    report = self._enforce(server, orders, alone=alone)
                    if self._is_over(server, orders, report, alone=alone):
                        return self._finish(server, orders)
                    unfed = alone or orders.phase != Phase.RUNNING
                    silence.feed(on=unfed and not server.is_pipewire and bool(report.calls))
                    if alone and not (seen and seen[1]):
                        server.echo.remove()
                    if alone or orders.phase == Phase.STOPPED:
                        server.survey()
                        server.virtual.pin_listeners(exempt=(*orders.allowed, *report.muted))
                    self._tell(report, orders.serial if self._settled else self._serial)
                    rest_s = 0.5 if report.state == GuardState.UNTIL_CALL_ENDS else RECHECK_S
                    seen, due_at = (orders, alone), time.monotonic() + (rest_s if self._settled else 0)
                silence.top_up()
                changed = server.wait(STEP_S if silence.flowing or not self._settled else POLL_S)
        return None

    @property
    def _settled(self) -> bool:
        return self._guard is None or self._guard.settled

    def _enforce(self, server: PulseServer, orders: Orders, *, alone: bool) -> GuardReport:
        # A guard that was killed has left things to undo.
        if self._guard is None and (orders.guarding or records.read_report()[0].state != GuardState.OFF):
            self._guard = MicrophoneGuard(server, orders)
        if self._guard and orders.guarding and orders.phase != Phase.ENDED:
            return replace(self._guard.enforce(orders), state=self._state(orders, alone=alone))
        self._release(server)
        return GuardReport(allowed=orders.allowed, calls=server.wiring().calls())

    def _is_over(self, server: PulseServer, orders: Orders, report: GuardReport, *, alone: bool) -> bool:
        if orders.phase == Phase.ENDED:
            return True
        if orders.phase != Phase.STOPPED:
            self._call_until = 0.0
            return alone and not orders.guarding and not server.wiring().named(VIRTUAL_SOURCE)
        if report.calls:
            self._call_until = time.monotonic() + CALL_GAP_S
            return False
        if orders.guarding:
            return time.monotonic() > self._call_until
        # Without the guard, an app's next call finds the virtual microphone only if that stays.
        return not self._call_until or not server.wiring().named(VIRTUAL_SOURCE)

    def _finish(self, server: PulseServer, orders: Orders) -> None:
        self._release(server)
        server.echo.remove()
        server.unload(VIRTUAL_SOURCE)
        self._tell(GuardReport(), orders.serial)

    def _release(self, server: PulseServer) -> None:
        if self._guard:
            server.survey()
            server.virtual.pin_listeners()  # or they would follow the default to the real microphone
            self._guard.release()
            self._guard = None

    @staticmethod
    def _state(orders: Orders, *, alone: bool) -> GuardState:
        if not orders.guarding:
            return GuardState.OFF
        if orders.phase == Phase.STOPPED:
            return GuardState.UNTIL_CALL_ENDS
        return GuardState.HOLDING if alone else GuardState.ON

    def _orders(self) -> Orders | None:
        """The end of a login counts as a stop, so that the next one finds the old default."""
        orders = records.read_orders()
        if orders and self._logging_out and orders.phase != Phase.ENDED:
            return orders if records.is_held(records.SESSION_LOCK) else replace(orders, phase=Phase.STOPPED)
        return orders

    def _tell(self, report: GuardReport, serial: int) -> None:
        if (report, serial) != self._told:
            records.write_report(report, serial)
            self._told, self._serial = (report, serial), serial


class _Silence:
    """Keeps the pipe behind the virtual microphone running while no session does."""

    def __init__(self) -> None:
        self._pipe: PipePlayback | None = None
        self._fed_until = 0.0

    @property
    def flowing(self) -> bool:
        return self._pipe is not None

    def feed(self, *, on: bool) -> None:
        if not on:
            self.close()
        elif self._pipe is None:
            with suppress(DeviceError):
                self._pipe, self._fed_until = PipePlayback(), time.monotonic()

    def top_up(self) -> None:
        owed_s, self._fed_until = time.monotonic() - self._fed_until, time.monotonic()
        if self._pipe and not self._pipe.queued():
            self._pipe.write_silence(round(min(owed_s, 2 * POLL_S) * DEVICE_RATE))

    def close(self) -> None:
        if self._pipe:
            self._pipe.close()
        self._pipe = None


if __name__ == "__main__":
    # Where the user's limits allow it, a busy machine does not slow the guard.
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
    # Another watchdog runs, or the folder has gone with the login.
    with suppress(Timeout, FileNotFoundError), FileLock(runtime_folder() / records.WATCHDOG_LOCK, timeout=1):
        Watch().run()
