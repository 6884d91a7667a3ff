"""Makes the virtual microphone the system's default, keeps it so, and gives the old default back."""

import time
from collections import deque
from contextlib import suppress

from streamsam.live.devices.pulse.server import PulseServer, former_default, former_default_path
from streamsam.live.devices.pulse.wiring import Wiring
from streamsam.live.devices.system import ECHO_SOURCE, VIRTUAL_LABEL, VIRTUAL_SOURCE, DeviceError

ANSWER_S = 0.5  # PipeWire changes the default a little after it is asked to
MOST_TRIES, TRIES_WITHIN_S = 5, 5.0
FIRST_PAUSE_S, LONGEST_PAUSE_S = 2.0, 300.0
# EasyEffects filters whichever source is the default, through links that the server's list does not show.
FOLLOWS_DEFAULT = "easyeffects_source"
CONTESTED = f"Another program keeps changing the default microphone. Choose {VIRTUAL_LABEL} in your call app."


class SystemDefault:
    def __init__(self, server: PulseServer) -> None:
        self._server = server
        self._tries: deque[float] = deque(maxlen=MOST_TRIES)
        self._answer_by = self._paused_until = 0.0
        self._pause_s = FIRST_PAUSE_S

    @property
    def waiting(self) -> bool:
        return time.monotonic() < self._answer_by

    @property
    def contested(self) -> bool:
        return time.monotonic() < self._paused_until

    def keep(self, wiring: Wiring) -> None:
        """Take the default, unless our own input would follow it, and so hear only our output."""
        now = time.monotonic()
        if any(source.name == FOLLOWS_DEFAULT for source in wiring.chain):
            self.give_back(wiring)
        elif wiring.default_source == VIRTUAL_SOURCE:
            self._answer_by = self._paused_until = 0.0
        elif self.waiting or self.contested:
            return
        elif len(self._tries) == MOST_TRIES and now < self._tries[0] + TRIES_WITHIN_S:
            self._tries.clear()
            self._paused_until, self._pause_s = now + self._pause_s, min(2 * self._pause_s, LONGEST_PAUSE_S)
        else:
            if wiring.default_source in _real(wiring):
                former_default_path().write_text(wiring.default_source or "", encoding="utf-8")
            self._tries.append(now)
            self._answer_by = now + ANSWER_S
            self._set(VIRTUAL_SOURCE)

    def give_back(self, wiring: Wiring) -> None:
        """The last real default, or failing that the masked microphone, or any other."""
        if wiring.default_source == VIRTUAL_SOURCE or self.waiting:
            real = _real(wiring)
            present = [name for name in (former_default(), wiring.microphone, *real) if name in real]
            self._set(next((name for name in present if name != FOLLOWS_DEFAULT), None))
            self._answer_by = 0.0

    def _set(self, name: str | None) -> None:
        if name:
            with suppress(DeviceError), self._server.asking() as pulse:  # it has just gone
                pulse.source_default_set(name)


def _real(wiring: Wiring) -> list[str]:
    return [source.name for source in wiring.microphones if source.name != ECHO_SOURCE]
