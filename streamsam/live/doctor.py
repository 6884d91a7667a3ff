"""Checks what a call needs, and says how to mend what fails. It records nothing and changes nothing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, cast

from streamsam.calibration import Calibration
from streamsam.engines import registry
from streamsam.engines.preset import buzz
from streamsam.errors import StreamSamError
from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.audio.guard import SHED_LOAD
from streamsam.live.control import paths
from streamsam.live.control.client import Client
from streamsam.live.control.config import Config, ConfigError, load_config
from streamsam.live.control.guarding import guard_report
from streamsam.live.control.report import guard_lines, lone_guard_lines
from streamsam.live.control.status import guard_warnings
from streamsam.live.control.voices import load_voices
from streamsam.live.devices.connect import open_system
from streamsam.live.devices.system import (
    BLOCK,
    DEVICE_RATE,
    MIXER_MUTED,
    VIRTUAL_LABEL,
    NoServer,
    SoundSystem,
)
from streamsam.live.routing.records import GuardReport, GuardState

if TYPE_CHECKING:
    from streamsam.live.devices.pulse.server import PulseServer

Grade = Literal["ok", "note", "FAIL"]


@dataclass(frozen=True)
class Finding:
    grade: Grade
    subject: str
    text: str


def examine() -> Iterator[Finding]:
    try:
        config = load_config()
        path = paths.config_file()
        yield Finding("ok", "settings", str(path) if path.exists() else "the defaults")
    except ConfigError as error:
        config = Config()
        yield Finding("FAIL", "settings", str(error))
    yield _check("voices", _voices)
    yield _check("calibration", lambda: _calibration(config))
    try:
        with open_system() as system:
            yield from _sound(system, config)
    except StreamSamError as error:
        yield Finding("FAIL", "sound", str(error))
    yield _check("models", lambda: _models(config))
    yield _check("CUDA", lambda: _cuda(config))
    yield _check("speed", lambda: _speed(config))


def _check(subject: str, test: Callable[[], tuple[Grade, str]]) -> Finding:
    try:
        grade, text = test()
    except StreamSamError as error:
        grade, text = "FAIL", str(error)
    return Finding(grade, subject, text)


def _voices() -> tuple[Grade, str]:
    return "ok", load_voices().usual or "a new one at each start"


def _calibration(config: Config) -> tuple[Grade, str]:
    if not paths.calibration_file().exists():
        if not registry.get(config.settings.preset).uses_calibration(config.settings):
            return "ok", "none, and these settings need none"
        return "note", "none, so a call's first syllables are masked less well. Run: streamsam calibrate"
    try:
        Calibration.load(paths.calibration_file())
    except StreamSamError as error:
        return "FAIL", f"{error}. Make a new one with: streamsam calibrate"
    return "ok", str(paths.calibration_file())


def _sound(system: SoundSystem, config: Config) -> Iterator[Finding]:
    if sys.platform == "linux" and not system.is_server and config.output is None:
        raise NoServer
    if system.is_server and config.output is None:
        cast("PulseServer", system).virtual.check()
    survey = system.survey()
    yield Finding("ok", "sound", system.name)
    yield _check("microphone", lambda: ("ok", survey.microphone(config.microphone).label))
    if (output := config.output) is not None:
        yield _check("output", lambda: ("ok", survey.output(output).label))
    elif not system.is_server:
        yield _check("output", lambda: ("ok", f"choose {system.provide_virtual()} in your call app"))
    elif survey.virtual_inputs and not Client().running():
        text = f"a silent {VIRTUAL_LABEL} is left. `streamsam live` reuses it; `streamsam cleanup` removes it"
        yield Finding("note", "output", text)
    guard = guard_report() if system.is_server else GuardReport(state=GuardState.UNAVAILABLE)
    if guard.state == GuardState.OFF and config.guard and config.output is None and not Client().running():
        yield Finding("ok", "guard", " ".join(["it starts with `streamsam live`.", *guard_lines(guard)[1:]]))
    else:
        grade: Grade = "ok" if guard.state == GuardState.ON and not guard_warnings(guard) else "note"
        yield Finding(grade, "guard", " ".join(lone_guard_lines(guard)))
    if survey.mixer_muted:
        yield Finding("FAIL", "mixer", MIXER_MUTED)
    for microphone in (x for x in survey.microphones if x.name in survey.muted_microphones):
        yield Finding("note", "mixer", f"{microphone.label} is muted in the system's mixer")
    for app in survey.raw_listeners:
        yield Finding("note", "raw voice", f"{app} records a real microphone now")


def _models(config: Config) -> tuple[Grade, str]:
    settings, preset = config.settings, registry.get(config.settings.preset)
    preset.check(settings)
    return "ok", f"{settings.model or 'bundled'}: {', '.join(preset.attributes(settings))}"


def _cuda(config: Config) -> tuple[Grade, str]:
    from streamsam.runtime.cuda import cuda_problem

    if (problem := cuda_problem()) is None:
        return "ok", "works; compare it with the CPU by: streamsam check-cuda"
    if config.settings.device == "cuda":
        return "FAIL", f"{problem}. Or use the CPU: streamsam set --device auto"
    return "note", f"not in use, and not needed: {problem}"


def _speed(config: Config) -> tuple[Grade, str]:
    settings, sound = config.settings, buzz(2.0, DEVICE_RATE)
    with closing(build_engine(settings)) as engine:
        if engine.queues:  # its work is on another thread, and depends on the words
            return "ok", f"the models of {settings.preset} load; `streamsam status` shows the delay in a call"
        start = time.perf_counter()
        for block in sound.reshape(-1, BLOCK):
            engine.process(block)
        load = (time.perf_counter() - start) * DEVICE_RATE / len(sound)
        delay_ms = 1000 * engine.latency_samples / DEVICE_RATE
        fewer_steps = ", or take fewer steps: streamsam set --steps 1" if engine.can_shed_load else "."
    text = f"masking takes {load:.0%} of one core, and delays by {delay_ms:.0f} ms"
    return ("FAIL", f"{text}. Close busy programs{fewer_steps}") if load > SHED_LOAD else ("ok", text)
