"""The window's copy of the settings file and the named voices, under a running engine's own choices."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from streamsam_gui.glance import Situation, explain
from streamsam_gui.keys.key import TALK, Key

from streamsam.errors import StreamSamError
from streamsam.live.control.config import Config, edit_config, load_config
from streamsam.live.control.paths import muted_marker
from streamsam.live.control.status import State
from streamsam.live.control.voices import ADJUSTMENTS, Voices, load_voices
from streamsam.settings import Settings


class Preferences:
    def __init__(self) -> None:
        self.stored = Config()  # the file, as it was last read
        self.voices = Voices()
        self.voice: str | None = None  # the named voice in use, or else the one that the next start takes
        self.profile: str | None = None  # whose voice that is, in place of the usual one
        self.config_problem = self.voices_problem = ""
        self.take(read_config())
        self.config = self.stored  # what to show: also the engine's choices, and the user's latest

    @property
    def has_talk_key(self) -> bool:
        return Key.from_stored(self.config.window.get(TALK)) is not None

    @property
    def starts_muted(self) -> bool:
        return self.config.start_muted or self.has_talk_key or muted_marker().exists()

    @property
    def will_guard(self) -> bool:
        return sys.platform == "linux" and self.config.guard and self.config.output is None

    def take(self, outcome: Config | Exception) -> None:
        if isinstance(outcome, Config):
            self.stored, self.config_problem = outcome, ""
        else:
            self.config_problem = explain(outcome)

    def show(self, **fields: Any) -> None:
        self.config = replace(self.config, **fields)

    def note_window(self, values: Mapping[str, object]) -> None:
        self.stored = replace(self.stored, window={**self.stored.window, **values})
        self.show(window=self.stored.window)

    def read_voices(self) -> None:
        try:
            self.voices, self.voices_problem = load_voices(), ""
        except StreamSamError as error:
            self.voices_problem = explain(error)

    def adopt(self, now: Situation) -> None:
        """Show what is in force."""
        self.profile = self.profile if self.profile in self.stored.profiles else None
        self.config, self.voice = self.stored, self.voices.chosen(self.profile)
        if (status := now.status) and status.state != State.STARTING:
            self.show(settings=status.settings, echo_cancel=status.echo_cancel)
            if status.voice != self.voice and not now.transition:
                self.profile = None  # a command has chosen another voice
            self.voice = status.voice
        if self.voice:  # its adjustments are its own, and must not be remembered for other voices
            self.show(settings=unadjusted(self.config.settings))


def read_config() -> Config | StreamSamError:
    try:
        return load_config()
    except StreamSamError as error:
        return error


def set_entries(table: str, entries: Mapping[str, object]) -> Config:
    """Change some entries of one of the file's tables, and keep what others have written to it."""

    def edited(config: Config) -> Config:
        merged = {**getattr(config, table), **entries}
        changes: dict[str, Any] = {table: {key: value for key, value in merged.items() if value is not None}}
        return replace(config, **changes)

    return edit_config(edited)


def unadjusted(settings: Settings) -> Settings:
    adjusted = any(getattr(settings, name) is not None for name in ADJUSTMENTS)
    return settings.changed(**dict.fromkeys(ADJUSTMENTS)) if adjusted else settings
