"""Puts the sound server's echo canceller between a microphone and the speakers, and takes it away."""

from contextlib import closing

from streamsam.live.devices.pulse.connection import MONO, Connection, labelled, quoted
from streamsam.live.devices.pulse.pipewire_canceller import PipeWireCanceller
from streamsam.live.devices.system import (
    DEVICE_RATE,
    ECHO_SINK,
    ECHO_SOURCE,
    ECHO_SOURCE_LABEL,
    ECHO_SPEAKERS_LABEL,
    Device,
    SoundSystem,
)


class EchoCanceller:
    def __init__(self, server: Connection) -> None:
        self._server = server
        self._process: PipeWireCanceller | None = None
        self._ends: tuple[int, str] | None = None

    def provide(self, system: SoundSystem, microphone: Device, speakers: Device) -> Device:
        """Returns the source that it feeds."""
        with self._server.asking(f"{microphone.label!r} has gone") as pulse:
            # A microphone that is plugged in again has a new index, and the old canceller has lost it.
            ends = pulse.get_source_by_name(microphone.name).index, speakers.name
        if ends != self._ends or ECHO_SOURCE not in self._server.device_names():
            self.remove()
            if self._server.is_pipewire:
                # A virtual microphone that the canceller is the first to wake may never deliver again.
                with closing(system.open_capture(microphone)) as awake:
                    awake.read(1.0)
                    self._process = PipeWireCanceller(microphone.name, speakers.name)
                    self._server.await_device(ECHO_SOURCE, "PipeWire's echo canceller has not started")
            else:
                self._server.load(ECHO_SOURCE, "module-echo-cancel", _arguments(microphone, speakers))
            self._ends = ends
        return Device(ECHO_SOURCE, microphone.label)

    def remove(self) -> None:
        self._ends = None
        if self._process:
            self.end_process()
            self._server.await_device(ECHO_SOURCE, "PipeWire's echo canceller has not ended", present=False)
        self._server.unload(ECHO_SOURCE)

    def end_process(self) -> None:
        """It needs no server."""
        if process := self._process:
            self._process = None
            process.close()


def _arguments(microphone: Device, speakers: Device) -> str:
    return (
        f"source_name={ECHO_SOURCE} sink_name={ECHO_SINK} rate={DEVICE_RATE} {MONO} aec_method=webrtc "
        f"source_master={quoted(microphone.name)} sink_master={quoted(speakers.name)} "
        "aec_args='analog_gain_control=0 digital_gain_control=0 noise_suppression=0' "  # the app has its own
        f"source_properties={labelled(ECHO_SOURCE_LABEL)} sink_properties={labelled(ECHO_SPEAKERS_LABEL)}"
    )
