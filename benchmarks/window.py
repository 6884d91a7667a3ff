"""The processor time that the window takes in a call: python -m benchmarks.window --out DIR

The real window runs under Xvfb, beside a real engine and a private PulseAudio that plays speech.
"""

import sys
import time
from functools import partial

import psutil

from benchmarks.support.harness import Result, Run, main, make_parser, markdown_table, printed
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.live.control.config import update_config
from streamsam.settings import Settings
from tests.rigs import screen, sound_server
from tests.rigs.stopwatch import speech

SETTLE_S = 1.5


def usage(window: psutil.Process, engine: psutil.Process, seconds: float) -> Result:
    def spent() -> list[float]:
        return [sum(process.cpu_times()[:2]) for process in (window, engine)]

    time.sleep(SETTLE_S)
    before, start = spent(), time.monotonic()
    time.sleep(seconds)
    shares = [(new - old) / (time.monotonic() - start) for old, new in zip(before, spent(), strict=True)]
    return {"window": shares[0], "engine": shares[1], "window_mb": window.memory_info().rss / 1e6}


def views(seconds: float, scale: int) -> Result:
    with sound_server.SoundServer("pulse") as server:
        update_config(settings=Settings(preset=registry.recommended().name), window={"guided": True})
        server.speak(speech())
        engine = psutil.Process(server.start_live().pid)
        server.record("streamsam")
        desk = screen.Screen(server, scale=scale)
        measure = partial(usage, psutil.Process(desk.open_window().pid), engine, seconds)
        desk.await_state("Masking")
        rows = {f"Live page, scale {scale}": measure()}
        if scale == 1:
            desk.press("ctrl+5")
            rows["Protection page"] = measure()
            desk.press("ctrl+2")
            desk.xdotool("windowunmap", "--sync", desk.window)  # as minimising does
            rows["Hidden"] = measure()
        return rows


def measure(run: Run) -> Result:
    if problem := screen.MISSING or sound_server.missing("pulse"):
        raise StreamSamError(problem)
    seconds = 1 if run.quick else 15
    rows: Result = {}
    for scale in (1,) if run.quick else (1, 2):
        rows |= run.step(f"scale {scale}", partial(views, seconds, scale))
    return {"seconds": seconds, "views": rows}


def tables(result: Result) -> dict[str, str]:
    rows = [
        (name, f"{row['window']:.1%}", f"{row['engine']:.0%}", f"{row['window_mb']:.0f} MB")
        for name, row in result["views"].items()
    ]
    header = ("view", "window, of a core", "engine, of a core", "window's memory")
    return {"Window": markdown_table(header, rows)}


if __name__ == "__main__":
    sys.exit(main("window", make_parser(__doc__, needs_corpus=False), measure, printed(tables)))
