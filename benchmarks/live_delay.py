"""The delay from microphone to virtual source beside a plain pass-through, and the time that a start takes.

python -m benchmarks.live_delay --out DIR [--quick] [--server pulse|pipewire] [--preset NAME] [--seconds N]

It starts private sound servers, so it needs no sound card and disturbs no call.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import psutil

from benchmarks.support.harness import (
    Result,
    Run,
    at_least,
    main,
    make_parser,
    markdown_table,
    printed,
)
from streamsam import Masker
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.live.audio.outlet import Outlet
from streamsam.live.control.client import Client
from streamsam.live.devices.connect import open_server
from tests.rigs.sound_server import KINDS, RATE, Recorder, SoundServer, missing, wait_for
from tests.rigs.stopwatch import Stopwatch, speech

SETTLE_S = 2.0


def add_call_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--server", choices=KINDS, help="only this one (default: both)")
    parser.add_argument(
        "--preset",
        action="append",
        choices=[preset.name for preset in registry.offered() if preset.fixed_delay],
        help="repeat it for several (default: the default preset)",
    )


def chosen_presets(run: Run) -> list[str]:
    return run.args.preset or [registry.DEFAULT_PRESET]


def chosen_servers(run: Run) -> list[str]:
    kinds = [run.args.server] if run.args.server else list(KINDS)
    for kind in kinds:
        if problem := missing(kind):
            raise StreamSamError(problem)
    return kinds


def summary(delays_ms: np.ndarray) -> Result:
    heard = delays_ms[~np.isnan(delays_ms)]
    if not len(heard):
        raise StreamSamError("no sound came through; is the machine overloaded?")
    median, p99 = np.percentile(heard, [50, 99]).round(1)
    return {
        "median_ms": median,
        "p99_ms": p99,
        "timings": len(delays_ms),
        "lost": len(delays_ms) - len(heard),
    }


@contextmanager
def pass_through() -> Iterator[None]:
    """Copy the microphone to the virtual source, with no engine and no session."""
    done = threading.Event()

    def copy() -> None:
        while not done.is_set():
            outlet.write(capture.read(0.05))

    with open_server() as system:
        system.provide_virtual()
        microphone = system.survey().microphone(None)
        with closing(system.open_capture(microphone)) as capture, closing(system.open_virtual()) as playback:
            outlet, thread = Outlet(playback), threading.Thread(target=copy)
            thread.start()
            try:
                yield
            finally:
                done.set()
                thread.join()


def _timed(watch: Stopwatch, seconds: float) -> Result:
    time.sleep(SETTLE_S)
    watch.restart()
    time.sleep(seconds)
    return summary(watch.delays_ms())


def _variants(presets: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in presets:
        yield name, {"preset": name, "latency": "normal"}
        if "latency" in registry.get(name).options:
            yield f"{name}, low latency", {"preset": name, "latency": "low"}


def delays(kind: str, presets: list[str], seconds: float) -> Result:
    with SoundServer(kind) as server:
        server.speak(speech())
        with open_server() as system:
            name = system.name
        with pass_through():
            watch = Stopwatch(server.record_raw(latency_ms=10), server.record("streamsam", latency_ms=10))
            paths = {"pass-through": (plain := _timed(watch, seconds))}
        server.start_live("--preset", presets[0])
        for label, options in _variants(presets):
            Client().update(**options)
            algorithmic_ms = 1000 * Masker(sample_rate=RATE, **options).latency_samples / RATE
            figures = paths[label] = _timed(watch, seconds)
            excess_ms = figures["median_ms"] - plain["median_ms"] - algorithmic_ms
            figures |= {"algorithmic_ms": round(algorithmic_ms, 1), "excess_ms": round(excess_ms, 1)}
        return {"server": name, "paths": paths, "load_average": round(os.getloadavg()[0], 1)}


def _start(server: SoundServer, call: Recorder, preset: str) -> Result:
    call.take()
    typed_at = time.monotonic()
    command = [sys.executable, "-m", "streamsam", "live", "--preset", preset]
    engine = server.spawn(command, stderr=subprocess.DEVNULL)
    wait_for(lambda: call.since().any(), "the first masked sound", timeout_s=300)
    cpu_s = sum(psutil.Process(engine.pid).cpu_times()[:2])
    samples, times = call.take()
    Client().stop()
    wait_for(lambda: not call.next(0.2).any(), "silence")
    return {"wall_s": round(times[np.flatnonzero(samples)[0]] - typed_at, 2), "cpu_s": round(cpu_s, 2)}


def starts(kind: str, preset: str, repeats: int) -> Result:
    """From the command to the first masked sound in an app that already waits on the virtual microphone."""
    with SoundServer(kind) as server:
        server.speak(speech())
        server.start_live("--preset", preset)
        call = server.record("streamsam", latency_ms=10)
        Client().stop()
        wait_for(lambda: not call.next(0.2).any(), "silence")
        timed = sorted((_start(server, call, preset) for _ in range(repeats)), key=itemgetter("wall_s"))
        return timed[repeats // 2] | {"load_average": round(os.getloadavg()[0], 1)}


def measure(run: Run) -> Result:
    kinds, presets, seconds = chosen_servers(run), chosen_presets(run), 4 if run.quick else run.args.seconds
    start = partial(starts, kinds[0], repeats=1 if run.quick else 5)
    return {
        "delay": {
            kind: run.step(kind, partial(delays, kind, presets, seconds), presets, seconds) for kind in kinds
        },
        "start": {name: run.step(f"start {name}", partial(start, name), kinds[0]) for name in presets},
    }


def tables(result: Result) -> dict[str, str]:
    times = ("median_ms", "p99_ms")
    rows = [
        [server["server"], label, *(round(path[key]) for key in times)]
        for server in result["delay"].values()
        for label, path in server["paths"].items()
    ]
    header = ["server", "preset", "median, ms", "p99, ms"]
    started = [[name, f"{start['wall_s']:.1f}"] for name, start in result["start"].items()]
    return {
        "Live delay": markdown_table(header, rows),
        "Start": markdown_table(["`live`", "start, s"], started),
    }


def parser() -> argparse.ArgumentParser:
    parser = make_parser("Measure the delay of live masking, and its start.", needs_corpus=False)
    add_call_flags(parser)
    parser.add_argument("--seconds", type=at_least(4), default=40, help="for each path (default: 40)")
    return parser


if __name__ == "__main__":
    sys.exit(main("live_delay", parser(), measure, printed(tables)))
