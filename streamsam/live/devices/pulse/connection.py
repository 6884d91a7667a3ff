"""A control connection to the sound server: its questions, its events and its modules."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pulsectl
from pulsectl._pulsectl import LibPulse

from streamsam.live.devices.pulse.wiring import Wiring
from streamsam.live.devices.system import CLIENT_NAME, ECHO_SOURCE, VIRTUAL_SOURCE, DeviceError, NoServer

APPEAR_TIMEOUT_S = 5.0
MONO = "channels=1 channel_map=mono"

_ERRORS = (pulsectl.PulseError, pulsectl.PulseDisconnected, LibPulse.CallError)
_OUR_MODULE = re.compile(rf"(?:^|\s)(?:source_name|node\.name)=({VIRTUAL_SOURCE}|{ECHO_SOURCE})(?:\s|$)")


class Connection:
    def __init__(self) -> None:
        self._pulse = pulsectl.Pulse(CLIENT_NAME, connect=False)
        self._changed = False
        self.microphone: str | None = None  # the one that is masked; the chain that feeds it holds no app
        try:
            self._pulse.connect(autospawn=False)  # given a timeout, pulsectl waits all of it out
            self._pulse.event_callback_set(self._on_event)
            self._pulse.event_mask_set("source", "source_output", "sink", "server")
            info = self._pulse.server_info()
        except _ERRORS as error:
            self._pulse.close()
            raise NoServer from error
        pipewire = re.search(r"PipeWire (\d+)\.(\d+)\.(\d+)", info.server_name)
        self.name = pipewire[0] if pipewire else f"PulseAudio {info.server_version}"
        self.is_pipewire = bool(pipewire)
        self.pipewire_version = tuple(map(int, pipewire.groups())) if pipewire else ()

    def close(self) -> None:
        self._pulse.close()

    @contextmanager
    def asking(self, failure: str = "the sound server refused a request") -> Iterator[Any]:
        """Gives the connection, and turns its errors into `DeviceError` or `NoServer`."""
        try:
            yield self._pulse
        except _ERRORS as error:
            raise (DeviceError(failure) if self._pulse.connected else NoServer()) from error

    def wait(self, timeout_s: float) -> bool:
        if not self._changed:
            with self.asking() as pulse:
                pulse.event_listen(timeout=timeout_s)
        changed, self._changed = self._changed, False
        return changed

    def wiring(self) -> Wiring:
        with self.asking() as pulse:
            info, sources, sinks = pulse.server_info(), pulse.source_list(), pulse.sink_list()
            playbacks, recordings = pulse.sink_input_list(), pulse.source_output_list()
        return Wiring(
            sources=sources,
            sinks=sinks,
            recordings=recordings,
            playbacks=playbacks,
            default_source=info.default_source_name,
            default_sink=info.default_sink_name,
            microphone=self.microphone,
        )

    def device_names(self) -> set[str]:
        with self.asking() as pulse:
            return {device.name for device in pulse.source_list() + pulse.sink_list()}

    def modules(self) -> list[tuple[str, Any]]:
        """StreamSAM's own, each with the name of the source that it makes."""
        with self.asking() as pulse:
            return [
                (found[1], x) for x in pulse.module_list() if (found := _OUR_MODULE.search(x.argument or ""))
            ]

    def load(self, source: str, module: str, arguments: str) -> None:
        with self.asking(f"the sound server cannot load {module}") as pulse:
            pulse.module_load(module, arguments)
        self.await_device(source, f"the sound server loaded {module}, but {source!r} has not appeared")

    def unload(self, source: str) -> None:
        """The server then moves the users of that source to the default one."""
        for name, module in self.modules():
            if name == source:
                with suppress(DeviceError), self.asking() as pulse:  # it has just gone
                    pulse.module_unload(module.index)

    def await_device(self, name: str, failure: str, *, present: bool = True) -> None:
        """PipeWire answers a request before the device has come or gone."""
        deadline = time.monotonic() + APPEAR_TIMEOUT_S
        while (name in self.device_names()) != present:
            if time.monotonic() > deadline:
                raise DeviceError(failure)
            time.sleep(0.02)

    def _on_event(self, event: object) -> None:
        self._changed = True
        raise pulsectl.PulseLoopStop


def quoted(value: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'


def labelled(label: str, *more: str) -> str:
    return quoted(" ".join([f"device.description='{label}'", *more]))
