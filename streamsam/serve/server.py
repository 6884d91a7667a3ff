"""Listens, answers the opening request of each call, and says what the server's limits are."""

import asyncio
import json
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote

from websockets import Request, Response
from websockets.asyncio.server import ServerConnection, serve

from streamsam.dsp.pcm import SAMPLE_BYTES
from streamsam.engines import registry
from streamsam.errors import SettingsError
from streamsam.serve.access import Refusal, check_exposure, check_request
from streamsam.serve.dialects import DIALECTS, Dialect
from streamsam.serve.limits import AHEAD_S, MESSAGE_BYTES, RATES_HZ, HangUp
from streamsam.serve.line import CLOSE_S, Line
from streamsam.serve.switchboard import Switchboard

# Small buffers show soon that a client has stopped reading, and bound what one read from a hasty one costs.
SOCKET_BYTES = 65_536
ROUTES = "connect to /pcm?rate=16000&format=s16le or to /twilio; /status gives the limits"

# The library logs a traceback for each stray connection and, in detail, tokens and sound.
_library_log = logging.getLogger(f"{__name__}.websockets")
_library_log.disabled = True


class Server:
    def __init__(self, switchboard: Switchboard, *, token: str | None, stall_s: float) -> None:
        self._switchboard, self._token, self._stall_s = switchboard, token, stall_s
        self._pairs: dict[str, list[Line]] = {}
        self._refused = 0

    @asynccontextmanager
    async def listening(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> AsyncIterator[int]:
        """Gives the port. Calls are served until the block ends, and are then closed as "going away"."""
        check_exposure(host, self._token)
        async with (
            serve(
                self._answer, host, port, ssl=tls, process_request=self._screen, server_header=None,
                compression=None, max_size=MESSAGE_BYTES, open_timeout=self._stall_s, close_timeout=CLOSE_S,
                ping_interval=self._stall_s, ping_timeout=self._stall_s, logger=_library_log,
            ) as server,
            asyncio.TaskGroup() as tasks,
        ):  # fmt: skip
            for listener in server.sockets:
                for buffer in socket.SO_RCVBUF, socket.SO_SNDBUF:
                    listener.setsockopt(socket.SOL_SOCKET, buffer, SOCKET_BYTES)
            steps = tasks.create_task(self._switchboard.run())
            yield next(iter(server.sockets)).getsockname()[1]
            steps.cancel()

    def status(self) -> dict[str, Any]:
        settings = self._switchboard.settings
        return {
            "version": 1,
            "preset": settings.preset,
            "hidden": registry.get(settings.preset).hidden(settings),
            "delay_ms": self._switchboard.delays_ms(),
            "calls": len(self._switchboard),
            "refused": self._refused,
            "limits": {
                "calls": self._switchboard.capacity.calls,
                "rates": RATES_HZ,
                "formats": list(SAMPLE_BYTES),
                "message_bytes": MESSAGE_BYTES,
                "ahead_s": AHEAD_S,
                "stall_s": self._stall_s,
            },
        }

    def _screen(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets the request become a WebSocket."""
        route, token, _ = _parts(request.path)
        try:
            check_request(request.headers, token, self._token)
            if route == "status":
                return _respond(connection, HTTPStatus.OK, json.dumps(self.status()), "application/json")
            self._switchboard.check_room(_dialect(request.path).sample_rate)
        except Refusal as refusal:
            return _respond(connection, refusal.status, str(refusal))
        except SettingsError as error:
            return _respond(connection, HTTPStatus.BAD_REQUEST, str(error))
        except HangUp as full:
            self._refused += 1
            return _respond(connection, HTTPStatus.SERVICE_UNAVAILABLE, str(full))
        return None

    async def _answer(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        dialect = _dialect(connection.request.path)
        await Line(connection, dialect, self._switchboard, self._pairs, self._stall_s).run()


def _parts(address: str) -> tuple[str, str, str]:
    """Of /ROUTE/TOKEN?QUERY."""
    path, _, query = address.partition("?")
    route, _, token = path.removeprefix("/").partition("/")
    return route, unquote(token), query


def _dialect(address: str) -> Dialect:
    route, _, query = _parts(address)
    if route not in DIALECTS:
        raise Refusal(HTTPStatus.NOT_FOUND, ROUTES)
    pairs = parse_qsl(query, keep_blank_values=True)
    if len(dict(pairs)) < len(pairs):
        raise SettingsError("the address gives a parameter twice")
    return DIALECTS[route](dict(pairs))


def _respond(
    connection: ServerConnection, status: HTTPStatus, text: str, kind: str = "text/plain"
) -> Response:
    response = connection.respond(status, f"{text}\n")
    del response.headers["Content-Type"]
    response.headers.update({"Content-Type": f"{kind}; charset=utf-8", "X-Content-Type-Options": "nosniff"})
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
