"""Masks one recording from a corrected transcript, or while saving one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from streamsam.drafts import drafting
from streamsam.engines import registry
from streamsam.engines.abilities import TakesTranscripts
from streamsam.engines.protocol import Engine, TranscriptEngine
from streamsam.errors import SettingsError
from streamsam.files.interview.words.bleeps import Bleep
from streamsam.files.interview.words.captions import format_words, is_subtitles, pseudonym
from streamsam.media.decode import Place
from streamsam.settings import Settings
from streamsam.speech.text.transcript import Phrase, format_transcript, read_transcript
from streamsam.speech.text.words import Word
from streamsam.speech.turns import Turn


@dataclass
class Transcripts:
    """The one to speak in place of what is heard, or where to save what is heard."""

    read: Place | None
    save: Place | None
    pseudonyms: Mapping[int, str] = field(default_factory=dict)
    _engines: list[tuple[TranscriptEngine, str | None]] = field(default_factory=list, init=False)
    _text: str | None = field(default=None, init=False)

    def by_engine(self, settings: Settings) -> bool:
        """Whether the preset's engines speak it or write it down. If not, it is made of the words heard."""
        can_write = isinstance(registry.get(settings.preset), TakesTranscripts)
        return self.save is None or (can_write and not is_subtitles(self.save))

    def check(self, settings: Settings, *recordings: Place) -> None:
        if self.read is not None:
            _speaking_preset(settings)
        if self.read is not None and self.save is not None:
            raise SettingsError("--transcript and --save-transcript do not go together; choose one")
        path = self.save if self.read is None else self.read
        if not path or path == "-":
            raise SettingsError("a transcript is a file; give its name")
        if os.path.realpath(path) in map(os.path.realpath, recordings):
            raise SettingsError(f"the transcript {path} is also IN or OUT; give it a name of its own")

    def script(self) -> list[Phrase] | None:
        return None if self.read is None else read_transcript(Path(self.read))

    def engine(
        self,
        settings: Settings,
        sample_rate: int,
        script: list[Phrase] | None,
        person: int = 0,
        people: int = 1,
    ) -> Engine:
        engine = _speaking_preset(settings).for_transcript(settings, sample_rate, script, person)
        self._engines.append((engine, pseudonym(person + 1, self.pseudonyms) if people > 1 else None))
        return engine

    def take_words(self, words: Sequence[Word], turns: Sequence[Turn], bleeps: Sequence[Bleep]) -> None:
        """What is to be saved, unless it is `by_engine`."""
        self._text = format_words(self.save or "", words, turns, bleeps, self.pseudonyms)

    @contextmanager
    def saving(self, *, overwrite: bool) -> Iterator[None]:
        """What was heard is saved if the block ends without an error."""
        if self.save is None:
            yield
            return
        with drafting(Path(self.save), overwrite=overwrite, mode=0o600) as draft:
            yield
            phrases = (replace(p, speaker=name) for engine, name in self._engines for p in engine.transcript)
            draft.write_text(
                format_transcript(phrases) if self._text is None else self._text, encoding="utf-8"
            )


def _speaking_preset(settings: Settings) -> TakesTranscripts:
    if isinstance(preset := registry.get(settings.preset), TakesTranscripts):
        return preset
    able = " or ".join(other.name for other in registry.presets() if isinstance(other, TakesTranscripts))
    raise SettingsError(f"a transcript goes with --preset {able} only, which speaks it")
