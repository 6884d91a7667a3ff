"""The record of the preset that recognises each phrase and speaks it again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from streamsam.engines.abilities import Downloads, FindsWords, TakesTranscripts
from streamsam.engines.options import ModelOption, by_name
from streamsam.engines.preset import EVERYTHING, About, check_hide
from streamsam.engines.respeak import models
from streamsam.errors import SettingsError

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples
    from streamsam.engines.protocol import Engine, TranscriptEngine
    from streamsam.runtime.download import Download
    from streamsam.settings import Settings
    from streamsam.speech.text.transcript import Phrase
    from streamsam.speech.text.words import Word

# Several people share one stock voice, each at a pitch of their own. The first few are farthest apart.
PEOPLE_SEMITONES = (0.0, -4.5, 3.0, -2.25, -6.0, 4.5, 1.5, -3.4)

RECOGNISER = ModelOption(
    name="recogniser",
    metavar="SIZE|DIR",
    help="the Whisper model that recognises the words",
    carried=True,  # any preset may find words to bleep
    usual=models.DEFAULT_RECOGNISER,
    offered={name: f"Whisper {name} ({size} MB)" for name, size in models.RECOGNISERS.items()},
    is_folder=True,
    absolute=models.absolute,
)
VOICE = ModelOption(
    name="voice",
    metavar="NAME|FILE",
    help="the Piper voice that speaks them",
    usual=models.DEFAULT_VOICE,
    offered={name: name for name in models.VOICES},
    is_folder=False,
    absolute=models.absolute,
)


class Respeak(Downloads, TakesTranscripts, FindsWords):
    name = "respeak"
    about = About(
        "A stock voice repeats your words, seconds later.",
        delay="a few seconds",
        need="Pass on only my words, with a wait",
        reminder="A misheard word is spoken as if it had been said. Listen before you share the result, "
        "or correct it with --save-transcript and --transcript.",
    )
    options = by_name(RECOGNISER, VOICE)
    always_hides = EVERYTHING
    fixed_delay = False
    mixes_channels = True  # most stereo holds one speaker twice, who would otherwise become a chorus

    def check(self, settings: Settings) -> None:
        check_hide(settings)
        models.locate(settings)

    def digest(self, settings: Settings) -> str:
        return models.digest(settings)

    def build(self, settings: Settings, sample_rate: int) -> Engine:
        raise SettingsError(
            "respeak has no fixed delay, so Masker cannot run it; use mask_array, mask_file or the commands"
        )

    def for_file(self, settings: Settings, sample_rate: int, preview: Iterable[Samples]) -> Engine:
        return self.for_transcript(settings, sample_rate, None)

    def for_transcript(
        self, settings: Settings, sample_rate: int, script: Sequence[Phrase] | None, person: int = 0
    ) -> TranscriptEngine:
        from streamsam.engines.respeak.file_engine import FileEngine

        check_hide(settings)
        return FileEngine(settings, sample_rate, script, PEOPLE_SEMITONES[person % len(PEOPLE_SEMITONES)])

    def heard_words(
        self, settings: Settings, blocks: Iterable[Samples], sample_rate: int, language: str | None = None
    ) -> Iterator[Word]:
        from streamsam.engines.respeak.word_times import heard_words

        return heard_words(settings, blocks, sample_rate, language)

    def for_call(self, settings: Settings, sample_rate: int) -> Engine:
        from streamsam.engines.respeak.call_engine import CallEngine

        check_hide(settings)
        return CallEngine.load(settings, sample_rate)

    def needs_rebuild(self, old: Settings, new: Settings) -> bool:
        return not models.same_models(old, new)

    def missing(self, settings: Settings) -> list[Download]:
        models.require_respeak()
        return models.missing(settings)

    def fetch(self, download: Download) -> None:
        from streamsam.engines.respeak.download import fetch

        fetch(download)

    def changes_pitch(self, settings: Settings) -> bool:
        return True

    def verdict_key(self, settings: Settings) -> dict[str, Any]:
        # A stock voice is the same whatever it is asked to hide, and the settings name the models.
        return {"hide": None, "model": None}


RESPEAK = Respeak()
