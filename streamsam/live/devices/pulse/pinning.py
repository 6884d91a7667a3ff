"""Ties an app's recording to the virtual microphone.

Both servers take a stream that sits on the default source for one that wants to follow the default. So when
the real microphone is unplugged and the virtual one becomes the default, plugging it in again would move the
call to the real one. A pinned stream stays, with or without the engine. The user can still move it.
"""

import shutil
import subprocess
from typing import Any

import pulsectl

from streamsam.live.devices.system import VIRTUAL_SOURCE

_RESTORE_KEY = "module-stream-restore.id"


def pin_on_pipewire(pulse: Any, stream: Any, source: str = VIRTUAL_SOURCE) -> bool:
    if tool := shutil.which("pw-metadata"):
        # WirePlumber remembers the target for the app's next call only if it is given by its serial number.
        # A name would erase what it had remembered.
        serial = pulse.get_source_by_name(source).proplist["object.serial"]
        command = [tool, stream.proplist["object.id"], "target.object", serial, "Spa:Id"]
        subprocess.run(command, capture_output=True, check=True, timeout=3)
    elif pulse.server_info().default_source_name != source:  # else this would mean "follow it"
        pulse.source_output_move(stream.index, stream.source)
    else:
        return False
    return True


def pin_on_pulseaudio(pulse: Any, stream: Any) -> bool:
    """Only module-stream-restore can name a stream's preferred source without moving the stream.

    It does so for all of the app's streams. One on a real microphone may as well come along, but one that
    records the speakers, as OBS or a screen share does, must not.
    """
    key = stream.proplist[_RESTORE_KEY]
    monitors = {source.index for source in pulse.source_list() if source.monitor_of_sink_name}
    if any(x.source in monitors and x.proplist.get(_RESTORE_KEY) == key for x in pulse.source_output_list()):
        return False
    entry = pulsectl.PulseExtStreamRestoreInfo(
        key,
        volume=stream.volume,
        channel_list=stream.channel_list,
        mute=stream.mute,
        device=VIRTUAL_SOURCE,
    )
    pulse.stream_restore_write(entry, mode="replace", apply_immediately=True)
    return True
