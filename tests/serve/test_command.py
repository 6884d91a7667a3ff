"""`streamsam serve` as a process."""

import asyncio
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from subprocess import PIPE

import psutil
import pytest
from websockets.asyncio.client import connect

from streamsam.cli.main import main
from tests.serve.clients import PCM, answers
from tests.tracing import Trace, needs_strace

TOKEN = "0123456789abcdef"
TOY_SERVER = [sys.executable, "-m", "tests.toy_preset", "serve", "--preset", "toy", "--port", "0"]


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("STREAMSAM_TOKEN", raising=False)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_it_measures_its_capacity_speaks_tls_and_stops_at_ctrl_c(tmp_path, monkeypatch):
    key, cert = tmp_path / "key.pem", tmp_path / "cert.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    monkeypatch.setenv("STREAMSAM_TOKEN", f"{TOKEN}\r\n")
    command = ["env", "--default-signal=INT", *TOY_SERVER, "--cert", cert, "--key", key]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as server:
        try:
            found = re.search(r"(wss://127.0.0.1:(\d+)) for up to (\d+) calls", server.stdout.readline())
            socket.create_connection(("127.0.0.1", int(found[2]))).close()  # as a health check does
            address, tls = (
                f"{found[1]}/pcm/{TOKEN}?rate=8000&format=alaw",
                ssl.create_default_context(cafile=cert),
            )
            async with connect(address, ssl=tls, proxy=None) as call:
                await call.send(bytes(160))
                assert len(await call.recv()) == 160
                server.send_signal(signal.SIGINT)
                assert (await answers(call), call.close_code) == ([], 1001)
            errors = (await asyncio.to_thread(server.communicate, timeout=60))[1]
        finally:
            server.kill()
    assert int(found[3]) > 1
    assert server.returncode == 0 and "Traceback" not in errors and TOKEN not in errors


@pytest.mark.slow
@needs_strace
async def test_it_contacts_nobody(tmp_path):
    trace = Trace(tmp_path)
    with trace.started(*TOY_SERVER, "--max-calls", "1", stdout=PIPE, text=True) as strace:
        try:
            async with connect(re.search(r"ws://\S+", strace.stdout.readline())[0] + PCM, proxy=None) as call:
                await call.send(bytes(160))
                assert await call.recv()
        finally:
            for server in psutil.Process(strace.pid).children():
                server.terminate()
    assert trace.contacts == []


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--host 192.0.2.1", 2, "STREAMSAM_TOKEN"),
        ("--port 70000", 2, "65535"),
        ("--max-calls 0", 2, "1 or more"),
        ("--stall-seconds nan", 2, "from 1 to 600"),
        ("--key key.pem", 2, "--cert"),
        ("--cert missing.pem", 1, "missing.pem"),
        ("--calibration me.json", 2, "one speaker"),
        ("--preset respeak", 2, "whole phrases"),
    ],
)
def test_what_cannot_be_served_is_refused(flags, status, cause, capsys):
    assert main(["serve", *flags.split()]) == status
    assert cause in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["serve", "--preset", "toy", "--max-calls", "1", "--port", port]) == 1
    assert port in capsys.readouterr().err
