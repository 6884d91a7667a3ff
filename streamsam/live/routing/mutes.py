"""Mutes the streams that cannot be moved, and leaves no app muted afterwards.

Both servers remember a mute for the app's next stream. While the guard is on, that stream therefore starts
silent. When it ends, the server has to be made to forget.
"""

import time
from contextlib import closing, suppress

from streamsam.live.devices.pulse.server import PulseServer
from streamsam.live.devices.pulse.wiring import Stream, Wiring
from streamsam.live.devices.system import VIRTUAL_SOURCE, DeviceError
from streamsam.live.routing.memory import Memory

# The servers file a stream under the first of these that it has.
_KEYS = ("media.role", "application.id", "application.name", "media.name", "node.name")
_MARK = "streamsam.unmuting"
SAVING_S = 0.1


class Mutes:
    def __init__(self, server: PulseServer, memory: Memory) -> None:
        self._server, self._memory = server, memory
        self._spared: set[int] = set()  # seen safe and unmuted, so a later mute is the user's own

    def mute(self, stream: Stream) -> bool:
        """False if the server refuses."""
        self._spared.discard(stream.index)
        if stream.mute:
            return True
        done = self._set(stream, True)
        if _key(stream) not in self._memory.muted:
            self._memory.muted.append(_key(stream))
        return done

    def lift(self, safe: list[Stream]) -> None:
        """Unmute those of the `safe` streams that we muted, or that began muted for that reason."""
        for stream in safe:
            if stream.mute and stream.index not in self._spared and _key(stream) in self._memory.muted:
                self._set(stream, False)
                self._spared.add(stream.index)

    def lift_all(self, wiring: Wiring) -> None:
        self._spared.clear()
        self.lift(wiring.recordings)
        for key, value in self._memory.muted:
            with suppress(DeviceError):
                self._forget(key, value)
        self._memory.muted.clear()

    def _forget(self, key: str, value: str) -> None:
        """WirePlumber 0.5 can be told only through a stream, so one is opened in the app's name."""
        from streamsam.live.devices.pulse.streams import PulseCapture  # loads numpy, which is seldom needed

        self._server.provide_virtual()
        with closing(PulseCapture(VIRTUAL_SOURCE, (), ["mono"], {key: value, _MARK: "true"})):
            time.sleep(SAVING_S)  # for the remembered mute to arrive
            for stream in self._server.wiring().recordings:
                if _MARK in stream.proplist:
                    self._set(stream, False)
            time.sleep(SAVING_S)

    def _set(self, stream: Stream, muted: bool) -> bool:
        with suppress(DeviceError), self._server.asking() as pulse:
            pulse.source_output_mute(stream.index, muted)
            return True
        return False


def _key(stream: Stream) -> list[str]:
    return next(([key, stream.proplist[key]] for key in _KEYS if key in stream.proplist), [_KEYS[-1], ""])
