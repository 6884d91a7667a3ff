"""What `hide` and `goal` mean to revoice: which register it speaks in, and what it puts back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from streamsam.errors import SettingsError

if TYPE_CHECKING:
    from streamsam.settings import Settings

Register = Literal["low", "high", "any"]

GENDER_REGISTERS: dict[str, Register] = {"female": "high", "male": "low"}
_OPPOSITES: dict[Register, Register] = {"low": "high", "high": "low", "any": "any"}
OR_STRONG = 'or choose --preset strong (in Python, preset="strong")'


@dataclass(frozen=True)
class Choices:
    voice: Register | Literal["own", "opposite"]
    keeps_emotion: bool

    @classmethod
    def of(cls, settings: Settings) -> Choices:
        keeps_emotion = "emotion" not in settings.hide
        if isinstance(settings.goal, Mapping):
            if settings.goal.keys() != {"gender"} or settings.goal["gender"] not in GENDER_REGISTERS:
                raise SettingsError(
                    f"revoice's goal can only choose a register: gender=female or male. Give one, {OR_STRONG}"
                )
            return cls(GENDER_REGISTERS[settings.goal["gender"]], keeps_emotion)
        if "gender" not in settings.hide:
            if settings.goal == "flip":
                raise SettingsError(f"revoice can flip only gender; hide it, leave the goal out, {OR_STRONG}")
            return cls("own", keeps_emotion)
        return cls("opposite" if settings.goal == "flip" else "any", keeps_emotion)

    @property
    def follows_register(self) -> bool:
        return self.voice in ("own", "opposite")

    @property
    def keeps_any(self) -> bool:
        """Whether anything of the speaker's pitch or loudness is measured."""
        return self.follows_register or self.keeps_emotion

    def register(self, speakers: Register) -> Register:
        """Where to draw the voice, given the speaker's register; "any" while that is unknown."""
        if self.voice == "own":
            return speakers
        return _OPPOSITES[speakers] if self.voice == "opposite" else self.voice
