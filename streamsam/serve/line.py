"""One call's WebSocket, from its first message to its close."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress

import numpy as np
from websockets import CloseCode, ConnectionClosed
from websockets.asyncio.server import ServerConnection

from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.serve.dialects import Dialect, Start, Stop
from streamsam.serve.limits import HangUp, Lead
from streamsam.serve.switchboard import Call, Switchboard

CLOSE_S = 2.0  # for a client to take note of the end, before its socket is cut
REASON_BYTES = 123  # all that a close frame holds

log = logging.getLogger(__name__)


class Line:
    """What it reads goes only to the switchboard, and what it writes comes only from there."""

    def __init__(
        self,
        socket: ServerConnection,
        dialect: Dialect,
        switchboard: Switchboard,
        pairs: dict[str, list[Line]],
        stall_s: float,
    ) -> None:
        """`pairs` is shared by all the lines of a server."""
        self._socket, self._dialect, self._switchboard = socket, dialect, switchboard
        self._pairs, self._stall_s = pairs, stall_s
        self._call: Call | None = None
        self._pair: str | None = None
        self._outbox: asyncio.Queue[tuple[float, Samples] | HangUp] = asyncio.Queue()  # sound has a deadline
        self._now = asyncio.get_running_loop().time
        self._answered_at = self._now()

    def hear(self, masked: Samples) -> None:
        self._answered_at = self._now()
        for line in [self] if self._pair is None else self._partners():
            line._outbox.put_nowait((self._now() + self._stall_s, masked))

    def hang_up(self, why: HangUp) -> None:
        self._outbox.put_nowait(why)

    async def run(self) -> None:
        tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._leave()
            for task in tasks:
                task.cancel()
        ends = await asyncio.gather(*tasks, return_exceptions=True)
        why = _as_hang_up(next((end for end in ends if isinstance(end, Exception)), None))
        if why.code != CloseCode.NORMAL_CLOSURE:
            log.warning("A call was ended: %s.", why)
        await self._close(why)

    async def _read(self) -> None:
        if self._dialect.start is not None:
            self._join(self._dialect.start)
        lead = Lead()
        while not isinstance(event := self._dialect.read(await self._receive()), Stop):
            samples = event if isinstance(event, np.ndarray) else np.zeros(0, np.float32)
            lead.add(len(samples) / self._dialect.sample_rate, self._now())
            if isinstance(event, Start):
                self._join(event)
            elif len(samples) and self._call is not None:
                self._switchboard.put(self._call, samples)
        if self._call is not None:
            self._switchboard.finish(self._call)
            await self._socket.wait_closed()

    async def _receive(self) -> str | bytes:
        """A client has stalled once all its sound has been answered for too long."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._answered_at + self._stall_s):
                    return await self._socket.recv()
            if self._call is not None and self._call.raw:
                self._answered_at = self._now()
            elif self._now() >= self._answered_at + self._stall_s:
                raise HangUp(f"no sound came for {self._stall_s:g} s; send silence during a pause")

    async def _write(self) -> None:
        while not isinstance(item := await self._outbox.get(), HangUp):
            deadline, masked = item
            try:
                async with asyncio.timeout_at(deadline):
                    await self._socket.send(self._dialect.write(masked))
            except TimeoutError:
                raise HangUp(f"the masked sound was not read for {self._stall_s:g} s") from None
        raise item

    def _join(self, start: Start) -> None:
        if start.pair is not None and len(self._pairs.get(start.pair, ())) == 2:
            raise HangUp("this pair already has two calls")
        options = {} if start.seed is None else {"seed": start.seed}
        self._call = self._switchboard.open(self._dialect.sample_rate, self, **options)
        if start.pair is not None:
            self._pair = start.pair
            self._pairs.setdefault(start.pair, []).append(self)

    def _partners(self) -> list[Line]:
        lines = [] if self._pair is None else self._pairs.get(self._pair, [])
        return [line for line in lines if line is not self] if self in lines else []

    def _leave(self) -> None:
        if self._call is not None:
            self._switchboard.close(self._call)
        for line in self._partners():
            line.hang_up(HangUp("the other call has ended", CloseCode.NORMAL_CLOSURE))
        if self._pair is not None and self in self._pairs.get(self._pair, ()):
            del self._pairs[self._pair]

    async def _close(self, why: HangUp) -> None:
        try:
            async with asyncio.timeout(CLOSE_S):
                closing = self._socket.close(
                    why.code, str(why).encode()[:REASON_BYTES].decode(errors="ignore")
                )
                await asyncio.gather(closing, self._discard_messages())
        except TimeoutError:
            self._socket.transport.abort()

    async def _discard_messages(self) -> None:
        """The client's close frame comes behind them."""
        with suppress(ConnectionClosed):
            while True:
                await self._socket.recv()


def _as_hang_up(end: Exception | None) -> HangUp:
    if isinstance(end, HangUp):
        return end
    if isinstance(end, ConnectionClosed) and end.sent is not None and not end.rcvd_then_sent:
        # The library's own: a huge message, or a ping unanswered.
        is_fault = end.sent.code != CloseCode.GOING_AWAY
        return HangUp(end.sent.reason) if is_fault else HangUp(code=CloseCode.NORMAL_CLOSURE)
    if end is None or isinstance(end, ConnectionClosed):
        return HangUp(code=CloseCode.NORMAL_CLOSURE)
    if isinstance(end, StreamSamError):
        return HangUp(str(end))
    log.error("A call failed.", exc_info=end)
    return HangUp("the server failed", CloseCode.INTERNAL_ERROR)
