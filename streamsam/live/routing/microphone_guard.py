"""Keeps apps off the real microphones: it moves them to the virtual one, and mutes those that stay."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from subprocess import SubprocessError

from streamsam.live.devices.pulse.pinning import pin_on_pipewire
from streamsam.live.devices.pulse.server import PulseServer, former_default, former_default_path
from streamsam.live.devices.pulse.wiring import (
    LINK_GROUP,
    NONE,
    Source,
    Stream,
    Wiring,
    app_name,
    is_meter,
    is_ours,
    names,
    stand_in_name,
)
from streamsam.live.devices.system import STAND_IN, VIRTUAL_SOURCE, DeviceError
from streamsam.live.routing.barriers import barriers_for
from streamsam.live.routing.memory import Memory
from streamsam.live.routing.mutes import Mutes
from streamsam.live.routing.records import GuardReport, Orders
from streamsam.live.routing.system_default import CONTESTED, SystemDefault

MOVE_S = 0.1  # PipeWire accepts any move, and shows only later whether it was made
RETRY_S = 1.0
MOST_MOVES, MOVES_WITHIN_S = 4, 60.0  # more would be a fight with whatever moves it back
RETURN_S = 2.0
_FIXING = ("node.dont-reconnect", "node.dont-move", "stream.capture.sink")


@dataclass
class _Stray:
    """A stream that was found on a real microphone."""

    origin: str
    moves: deque[float] = field(default_factory=lambda: deque(maxlen=MOST_MOVES))
    asked_at: float | None = None  # of a move that has not been seen to work


class MicrophoneGuard:
    """It lives as long as its connection to the server. Call `enforce` after every change."""

    def __init__(self, server: PulseServer, orders: Orders) -> None:
        self.settled = True  # or else call `enforce` again soon
        self._server, self._orders, self._memory = server, orders, Memory.load()
        self._default, self._mutes = SystemDefault(server), Mutes(server, self._memory)
        self._barriers = barriers_for(server, self._memory)
        self._strays: dict[int, _Stray] = {}
        self._homes: dict[int, str] = {}  # the real source that each feeder was last seen on
        self._returning: dict[int, tuple[str | None, float]] = {}  # a stream's microphone, and until when
        self._sent_home: set[int] = set()
        self._last: Wiring | None = None

    def enforce(self, orders: Orders) -> GuardReport:
        server, problems = self._server, []
        server.microphone, self.settled = orders.microphone, True
        if self._last and orders == self._orders:
            self._catch_newcomers(self._last)
        if not (wiring := server.wiring()).named(VIRTUAL_SOURCE):
            try:
                server.provide_virtual()
            except DeviceError as error:
                problems.append(f"Apps cannot be moved: {error}.")
            wiring = server.wiring()
        virtual = wiring.named(VIRTUAL_SOURCE)
        apps = [stream for stream in wiring.apps if not is_meter(stream)]
        guarded = [stream for stream in apps if not orders.allows(app_name(stream))]
        raw = wiring.on(wiring.raw, guarded)
        muted = [stream for stream in raw if self._take_off(stream, wiring.source_of(stream), virtual)]

        self._tend_strays(wiring, guarded, virtual)
        self._hand_over(allowed := [stream for stream in apps if stream not in guarded], orders)
        self._send_back(wiring, allowed + wiring.filters)
        self._tend_feeders(wiring)
        self._mutes.lift([x for x in wiring.recordings if x not in raw and wiring.source_of(x)])
        if virtual:
            self._default.keep(wiring)
        if not wiring.on([virtual] if virtual else [], wiring.feeders):  # its microphone only seems unused
            self._barriers.keep(wiring, orders)
        self._memory.save()
        self._orders, self._last = orders, wiring
        self.settled &= not self._default.waiting
        return GuardReport(
            moved=names([x for x in wiring.on(wiring.masked, guarded) if x.index in self._strays]),
            muted=names(muted),
            allowed=orders.allowed,
            exposed=names(wiring.on(wiring.raw, allowed)),
            feeders=names([x for x in wiring.on(wiring.microphones, wiring.feeders) if not is_ours(x)]),
            calls=tuple(sorted({*wiring.calls(), *names(raw)})),
            problems=(*problems, *[CONTESTED] * self._default.contested),
        )

    def release(self) -> None:
        """Undo all that this guard, or one before it, has done. Apps stay on the virtual microphone."""
        self._barriers.lift()
        wiring = self._server.wiring()
        self._default.give_back(wiring)
        self._mutes.lift_all(wiring)
        self._memory.save()
        if self._sent_home:
            self._let_follow_default()
        former_default_path().unlink(missing_ok=True)

    def _catch_newcomers(self, last: Wiring) -> None:
        """The quick way, with one question to the server instead of five. It leaves possible filters out."""
        with self._server.asking() as pulse:
            recordings = pulse.source_output_list()
        known = {stream.index for stream in last.recordings if last.source_of(stream)} | self._strays.keys()
        for stream in recordings:
            if stream.index in known or stream.client == NONE or LINK_GROUP in stream.proplist:
                continue
            # On PipeWire, a stream may show what it asks for before it is linked.
            source = last.source_of(stream) or last.named(stream.proplist.get("target.object"))
            spared = is_ours(stream) or is_meter(stream) or self._orders.allows(app_name(stream))
            if source in last.microphones and not spared:
                self._take_off(stream, source, last.named(VIRTUAL_SOURCE))

    def _take_off(self, stream: Stream, source: Source, virtual: Source | None) -> bool:
        """Move a stream off a real microphone. Returns whether it stays there, muted."""
        stray = self._strays.setdefault(stream.index, _Stray(source.name))
        now, moves = time.monotonic(), stray.moves
        fought_over = len(moves) == MOST_MOVES and now < moves[0] + MOVES_WITHIN_S
        due = stray.asked_at is None or now > stray.asked_at + RETRY_S
        if virtual and due and not fought_over and _is_movable(stream):
            moves.append(now)
            stray.asked_at = now
            if not self._move(stream, virtual):
                stray.asked_at = now - MOVE_S
        if stray.asked_at is not None and now < stray.asked_at + MOVE_S and not stream.mute:
            self.settled = False
            return False
        muted = self._mutes.mute(stream)
        self.settled &= bool(stream.mute or not muted)
        return muted

    def _tend_strays(self, wiring: Wiring, guarded: list[Stream], virtual: Source | None) -> None:
        living = {stream.index for stream in wiring.recordings}
        self._strays = {index: stray for index, stray in self._strays.items() if index in living}
        for stream in wiring.on(wiring.masked, guarded):
            source = getattr(wiring.source_of(stream), "name", "")
            if stream.index in self._strays:
                self._strays[stream.index].asked_at = None
            elif source.startswith(STAND_IN):
                self._strays[stream.index] = _Stray(_microphone_behind(source, wiring))
                if virtual and _is_movable(stream):
                    self._move(stream, virtual)  # where it stays when the stand-in goes

    def _hand_over(self, allowed: list[Stream], orders: Orders) -> None:
        """An app that has just been allowed gets back the streams that we moved, or else all of its own.

        At any other time, one that is on the virtual microphone has asked for it, or the default, and stays.
        """
        new = [stream for stream in allowed if not self._orders.allows(app_name(stream))]
        moved = names([stream for stream in new if stream.index in self._strays])
        for stream in new:
            if stray := self._strays.pop(stream.index, None):
                self._expect(stream, stray.origin or orders.microphone)
            elif app_name(stream) not in moved and stream.proplist.get("target.object") != VIRTUAL_SOURCE:
                self._expect(stream, orders.microphone)

    def _expect(self, stream: Stream, microphone: str | None) -> None:
        self._returning[stream.index] = microphone, time.monotonic() + RETURN_S

    def _send_back(self, wiring: Wiring, unguarded: list[Stream]) -> None:
        """Filters and allowed apps keep their microphone, which the server takes away with the default."""
        for stream in wiring.on(wiring.microphones, unguarded):
            if getattr(wiring.source_of(stream), "name", None) == wiring.default_source:
                self._expect(stream, wiring.default_source)
                if self._server.is_pipewire and stream.index not in self._sent_home:
                    self._pin(stream, wiring.default_source)
        now = time.monotonic()
        self._returning = {index: entry for index, entry in self._returning.items() if entry[1] > now}
        for stream in wiring.on(wiring.masked, unguarded):
            if (entry := self._returning.get(stream.index)) and self._move(stream, wiring.named(entry[0])):
                self._sent_home.add(stream.index)
                self.settled = False

    def _pin(self, stream: Stream, source: str | None) -> None:
        """Spare it the way there and back, on which a filter of PipeWire 0.3 can stall."""
        with suppress(DeviceError, KeyError, OSError, SubprocessError), self._server.asking() as pulse:
            if source and pin_on_pipewire(pulse, stream, source):
                self._sent_home.add(stream.index)

    def _tend_feeders(self, wiring: Wiring) -> None:
        """A filter ahead of us may follow the default to our own output, and is then sent back."""
        self._homes = {x.index: self._homes[x.index] for x in wiring.feeders if x.index in self._homes}
        for stream in wiring.feeders:
            source = wiring.source_of(stream)
            if source and source not in wiring.masked:
                self._homes[stream.index] = source.name
            elif source and source.name == VIRTUAL_SOURCE:
                outside = [x.name for x in wiring.microphones if x not in wiring.chain]
                known = (self._homes.get(stream.index), former_default(), *outside[: len(outside) == 1])
                homes = [x for name in known if (x := wiring.named(name)) and x not in wiring.chain]
                # Once its own microphone is known, it is never given another.
                if homes and self._homes.get(stream.index) in (None, homes[0].name):
                    self._move(stream, homes[0])
                    self._sent_home.add(stream.index)

    def _let_follow_default(self) -> None:
        """Both servers take a move to the default source as the wish to follow the default."""
        time.sleep(MOVE_S)
        wiring = self._server.wiring()
        default = wiring.named(wiring.default_source)
        for stream in wiring.on([default] if default else [], wiring.recordings):
            if stream.index in self._sent_home:
                self._move(stream, default)

    def _move(self, stream: Stream, source: Source | None) -> bool:
        if source:
            with suppress(DeviceError), self._server.asking() as pulse:  # it has ended, or may not be moved
                pulse.source_output_move(stream.index, source.index)
                return True
        return False


def _is_movable(stream: Stream) -> bool:
    """False where PipeWire would ignore a move, or would pick another monitor. PulseAudio just refuses."""
    properties = stream.proplist
    fixed = any(properties.get(key) in ("true", "1") for key in _FIXING)
    return not fixed and properties.get("node.autoconnect") not in ("false", "0")


def _microphone_behind(stand_in: str, wiring: Wiring) -> str:
    return next((x.name for x in wiring.microphones if stand_in_name(x.name) == stand_in), "")
