"""Watches the sound system, and keeps the right streams open on the pump, and no others."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from streamsam.errors import SettingsError
from streamsam.live.audio.figures import Fault
from streamsam.live.audio.pump import CALL, MICROPHONE, MONITOR, Pump
from streamsam.live.audio.switches import Clock
from streamsam.live.control.guarding import GuardLink
from streamsam.live.devices.pulse.echo_capture import STUCK, EchoCancelledCapture
from streamsam.live.devices.system import (
    ECHO_SPEAKERS_LABEL,
    START_SERVER,
    VIRTUAL_LABEL,
    Capture,
    Device,
    DeviceError,
    NoServer,
    Playback,
    SoundSystem,
    Survey,
)

if TYPE_CHECKING:
    from streamsam.live.devices.pulse.server import PulseServer

TICK_S, RETRY_S, RECHECK_S = 0.1, 0.5, 5.0
MOVED_WARNING_S = 60.0
STUCK_TRIES, STUCK_MEMORY_S = 4, 120.0

NO_SERVER = Fault("No sound server", "the sound server has stopped", f"{START_SERVER}.")
PLUG_IN = "Plug it in, or choose another microphone. No other is ever used unasked."


class Router:
    """Runs on the session's main thread. Others only read its attributes."""

    def __init__(self, system: SoundSystem, *, output: str | None, clock: Clock, guard: GuardLink) -> None:
        self.system: SoundSystem | None = system
        self.survey = system.survey()
        self.microphone: Device | None = None
        self.output = None if output is None else self.survey.output(output)
        self.output_label = self.output.label if self.output else VIRTUAL_LABEL
        self.monitoring = self.echo_cancel = False
        self.fault: Fault | None = None
        self.warnings: tuple[str, ...] = ()
        self._reconnect: Callable[[], SoundSystem] = type(system)
        self._clock, self._guard = clock, guard
        self._open: dict[str, object] = {}  # what each of the pump's streams was opened on
        self._echo_speakers: Device | None = None
        self._echo_problem: str | None = None
        self._stuck_at: list[float] = []  # when echo cancellers lately stuck
        self._wanted = self._provided = False
        self._due_at = self._warn_moved_until = 0.0

    @property
    def listeners(self) -> tuple[str, ...] | None:
        return self.survey.listeners if self.output is None else None

    @property
    def server(self) -> PulseServer | None:
        """The sound system, if it is one that StreamSAM loads modules into."""
        return cast("PulseServer", self.system) if self.system and self.system.is_server else None

    def present_fault(self, pump: Pump) -> Fault | None:
        """A microphone that is listed and opens, but gives nothing, is a fault too."""
        lost = pump.lost.get(MICROPHONE)
        if self.fault or not (lost and self.microphone):
            return self.fault
        return Fault("No microphone", f"{self.microphone.label!r} has stopped: {lost}", PLUG_IN)

    def connected(self) -> SoundSystem:
        if self.system is None:
            raise NoServer
        return self.system

    def choose_microphone(self, name: str | None) -> None:
        microphone = self.connected().survey().microphone(name)
        if self.output and microphone.name == f"{self.output.name}.monitor":
            raise DeviceError(
                f"{microphone.name!r} carries StreamSAM's own output, so it cannot be the input"
            )
        self.microphone = microphone

    def choose_monitoring(self, on: bool) -> None:
        self.monitoring = on

    def choose_echo_cancel(self, on: bool) -> None:
        if on and not self.connected().is_server:
            raise SettingsError("echo cancelling needs PulseAudio or PipeWire; wear headphones")
        self.echo_cancel, self._echo_problem = on, None

    def unmute_output(self) -> None:
        if self.server:
            self.server.virtual.unmute()

    def provide_output(self) -> None:
        if self.output is None:
            server = self.server
            rebuilds = server.virtual.rebuilds if server else 0
            self.output_label = self.connected().provide_virtual()
            if self._provided and server and server.virtual.rebuilds > rebuilds:
                self._warn_moved_until = self._clock() + MOVED_WARNING_S
                self._open.pop(CALL, None)
            self._provided = True

    def tick(self, pump: Pump, *, wanted: bool) -> None:
        """Wait a moment, and mend the routes after any change. `wanted`: a meter or a trial listens."""
        changed, self._wanted = wanted != self._wanted, wanted
        if self.system is None:
            time.sleep(TICK_S)
        elif not changed:
            try:
                changed = self.system.wait(TICK_S)
            except NoServer:
                changed = True
        if changed or self._open.keys() != self._attached(pump) or self._clock() >= self._due_at:
            self.reconcile(pump)

    def reconcile(self, pump: Pump) -> None:
        self._open = {role: self._open[role] for role in self._attached(pump) if role in self._open}
        try:
            self.system = self.system or self._reconnect()
            self._route(pump, self.system)
        except NoServer:
            self._close_streams(pump, MICROPHONE, CALL, MONITOR)
            self.disconnect()
            self.survey, self.fault, self.warnings = Survey(listeners=()), NO_SERVER, ()
        self._due_at = self._clock() + (RETRY_S if self.fault or pump.lost else RECHECK_S)

    def disconnect(self) -> None:
        if self.system:
            self.system.close()
        self.system = None

    def _route(self, pump: Pump, system: SoundSystem) -> None:
        warnings: list[str] = []
        if self.server and self.microphone:
            self.server.microphone = self.microphone.name
            self._guard.follow(self.microphone.name, echo_cancel=self.echo_cancel)
        # PortAudio sees new devices only while no stream is open.
        if not system.is_server and (self.fault or MICROPHONE in pump.lost):
            self._close_streams(pump, MICROPHONE, CALL, MONITOR)
        try:
            self._route_call(pump, system)
            fault = None
        except DeviceError as error:
            self._close_streams(pump, CALL)
            fault = Fault("No output", str(error), "Masking resumes when it is back.")
        try:
            self._route_microphone(pump, system, warnings, usable=fault is None)
        except DeviceError as error:
            self._close_streams(pump, MICROPHONE)
            fault = fault or Fault("No microphone", str(error), PLUG_IN)
        try:
            speakers = self.survey.speakers() if self.monitoring else None
            self._keep(pump, MONITOR, speakers, lambda: system.open_playback(self.survey.speakers()))
        except DeviceError as error:
            self._close_streams(pump, MONITOR)
            warnings.append(f"Monitoring is silent: {error}.")
        warnings.extend(
            f"{app} could not be pinned to {VIRTUAL_LABEL}, and may move to the real microphone if the "
            "system's default changes."
            for app in (self.server.virtual.pin_listeners(self._guard.unpinned) if self.server else ())
        )
        if self._clock() < self._warn_moved_until:
            warnings.append(
                f"{VIRTUAL_LABEL} was removed and has been rebuilt. Meanwhile, apps may have moved to the "
                "real microphone: check the microphone in your call app."
            )
        self.fault, self.warnings = fault, tuple(warnings)

    def _route_call(self, pump: Pump, system: SoundSystem) -> None:
        try:
            self.provide_output()
        finally:
            self.survey = system.survey()
        if self.output:
            output = self.survey.output(self.output.name)
            self._keep(pump, CALL, output.name, lambda: system.open_playback(output))
        else:
            self._keep(pump, CALL, self.listeners != () or None, system.open_virtual)

    def _route_microphone(
        self, pump: Pump, system: SoundSystem, warnings: list[str], *, usable: bool
    ) -> None:
        try:
            microphone = self.survey.microphone(self.microphone.name if self.microphone else None)
        except DeviceError:
            if self.server and self._echo_speakers:
                self.server.echo.remove()  # the server has moved it to another microphone
            if self.microphone is None:
                raise
            raise DeviceError(f"{self.microphone.label!r} is not plugged in") from None
        self.microphone = microphone
        if self.server and pump.lost.get(MICROPHONE) == STUCK:
            self._drop_stuck_canceller(pump, self.server)
        cancelled = self._route_echo(microphone, warnings)

        def open_capture() -> Capture:
            if cancelled:
                return EchoCancelledCapture(system, microphone, cancelled)
            return system.open_capture(microphone)

        needed = self._wanted or self.monitoring or (usable and self.listeners != ())
        self._keep(pump, MICROPHONE, (microphone.name, cancelled) if needed else None, open_capture)

    def _drop_stuck_canceller(self, pump: Pump, server: PulseServer) -> None:
        """A new one is then started, unless several in a row have stuck."""
        self._close_streams(pump, MICROPHONE)
        pump.lost.pop(MICROPHONE, None)
        server.echo.remove()
        now = self._clock()
        self._stuck_at = [*(then for then in self._stuck_at if then > now - STUCK_MEMORY_S), now]
        if len(self._stuck_at) >= STUCK_TRIES:
            self._give_up_echo_cancel(STUCK)

    def _give_up_echo_cancel(self, reason: object) -> None:
        self.echo_cancel, self._stuck_at = False, []
        self._echo_problem = f"Echo cancelling is off: {reason}. Wear headphones."

    def _route_echo(self, microphone: Device, warnings: list[str]) -> Device | None:
        server = self.server
        if server and self.echo_cancel:
            try:
                present = {device.name for device in self.survey.outputs}
                if self._echo_speakers is None or self._echo_speakers.name not in present:
                    self._echo_speakers = self.survey.speakers(but=ECHO_SPEAKERS_LABEL)
                if server.name.startswith("PipeWire 0."):
                    warnings.append(f"The echo canceller of {server.name} is weak. Wear headphones.")
                return server.echo.provide(server, microphone, self._echo_speakers)
            except DeviceError as error:
                # A device that has gone since the survey is no fault of the canceller's.
                ends = {device.name for device in (microphone, self._echo_speakers) if device}
                if ends <= server.device_names():
                    self._give_up_echo_cancel(error)
        if server and self._echo_speakers:
            server.echo.remove()
        self._echo_speakers = None
        warnings.extend(filter(None, [self._echo_problem]))
        return None

    def _keep(self, pump: Pump, role: str, target: object, open_stream: Callable[[], object]) -> None:
        """Have the stream for `role` open on `target`, or closed if that is None."""
        if target is None or self._open.get(role) != target:
            self._close_streams(pump, role)
        if target is None:
            pump.lost.pop(role, None)
        elif role not in self._open:
            if role == MICROPHONE:
                pump.attach_capture(cast(Capture, open_stream()))
            else:
                pump.attach_output(role, cast(Playback, open_stream()))
            self._open[role] = target

    def _close_streams(self, pump: Pump, *roles: str) -> None:
        for role in roles:
            self._open.pop(role, None)
            if role in self._attached(pump):
                pump.attach_capture(None) if role == MICROPHONE else pump.attach_output(role, None)

    @staticmethod
    def _attached(pump: Pump) -> set[str]:
        return set(pump.outlets) | ({MICROPHONE} if pump.capture else set())
