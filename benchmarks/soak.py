"""A long call: its dropouts, the drift of its delay, its memory and its use of the processor.

python -m benchmarks.soak --out DIR [--quick] [--server pulse|pipewire] [--preset NAME] [--minutes N]
                          [--piece N] [--real-time]

Each minute is stored as it ends. After an interruption, the same command holds a new call for the rest.
"""

import argparse
import os
import sys
import time
from collections.abc import Generator
from contextlib import closing
from functools import partial

import numpy as np
import psutil

from benchmarks.live_delay import SETTLE_S, add_call_flags, chosen_presets, chosen_servers, summary
from benchmarks.support.harness import (
    MISSING,
    Result,
    Run,
    at_least,
    main,
    make_parser,
    markdown_table,
    printed,
    progress,
    read_json,
    write_json,
)
from benchmarks.support.stalls import watching_for_stalls
from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.control.client import Client
from streamsam.live.control.status import State, Status
from streamsam.live.devices.connect import open_server
from streamsam.live.devices.system import BLOCK
from streamsam.settings import Settings
from tests.rigs.sound_server import RATE, SoundServer, make_real_time
from tests.rigs.stopwatch import Stopwatch, speech

SESSION_PRIORITY = 5  # below the server's, as for any of its clients
STALL_MEMORY_S = 1.5  # the status is read each second, and a dropout shows a little after its cause
_TOTALS = ("seconds", "dropouts", "dropouts_at_stalls", "stalled_s", "silenced_s", "fewer_steps_s")
_MEANS = ("share_of_a_core", "load_average")


def engine_share(preset: str) -> float:
    """The share of a core that the engine alone takes at the pace of a call.

    That is more than it takes for a file, because each block finds the processor's caches cold.
    """
    sound, busy_s = speech(), 0.0
    with closing(build_engine(Settings(preset=preset))) as engine:
        started = time.monotonic()
        for start in range(0, len(sound), BLOCK):
            time.sleep(max(0, started + start / RATE - time.monotonic()))
            busy_s -= time.process_time()
            engine.process(sound[start : start + BLOCK])
            busy_s += time.process_time()
    return busy_s * RATE / len(sound)


def call(kind: str, preset: str, *, period_s: int, real_time: bool) -> Generator[Result, None, None]:
    """The same sentences, over and over. It reads the status each second, and reports on each period."""
    with watching_for_stalls() as stalled_at, SoundServer(kind) as server:
        with open_server() as system:
            name = system.name
        server.speak(speech())
        microphone = server.record_raw(latency_ms=10)
        engine, client = psutil.Process(server.start_live("--preset", preset).pid), Client()
        watch = Stopwatch(microphone, server.record("streamsam", latency_ms=10))
        processes = [engine, *engine.children()]  # with the guard
        time.sleep(SETTLE_S)
        scheduling = {
            "real_time_server": server.make_real_time(),
            "real_time_session": real_time and make_real_time([engine.pid], SESSION_PRIORITY),
        }
        time.sleep(SETTLE_S)
        steps = client.status().steps
        before, cpu_before_s, started = client.status(), _cpu_s(processes), time.monotonic()
        while True:
            watch.restart()
            seen: list[Status] = []
            at_stalls = stalled_s = 0
            for second in range(period_s):
                time.sleep(max(0, started + second + 1 - time.monotonic()))
                watch.collect()
                last = seen[-1] if seen else before
                seen.append(client.status())
                if time.monotonic() < stalled_at() + STALL_MEMORY_S:
                    at_stalls += seen[-1].dropouts - last.dropouts
                    stalled_s += 1
            cpu_s, now = _cpu_s(processes), time.monotonic()
            delays_ms = watch.delays_ms()
            yield scheduling | {
                "server": name,
                "seconds": period_s,
                "dropouts": seen[-1].dropouts - before.dropouts,
                "dropouts_at_stalls": at_stalls,
                "stalled_s": stalled_s,
                "silenced_s": sum(status.state != State.MASKING for status in seen),
                "fewer_steps_s": sum(status.steps < steps for status in seen),
                "delays_ms": delays_ms[~np.isnan(delays_ms)],
                "lost": int(np.isnan(delays_ms).sum()),
                "memory_mb": round(sum(process.memory_info().rss for process in processes) / 1e6, 1),
                "share_of_a_core": round((cpu_s - cpu_before_s) / (now - started), 3),
                "load_average": round(os.getloadavg()[0], 1),
            }
            before, cpu_before_s, started = seen[-1], cpu_s, now


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def soak(run: Run, kind: str, preset: str) -> Result:
    """One call if it is left alone and `--piece` allows, or else several."""
    period_s, periods = (7, 2) if run.quick else (60, run.args.minutes)
    path = run.step_file(f"{kind} {preset}", ".json", run.args.real_time)
    pieces: list[list[Result]] = read_json(path) if path.exists() else []
    while (left := periods - sum(map(len, pieces))) > 0:
        pieces.append(piece := [])
        with closing(call(kind, preset, period_s=period_s, real_time=run.args.real_time)) as minutes:
            for _ in progress(range(min(left, run.args.piece or left)), f"{kind} {preset}"):
                piece.append(next(minutes))
                write_json(path, pieces)
    alone = run.step(f"engine {preset}", partial(engine_share, preset))
    return {"preset": preset, "engine_share": round(alone, 3)} | combined(read_json(path))


def combined(pieces: list[list[Result]]) -> Result:
    """Drift and growth are those of the piece in which they were greatest."""
    periods = [period for piece in pieces for period in piece]
    totals = {key: sum(period[key] for period in periods) for key in _TOTALS}
    means = {key: round(float(np.mean([period[key] for period in periods])), 3) for key in _MEANS}
    delays_ms = [[delay for period in piece for delay in period["delays_ms"]] for piece in pieces]
    growing = max(pieces, key=lambda piece: piece[-1]["memory_mb"] - piece[0]["memory_mb"])
    return {
        "server": periods[0]["server"],
        **summary(np.concatenate([*delays_ms, np.full(sum(period["lost"] for period in periods), np.nan)])),
        **totals,
        **means,
        **{key: all(period[key] for period in periods) for key in ("real_time_server", "real_time_session")},
        "pieces_s": [sum(period["seconds"] for period in piece) for piece in pieces],
        "drift_ms": max((_drift_ms(delays) for delays in delays_ms if delays), key=abs),
        "memory_mb": {"first": growing[0]["memory_mb"], "last": growing[-1]["memory_mb"]},
    }


def _drift_ms(delays_ms: list[float]) -> float:
    """Over at least ten timings where there are as many, since one varies with the words that it falls on."""
    count = max(len(delays_ms) // 10, min(10, len(delays_ms) // 2), 1)
    return round(float(np.median(delays_ms[-count:]) - np.median(delays_ms[:count])), 1)


def measure(run: Run) -> Result:
    return {"soak": [soak(run, kind, name) for kind in chosen_servers(run) for name in chosen_presets(run)]}


def _row(call: Result) -> dict[str, object]:
    scheduled = [part for part in ("server", "session") if call[f"real_time_{part}"]]
    return {
        "server": call["server"],
        "preset": call["preset"],
        "minutes": " + ".join(f"{seconds / 60:.3g}" for seconds in call["pieces_s"]),
        "in real time": ", ".join(scheduled) or MISSING,
        "dropouts": call["dropouts"],
        "of those, at a stall": call["dropouts_at_stalls"],
        "seconds at a stall": call["stalled_s"],
        "silenced (s)": call["silenced_s"],
        "delay (ms)": round(call["median_ms"]),
        "drift (ms)": round(call["drift_ms"]),
        "memory (MB)": "{first:.0f} to {last:.0f}".format(**call["memory_mb"]),
        "share of a core": f"{call['share_of_a_core']:.0%}",
        "engine alone": f"{call['engine_share']:.0%}",
        "load average": f"{call['load_average']:.1f}",
    }


def tables(result: Result) -> dict[str, str]:
    rows = [_row(call) for call in result["soak"]]
    return {"Soak": markdown_table(list(rows[0]), [list(row.values()) for row in rows])}


def parser() -> argparse.ArgumentParser:
    parser = make_parser("Hold a long call, and report dropouts, drift and memory.", needs_corpus=False)
    add_call_flags(parser)
    add = parser.add_argument
    add("--minutes", type=at_least(1), default=60, help="in all, for each server and preset (default: 60)")
    add("--piece", type=at_least(1), metavar="MINUTES", help="start a new call after this (default: never)")
    add("--real-time", action="store_true", help="schedule the session in real time, and not only the server")
    return parser


if __name__ == "__main__":
    sys.exit(main("soak", parser(), measure, printed(tables)))
