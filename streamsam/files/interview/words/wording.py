"""All that masking does with a recording's words: it bleeps names, and prepares the transcript."""

import logging
from collections.abc import Sequence

from streamsam.errors import SettingsError
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.words.bleeps import Bleep, require_found, search_names, without_names
from streamsam.files.interview.words.hearing import check_hearing, hear_words
from streamsam.files.transcripts import Transcripts
from streamsam.settings import Settings
from streamsam.speech.text.transcript import clock
from streamsam.speech.turns import Turn

log = logging.getLogger(__name__)


class Wording:
    """Building one refuses what it can before minutes of listening. The attributes hold after `hear`."""

    def __init__(
        self, recording: Passes, settings: Settings, choices: Choices, transcripts: Transcripts | None
    ) -> None:
        self._recording, self._settings = recording, settings
        self._choices, self._transcripts = choices, transcripts
        self.script = transcripts.script() if transcripts else None
        self.bleeps = tuple(Bleep(*stretch) for stretch in choices.stretches)
        self.not_found: tuple[str, ...] = ()
        self.doubts: tuple[str, ...] = ()
        if late := [start_s for start_s, _ in choices.stretches if start_s >= recording.seconds]:
            end = clock(recording.seconds)
            raise SettingsError(f"--bleep-at starts at {clock(late[0])}, and the recording ends at {end}")
        if choices.hears_words:
            check_hearing(settings, choices.language)
        if self.script and choices.stretches:
            log.warning("a transcript is spoken as it is written, so take what you bleep out of it too")

    def hear(self, turns: Sequence[Turn], *, keeps_raw: bool) -> None:
        """It raises NameNotFound, before anything is masked."""
        choices, transcripts = self._choices, self._transcripts
        if transcripts and (unknown := set(transcripts.pseudonyms) - {turn.person for turn in turns}):
            raise SettingsError(f"--pseudonym names person {min(unknown)}, who has no turns; see --people")
        words = hear_words(self._recording, self._settings, choices.language) if choices.hears_words else []
        searches = search_names(choices.names, words)
        if self.script and choices.names:
            written, self.script = self.script, without_names(self.script, choices.names)
            if not keeps_raw:  # only the transcript is spoken, so a name is gone once it has left that
                searches = [s for s in searches if s.bleeps or without_names(written, [s.name]) == written]
        require_found(searches)
        found = [bleep for search in searches for bleep in search.bleeps]
        self.bleeps = tuple(sorted([*found, *self.bleeps], key=lambda bleep: bleep.start_s))
        self.not_found = tuple(text for search in searches for text in search.not_found)
        self.doubts = tuple(filter(None, (search.doubt() for search in searches)))
        if transcripts and choices.saves_words:
            transcripts.take_words(words, turns, self.bleeps)
