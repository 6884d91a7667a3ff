"""Runs PipeWire's echo canceller in a process of its own.

Loaded into the server, it can crash that server as it is unloaded (seen in 0.3.65 and 1.4.2). Apps then
connect again, and get the real microphone.
"""

import json
import subprocess
from typing import Any

from streamsam.live.devices.system import (
    CLIENT_NAME,
    DEVICE_RATE,
    ECHO_SINK,
    ECHO_SOURCE,
    ECHO_SOURCE_LABEL,
    ECHO_SPEAKERS_LABEL,
)
from streamsam.live.folders import runtime_folder

# It ends when its standard input closes, which the system sees to if this process dies.
_RUN = 'pipewire -c "$0" & read -r _; kill -KILL $!; wait'


class PipeWireCanceller:
    def __init__(self, microphone: str, speakers: str) -> None:
        path = runtime_folder() / "echo-canceller.conf"
        # PipeWire misreads a file that is all on one line.
        text = json.dumps(_configuration(microphone, speakers), ensure_ascii=False, indent=1)
        path.write_text(f"{text}\n", encoding="utf-8")
        with path.with_suffix(".log").open("wb") as log:
            self._process = subprocess.Popen(
                ["sh", "-c", _RUN, path],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def close(self) -> None:
        self._process.communicate()


def _configuration(microphone: str, speakers: str) -> dict[str, Any]:
    stream = {"application.name": CLIENT_NAME, "node.passive": True}
    immovable = {"node.dont-reconnect": True, "node.dont-fallback": True}
    canceller = {
        "audio.rate": DEVICE_RATE,
        "audio.channels": 1,
        "audio.position": ["MONO"],
        "aec.args": {"webrtc.gain_control": False, "webrtc.noise_suppression": False},  # the app has its own
        "capture.props": {"target.object": microphone, **stream, **immovable},
        "source.props": {"node.name": ECHO_SOURCE, "node.description": ECHO_SOURCE_LABEL},
        "sink.props": {"node.name": ECHO_SINK, "node.description": ECHO_SPEAKERS_LABEL},
        "playback.props": {"target.object": speakers, **stream},
    }
    return {
        "context.spa-libs": {
            "audio.convert.*": "audioconvert/libspa-audioconvert",
            "support.*": "support/libspa-support",
        },
        "context.modules": [
            {"name": "libpipewire-module-rt", "flags": ["ifexists", "nofail"]},
            *(
                {"name": f"libpipewire-module-{name}"}
                for name in ("protocol-native", "client-node", "adapter")
            ),
            {"name": "libpipewire-module-echo-cancel", "args": canceller},
        ],
    }
