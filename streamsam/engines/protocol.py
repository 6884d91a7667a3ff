"""What `Masker`, files and calls ask of an engine: samples in, masked samples out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from streamsam.calibration import Calibration
from streamsam.dsp.samples import Samples
from streamsam.speech.text.transcript import Phrase

if TYPE_CHECKING:
    from streamsam.settings import Settings

Change = Callable[[], None]


class Engine(Protocol):
    """One mono stream. A subclass inherits the defaults here, and must write the abstract methods.

    Call it from one thread at a time, except that any thread may call `prepare` and read the attributes.
    `process`, `discard`, `reset`, `shed_load` and a prepared change run on a call's audio thread, so they
    must not read files, load models or wait.
    """

    sample_rate: int
    settings: Settings
    latency_samples: int  # the fixed part of the delay, which a file's output drops from its start

    # For an engine that holds whole phrases, and not just some milliseconds:
    queues: bool = False
    phrases: tuple[str, ...] = ()  # the last few that were spoken
    wait_s: float = 0.0  # from the end of the last phrase to its first sound

    @abstractmethod
    def process(self, block: Samples) -> Samples:
        """As many samples as `block` holds."""

    @abstractmethod
    def prepare(self, settings: Settings) -> Change:
        """Do the slow part of a change of settings, or raise. Calling the result makes the change."""

    @abstractmethod
    def discard(self) -> None:
        """Forget the sound inside, as after a gap in the input, but keep what is known of the speaker."""

    def reset(self) -> None:
        """Forget the sound and the speaker; keep the settings and the drawn voice."""
        self.discard()

    def flush(self) -> Samples:
        """What is still inside; afterwards as after `reset`."""
        tail = self.process(np.zeros(self.latency_samples, np.float32))
        self.reset()
        return tail

    def close(self) -> None:
        """End any threads. The engine is not used again."""
        return None

    def learned(self) -> Calibration | None:
        """What is known of the speaker, to start another engine from."""
        return None

    @property
    def warnings(self) -> tuple[str, ...]:
        """What weakens the masking of the sound since the last reset, as sentences for the user."""
        return ()

    @property
    def busy(self) -> bool:
        """Whether a queued phrase has yet to come out."""
        return False

    @property
    def steps(self) -> int:
        """The optimisation steps per frame now in force; 0 for an engine that takes none."""
        return 0

    @property
    def can_shed_load(self) -> bool:
        """Whether `shed_load(True)` would save work now."""
        return False

    def shed_load(self, on: bool) -> None:
        """Work less, at some cost in protection, or work fully again. `settings` stay as they are."""
        return None


class TranscriptEngine(Engine, Protocol):
    """An engine for a recording that goes through text."""

    transcript: list[Phrase]  # of the stream that was flushed last
