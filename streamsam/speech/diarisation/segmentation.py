"""Tells speech from other sound, and nearby voices from each other, with pyannote's segmentation model."""

import numpy as np

from streamsam.dsp.samples import Floats, Samples
from streamsam.runtime.graph import cpu_session
from streamsam.speech.voiceprint import FOLDER

STEP = 320  # samples
WINDOW_STEPS, HOP_STEPS = 500, 125  # the model hears 10 s; each place in a window shows it other overlaps
EDGE_STEPS = 100  # near a window's ends, its answer counts for less
LEVEL = 0.05  # each window is brought to this deviation, but hiss is not raised all the way
MOST_GAIN = 100.0

# The model's answers are 270 samples apart. Its classes are nobody, one of three voices, or two of them.
_FIRST_CENTRE, _STRIDE, _NOBODY, _TWO = 495, 270, 0, slice(4, 7)
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
_STEPS = np.arange(WINDOW_STEPS)
_WEIGHTS = np.minimum(1, (1 + np.minimum(_STEPS, _STEPS[::-1])) / EDGE_STEPS)


class Segmenter:
    def __init__(self) -> None:
        self._waiting, self._samples = np.zeros(0, np.float32), 0
        # Of speech, overlap and weight, from the next window's start.
        self._sums = np.zeros((WINDOW_STEPS, 3))
        self._done: list[Floats] = []
        self._voices = [np.zeros((0, WINDOW_STEPS, 3), np.float16)]

    def add(self, block: Samples) -> None:
        """Mono, at 16 kHz."""
        self._waiting, self._samples = np.concatenate([self._waiting, block]), self._samples + len(block)
        while len(self._waiting) >= WINDOW_STEPS * STEP:
            self._hear()

    def finish(self) -> tuple[Floats, Floats, Floats]:
        """For each step, the probability that someone speaks, and that two do.

        Last, (windows, WINDOW_STEPS, 3): that each of a window's voices does. Each has its own order.
        """
        if len(self._waiting):
            self._hear()
        sums = np.concatenate([*self._done, self._sums])[: -(-self._samples // STEP)]
        return sums[:, 0] / sums[:, 2], sums[:, 1] / sums[:, 2], np.concatenate(self._voices)

    def _hear(self) -> None:
        sound = self._waiting[: WINDOW_STEPS * STEP]
        sound = np.pad(
            sound * min(LEVEL / (sound.std() + 1e-9), MOST_GAIN), (0, WINDOW_STEPS * STEP - len(sound))
        )
        feeds = {"input_values": sound[None, None].astype(np.float32)}
        chances = np.exp(cpu_session(FOLDER, "segmentation").run(None, feeds)[0][0])
        centres = (_FIRST_CENTRE + _STRIDE * np.arange(len(chances))) / STEP - 0.5
        answers = (1 - chances[:, _NOBODY], chances[:, _TWO].sum(axis=1), np.ones(len(chances)))
        self._sums += _WEIGHTS[:, None] * np.column_stack([np.interp(_STEPS, centres, a) for a in answers])
        voices = np.column_stack([np.interp(_STEPS, centres, voice) for voice in (chances @ _VOICES).T])
        self._voices.append(voices[None].astype(np.float16))
        self._done.append(self._sums[:HOP_STEPS].astype(np.float32))
        self._sums = np.pad(self._sums[HOP_STEPS:], [(0, HOP_STEPS), (0, 0)])
        self._waiting = self._waiting[HOP_STEPS * STEP :]
