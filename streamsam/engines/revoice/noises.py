"""Keeps out sound that is not speech. Alone, the network takes a bark or a baby's cry for syllables."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.speech.detector import CONTEXT, FRAME, SpeechDetector

# The detector's chance of speech opens the way: a doubtful word for a moment, and a sure one for longer.
DOUBTFUL, DOUBTFUL_S = 0.25, 0.4
SURE, SURE_S = 0.7, 2.0
ASK_EVERY_S, TRUSTED_S = 0.04, 1.0  # after a sure answer it is not asked for a while, so talk costs little

_WINDOW = (CONTEXT + FRAME) * SAMPLE_RATE_HZ // SPEECH_RATE


class NoiseGate:
    def __init__(self, state: RowState, hop: int) -> None:
        self._hop_s, self._unused = hop / SAMPLE_RATE_HZ, SpeechDetector()
        self._detectors = state.column(None, object)
        self._tail = state.column(np.zeros(max(0, _WINDOW - hop)), np.float32)
        self._open_s, self._ask_in_s = state.column(0), state.column(0)

    def is_open(self, rows: RowNumbers, hops: Floats, awake: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For one hop of each row, (rows, hop). The detector is asked only about rows that are `awake`."""
        sound = np.concatenate([self._tail[rows], hops], axis=1)
        self._tail[rows] = sound[:, hops.shape[1] :]
        open_s, ask_in_s = self._open_s[rows] - self._hop_s, self._ask_in_s[rows] - self._hop_s
        for index in np.flatnonzero(awake & (ask_in_s < self._hop_s / 2)):
            chance = self._chance(rows[index], sound[index, -_WINDOW:])
            if chance > DOUBTFUL:
                open_s[index] = max(open_s[index], SURE_S if chance > SURE else DOUBTFUL_S)
            ask_in_s[index] = TRUSTED_S if chance > SURE else ASK_EVERY_S
        self._open_s[rows], self._ask_in_s[rows] = open_s, ask_in_s
        return open_s > 0

    def _chance(self, row: int, window: Floats) -> float:
        if self._detectors[row] is None:
            self._detectors[row] = copy(self._unused)  # making one may read files
        resampled = np.fft.irfft(np.fft.rfft(window), CONTEXT + FRAME) * (SPEECH_RATE / SAMPLE_RATE_HZ)
        return self._detectors[row].chance(resampled)
