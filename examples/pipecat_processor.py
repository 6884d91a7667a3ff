"""Masks callers in a Pipecat pipeline, before any service hears them. Needs: pip install pipecat-ai

    python examples/pipecat_processor.py speech.wav heard.wav [--preset NAME]

`MaskCallers` is the part to copy. Put it straight after the transport:

    Pipeline([transport.input(), MaskCallers(), stt, ...])

The rest plays a recording through a pipeline with no transport, and saves what the next processor gets.
"""

import argparse
import asyncio
import dataclasses
from typing import Any

import numpy as np
import soundfile
from pipecat.frames.frames import EndFrame, Frame, InputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.workers.runner import WorkerRunner

from streamsam import Masker


class MaskCallers(FrameProcessor):
    """Each caller gets a voice. If masking raises, Pipecat reports the error and drops the frame."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        Masker(**options)  # refuses wrong options now, and loads the models before the first call
        self._options = options
        self._callers: dict[tuple[Any, ...], tuple[Masker, InputAudioRawFrame]] = {}  # with the last frame
        self._lock = asyncio.Lock()  # Pipecat brings sound and the end on different tasks

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputAudioRawFrame):
            async with self._lock:
                await asyncio.to_thread(self._mask, frame)  # so that the pipeline goes on meanwhile
        elif isinstance(frame, EndFrame):
            await self._push_last_sound()
        await self.push_frame(frame, direction)

    def _mask(self, frame: InputAudioRawFrame) -> None:
        if frame.num_channels != 1:
            raise ValueError("MaskCallers takes mono sound; set audio_in_channels=1")
        caller = (frame.transport_source, getattr(frame, "user_id", None), frame.sample_rate)
        if caller in self._callers:
            masker, _ = self._callers[caller]
        else:
            masker = Masker(sample_rate=frame.sample_rate, **self._options)
        frame.audio = masker.process(frame.audio)  # 16-bit bytes in, and the same out
        self._callers[caller] = masker, frame

    async def _push_last_sound(self) -> None:
        async with self._lock:
            while self._callers:
                _, (masker, last) = self._callers.popitem()
                tail = dataclasses.replace(last, audio=await asyncio.to_thread(masker.flush))
                tail.transport_source = last.transport_source
                await self.push_frame(tail)


class Listener(FrameProcessor):
    """Stands where speech recognition would."""

    def __init__(self) -> None:
        super().__init__()
        self.heard = bytearray()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputAudioRawFrame):
            self.heard += frame.audio
        await self.push_frame(frame, direction)


async def call(speech: str, heard: str, preset: str) -> None:
    samples, rate = soundfile.read(speech, dtype="int16", always_2d=True)
    blocks = np.array_split(samples[:, 0], range(rate // 50, len(samples), rate // 50))
    listener, runner = Listener(), WorkerRunner()
    worker = PipelineWorker(Pipeline([MaskCallers(preset=preset), listener]), enable_rtvi=False)
    await worker.queue_frames(
        [*(InputAudioRawFrame(block.tobytes(), rate, 1) for block in blocks), EndFrame()]
    )
    await runner.add_workers(worker)
    await runner.run()
    soundfile.write(heard, np.frombuffer(listener.heard, np.int16), rate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Mask a recording through a Pipecat pipeline.")
    parser.add_argument("speech", help="what the caller says")
    parser.add_argument("heard", help="where to save what the services would hear")
    parser.add_argument("--preset", default="revoice")
    asyncio.run(call(**vars(parser.parse_args())))
