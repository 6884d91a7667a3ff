"""What a running session tells of itself. It holds no audio, no seed and no calibration."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any

from streamsam.live.audio.figures import SILENT_DB, Fault, Trial
from streamsam.live.devices.system import VIRTUAL_LABEL, Device
from streamsam.live.routing.records import GuardReport, GuardState, plain_fields
from streamsam.settings import Settings

PROTOCOL_VERSION = 1
OTHER_RELEASE = "the running engine is of another release; end it and start it again"
BYPASS_WARNING = "Bypass is on: unless muted, your raw voice goes to the call."


class State(StrEnum):
    """What the output carries: the masked voice, the raw one (BYPASSED), or else silence."""

    STARTING = "starting"  # also while other settings need another engine
    MASKING = "masking"
    MUTED = "muted"
    BYPASSED = "bypassed"
    FAULT = "fault"


@dataclass(frozen=True, kw_only=True)
class Status:
    """Labels and apps' names come from other programs: show them as plain text."""

    state: State
    fault: Fault | None = None  # set exactly when the state is FAULT
    muted: bool = False  # the two switches, whatever the state; mute wins over bypass
    bypassed: bool = False
    finishing: bool = False  # muted, but what was said before is still coming out
    push_to_talk: bool = False  # unmuted only for as long as the lease of `Client.talk` is renewed
    silent_input: bool = False  # the microphone sends only zeros; `warnings` names the likely causes
    mixer_muted: bool = False  # the system's mixer silences `output`; `warnings` says so too
    idle: bool = True  # nothing listens, so the microphone is closed and the figures rest
    microphone: Device | None = None
    output: str = VIRTUAL_LABEL  # what to choose as the microphone in the call app
    monitoring: bool = False
    echo_cancel: bool = False
    settings: Settings = field(default_factory=Settings)
    voice: str | None = None  # the named voice in use; None for one that is not kept
    calibrated: bool = False
    steps: int = 0  # optimisation steps in force; fewer than chosen when the CPU is short
    caution: str | None = None  # what these settings are known not to hide
    input_db: float = SILENT_DB  # recent peaks, in dB below full scale
    output_db: float = SILENT_DB
    delay_ms: float = 0.0  # the engine and its buffers; the sound card and the app add theirs
    load: float = 0.0  # seconds of work per second of sound
    dropouts: int = 0
    listeners: tuple[str, ...] | None = None  # apps that record the masked voice; None: cannot be known
    raw_listeners: tuple[str, ...] = ()  # apps that record a real microphone; `warnings` names them too
    guard: GuardReport = field(default_factory=GuardReport)  # what keeps apps off the real microphones
    warnings: tuple[str, ...] = ()  # with the `dangers` first
    phrases: tuple[str, ...] = ()  # the last few that were spoken again, oldest first
    trial: Trial = Trial.NONE
    pid: int = 0

    @property
    def dangers(self) -> tuple[str, ...]:
        """The ways in which the raw voice gets out, as sentences."""
        allowed, choose = "You have allowed it.", f"Choose {self.output} in it."
        warned = zip(self.raw_listeners, raw_listener_warnings(self.raw_listeners), strict=True)
        apps = tuple(f"{line} {allowed if app in self.guard.exposed else choose}" for app, line in warned)
        return (*apps, BYPASS_WARNING) if self.bypassed else apps

    def to_json(self) -> dict[str, Any]:
        data = {item.name: getattr(self, item.name) for item in fields(self)}
        data |= {name: asdict(data[name]) for name in ("fault", "microphone", "guard") if data[name]}
        return {"version": PROTOCOL_VERSION} | data | {"settings": self.settings.public_options()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Status:
        known: dict[str, Any] = plain_fields(cls, data) | {
            "state": State(data["state"]),
            "trial": Trial(data["trial"]),
            "fault": data["fault"] and Fault(**data["fault"]),
            "microphone": data["microphone"] and Device(**data["microphone"]),
            "guard": GuardReport.from_json(data["guard"]),
            "settings": Settings(**data["settings"]),
        }
        return cls(**known)


def guard_warnings(guard: GuardReport) -> tuple[str, ...]:
    muted = (
        f"{app} cannot be moved off the real microphone, so it is muted. Choose {VIRTUAL_LABEL} in it, "
        "or allow it."
        for app in guard.muted
    )
    lapsed = (
        "The microphone guard was killed, so an app that names a real microphone may hear your raw voice."
    )
    return (*muted, *guard.problems, *[lapsed] * (guard.state == GuardState.LAPSED))


def raw_listener_warnings(apps: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{app} records a real microphone and hears your raw voice." for app in apps)
