"""Loads `streamsam serve` with telephone calls over the loopback interface, and times every answer.

python -m benchmarks.serve --out results

Delay is time on the clock, so it needs two idle cores: one for the server, and one for the clients.
"""

import asyncio
import base64
import gc
import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.resources import files

import numpy as np
import psutil
import soundfile
from scipy.signal import resample_poly
from websockets import ConnectionClosed, InvalidStatus
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.support.harness import MISSING, Result, Run, main, make_parser, markdown_table, printed
from streamsam.dsp import pcm
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.serve.access import TOKEN_VARIABLE
from streamsam.serve.dialects import TWILIO_FORMAT

CLIENTS = 100
LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 32, 48, 64, 100)  # calls let in, until it is too slow
GOAL_P99_MS = 60
PACKET_S, PACKET_BYTES = 0.02, 160
ARRIVAL_S = 1.0  # the clients connect within this time, and what is sent in twice as long is not timed
LAST_ANSWER_S = 3.0
HASTY_PACKETS = 1000


@cache
def packets() -> list[str]:
    """The bundled sample as Twilio would send it. Its speaker never stops, which costs the most."""
    speech, rate = soundfile.read(str(files("streamsam_models") / "sample.flac"))
    sound = pcm.encode(resample_poly(speech, 8000, rate), "mulaw")
    starts = range(0, len(sound) - PACKET_BYTES, PACKET_BYTES)
    payloads = (base64.b64encode(sound[start : start + PACKET_BYTES]).decode() for start in starts)
    return [json.dumps({"event": "media", "media": {"track": "inbound", "payload": x}}) for x in payloads]


@contextmanager
def server(*flags: str) -> Iterator[tuple[str, int, psutil.Process]]:
    """Its address, its capacity and its process."""
    command = [sys.executable, "-m", "streamsam", "serve", "--port", "0", *flags]
    environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout is not None
            if not (found := re.search(r"(ws://\S+) for up to (\d+)", process.stdout.readline())):
                raise StreamSamError("the server did not start")
            yield f"{found[1]}/twilio", int(found[2]), psutil.Process(process.pid)
        finally:
            process.terminate()


class Load:
    """Clients that all talk until the same moment."""

    def __init__(self, address: str, seconds: float, seed: int) -> None:
        self._address, self._draws = address, np.random.default_rng(seed)
        self._began = time.monotonic()
        self.timed_from = self._began + 2 * ARRIVAL_S
        self.until = self.timed_from + seconds
        self.delays_s: list[float] = []

    async def call(self, *, unruly: bool = False) -> str:
        """How it ended. An `unruly` client is first, sends 20 s at once, reads nothing, and is not timed."""
        arrives = self._began + (0 if unruly else self._draws.uniform(0.1, 1) * ARRIVAL_S)
        await asyncio.sleep(arrives - time.monotonic())
        try:
            socket = await connect(self._address, proxy=None, open_timeout=LAST_ANSWER_S, close_timeout=1)
        except (InvalidStatus, TimeoutError):
            return "refused"
        due: deque[float] = deque()
        with suppress(ConnectionClosed):
            await socket.send(
                json.dumps({"event": "start", "start": {"streamSid": "MZ", "mediaFormat": TWILIO_FORMAT}})
            )
            if unruly:
                socket.transport.pause_reading()
                for index in range(HASTY_PACKETS):
                    await socket.send(packets()[index % len(packets())])
                await asyncio.sleep(self.until - time.monotonic())
                socket.transport.abort()
                return "served"
        talking, answers = asyncio.create_task(self._talk(socket, arrives, due)), 0
        with suppress(ConnectionClosed, TimeoutError):
            async with asyncio.timeout(self.until + LAST_ANSWER_S - time.monotonic()):
                async for _ in socket:
                    answers += 1
                    if due and (sent := due.popleft()) >= self.timed_from:
                        self.delays_s.append(time.monotonic() - sent)
        talking.cancel()
        socket.transport.abort()
        return "served" if socket.close_code == 1000 else "dropped" if answers else "refused"

    async def _talk(self, socket: ClientConnection, moment: float, due: deque[float]) -> None:
        """A packet is timed from when it was due, so that a late client hides no delay."""
        index = int(self._draws.integers(len(packets())))
        with suppress(ConnectionClosed):
            while (moment := moment + PACKET_S) < self.until:
                await asyncio.sleep(moment - time.monotonic())
                due.append(moment)
                await socket.send(packets()[(index := index + 1) % len(packets())])
            await asyncio.sleep(self.until + 0.2 - time.monotonic())  # hanging up comes after the timing
            await socket.send(json.dumps({"event": "stop"}))


async def loaded(
    address: str, process: psutil.Process, seconds: float, seed: int, clients: int, unruly: int = 0
) -> Result:
    load = Load(address, seconds, seed)
    calls = asyncio.gather(*(load.call(unruly=index < unruly) for index in range(clients)))
    spent = []
    for moment in load.timed_from, load.until:
        await asyncio.sleep(moment - time.monotonic())
        spent.append(sum(process.cpu_times()[:2]))
    ends = await calls
    delays = np.percentile(load.delays_s, [50, 99, 100]) * 1000 if load.delays_s else [None] * 3
    return {
        "clients": clients,
        **{end: ends.count(end) for end in ("served", "refused", "dropped")},
        **dict(zip(("median_ms", "p99_ms", "most_ms"), delays, strict=True)),
        "load": (spent[1] - spent[0]) / seconds,
        "megabytes": process.memory_info().rss / 1e6,
    }


def is_good(row: Result) -> bool:
    return row["served"] == row["clients"] and row["p99_ms"] <= GOAL_P99_MS


def by_default(run: Run) -> Result:
    seconds, clients = (1, 3) if run.quick else (15, CLIENTS)
    with server() as (address, capacity, process):
        load = partial(loaded, address, process, seconds, run.seed, clients)
        rows = {"As it starts": asyncio.run(load())}
        if not run.quick:
            rows["The same, and two are unruly"] = asyncio.run(load(unruly=2))
    return {"capacity": capacity, "rows": rows}


def ladder(run: Run) -> list[Result]:
    seconds, counts = (0.5, LADDER[:1]) if run.quick else (6, LADDER)
    rows = []
    with server("--max-calls", str(CLIENTS)) as (address, _, process):
        for clients in counts:
            rows.append(asyncio.run(loaded(address, process, seconds, run.seed, clients)))
            if len(rows) > 1 and not any(map(is_good, rows[-2:])):
                break
    return rows


def measure(run: Run) -> Result:
    packets()
    gc.freeze()  # or the clients' own pauses would be timed
    default, steps = run.step("default", partial(by_default, run)), run.step("ladder", partial(ladder, run))
    return {
        "preset": registry.DEFAULT_PRESET,
        "default": default,
        "ladder": steps,
        "goal_p99_ms": GOAL_P99_MS,
        "calls_per_core": max((row["clients"] for row in steps if is_good(row)), default=0),
    }


def tables(result: Result) -> dict[str, str]:
    def cells(row: Result) -> list[object]:
        delays = [MISSING if row[x] is None else round(row[x]) for x in ("median_ms", "p99_ms")]
        return [row["clients"], row["served"], row["dropped"], *delays, f"{row['load']:.2f}"]

    most = f"Calls per core, with 99% of answers within {result['goal_p99_ms']} ms"
    headline = [
        [most, result["calls_per_core"]],
        ["The capacity that the server measured", result["default"]["capacity"]],
    ]
    header = ["server", "clients", "served", "dropped", "median, ms", "p99, ms", "of a core"]
    rows = [[name, *cells(row)] for name, row in result["default"]["rows"].items()]
    rows += [[f"`--max-calls {CLIENTS}`", *cells(row)] for row in result["ladder"]]
    return {
        "Serve: calls": markdown_table([f"`{result['preset']}`", "calls"], headline),
        "Serve: load": markdown_table(header, rows),
    }


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Load the server with calls, and time its answers.", needs_corpus=False)
    return main("serve", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
