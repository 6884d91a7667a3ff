"""Mute, push-to-talk and bypass, as clients ask for them. They work before the engine has started."""

import threading

from streamsam.errors import SettingsError
from streamsam.live.audio.switches import Switches
from streamsam.live.control import paths

LONGEST_LEASE_S = 60.0


class Switchboard:
    """A method for each of COMMANDS; `Client` describes them."""

    COMMANDS = ("mute", "talk", "keep_talking", "bypass")

    def __init__(self, switches: Switches) -> None:
        self._switches, self._switching = switches, threading.Lock()

    def mute(self, on: bool | None, finish: bool = False) -> None:
        with self._switching:
            if not self._switches.muted if on is None else on:
                self._switches.mute(finish=finish)
            else:
                self._switches.unmute()
            self.remember_mute()

    def talk(self, lease_s: float) -> None:
        with self._switching:
            self._switches.unmute(_checked_lease(lease_s))
            self.remember_mute()

    def keep_talking(self, lease_s: float) -> None:
        with self._switching:
            self._switches.renew(_checked_lease(lease_s))

    def bypass(self, on: bool) -> None:
        if not isinstance(on, bool):
            raise SettingsError(f"bypass is on or off, not {on!r}")
        self._switches.bypassed = on

    def remember_mute(self) -> None:
        if self._switches.stopped:  # stopping mutes too, but that is not the user's choice
            return
        if self._switches.leased or self._switches.muted:
            paths.muted_marker().touch()
        else:
            paths.muted_marker().unlink(missing_ok=True)


def _checked_lease(lease_s: float) -> float:
    if not 0 < lease_s <= LONGEST_LEASE_S:
        raise SettingsError(
            f"push-to-talk lasts up to {LONGEST_LEASE_S:g} seconds at a time, not {lease_s!r}"
        )
    return lease_s
