"""Opens whichever sound system this computer has."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from streamsam.live.devices.system import NoServer, SoundSystem

if TYPE_CHECKING:
    from streamsam.live.devices.pulse.server import PulseServer


def open_system() -> SoundSystem:
    """PulseAudio or PipeWire if one answers; otherwise PortAudio."""
    if sys.platform == "linux":
        with suppress(NoServer):
            return open_server()
    from streamsam.live.devices.portaudio import PortAudio

    return PortAudio()


def open_server() -> PulseServer:
    try:
        from streamsam.live.devices.pulse.server import PulseServer
    except OSError as error:  # libpulse is not installed
        raise NoServer from error
    return PulseServer()
