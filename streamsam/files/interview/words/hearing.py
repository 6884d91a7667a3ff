"""Hears the words of a recording, whichever preset masks it."""

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines import registry
from streamsam.errors import StreamSamError, require_extra
from streamsam.files.interview.passes import Passes
from streamsam.settings import Settings
from streamsam.speech.text.words import Word


def check_hearing(settings: Settings, language: str | None = None) -> None:
    """Say what is missing before minutes of other work."""
    require_extra("respeak", "faster_whisper", "piper", "rapidfuzz")
    list(registry.word_finder().heard_words(settings, [], SPEECH_RATE, language))


def can_hear(settings: Settings) -> bool:
    try:
        check_hearing(settings)
    except StreamSamError:
        return False
    return True


def hear_words(recording: Passes, settings: Settings, language: str | None = None) -> list[Word]:
    """In order. It takes one pass. Without a `language`, such as "de", that is heard too."""
    blocks = recording.mono_blocks(SPEECH_RATE)
    words = registry.word_finder().heard_words(settings, blocks, SPEECH_RATE, language)
    return sorted(words, key=lambda word: word.middle_s)
