"""Who is let in, and what a wrong address is told."""

import json

import pytest
from websockets import InvalidStatus

from streamsam import Masker, SettingsError
from streamsam.serve.access import check_exposure
from tests.serve.clients import PCM, STOP, answers, media, running, start

TOKEN = "0123456789abcdef/+="


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "example.org", "localhost.example.org"])
def test_listening_beyond_this_computer_needs_a_token(host):
    with pytest.raises(SettingsError, match="STREAMSAM_TOKEN"):
        check_exposure(host, None)
    check_exposure(host, TOKEN)


@pytest.mark.parametrize("token", ["", "short", "sixteen or more with spaces"])
def test_a_weak_token_is_refused(token):
    with pytest.raises(SettingsError, match="16 to 256"):
        check_exposure("127.0.0.1", token)


async def test_without_a_token_web_pages_and_proxies_are_refused():
    async with running() as server:
        for origin in ("https://example.org", "null", "http://127.0.0.1:1", "http://localhost"):
            with pytest.raises(InvalidStatus, match="403"):
                await server.call(origin=origin)
        rebound = f"example.org:{server.port}"
        for headers in ({"host": rebound, "Origin": f"http://{rebound}"}, {"X_Forwarded_For": "192.0.2.1"}):
            assert (await server.get("/status", **headers))[0] == 403
        for host in ("localhost", f"[::1]:{server.port}"):
            assert (await server.get("/status", host))[0] == 200
        async with server.call(
            origin=f"http://127.0.0.1:{server.port}"
        ) as socket:  # as websocket-client does
            assert await answers(socket, bytes(160), STOP)


async def test_with_a_token_everyone_needs_it_and_then_may_be_a_page_or_a_proxy():
    async with running(token=TOKEN) as server:
        for path in (
            PCM,
            "/twilio",
            f"/twilio/{TOKEN}x",
            f"/twilio/{TOKEN[:-1]}",
            "/twilio/%C3%A9",
            "/status",
        ):
            with pytest.raises(InvalidStatus, match="401"):
                await server.call(path)
        assert (await server.get("/status", Authorization="Bearer é"))[0] in (400, 401)
        async with server.call(additional_headers={"Authorization": f"Bearer {TOKEN}"}) as socket:
            assert await answers(socket, bytes(160), STOP)
        async with server.call(f"/twilio/{TOKEN}", origin="https://example.org") as socket:
            assert await answers(socket, start(), media(bytes(160)), STOP)
        status, body = await server.get(f"/status/{TOKEN}", "example.org", X_Forwarded_For="192.0.2.1")
        assert status == 200 and TOKEN not in body


async def test_the_status_states_the_limits():
    async with running(3, stall_s=7) as server, server.call():
        await server.has_calls(1)
        status = json.loads((await server.get("/status"))[1])
    assert (status["calls"], status["limits"]["calls"], status["limits"]["stall_s"]) == (1, 3, 7)
    delay_ms = Masker(preset="toy", sample_rate=8000).latency_samples / 8
    assert "identity" in status["hidden"] and status["delay_ms"]["8000"] == round(delay_ms, 1)


async def test_a_wrong_address_is_told_what_is_right():
    wrong = {
        "/": (404, "/twilio"),
        "/pcm": (400, "rate=16000"),
        "/pcm?rate=8001&format=s16le": (400, "8000, 16000"),
        "/pcm?rate=8000&format=ulaw": (400, "mulaw"),
        f"{PCM}&preset=subtle": (400, "at most a seed"),
        f"{PCM}&seed=-1": (400, "whole number"),
        f"{PCM}&rate=16000": (400, "twice"),
        "/twilio?pair=a": (400, "<Parameter>"),
        f"/twilio/{TOKEN}": (404, "no token"),
    }
    async with running() as server:
        for path, (status, hint) in wrong.items():
            found = await server.get(path)
            assert found[0] == status and hint in found[1], path
