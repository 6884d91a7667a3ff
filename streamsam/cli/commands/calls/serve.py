"""`streamsam serve`: masks many calls at once, each on a WebSocket."""

import argparse
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.errors import SettingsError, StreamSamError
from streamsam.settings import Settings

if TYPE_CHECKING:
    import ssl

    from streamsam.serve.server import Server

IN_THE_CLEAR = "Without --cert, the raw voices and the token cross the network unencrypted."


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "serve",
        help="mask many calls at once, over WebSockets",
        description="Mask calls, each on its own WebSocket and in its own voice. Clients send samples to "
        "/pcm?rate=16000&format=s16le, or Twilio Media Streams messages to /twilio. /status has the limits.",
        epilog="If the variable STREAMSAM_TOKEN is set, every client must give its value. Without it, only "
        "programs on this computer are served, and no web page or proxy.",
    )
    add = parser.add_argument
    add(
        "--host",
        default="127.0.0.1",
        help="where to listen (default: this computer only); others need a token",
    )
    add("--port", type=int, default=8765, help="default: 8765; 0 takes a free one")
    add(
        "--max-calls",
        type=int,
        metavar="N",
        help="refuse calls past this many (default: measured at the start)",
    )
    add(
        "--stall-seconds",
        type=float,
        default=10.0,
        metavar="S",
        help="drop a client that sends or reads nothing for this long (default: 10)",
    )
    add("--cert", metavar="FILE", help="a certificate chain in PEM, to speak wss://")
    add("--key", metavar="FILE", help="its private key, unless that is in the same file")
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import asyncio

    from streamsam.engines.verdicts import caution
    from streamsam.serve.access import TOKEN_VARIABLE, check_exposure, is_loopback
    from streamsam.serve.server import Server
    from streamsam.serve.switchboard import Switchboard

    _check_flags(args)
    token = os.environ[TOKEN_VARIABLE].strip() if TOKEN_VARIABLE in os.environ else None
    check_exposure(args.host, token)
    settings, tls = Settings().chosen(**masking_options(args)), _tls(args.cert, args.key)
    server = Server(Switchboard(settings, args.max_calls), token=token, stall_s=args.stall_seconds)
    for note in filter(None, [caution(settings), not (tls or is_loopback(args.host)) and IN_THE_CLEAR]):
        print(note, file=sys.stderr)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(server, args.host, args.port, tls))


async def _serve(server: "Server", host: str, port: int, tls: "ssl.SSLContext | None") -> None:
    import asyncio
    import gc

    async with server.listening(host, port, tls) as port:
        gc.freeze()  # a full collection of what is loaded by now would hold up every call
        status, name = server.status(), f"[{host}]" if ":" in host else host
        address = f"{'wss' if tls else 'ws'}://{name}:{port}"
        print(
            f"Listening on {address} for up to {status['limits']['calls']} calls, "
            f"with {status['preset']}. Ctrl-C stops.",
            flush=True,
        )
        await asyncio.Event().wait()


def _check_flags(args: argparse.Namespace) -> None:
    if not 0 <= args.port <= 65_535:
        raise SettingsError(f"--port must be from 0 to 65535, not {args.port}")
    if args.max_calls is not None and args.max_calls < 1:
        raise SettingsError(f"--max-calls must be 1 or more, not {args.max_calls}")
    if not 1 <= args.stall_seconds <= 600:
        raise SettingsError(f"--stall-seconds must be from 1 to 600, not {args.stall_seconds:g}")
    if args.key is not None and args.cert is None:
        raise SettingsError("--key needs --cert")
    if args.calibration is not None:
        raise SettingsError("a calibration describes one speaker, and a server hears many; leave it out")


def _tls(cert: str | None, key: str | None) -> "ssl.SSLContext | None":
    import ssl

    if cert is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key)
    except OSError as error:
        raise StreamSamError(
            f"cannot use {cert} with the key in {key or cert}, as PEM files: {error}"
        ) from None
    return context
