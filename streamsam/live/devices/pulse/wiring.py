"""Reads one moment of a sound server: which sources carry which voice, and which streams are apps.

Where the server does not show that a source carries the masked voice, it counts as a real microphone.
"""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from streamsam.live.devices.system import CLIENT_NAME, FEED_SINK, STAND_IN, VIRTUAL_SOURCE, printable

# pulsectl's records
Source: TypeAlias = Any
Sink: TypeAlias = Any
Stream: TypeAlias = Any

NONE = 0xFFFFFFFF
LINK_GROUP = "node.link-group"  # what the two ends of a filter share on PipeWire
FASTEST_METER_HZ = 400  # far too few samples for a voice
QUIETEST_VOLUME = 0.1  # on the mixer's cubic scale: -60 dB


@dataclass(frozen=True, kw_only=True)
class Wiring:
    sources: list[Source]
    sinks: list[Sink]
    recordings: list[Stream]
    playbacks: list[Stream]
    default_source: str | None
    default_sink: str | None
    microphone: str | None = None  # the source that StreamSAM masks

    def named(self, name: str | None) -> Source | None:
        return next((source for source in self.sources if source.name == name), None)

    def source_of(self, stream: Stream) -> Source | None:
        """None while PipeWire has not linked it."""
        return next((source for source in self.sources if source.index == stream.source), None)

    def on(self, sources: list[Source], streams: list[Stream]) -> list[Stream]:
        indices = {source.index for source in sources}
        return [stream for stream in streams if stream.source in indices]

    @cached_property
    def masked(self) -> list[Source]:
        """The virtual microphone, and the filters that hear nothing else."""
        masked = [source for source in self.sources if _is_our_output(source)]
        filters = [(x, inputs) for x in self.sources if x not in masked and (inputs := self._filtered_by(x))]
        while found := [x for x, inputs in filters if x not in masked and self.on(masked, inputs) == inputs]:
            masked += found
        return masked

    @cached_property
    def microphones(self) -> list[Source]:
        return [source for source in self.sources if not is_monitor(source) and source not in self.masked]

    @cached_property
    def monitors(self) -> list[Source]:
        return [source for source in self.sources if is_monitor(source) and source not in self.masked]

    @cached_property
    def raw(self) -> list[Source]:
        """The microphones, and the monitors through which a chain brings us the voice."""
        chain = [
            source for source, _ in self._chain if source.name == self.microphone or self._inputs(source)
        ]
        return self.microphones + [source for source in self.monitors if source in chain]

    @cached_property
    def feeders(self) -> list[Stream]:
        """The recordings that the voice passes through on its way to `microphone`."""
        return [stream for _, inputs in self._chain for stream in inputs]

    @property
    def chain(self) -> list[Source]:
        """`microphone` and the sources ahead of it."""
        return [source for source, _ in self._chain]

    @cached_property
    def filters(self) -> list[Stream]:
        """Others' recordings that only pass sound on: to us, or to a source on which their users show."""
        passing = [
            *self.feeders,
            *(stream for source in self.sources for stream in self._filtered_by(source)),
        ]
        return [stream for stream in self.recordings if stream in passing and not is_ours(stream)]

    @cached_property
    def apps(self) -> list[Stream]:
        return [stream for stream in self.recordings if not (is_ours(stream) or stream in self.filters)]

    def calls(self) -> tuple[str, ...]:
        """The apps that would get a real microphone if the virtual one went."""
        return names([stream for stream in self.on(self.masked, self.apps) if not is_meter(stream)])

    @cached_property
    def _chain(self) -> list[tuple[Source, list[Stream]]]:
        chain: list[tuple[Source, list[Stream]]] = []
        waiting = [self.named(self.microphone)]
        while waiting:
            source = waiting.pop()
            if source and not _is_our_output(source) and all(source is not known for known, _ in chain):
                chain.append((source, inputs := self._inputs(source)))
                waiting += map(self.source_of, inputs)
        return chain

    def _inputs(self, source: Source) -> list[Stream]:
        if is_monitor(source):
            return list(self._played_into([x for x in self.sinks if x.index == source.monitor_of_sink]))
        if inputs := self._filtered_by(source):
            monitors = [x for x in self.sources if is_monitor(x)]
            # An echo canceller may also record the speakers, which bring it no voice of ours.
            return [stream for stream in inputs if stream not in self.on(monitors, inputs)] or inputs
        return list(self._played_into(_siblings(source, self.sinks))) if LINK_GROUP in source.proplist else []

    def _filtered_by(self, source: Source) -> list[Stream]:
        return [] if is_monitor(source) else _siblings(source, self.recordings)

    def _played_into(self, sinks: list[Sink]) -> Iterator[Stream]:
        """The recordings of whatever plays into these. A call plays to the speakers, and is no feeder."""
        for sink in sinks:  # which grows
            # PipeWire 1 flags a null sink as hardware too, but gives it no device.
            if sink.card == NONE and "device.api" not in sink.proplist and sink.name != self.default_sink:
                for playback in (x for x in self.playbacks if x.sink == sink.index and not is_ours(x)):
                    yield from _siblings(playback, self.recordings)
                    sinks += [other for other in _siblings(playback, self.sinks) if other not in sinks]


def is_monitor(source: Source) -> bool:
    return bool(source.monitor_of_sink != NONE)


def is_ours(stream: Stream) -> bool:
    return bool(stream.proplist.get("application.name") == CLIENT_NAME)


def is_smart_filter(device: Source | Sink) -> bool:
    """WirePlumber 0.5 sends whoever asks for a device through such a filter, a denoiser for example."""
    return device.proplist.get("filter.smart") in ("true", "1") and not device.name.startswith(STAND_IN)


def is_meter(stream: Stream) -> bool:
    """A mixer's level bar, which gets a few peaks a second."""
    _, _, rate = stream.proplist.get("node.rate", "").partition("/")
    return stream.resample_method == "peaks" or (rate.isdecimal() and 0 < int(rate) <= FASTEST_METER_HZ)


def is_muted(item: Source | Sink | Stream) -> bool:
    return bool(item.mute or max(item.volume.values, default=1) <= QUIETEST_VOLUME)


def stand_in_name(microphone: str) -> str:
    return STAND_IN + hashlib.sha256(microphone.encode()).hexdigest()[:8]


def app_name(stream: Stream) -> str:
    return printable(stream.proplist.get("application.name") or stream.name or "an unnamed app")


def names(streams: list[Stream]) -> tuple[str, ...]:
    return tuple(sorted(set(map(app_name, streams))))


def _is_our_output(source: Source) -> bool:
    return bool(
        source.name == VIRTUAL_SOURCE
        or source.name.startswith(STAND_IN)
        or source.monitor_of_sink_name == FEED_SINK
    )


def _siblings(item: Any, others: list[Any]) -> list[Any]:
    owner = _owner(item)
    return [other for other in others if owner is not None and _owner(other) == owner]


def _owner(item: Any) -> Hashable:
    """The filter, program or module that a stream or a device belongs to."""
    properties = item.proplist
    if group := properties.get(LINK_GROUP):
        return group
    if (client := getattr(item, "client", NONE)) != NONE:
        process = properties.get("application.process.id")  # sandboxed apps share these, so the name counts
        return (process, properties.get("application.name")) if process else ("client", client)
    return None if item.owner_module == NONE else ("module", item.owner_module)
