"""Transcribes one window with faster-whisper: greedy, and with a bounded length."""

from functools import cache
from pathlib import Path
from typing import Any

from streamsam.dsp.samples import Samples

MAX_NEW_TOKENS = 200  # fast speech has about 130 in a window; a loop must not cost more
MAX_FOREIGN_TOKENS = 440  # other languages take more tokens, and Whisper has room for 448


def transcribe(samples: Samples, folder: Path, language: str = "en") -> str:
    segments, _ = _model(folder).transcribe(
        samples,
        language=language,
        beam_size=1,
        temperature=0.0,
        condition_on_previous_text=False,
        without_timestamps=False,  # or Whisper may stop at a change of speaker, and drop the rest
        no_speech_threshold=None,
        max_new_tokens=MAX_NEW_TOKENS if language == "en" else MAX_FOREIGN_TOKENS,
    )
    return " ".join(segment.text.strip() for segment in segments)


@cache
def _model(folder: Path) -> Any:
    from faster_whisper import WhisperModel

    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)
