"""Cuts a stream into utterances at its pauses, with Silero's voice activity detector."""

from dataclasses import dataclass

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.dsp.streaming.intake import Intake, pieces
from streamsam.speech.detector import CONTEXT, FRAME, HOLD, ONSET, SpeechDetector

# In frames:
LEAD, TRAIL = 10, 6  # kept around the speech, since the detector misses soft consonants
PAUSE = 15  # ends an utterance
LONG, BREATH = 190, 6  # after 6 s, a shorter pause will do
LONGEST = 310  # at 10 s it is cut, pause or not
SHORTEST = 4  # less speech than this is a click


@dataclass(frozen=True)
class Utterance:
    start_s: float
    end_s: float
    samples: Samples  # at 16 kHz, with a margin on either side
    samples_start_s: float


class Cutter:
    """The cuts do not depend on the sizes of the blocks."""

    def __init__(self, sample_rate: int) -> None:
        self._intake, self._detector = Intake(sample_rate), SpeechDetector()
        self._unread = np.zeros(CONTEXT, np.float32)
        self._frames: list[Samples] = []
        self._chances: list[float] = []  # of speech, in each of `_frames`
        self._dropped = 0  # frames before `_frames`
        self._onset: int | None = None  # in `_frames`
        self._quiet = 0

    @property
    def hearing(self) -> bool:
        return self._onset is not None

    def cut(self, block: Samples) -> list[Utterance]:
        """The utterances that `block` completes."""
        found = []
        for piece in pieces(block):
            unread = np.concatenate((self._unread, self._intake.hops(piece).reshape(-1)), dtype=np.float32)
            while len(unread) >= CONTEXT + FRAME:
                found += self._step(unread[: CONTEXT + FRAME])
                unread = unread[FRAME:]
            self._unread = unread
        return found

    def finish(self) -> list[Utterance]:
        """The utterance that the stream ended in, if any."""
        found = self._step(np.pad(self._unread, (0, CONTEXT + FRAME - len(self._unread))))
        return found + self._close(len(self._frames) - self._quiet, TRAIL)

    def _step(self, window: Samples) -> list[Utterance]:
        chance = self._detector.chance(window)
        self._frames.append(window[CONTEXT:])
        self._chances.append(chance)
        count = len(self._frames)
        self._quiet = 0 if chance >= HOLD else self._quiet + 1
        if self._onset is None:
            if chance >= ONSET:
                self._onset = count - 1
            else:
                self._drop(max(0, count - LEAD))
            return []
        if self._quiet >= (PAUSE if count < LONG else BREATH):
            return self._close(count - self._quiet, TRAIL)
        if count < LONGEST:
            return []
        found = self._close(self._weakest_frame(), 0)
        self._onset = 0
        return found

    def _weakest_frame(self) -> int:
        """The likeliest gap between two words, late in the utterance: the quietest tenth of a second."""
        power = np.square(self._frames[LONG:]).mean(axis=1)
        return LONG + 1 + int(np.convolve(power, np.ones(3), "valid").argmin())

    def _close(self, end: int, margin: int) -> list[Utterance]:
        onset, self._onset = self._onset, None
        if onset is None:
            return []
        first_s, start_s, end_s = ((self._dropped + frame) * FRAME / SPEECH_RATE for frame in (0, onset, end))
        spoken = sum(chance >= HOLD for chance in self._chances[onset:end])
        samples = np.concatenate(self._frames[: end + margin])
        self._drop(min(end + margin, len(self._frames)))
        return [Utterance(start_s, end_s, samples, first_s)] if spoken >= SHORTEST else []

    def _drop(self, count: int) -> None:
        del self._frames[:count], self._chances[:count]
        self._dropped += count
