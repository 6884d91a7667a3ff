"""How a call fares after a stall, with its microphone unplugged, on loudspeakers and with no listener.

python -m benchmarks.mishaps --out DIR [--quick] [--server pulse|pipewire] [--preset NAME]

Each figure is given as the median and the range of all its tries.
"""

import argparse
import os
import sys
import time
from functools import partial

import numpy as np
import psutil

from benchmarks.live_delay import SETTLE_S, add_call_flags, chosen_presets, chosen_servers, summary
from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam.errors import StreamSamError
from streamsam.live.control.client import Client
from streamsam.live.devices.connect import open_server
from tests.rigs.sound_server import RATE, Recorder, SoundServer, wait_for
from tests.rigs.stopwatch import Stopwatch, speech

STALL_S, RECOVERY_S, WINDOW_S = 0.5, 2.0, 4.0
ECHO_DB = -15  # the far end, as the microphone hears it
CONVERGING_S = 10.0
DUCKED_DB = 20  # the most that a canceller may take from someone who talks over the far end
TITLES = {
    "added_delay_ms": f"more delay {RECOVERY_S:g} s after a stall (ms)",
    "resume_s": "from plugging in to sound (s)",
    "idle_percent": "with no listener (% of a core)",
    "echo_removed_db": "echo removed (dB)",
}


def _delay_ms(watch: Stopwatch) -> float:
    watch.restart()
    time.sleep(WINDOW_S)
    return summary(watch.delays_ms())["median_ms"]


def added_delay_ms(engine: psutil.Process, watch: Stopwatch) -> float:
    before = _delay_ms(watch)
    engine.suspend()
    time.sleep(STALL_S)
    engine.resume()
    time.sleep(RECOVERY_S)
    return _delay_ms(watch) - before


def resume_s(server: SoundServer, call: Recorder) -> float:
    """An upper bound, since the speaker may be pausing just then."""
    server.unplug()
    wait_for(lambda: Client().status().fault and not call.next(0.3).any(), "silence")
    start, plugged_at = len(call), time.monotonic()
    server.plug()
    wait_for(lambda: call.since(start).any(), "masking to resume")
    return time.monotonic() - plugged_at


def idle_percent(engine: psutil.Process) -> float:
    processes = [engine, *engine.children()]  # with the guard
    before_s = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(WINDOW_S)
    return 100 * (sum(sum(process.cpu_times()[:2]) for process in processes) - before_s) / WINDOW_S


def echo_removed_db(server: SoundServer, tries: int) -> list[float]:
    """In bypass, so that the call gets just what the engine would."""

    def level_db(app: Recorder) -> float:
        return float(20 * np.log10(app.next(len(far_end) / RATE).std() + 1e-9))

    far_end = speech()[: round(WINDOW_S * RATE)]
    room = "source=speakers.monitor sink=mic_feed latency_msec=30 adjust_time=0"
    server.pactl("load-module", "module-loopback", room)
    server.pactl("set-source-volume", "mic", f"{10 ** (ECHO_DB / 20):.4f}")
    Client().bypass(True)
    call, player = server.record("streamsam"), server.play(far_end, "speakers")
    time.sleep(SETTLE_S)
    echo_db = level_db(call)
    player.terminate()
    Client().set_echo_cancel(True)
    server.play(far_end, "streamsam_speakers")
    time.sleep(CONVERGING_S)
    room_db = level_db(server.record("speakers.monitor"))
    removed_db = [echo_db - level_db(call) for _ in range(tries)]
    server.speak(speech())
    if room_db < echo_db or level_db(call) < echo_db - DUCKED_DB:  # silence would pass for success
        raise StreamSamError("the echo canceller passes no sound to the speakers, or none to the call")
    return removed_db


def mishaps(kind: str, preset: str, tries: int) -> Result:
    with SoundServer(kind) as server:
        with open_server() as system:
            name = system.name
        speaker, microphone = server.speak(speech()), server.record_raw(latency_ms=10)
        engine = psutil.Process(server.start_live("--preset", preset).pid)
        call = server.record("streamsam", latency_ms=10)
        watch = Stopwatch(microphone, call)
        time.sleep(SETTLE_S)
        figures = {"added_delay_ms": [added_delay_ms(engine, watch) for _ in range(tries)]}
        microphone.stop()
        figures["resume_s"] = [resume_s(server, call) for _ in range(tries)]
        call.stop()
        speaker.terminate()
        wait_for(lambda: Client().status().idle, "the session to rest")
        figures["idle_percent"] = [idle_percent(engine) for _ in range(tries)]
        figures["echo_removed_db"] = echo_removed_db(server, tries)
    rounded = {key: np.round(values, 1) for key, values in figures.items()}
    return {"server": name, "preset": preset, "load_average": round(os.getloadavg()[0], 1)} | rounded


def measure(run: Run) -> Result:
    calls = [(kind, preset) for kind in chosen_servers(run) for preset in chosen_presets(run)]
    tries = 1 if run.quick else 5
    return {"mishaps": [run.step(" ".join(call), partial(mishaps, *call, tries)) for call in calls]}


def tables(result: Result) -> dict[str, str]:
    def spread(values: list[float]) -> str:
        return f"{np.median(values):.1f} ({min(values):.1f} to {max(values):.1f})"

    rows = [[x["server"], x["preset"], *(spread(x[key]) for key in TITLES)] for x in result["mishaps"]]
    return {"Mishaps": markdown_table(["server", "preset", *TITLES.values()], rows)}


def parser() -> argparse.ArgumentParser:
    parser = make_parser("Measure how a call recovers, rests and loses its echo.", needs_corpus=False)
    add_call_flags(parser)
    return parser


if __name__ == "__main__":
    sys.exit(main("mishaps", parser(), measure, printed(tables)))
