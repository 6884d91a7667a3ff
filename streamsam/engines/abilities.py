"""What a preset can do if it has models to download, or goes through text. Ask with `isinstance`."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from streamsam.engines.preset import Preset

if TYPE_CHECKING:
    from streamsam.dsp.samples import Samples
    from streamsam.engines.protocol import TranscriptEngine
    from streamsam.runtime.download import Download
    from streamsam.settings import Settings
    from streamsam.speech.text.transcript import Phrase
    from streamsam.speech.text.words import Word


class Downloads(Preset):
    @abstractmethod
    def missing(self, settings: Settings) -> list[Download]:
        """What must be downloaded before `settings` can run."""

    @abstractmethod
    def fetch(self, download: Download) -> None:
        """Download one of `missing`. Call it only once the user has agreed."""


class TakesTranscripts(Preset):
    @abstractmethod
    def for_transcript(
        self, settings: Settings, sample_rate: int, script: Sequence[Phrase] | None, person: int = 0
    ) -> TranscriptEngine:
        """An engine that speaks `script`, or without one writes down what it hears.

        Each `person`, counted from 0, gets another voice.
        """


class FindsWords(Preset):
    @abstractmethod
    def heard_words(
        self, settings: Settings, blocks: Iterable[Samples], sample_rate: int, language: str | None = None
    ) -> Iterator[Word]:
        """The words in mono blocks, with their times. `settings` may name any preset.

        Without a `language`, such as "de", each passage is heard in its own.
        """
