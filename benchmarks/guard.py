"""How many milliseconds of the raw voice an app gets before the microphone guard has moved or muted it.

python -m benchmarks.guard --out DIR [--quick] [--server pulse|pipewire] [--tries N]

To add another release of PipeWire, run it again on the same folder with that release first on PATH.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import psutil

from benchmarks.live_delay import chosen_servers
from benchmarks.support.harness import (
    MISSING,
    Result,
    Run,
    at_least,
    main,
    make_parser,
    markdown_table,
    printed,
    read_json,
)
from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.live.control.client import Client
from streamsam.live.control.guarding import end_guard, guard_report
from streamsam.live.devices.connect import open_server
from tests.rigs.browser import CHROMIUM, browser
from tests.rigs.sound_server import KINDS, RATE, FixedRecorder, SoundServer, wait_for
from tests.rigs.stopwatch import speech

PILOT_HZ, PILOT_LEVEL = 12_000, 0.1  # no engine passes this tone, so it marks the raw voice
LISTEN_S = 0.6
MICROPHONE = "card"

Record = Callable[[str | None], Samples]


def raw_ms(samples: Samples) -> int:
    """The milliseconds that carry the pilot."""
    slot = RATE // 1000
    slots = samples[: len(samples) // slot * slot].reshape(-1, slot)
    probe = np.hanning(slot) * np.exp(2j * np.pi * PILOT_HZ * np.arange(slot) / RATE) * 4 / slot
    return int((np.abs(slots @ probe) > PILOT_LEVEL / 10).sum())


def _parec(server: SoundServer, source: str | None) -> Samples:
    """Each is a new app to the server, which would otherwise remember where it was moved."""
    app = server.ask_for(source, app=f"parec {time.monotonic_ns()}", latency_ms=10)
    app.next(LISTEN_S)
    app.stop()
    return app.since()


def _fixed(source: str | None) -> Samples:
    with FixedRecorder(source or MICROPHONE, f"fixed {time.monotonic_ns()}") as app:
        time.sleep(LISTEN_S)  # it may get no samples at all
    return app.since()


@contextmanager
def _in_a_call(server: SoundServer) -> Iterator[None]:
    call = server.record("streamsam")
    wait_for(lambda: Client().status().input_db > -40, "the session to hear the microphone")
    yield
    call.stop()


def _tries(record: Record, source: str | None, count: int, *, idle: bool) -> list[int]:
    figures = []
    for _ in range(count):
        wait_for(lambda: not idle or Client().status().idle, "the session to close the microphone")
        time.sleep(0.1)
        figures.append(raw_ms(record(source)))
    return figures


def _already_recording(server: SoundServer) -> int:
    """From the command on. Most of it is Python's start."""
    app = server.record(MICROPHONE, app=f"early {time.monotonic_ns()}", latency_ms=10)
    app.next(0.2)
    typed_at = len(app)
    server.start_live("--input", MICROPHONE)
    app.next(LISTEN_S)
    app.stop()
    Client().stop()
    end_guard(force=True)
    return raw_ms(app.since(typed_at))


def leaks(server: SoundServer, count: int) -> Result:
    said = speech()
    pilot = PILOT_LEVEL * np.cos(2 * np.pi * PILOT_HZ * np.arange(len(said)) / RATE)
    server.speak((said + pilot).astype(np.float32))
    server.plug_card(MICROPHONE)
    server.make_default("source", MICROPHONE)
    server.make_real_time()
    cases: Result = {}
    with browser(server) as in_browser:
        apps: dict[str, Record] = {
            "parec": partial(_parec, server),
            "Chromium": lambda label: in_browser(label, LISTEN_S),
            "an app that cannot be moved": _fixed,
        }
        for name, record in apps.items():
            if not any(raw_ms(record(MICROPHONE)) > 500 * LISTEN_S for _ in range(3)):
                raise StreamSamError(f"{name} does not hear the pilot even without the guard")
        (watchdog,) = psutil.Process(server.start_live("--input", MICROPHONE).pid).children()
        for name, record in apps.items():
            if record is not _fixed:
                cases[f"{name} takes the default"] = _tries(record, None, count, idle=True)
            cases[f"{name} names the microphone"] = _tries(record, MICROPHONE, count, idle=True)
            with _in_a_call(server):
                cases[f"{name} names it during a call"] = _tries(record, MICROPHONE, count, idle=False)
    niceness = watchdog.nice()
    watchdog.nice(max(niceness, 0))
    with _in_a_call(server):
        figures = _tries(apps["parec"], MICROPHONE, count, idle=False)
        cases["parec names it during a call, and the guard has no priority"] = figures
    Client().stop()
    wait_for(lambda: not guard_report().lingers, "the guard to end")
    cases["parec is recording as `live` is typed"] = [
        _already_recording(server) for _ in range(1 + count // 5)
    ]
    return {"raw_ms": cases, "niceness": niceness, "load_average": round(os.getloadavg()[0], 1)}


def measure(run: Run) -> Result:
    if not CHROMIUM:
        raise StreamSamError("Chromium is not installed; run: sudo apt-get install chromium")
    earlier, count = run.out / f"{run.name}.json", 1 if run.quick else run.args.tries
    servers = read_json(earlier)["servers"] if earlier.exists() and not read_json(earlier)["quick"] else {}
    for kind in chosen_servers(run):
        with SoundServer(kind) as server:
            with open_server() as system:
                name = system.name
            servers[name] = run.step(name, partial(leaks, server, count), count)
    return {"servers": servers}


def tables(result: Result) -> dict[str, str]:
    def cell(figures: list[int] | None) -> str:
        return f"{np.median(figures):.0f} ({max(figures)})" if figures else MISSING

    servers = result["servers"]
    cases = dict.fromkeys(case for server in servers.values() for case in server["raw_ms"])
    rows = [[case, *(cell(server["raw_ms"].get(case)) for server in servers.values())] for case in cases]
    rows.append(["load average", *(server["load_average"] for server in servers.values())])
    return {"Raw milliseconds": markdown_table(["raw ms: median (most)", *servers], rows)}


def parser() -> argparse.ArgumentParser:
    parser = make_parser("Measure the raw voice that gets past the microphone guard.", needs_corpus=False)
    parser.add_argument("--server", choices=KINDS, help="only this one (default: both)")
    parser.add_argument("--tries", type=at_least(1), default=5, help="for each case (default: 5)")
    return parser


if __name__ == "__main__":
    sys.exit(main("guard", parser(), measure, printed(tables)))
