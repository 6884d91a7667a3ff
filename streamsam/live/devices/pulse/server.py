"""PulseAudio or PipeWire as a sound system: its devices, who records them, and streams on them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from streamsam.live.devices.pulse.connection import Connection
from streamsam.live.devices.pulse.echo_canceller import EchoCanceller
from streamsam.live.devices.pulse.virtual_microphone import VirtualMicrophone
from streamsam.live.devices.pulse.wiring import (
    LINK_GROUP,
    is_meter,
    is_muted,
    is_ours,
    is_smart_filter,
    names,
    stand_in_name,
)
from streamsam.live.devices.system import (
    ECHO_SOURCE,
    FEED_SINK,
    VIRTUAL_LABEL,
    VIRTUAL_SOURCE,
    Capture,
    Device,
    Playback,
    SoundSystem,
    Survey,
    printable,
)
from streamsam.live.folders import runtime_folder


class PulseServer(Connection, SoundSystem):
    is_server = True

    def __init__(self) -> None:
        super().__init__()
        self.virtual, self.echo = VirtualMicrophone(self), EchoCanceller(self)

    def close(self) -> None:
        self.echo.end_process()
        super().close()

    def survey(self) -> Survey:
        wiring = self.wiring()
        default, apps = wiring.default_source, wiring.apps
        if default == VIRTUAL_SOURCE:
            default = former_default() or default

        def devices(items: list[Any], default: str | None, *hidden: str) -> tuple[Device, ...]:
            shown = (item for item in items if item.name not in hidden)
            return tuple(Device(x.name, printable(x.description or x.name), x.name == default) for x in shown)

        if ours := wiring.named(VIRTUAL_SOURCE):
            self.virtual.listening = {x.index: x for x in wiring.on([ours], apps) if not is_meter(x)}
        feed = [sink for sink in wiring.sinks if sink.name == FEED_SINK]
        path = [*feed, *(x for x in wiring.playbacks if feed and x.sink == feed[0].index and is_ours(x))]
        return Survey(
            microphones=devices(wiring.microphones, default, ECHO_SOURCE),
            outputs=devices(wiring.sinks, wiring.default_sink, FEED_SINK),
            other_inputs=devices(wiring.monitors, default),
            virtual_inputs=devices(wiring.masked, default),
            listeners=names(wiring.on(wiring.masked, apps)),
            raw_listeners=names([x for x in wiring.on(wiring.raw, apps) if not (x.mute or is_meter(x))]),
            output_listeners=names(wiring.on(wiring.monitors, apps)),
            mixer_muted=bool(ours) and any(map(is_muted, [ours, *path])),
            muted_microphones=tuple(source.name for source in wiring.microphones if is_muted(source)),
        )

    def open_capture(self, microphone: Device) -> Capture:
        from streamsam.live.devices.pulse.streams import PulseCapture  # numpy stays out of the watchdog

        with self.asking(f"{microphone.label!r} has gone") as pulse:
            positions = pulse.get_source_by_name(microphone.name).channel_list
            filters = [source.name for source in pulse.source_list() if is_smart_filter(source)]
        # WirePlumber sends every stream to the stand-in, but those of the stand-in's own group.
        group = {LINK_GROUP: stand_in_name(microphone.name)} if self.is_pipewire else {}
        return PulseCapture(microphone.name, filters, positions, group)

    def open_playback(self, output: Device) -> Playback:
        from streamsam.live.devices.pulse.streams import PulsePlayback

        with self.asking() as pulse:
            filters = [sink.name for sink in pulse.sink_list() if is_smart_filter(sink)]
        return PulsePlayback(output.name, filters)

    def provide_virtual(self) -> str:
        self.virtual.provide()
        return VIRTUAL_LABEL

    def open_virtual(self) -> Playback:
        return self.virtual.open(self)


def former_default_path() -> Path:
    return runtime_folder(create=False) / "former-default"


def former_default() -> str | None:
    """The microphone that was the system's default until the guard put the virtual one in its place."""
    with suppress(FileNotFoundError):
        return former_default_path().read_text(encoding="utf-8") or None
    return None
