"""One run of live masking: it puts the parts together, tends them, and takes them apart."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.live.audio.engine_updater import Build, EngineUpdater, build_engine
from streamsam.live.audio.feed import Feeder
from streamsam.live.audio.figures import Trial
from streamsam.live.audio.guard import Guard
from streamsam.live.audio.mailbox import Mailbox
from streamsam.live.audio.pump import Pump
from streamsam.live.audio.switches import Clock, Switches
from streamsam.live.audio.trial import VoiceTrial
from streamsam.live.control import paths, voices
from streamsam.live.control import server as control
from streamsam.live.control.config import Config, with_stored_calibration
from streamsam.live.control.guarding import GuardLink
from streamsam.live.control.status import State, Status, guard_warnings
from streamsam.live.devices.connect import open_system
from streamsam.live.devices.system import Device, DeviceError, NoServer, SoundSystem
from streamsam.live.observer import Observer
from streamsam.live.requests import Requests
from streamsam.live.router import Router
from streamsam.live.routing.records import GuardReport
from streamsam.live.switchboard import Switchboard
from streamsam.settings import Settings

_log = logging.getLogger(__name__)


class LiveSession:
    """Masks from `with` to its end, while the same thread calls `tick` until `stopping` is set.

    The microphone in `config` may be absent: the session then waits for it. One given as `microphone`
    must be there. `voice` names a stored voice; without it or a seed, a new one is drawn. Without `muted`,
    it starts muted if `config` says so or the last session ended muted. Everything else is asked through
    `streamsam.live.control.client.Client`.
    """

    def __init__(
        self,
        config: Config,
        *,
        microphone: str | None = None,
        monitoring: bool = False,
        voice: str | None = None,
        muted: bool | None = None,
        build: Build = build_engine,
        connect: Callable[[], SoundSystem] = open_system,
        clock: Clock = time.monotonic,
    ) -> None:
        self.stopping = False
        self.left = GuardReport()  # afterwards: the guard, and the calls that keep the virtual microphone
        self._link = GuardLink(config)
        self._config, self._microphone, self._monitoring, self._voice = config, microphone, monitoring, voice
        self._build, self._connect, self._clock = build, connect, clock
        if muted is None:
            muted = config.start_muted or paths.muted_marker().exists()
        self._switches = Switches(muted=muted, clock=clock)
        self._switchboard = Switchboard(self._switches)
        self._mailbox, self._trial, self._feeder = Mailbox(), VoiceTrial(), Feeder(clock)
        self._logged_failure: str | None = None
        self._connected = self._started = self._crashed = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(control.sole_engine())
            self._switchboard.remember_mute()
            stack.enter_context(control.serving(self._handlers()))
            system = self._connect()
            stack.callback(system.close)
            self._router = router = Router(
                system, output=self._config.output, clock=self._clock, guard=self._link
            )
            self._connected = True
            stack.callback(router.disconnect)
            self._choose_devices()
            settings = self._first_settings()
            registry.get(settings.preset).check(settings)  # a refusal should come before any app is moved
            stack.callback(self._leave_server)
            router.provide_output()
            if router.server:
                microphone = router.microphone.name if router.microphone else None
                self._link.begin(microphone, echo_cancel=router.echo_cancel)
            guard = Guard(self._build(settings), self._clock)
            stack.callback(lambda: guard.engine.close())
            self._pump = pump = Pump(guard, self._switches, self._tap, self._clock)
            updater = EngineUpdater(pump, self._build)
            self._requests = Requests(router, pump, updater, self._feeder, self._trial, self._mailbox)
            self._observer = Observer(router, pump, updater, self._trial)
            self._link.take_over()
            pump.start()
            stack.callback(pump.stop)
            stack.callback(self._trial.forget)
            router.reconcile(pump)
            self._started, self._stack = True, stack.pop_all()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._crashed = isinstance(error, Exception)
        self.stop()
        self._stack.close()

    def stop(self) -> None:
        """Fall silent now, and set `stopping`. Safe in a signal handler."""
        self._switches.stop()
        self.stopping = True

    def tick(self) -> None:
        """Tend the devices and the clients for a tenth of a second."""
        if not self._pump.is_alive():
            raise StreamSamError("the audio thread has failed, so nothing is masked or sent")
        self._mailbox.serve()
        self._link.tend()
        self._router.tick(self._pump, wanted=self._feeder.listening or self._trial.state == Trial.RECORDING)
        if self._router.survey.output_listeners:
            self._trial.hush(original_only=True)
        self._log_errors()

    def status(self) -> Status:
        status = Status(
            state=State.STARTING,
            muted=self._switches.muted,
            bypassed=self._switches.bypassed,
            push_to_talk=self._switches.leased,
            settings=self._config.settings,
            guard=self._link.refresh(),
            pid=os.getpid(),
        )
        if self._connected:
            router = self._router
            status = replace(status, output=router.output_label, raw_listeners=router.survey.raw_listeners)
        if self._started:
            status = self._observer.complete(status)
        return replace(status, warnings=status.dangers + guard_warnings(status.guard) + status.warnings)

    def _log_errors(self) -> None:
        """The audio thread must not write to a file. An error that repeats is logged once."""
        errors = self._pump.guard.errors
        while errors:
            if repr(error := errors.popleft()) != self._logged_failure:
                _log.error("The engine has failed, and silence is sent until it recovers.", exc_info=error)
            self._logged_failure = repr(error)

    def _choose_devices(self) -> None:
        router, remembered = self._router, self._config.microphone
        router.monitoring = self._monitoring
        router.choose_echo_cancel(self._config.echo_cancel)
        if router.output is None and not router.server:
            router.provide_output()  # a missing cable is reported before the slow part
        try:
            router.choose_microphone(self._microphone if self._microphone is not None else remembered)
        except DeviceError:
            if self._microphone is not None or remembered is None:
                raise
            router.microphone = Device(remembered, remembered)

    def _first_settings(self) -> Settings:
        settings = self._config.settings
        if settings.seed is None:  # one voice for the whole call, whichever engine speaks
            settings = voices.with_voice(settings, self._voice)
        return with_stored_calibration(settings)

    def _leave_server(self) -> None:
        with suppress(NoServer, DeviceError):
            if server := self._router.server:
                server.echo.remove()
        self.left = self._link.let_go(started=self._started, crashed=self._crashed)

    def _tap(self, raw: Samples, sent: Samples) -> None:
        self._feeder.hear(raw[-len(sent) :], sent)
        self._trial.hear(raw)

    def _handlers(self) -> control.Handlers:
        def answer(handler: Callable[..., Any], **arguments: Any) -> Any:
            return handler(**arguments) or self.status().to_json()

        handlers: dict[str, Callable[..., Any]] = {
            "status": lambda: None,
            "stop": self.stop,
            **{command: getattr(self._switchboard, command) for command in Switchboard.COMMANDS},
            **{command: partial(self._request, command) for command in Requests.COMMANDS},
        }
        return {command: partial(answer, handler) for command, handler in handlers.items()}

    def _request(self, command: str, **arguments: Any) -> Any:
        if not self._started:
            raise StreamSamError("the engine is still starting; try again in a moment")
        return getattr(self._requests, command)(**arguments)
