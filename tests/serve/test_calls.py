"""Calls over real sockets, in both dialects."""

import asyncio
import io
import json
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from websockets import ConnectionClosed, InvalidStatus

from streamsam import Masker
from streamsam.dsp.pcm import decode, encode
from streamsam.serve.limits import MESSAGE_BYTES
from tests.serve.clients import CONNECTED, PCM, STOP, answers, media, payloads, running, start
from tests.toy_preset import ToyEngine
from tests.voices import sample, vowels

SOUND = encode(vowels(0.2, sample_rate=8000), "mulaw")
PACKETS = [SOUND[at : at + 160] for at in range(0, len(SOUND), 160)]


def masked(sound, seed, rate=8000, sample_format="mulaw", preset="toy"):
    masker = Masker(sample_rate=rate, sample_format=sample_format, preset=preset, seed=seed)
    return masker.process(sound) + masker.process(encode(np.zeros(masker.latency_samples), sample_format))


async def test_calls_of_any_rate_and_format_each_get_what_a_masker_gives_to_their_last_sample():
    async def call(server, seed, rate, sample_format):
        sound = encode(vowels(0.3, sample_rate=rate, seed=seed), sample_format)
        pieces = [sound[at : at + 999] for at in range(0, len(sound), 999)]  # which cuts samples in two
        async with server.call(f"/pcm?rate={rate}&format={sample_format}&seed={seed}") as socket:
            heard = decode(b"".join(await answers(socket, *pieces, STOP)), sample_format)
        assert socket.close_code == 1000
        assert heard == pytest.approx(
            decode(masked(sound, seed, rate, sample_format), sample_format), abs=0.01
        )

    async with running() as server:
        kinds = [(8000, "mulaw"), (8000, "alaw"), (16000, "s16le"), (44100, "s16le"), (48000, "f32le")]
        await asyncio.gather(*(call(server, seed, *kind) for seed, kind in enumerate(kinds)))
        assert server.status()["calls"] == 0


async def test_each_message_has_one_answer_of_its_length():
    async with running() as server, server.call() as socket:
        for size in (160, 1, 4000, 80):
            await socket.send((3 * SOUND)[:size])
            assert len(await socket.recv()) == size


@pytest.mark.slow
async def test_two_calls_of_one_speaker_are_revoiced_in_two_voices_with_none_of_the_raw_sound():
    speech = sample(8000)[:8000]

    async def call(server):
        async with server.call() as socket:
            return decode(b"".join(await answers(socket, encode(speech, "mulaw"), STOP)), "mulaw")

    def likeness(one, other):
        return np.abs(np.correlate(one, other, "full")).max() / np.linalg.norm(one) / np.linalg.norm(other)

    async with running(preset=Masker().settings.preset) as server:
        first, second = await asyncio.gather(call(server), call(server))
    assert min(first.std(), second.std()) > 0.01
    assert max(likeness(first, speech), likeness(second, speech)) < 0.5
    assert not np.array_equal(first, second)


async def test_twilio_gets_media_messages_for_its_stream_and_nothing_else():
    others = [json.dumps({"event": "dtmf", "dtmf": {"digit": "1"}}), json.dumps({"event": "mark"})]
    opening = [CONNECTED, start("MZ7", {"seed": "3", "FirstName": "Jo"})]
    async with running() as server, server.call("/twilio") as socket:
        heard = await answers(socket, *opening, *others, *map(media, PACKETS), STOP)
    assert {(reply["event"], reply["streamSid"], *reply["media"]) for reply in map(json.loads, heard)} == {
        ("media", "MZ7", "payload")
    }
    assert (payloads(heard), socket.close_code) == (masked(SOUND, 3), 1000)


async def test_a_pair_hear_each_other_and_end_together_and_a_third_is_refused():
    async with running() as server, server.call("/twilio") as caller, server.call("/twilio") as listener:
        await caller.send(start("MZ1", {"pair": "a", "seed": "1"}))
        await listener.send(start("MZ2", {"pair": "a", "seed": "2"}))
        await server.has_calls(2)
        async with server.call("/twilio") as third:
            assert await answers(third, start("MZ3", {"pair": "a"}), media(SOUND)) == []
        assert "two calls" in third.close_reason
        await listener.send(media(SOUND))
        assert payloads([await caller.recv()]) == masked(SOUND, 2)[: len(SOUND)]
        assert await answers(caller, *map(media, PACKETS), STOP) == []
        heard = await answers(listener)
        assert payloads(heard) == masked(SOUND, 1) and json.loads(heard[0])["streamSid"] == "MZ2"
        assert (listener.close_code, listener.close_reason) == (1000, "the other call has ended")


def wav():
    soundfile.write(file := io.BytesIO(), vowels(0.1), 8000, format="WAV")
    return file.getvalue()


WRONG = {
    "text for sound": (PCM, ["hello"], "binary"),
    "a file": (PCM, [wav()], "WAV"),
    "integers for floats": ("/pcm?rate=8000&format=f32le", [b"\0\x7f" * 80], "floats"),
    "a huge message": (PCM, [bytes(MESSAGE_BYTES + 1)], str(MESSAGE_BYTES)),
    "a recording at once": (PCM, [bytes(200_000)] * 3, "streamsam mask"),
    "no JSON": ("/twilio", [SOUND], "JSON"),
    "deep JSON": ("/twilio", ["[" * 100_000], "JSON"),
    "no start": ("/twilio", [media(SOUND)], "before start"),
    "two starts": ("/twilio", [start(), start()], "once"),
    "another codec": ("/twilio", [start(mediaFormat={"encoding": "audio/x-l16"})], "mulaw"),
    "both tracks": ("/twilio", [start(tracks=["inbound", "outbound"])], "inbound"),
    "the other track": ("/twilio", [start(), media(SOUND, track="outbound")], "inbound"),
    "no base64": ("/twilio", [start(), media(SOUND, payload="é!")], "base64"),
    "a weaker preset": ("/twilio", [start(parameters={"preset": "subtle"})], "cannot choose preset"),
    "an empty pair": ("/twilio", [start(parameters={"pair": ""})], "empty"),
    "a word for a seed": ("/twilio", [start(parameters={"seed": "x"})], "whole number"),
}


@pytest.mark.parametrize("case", WRONG)
async def test_a_wrong_message_ends_its_call_with_the_cause_and_no_other(case, caplog):
    path, messages, cause = WRONG[case]
    async with running() as server, server.call(f"{PCM}&seed=1") as other, server.call(path) as socket:
        assert await answers(socket, *messages) == []
        assert cause in socket.close_reason and socket.close_code in (1007, 1008, 1009)
        assert b"".join(await answers(other, SOUND, STOP)) == masked(SOUND, 1)
        await server.has_calls(0)
    assert "Traceback" not in caplog.text


async def test_a_call_past_the_capacity_is_refused_until_another_ends():
    async with running(1) as server:
        async with server.call("/twilio") as late, server.call():
            await server.has_calls(1)
            with pytest.raises(InvalidStatus, match="503"):
                await server.call()
            assert (await answers(late, start(), media(SOUND)), late.close_code) == ([], 1013)
        await server.has_calls(0)
        async with server.call() as socket:
            assert await answers(socket, SOUND, STOP)


async def test_clients_that_stall_are_dropped_while_another_goes_on():
    async def talk(socket, sound):
        with suppress(ConnectionClosed):
            while True:
                await socket.send(sound)
                await asyncio.sleep(0.02)

    async with (
        running(stall_s=1) as server,
        server.call() as good,
        server.call() as silent,
        server.call("/twilio") as never_started,
        server.call("/pcm?rate=48000&format=f32le") as deaf,
    ):
        deaf.transport.pause_reading()
        talking = asyncio.create_task(talk(deaf, bytes(3840)))
        while server.status()["calls"] > 1:
            await good.send(PACKETS[0])
            assert len(await good.recv()) == 160
        talking.cancel()
        deaf.transport.abort()
        assert await answers(good, SOUND, STOP) and good.close_code == 1000
        for socket in (silent, never_started):
            assert await answers(socket) == [] and "no sound came for 1 s" in socket.close_reason


async def test_a_client_that_vanishes_frees_its_place():
    async with running(1) as server, server.call() as socket:
        await socket.send(100 * SOUND)
        await server.has_calls(1)
        socket.transport.abort()
        await server.has_calls(0)
        async with server.call(f"{PCM}&seed=1") as later:
            assert b"".join(await answers(later, SOUND, STOP)) == masked(SOUND, 1)


async def test_when_masking_fails_no_sound_comes_back_and_the_next_call_works(monkeypatch):
    async with running() as server:
        with monkeypatch.context() as patch:
            patch.setattr(ToyEngine, "process", lambda *_: 1 / 0)
            async with server.call() as socket:
                assert (await answers(socket, SOUND), socket.close_code) == ([], 1011)
        async with server.call(f"{PCM}&seed=1") as socket:
            assert b"".join(await answers(socket, SOUND, STOP)) == masked(SOUND, 1)
