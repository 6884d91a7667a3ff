"""Masks a LiveKit audio track. Needs: pip install livekit

    python examples/livekit_track.py speech.wav heard.wav [--preset NAME]

`masked_track` is the part to copy. Publish what it gives, and never its source:

    async with masked_track(microphone) as track:
        await room.local_participant.publish_track(track)
        ...

It is no `rtc.FrameProcessor`, because LiveKit passes on the raw frame when one of those raises.
The rest plays a recording into a local track, with no room or server, and saves the masked track.
"""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import numpy as np
import soundfile
from livekit import rtc

from streamsam import Masker

SAMPLE_RATE = 48_000
QUEUE_MS = 100  # masked sound that may wait to be sent


@asynccontextmanager
async def masked_track(source: rtc.Track, **options: Any) -> AsyncIterator[rtc.LocalAudioTrack]:
    """`source` may be local or subscribed. If masking fails, the track falls silent and this raises."""
    masker = await asyncio.to_thread(Masker, sample_rate=SAMPLE_RATE, **options)
    await asyncio.to_thread(masker.flush)  # the first block is slow, and would delay all that follow
    waiting: asyncio.Queue[bytes | None] = asyncio.Queue()  # a closed AudioStream drops what it still holds
    async with (
        aclosing(
            rtc.AudioStream(source, sample_rate=SAMPLE_RATE, num_channels=1, frame_size_ms=20)
        ) as frames,
        aclosing(rtc.AudioSource(SAMPLE_RATE, 1, QUEUE_MS)) as outlet,
        asyncio.TaskGroup() as tasks,
    ):

        async def read() -> None:
            async for event in frames:
                waiting.put_nowait(event.frame.data.tobytes())
            waiting.put_nowait(None)

        async def mask() -> None:
            while (block := await waiting.get()) is not None:
                # On a thread, so that the event loop goes on. 16-bit bytes in, and the same out.
                await send(await asyncio.to_thread(masker.process, block))
            await send(await asyncio.to_thread(masker.flush))
            await outlet.wait_for_playout()

        async def send(masked: bytes) -> None:
            await outlet.capture_frame(rtc.AudioFrame(masked, SAMPLE_RATE, 1, len(masked) // 2))

        tasks.create_task(read())
        tasks.create_task(mask())
        yield rtc.LocalAudioTrack.create_audio_track("masked", outlet)
        await frames.aclose()  # the tasks then send the last of the sound, and end


async def call(speech: str, heard: str, preset: str) -> None:
    samples, rate = soundfile.read(speech, dtype="int16", always_2d=True)
    resampler = rtc.AudioResampler(rate, SAMPLE_RATE)
    said = np.pad(samples[:, 0], (0, rate // 2))  # the pause lets the last of it leave the microphone
    sound = b"".join(frame.data.tobytes() for frame in resampler.push(bytearray(said.tobytes())))
    microphone, received = rtc.AudioSource(SAMPLE_RATE, 1, queue_size_ms=0), bytearray()
    raw = rtc.LocalAudioTrack.create_audio_track("microphone", microphone)

    async def record(frames: rtc.AudioStream) -> None:
        async for event in frames:
            received.extend(event.frame.data.tobytes())

    async with aclosing(microphone), masked_track(raw, preset=preset) as track:
        frames = rtc.AudioStream(track, sample_rate=SAMPLE_RATE, frame_size_ms=100)
        recording = asyncio.create_task(record(frames))
        size = 2 * SAMPLE_RATE // 100  # a source with no queue takes 10 ms at a time
        for end in range(size, len(sound), size):
            await microphone.capture_frame(rtc.AudioFrame(sound[end - size : end], SAMPLE_RATE, 1, size // 2))
            await asyncio.sleep(0.01)
    await frames.aclose()
    await recording
    soundfile.write(heard, np.frombuffer(received, np.int16), SAMPLE_RATE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Mask a recording through LiveKit tracks on this computer.")
    parser.add_argument("speech", help="what the caller says")
    parser.add_argument("heard", help="where to save what the listener hears")
    parser.add_argument("--preset", default="revoice")
    asyncio.run(call(**vars(parser.parse_args())))
