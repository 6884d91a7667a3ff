"""The load benchmark accounts for every client. Nothing here depends on the machine's speed."""

import asyncio
import json
import subprocess
import sys
from itertools import count

import psutil
import pytest
from websockets.asyncio.server import serve

from benchmarks import serve as benchmark

PAUSE_S = 0.05


async def uneven_server():
    """It refuses the first client, drops the second after one answer, and answers the third late."""
    arrivals, calls = count(), count()

    def admit(socket, _):
        return None if next(arrivals) else socket.respond(503, "Full")

    async def answer(socket):
        is_dropped, packets = not next(calls), 0
        async for message in socket:
            if (event := json.loads(message)["event"]) == "stop":
                return
            if event == "media":
                await asyncio.sleep(0 if is_dropped or (packets := packets + 1) % 10 else PAUSE_S)
                await socket.send(message)
                if is_dropped:
                    return await socket.close(1013)

    return await serve(answer, "127.0.0.1", 0, process_request=admit)


def test_each_client_is_counted_by_how_it_ended_and_a_late_answer_shows(monkeypatch):
    monkeypatch.setattr(benchmark, "ARRIVAL_S", 0.05)
    monkeypatch.setattr(benchmark, "LAST_ANSWER_S", 120)

    async def load():
        async with await uneven_server() as server:
            address = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            return await benchmark.loaded(address, psutil.Process(), seconds=0.3, seed=0, clients=3)

    row = asyncio.run(load())
    assert (row["refused"], row["dropped"], row["served"]) == (1, 1, 1)
    assert row["median_ms"] <= row["p99_ms"] <= row["most_ms"] and row["most_ms"] >= 1000 * PAUSE_S


@pytest.mark.slow
def test_a_quick_run_loads_the_real_server(tmp_path):
    command = [sys.executable, "-m", "benchmarks.serve", "--quick", "--out", tmp_path]
    assert "Calls per core" in subprocess.run(command, check=True, capture_output=True, text=True).stdout
    result = json.loads((tmp_path / "serve.json").read_bytes())
    assert [row["clients"] for row in [*result["default"]["rows"].values(), *result["ladder"]]] == [3, 1]
