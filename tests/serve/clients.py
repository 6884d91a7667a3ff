"""A server on a free port of this computer, and what its clients say."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager, suppress

from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from streamsam.serve.server import Server
from streamsam.serve.switchboard import Switchboard
from streamsam.settings import Settings

PCM = "/pcm?rate=8000&format=mulaw"
STOP = json.dumps({"event": "stop"})
CONNECTED = json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})


class Running:
    def __init__(self, server, port):
        self.status, self.port = server.status, port

    def call(self, path=PCM, **options):
        return connect(f"ws://127.0.0.1:{self.port}{path}", proxy=None, **options)

    async def get(self, path, host=None, **headers):
        """The status and body of a plain request."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        lines = [f"GET {path} HTTP/1.1", f"Host: {host or f'127.0.0.1:{self.port}'}"]
        lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
        writer.write("\r\n".join([*lines, "", ""]).encode())
        head, _, body = (await reader.read()).decode().partition("\r\n\r\n")
        writer.close()
        return int(head.split()[1]), body

    async def has_calls(self, count):
        while self.status()["calls"] != count:
            await asyncio.sleep(0.01)


@asynccontextmanager
async def running(most_calls=10, *, token=None, stall_s=60, preset="toy"):
    server = Server(Switchboard(Settings(preset=preset), most_calls), token=token, stall_s=stall_s)
    async with server.listening("127.0.0.1", 0) as port:
        yield Running(server, port)


async def answers(call, *messages):
    """Send `messages`, and gather what comes until the call is closed."""
    heard = []
    with suppress(ConnectionClosed):
        for message in messages:
            await call.send(message)
    with suppress(ConnectionClosed):
        async for message in call:
            heard.append(message)
    return heard


def start(sid="MZ1", parameters=None, **changes):
    details = {
        "accountSid": "AC1",
        "callSid": "CA1",
        "streamSid": sid,
        "tracks": ["inbound"],
        "customParameters": parameters or {},
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
    }
    return json.dumps({"event": "start", "sequenceNumber": "1", "start": details | changes, "streamSid": sid})


def media(sound, **changes):
    details = {
        "track": "inbound",
        "chunk": "1",
        "timestamp": "5",
        "payload": base64.b64encode(sound).decode(),
    }
    return json.dumps(
        {"event": "media", "sequenceNumber": "2", "media": details | changes, "streamSid": "MZ1"}
    )


def payloads(messages):
    return b"".join(base64.b64decode(json.loads(message)["media"]["payload"]) for message in messages)
