"""Reads the state of a started session from its parts."""

from dataclasses import replace

from streamsam.engines.verdicts import caution
from streamsam.live.audio.engine_updater import EngineUpdater
from streamsam.live.audio.figures import decibels
from streamsam.live.audio.pump import CALL, Pump
from streamsam.live.audio.trial import VoiceTrial
from streamsam.live.control import voices
from streamsam.live.control.status import State, Status
from streamsam.live.devices.system import MIXER_MUTED, digital_silence_warning, printable
from streamsam.live.router import Router
from streamsam.settings import Settings


class Observer:
    def __init__(self, router: Router, pump: Pump, updater: EngineUpdater, trial: VoiceTrial) -> None:
        self._router, self._pump, self._updater, self._trial = router, pump, updater, trial
        self._caution: tuple[Settings | None, str | None] = (None, None)  # and the settings that it is about
        self._present_caution()  # the first one loads files, which is better done before sound flows

    def complete(self, status: Status) -> Status:
        """`status`, which knows only the switches and the apps, with all that concerns the sound."""
        router, pump, guard = self._router, self._pump, self._pump.guard
        engine, idle = guard.engine, pump.capture is None
        fault = router.present_fault(pump) or (None if guard.replacing else guard.fault)
        switched = State.MUTED if status.muted else State.BYPASSED if status.bypassed else State.MASKING
        status = replace(
            status,
            state=State.FAULT if fault else State.STARTING if guard.replacing else switched,
            fault=fault,
            finishing=pump.finishing,
            silent_input=pump.hears_digital_silence,
            mixer_muted=router.survey.mixer_muted,
            idle=idle,
            microphone=router.microphone,
            monitoring=router.monitoring,
            echo_cancel=router.echo_cancel,
            settings=engine.settings,
            voice=voices.stored_name(engine.settings.seed),
            calibrated=self._updater.calibrated,
            steps=engine.steps,
            caution=self._present_caution(),
            dropouts=pump.dropouts,
            listeners=router.listeners,
            warnings=self._warnings(),
            phrases=tuple(map(printable, engine.phrases)),
            trial=self._trial.state,
        )
        if idle:
            return status
        return replace(
            status,
            input_db=round(decibels(pump.input_peak), 1),
            output_db=round(decibels(pump.output_peak), 1),
            delay_ms=round(pump.delay_ms + 1000 * engine.wait_s, 1),
            load=round(guard.load, 3),
        )

    def _warnings(self) -> tuple[str, ...]:
        router, guard, warnings = self._router, self._pump.guard, []
        if router.survey.mixer_muted:
            warnings.append(MIXER_MUTED)
        if router.microphone and router.microphone.name in router.survey.muted_microphones:
            warnings.append(
                f"{router.microphone.label} is muted in the system's mixer, so you cannot be heard."
            )
        elif self._pump.hears_digital_silence and router.microphone:
            warnings.append(digital_silence_warning(router.microphone))
        if (call := self._pump.outlets.get(CALL)) and call.stuck:
            warnings.append(
                f"{router.output_label} takes no sound, so you cannot be heard. Unless the call app has "
                "paused its microphone, leave the call and restart StreamSAM."
            )
        if guard.shedding:
            warnings.append("The processor is busy, so masking does less work and may protect less.")
        if guard.last_failure and not guard.fault:
            warnings.append(f"Masking failed earlier, and silence was sent meanwhile ({guard.last_failure}).")
        return (*warnings, *guard.engine.warnings, *router.warnings)

    def _present_caution(self) -> str | None:
        settings, (about, text) = self._updater.settings, self._caution
        if about is not settings:
            self._caution = settings, (text := caution(settings))
        return text
