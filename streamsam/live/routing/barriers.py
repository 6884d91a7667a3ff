"""Stops the link to a real microphone before it carries sound, where the server has a way to.

Elsewhere the guard can only move a stream that is already running.
"""

import re
import time
from contextlib import suppress

from streamsam.live.devices.pulse.server import PulseServer
from streamsam.live.devices.pulse.wiring import LINK_GROUP, Source, Wiring, app_name, is_meter, stand_in_name
from streamsam.live.devices.system import CLIENT_NAME, ECHO_SOURCE, STAND_IN, VIRTUAL_SOURCE, DeviceError
from streamsam.live.routing.memory import Memory
from streamsam.live.routing.records import Orders

RELOAD_S = 5.0
_STAND_IN_MODULE = re.compile(rf"node\.name=({STAND_IN}[0-9a-f]+)\b")
_PLAIN_NAME = re.compile(r"[\w.\-]+", re.ASCII)  # others would not survive two layers of quoting


class Barriers:
    """None at all, as on WirePlumber 0.4, which links a stream without asking anyone."""

    def keep(self, wiring: Wiring, orders: Orders) -> None:
        pass

    def lift(self) -> None:
        pass


class Suspension(Barriers):
    """On PulseAudio, a microphone that nobody may use now stays suspended, so a new stream gets nothing."""

    def __init__(self, server: PulseServer, memory: Memory) -> None:
        self._server, self._memory = server, memory
        self._asleep: set[int] = set()  # by our doing, and not just because they are idle

    def keep(self, wiring: Wiring, orders: Orders) -> None:
        barred = [x for x in wiring.apps if is_meter(x) or not orders.allows(app_name(x))]
        # Waking a source wakes all that is on it, so the streams that are not yet muted go first.
        loud = {x.source for x in barred if not (x.mute or is_meter(x))}
        used = {x.source for x in wiring.recordings if x not in barred}
        known = self._memory.suspended
        for source in wiring.microphones:
            if source.index not in used and source.name != ECHO_SOURCE:
                if source.index not in self._asleep or source.state != "suspended":
                    self._suspend(source, True)
            elif source.name in known and source.index not in loud:
                self._suspend(source, False)

    def lift(self) -> None:
        for source in self._server.wiring().sources:
            if source.name in self._memory.suspended:
                self._suspend(source, False)
        self._memory.suspended.clear()

    def _suspend(self, source: Source, on: bool) -> None:
        known = self._memory.suspended
        if on and source.name not in known:
            known.append(source.name)
            self._memory.save()
        with suppress(DeviceError), self._server.asking() as pulse:  # it has just gone
            pulse.source_suspend(source.index, on)
            self._asleep.add(source.index)
            if not on:
                self._asleep.remove(source.index)
                known.remove(source.name)


class StandIns(Barriers):
    """WirePlumber 0.5 links whoever asks for a microphone to that microphone's smart filter instead.

    So each one gets a filter that leaves it unconnected, and carries the masked voice. The filter cannot tell
    apps apart, so there is none where something other than StreamSAM's own stream must reach the microphone.
    """

    def __init__(self, server: PulseServer) -> None:
        self._server = server
        self._loaded_at: dict[str, float] = {}

    def keep(self, wiring: Wiring, orders: Orders) -> None:
        wanted = {stand_in_name(source.name): source.name for source in self._coverable(wiring, orders)}
        present = {source.name for source in wiring.sources if source.name.startswith(STAND_IN)}
        now = time.monotonic()
        due = {name for name in wanted.keys() - present if now > self._loaded_at.get(name, 0) + RELOAD_S}
        if unwanted := (present - wanted.keys()) | due:
            self._unload(unwanted)
        for name in present:
            self._loaded_at.pop(name, None)
        for name in due:
            self._loaded_at[name] = now
            with suppress(DeviceError), self._server.asking() as pulse:
                pulse.module_load("module-loopback", _stand_in_arguments(name, wanted[name]))

    def lift(self) -> None:
        self._unload(None)

    @staticmethod
    def _coverable(wiring: Wiring, orders: Orders) -> list[Source]:
        if orders.allowed or not wiring.named(VIRTUAL_SOURCE):
            return []
        needed = {getattr(wiring.source_of(stream), "name", None) for stream in wiring.filters}
        needed |= {orders.microphone} if orders.echo_cancel else set()
        return [
            source
            for source in wiring.microphones
            if LINK_GROUP not in source.proplist  # WirePlumber puts no filter behind a plain filter
            and _PLAIN_NAME.fullmatch(source.name)
            and not needed & {source.name, stand_in_name(source.name)}
        ]

    def _unload(self, names: set[str] | None) -> None:
        with self._server.asking() as pulse:
            modules = pulse.module_list()
        for module in modules:
            if (found := _STAND_IN_MODULE.search(module.argument or "")) and (not names or found[1] in names):
                with suppress(DeviceError), self._server.asking() as pulse:
                    pulse.module_unload(module.index)


def barriers_for(server: PulseServer, memory: Memory) -> Barriers:
    if not server.is_pipewire:
        return Suspension(server, memory)
    with server.asking() as pulse:
        clients = [client.proplist for client in pulse.client_list()]
    versions = [x.get("application.version", "") for x in clients if x.get("wireplumber.daemon") == "true"]
    return StandIns(server) if any(x and not x.startswith("0.4.") for x in versions) else Barriers()


def _stand_in_arguments(name: str, microphone: str) -> str:
    both = f"{LINK_GROUP}={name} application.name={CLIENT_NAME}"
    capture = f"{both} node.passive=true node.dont-fallback=true state.restore-props=false"
    source = (
        f"{both} node.name={name} media.class=Audio/Source priority.session=0 state.restore-props=false "
        "device.description='StreamSAM Microphone (in place of a real one)' "
        f"filter.smart=true filter.smart.target='{{node.name={microphone}}}'"
    )
    return (
        f"source={VIRTUAL_SOURCE} source_dont_move=true channels=1 channel_map=mono "
        f'source_output_properties="{capture}" sink_input_properties="{source}"'
    )
