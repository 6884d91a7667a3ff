"""What clients may ask of a session once it has started. Each request runs on a thread of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from streamsam.calibration import Calibration
from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.live.audio.engine_updater import EngineUpdater
from streamsam.live.audio.feed import Feeder
from streamsam.live.audio.mailbox import Mailbox
from streamsam.live.audio.pump import Pump
from streamsam.live.audio.trial import VoiceTrial
from streamsam.live.control import voices
from streamsam.live.control.config import store_calibration, with_changes
from streamsam.live.router import Router
from streamsam.settings import Settings


@dataclass(frozen=True)
class Requests:
    """A method for each of COMMANDS; `Client` describes them. None is answered with the status."""

    COMMANDS = (
        "update", "keep_voice", "set_microphone", "set_monitoring", "set_echo_cancel", "unmute_mixer", "feed",
        "record_trial", "play_trial", "hush_trial", "keep_trial", "forget_trial",
    )  # fmt: skip

    router: Router
    pump: Pump
    updater: EngineUpdater
    feeder: Feeder
    trial: VoiceTrial
    main_thread: Mailbox

    def update(self, changes: dict[str, Any]) -> None:
        self.updater.update(lambda settings: _edited(settings, changes))

    def keep_voice(self, name: str | None) -> str:
        settings = self.updater.settings
        return voices.add_voice(name, settings.seed, settings.pitch, settings.timbre)

    def set_microphone(self, name: str | None) -> None:
        before = self.router.microphone
        self._reroute(lambda: self.router.choose_microphone(name))
        if before and (now := self.router.microphone) and now.name != before.name:
            self.pump.mailbox.call(self.pump.guard.reset)  # the level that it has learned no longer holds

    def set_monitoring(self, on: bool) -> None:
        self._reroute(lambda: self.router.choose_monitoring(on))

    def set_echo_cancel(self, on: bool) -> None:
        self._reroute(lambda: self.router.choose_echo_cancel(on))

    def unmute_mixer(self) -> None:
        self._reroute(self.router.unmute_output)

    def feed(self, readings: bool) -> dict[str, Any]:
        return self.feeder.poll(readings=readings, model=self.updater.settings.model).to_json()

    def record_trial(self, seconds: float) -> None:
        if fault := self.router.present_fault(self.pump):
            raise StreamSamError(f"{fault.message}. {fault.next_step}")
        self.trial.record(seconds)

    def play_trial(
        self, masked: bool, changes: dict[str, Any] | None = None, output: str | None = None
    ) -> None:
        settings = _edited(self.updater.settings, changes or {})
        sound = self.trial.masked(settings) if masked else self.trial.original()
        self.main_thread.call(lambda: self._play(sound, output, masked=masked))

    def hush_trial(self) -> None:
        self.trial.hush()

    def keep_trial(self) -> None:
        calibration = self.trial.calibration()
        self.update({"calibration": calibration})
        store_calibration(calibration)

    def forget_trial(self) -> None:
        self.trial.forget()

    def _reroute(self, choose: Callable[[], None]) -> None:
        def job() -> None:
            choose()
            self.router.reconcile(self.pump)

        self.main_thread.call(job)

    def _play(self, sound: Samples, output: str | None, *, masked: bool) -> None:
        system = self.router.connected()
        survey = system.survey()
        speakers = survey.speakers(output)
        if not masked and survey.output_listeners:
            apps = ", ".join(survey.output_listeners)
            raise StreamSamError(f"{apps} records what is played, and would hear your raw voice")
        if self.router.output and speakers.name == self.router.output.name:
            raise StreamSamError(f"{speakers.label} leads to the call; choose another output")
        self.trial.play(sound, system.open_playback(speakers), masked=masked)


def _edited(settings: Settings, changes: dict[str, Any]) -> Settings:
    """`settings` under a client's changes. They always have a seed, so that every engine has one voice."""
    changes = dict(changes)
    if isinstance(changes.get("calibration"), dict):
        changes["calibration"] = Calibration.from_json(changes["calibration"])
    if changes.get("seed") is None:
        if "named_voice" in changes:
            settings = voices.with_voice(settings, changes["named_voice"])
        changes["seed"] = settings.seed
    changes.pop("named_voice", None)
    return voices.with_own_adjustments(with_changes(settings, changes))
