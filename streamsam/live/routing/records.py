"""What the guard is told to do and what it reports. Both are files, so that they outlast any process."""

from __future__ import annotations

import json
import os
import sys
from dataclasses import asdict, dataclass, fields, replace
from enum import StrEnum
from typing import Any

from filelock import FileLock

from streamsam.live.folders import runtime_folder

ORDERS, REPORT, MEMORY = "guard-orders.json", "guard-report.json", "guard-memory.json"
SESSION_LOCK, WATCHDOG_LOCK = "session.lock", "watchdog.lock"  # each is held for as long as its owner lives


class Phase(StrEnum):
    """How far the last session has come. One that crashed stays at STARTING or RUNNING."""

    STARTING = "starting"
    RUNNING = "running"
    STOPPED = "stopped"  # let go once no call is left
    ENDED = "ended"  # let go now


@dataclass(frozen=True, kw_only=True)
class Orders:
    phase: Phase = Phase.STOPPED
    guard: bool = False
    virtual: bool = True  # the masked voice goes to the virtual microphone, so apps can be moved there
    microphone: str | None = None  # the one that is masked
    echo_cancel: bool = False
    allowed: tuple[str, ...] = ()
    serial: int = 0  # the report repeats it once these orders are carried out

    @property
    def guarding(self) -> bool:
        return self.guard and self.virtual

    def allows(self, app: str) -> bool:
        return any(same_app(app, allowed) for allowed in self.allowed)


class GuardState(StrEnum):
    ON = "on"
    OFF = "off"
    UNAVAILABLE = "unavailable"  # there is no PulseAudio or PipeWire
    HOLDING = "holding"  # the session crashed, and the guard holds until the user ends it
    UNTIL_CALL_ENDS = "until_call_ends"  # the session was stopped under a call
    LAPSED = "lapsed"  # the guard's process was killed: the default is still ours, but no app is moved


@dataclass(frozen=True, kw_only=True)
class GuardReport:
    """Apps' names come from other programs: show them as plain text."""

    state: GuardState = GuardState.OFF
    moved: tuple[str, ...] = ()  # taken off a real microphone
    muted: tuple[str, ...] = ()  # they cannot be moved, so they get silence
    allowed: tuple[str, ...] = ()
    exposed: tuple[str, ...] = ()  # allowed, and on a real microphone now
    feeders: tuple[str, ...] = ()  # parts of the chain between the real microphone and StreamSAM
    calls: tuple[str, ...] = ()  # all that would get a real microphone if the guard let go now
    problems: tuple[str, ...] = ()  # sentences

    @property
    def lingers(self) -> bool:
        """Whether there is a guard without a session, which the user can end."""
        return self.state in (GuardState.HOLDING, GuardState.UNTIL_CALL_ENDS, GuardState.LAPSED)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> GuardReport:
        return cls(**plain_fields(cls, data | {"state": GuardState(data["state"])}))


def same_app(one: str, other: str) -> bool:
    return one.strip().casefold() == other.strip().casefold()


def read_orders() -> Orders | None:
    data = read_record(ORDERS)
    return Orders(**plain_fields(Orders, data | {"phase": Phase(data["phase"])})) if data else None


def edit_orders(**changes: Any) -> Orders:
    with FileLock(runtime_folder() / "guard-orders.lock"):
        old = read_orders() or Orders()
        write_record(ORDERS, asdict(orders := replace(old, **changes, serial=old.serial + 1)))
    return orders


def read_report() -> tuple[GuardReport, int]:
    """The last report, and the serial of the last orders that were carried out."""
    data = read_record(REPORT)
    return (GuardReport.from_json(data), data["serial"]) if data else (GuardReport(), 0)


def write_report(report: GuardReport, serial: int) -> None:
    write_record(REPORT, asdict(report) | {"serial": serial})


def read_record(name: str) -> dict[str, Any]:
    try:
        return json.loads((runtime_folder(create=False) / name).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def write_record(name: str, data: dict[str, Any]) -> None:
    """Whole or not at all. It does not wait for the disk, since the folder does not outlast a login."""
    path = runtime_folder(create=False) / name
    (draft := path.with_suffix(".draft")).write_text(json.dumps(data), encoding="utf-8")
    draft.replace(path)


def is_held(lock: str) -> bool:
    """Whether a living process holds that lock. Unlike `FileLock`, it creates nothing."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        file = os.open(runtime_folder(create=False) / lock, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(file)
    return False


def plain_fields(kind: type, data: dict[str, Any]) -> dict[str, Any]:
    """The arguments for a dataclass that went through JSON."""
    known = {item.name: data[item.name] for item in fields(kind) if item.name in data}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in known.items()}
