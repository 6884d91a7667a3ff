"""Keeps out speech that is far quieter than the user's own. The network would lift it to the user's level."""

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.revoice.pauses import FLOOR_DB, shifted

# Speech is let in once it comes this near to the user's usual level. In a call a user can lean in, but a
# recording may hold a quiet guest, and cannot be made again.
CALL_MARGIN_DB, RECORDING_MARGIN_DB = 18.0, 23.0
PHRASE_S, PHRASE_RANGE_DB = 1.2, 24.0  # its weaker sounds are let in too, for this long and this far down
HOLD_S = 0.3  # the way stays open this long after them
SYLLABLE_S = 0.12  # a voiced frame counts with the peak of this time, which covers the network's look-ahead

# These times are of voiced speech, which is about half of talk.
MEMORY_S = 6.0  # the time constant of the usual level
EVIDENCE_S = 1.5  # a level counts once this much was as loud, so that one shout sets none
YIELDING_S = 40.0  # the time constant by which speech that is kept out wears the evidence down

_LEVELS_DB = np.arange(0, FLOOR_DB - 1, -1)


class BystanderGate:
    """The usual level is the median of what was let in. Silence and noise leave it as it is.

    A quiet voice that goes on alone is let in at last, since it may be the user at a changed microphone.
    """

    def __init__(self, sound: RowState, speaker: RowState, hop_s: float, margin_db: float) -> None:
        self._hop_s, self._margin_db = hop_s, margin_db
        self._syllable_db = sound.column(np.full(round(SYLLABLE_S / hop_s), FLOOR_DB))
        self._phrase_db = sound.column(np.full(round(PHRASE_S / hop_s), FLOOR_DB))
        self._peak_db = sound.column(FLOOR_DB)  # of the phrase, as of its last near syllable
        self._open_s = sound.column(0)
        self._seconds = speaker.column(np.zeros(len(_LEVELS_DB)))  # of speech at each level
        self._usual_db = speaker.column(-np.inf)
        self.kept_out_s = speaker.column(0)

    def is_open(self, rows: RowNumbers, level_db: Floats, voiced_s: Floats) -> NDArray[np.bool_]:
        """For one hop of each row, from its level and how much of it the network takes for voiced speech."""
        self._syllable_db[rows] = recent_db = shifted(self._syllable_db[rows], level_db)
        syllable_db, near_db = recent_db.max(axis=1), self._usual_db[rows] - self._margin_db
        is_near = (voiced_s > 0) & (syllable_db > near_db)
        newest_db = np.where(is_near, syllable_db, FLOOR_DB)
        self._phrase_db[rows] = phrase_db = shifted(self._phrase_db[rows], newest_db)
        self._peak_db[rows] = peak_db = np.where(is_near, phrase_db.max(axis=1), self._peak_db[rows])
        in_phrase = (phrase_db > FLOOR_DB).any(axis=1)
        least_db = np.where(in_phrase, np.minimum(near_db, peak_db - PHRASE_RANGE_DB), near_db)
        self._open_s[rows] = open_s = np.where(level_db > least_db, HOLD_S, self._open_s[rows] - self._hop_s)
        if voiced_s.any():
            self.kept_out_s[rows] += voiced_s * (open_s <= 0)
            self._learn(rows, syllable_db, voiced_s, syllable_db > least_db)
        return open_s > 0

    def _learn(
        self, rows: RowNumbers, level_db: Floats, voiced_s: Floats, is_user: NDArray[np.bool_]
    ) -> None:
        seconds = self._seconds[rows] * np.exp(-voiced_s / np.where(is_user, MEMORY_S, YIELDING_S))[:, None]
        places = np.rint(-level_db).clip(0, len(_LEVELS_DB) - 1).astype(int)
        seconds[np.arange(len(rows)), places] += voiced_s * is_user
        self._seconds[rows], as_loud_s = seconds, seconds.cumsum(axis=1)
        is_known = as_loud_s >= np.maximum(EVIDENCE_S, as_loud_s[:, -1:] / 2)
        self._usual_db[rows] = np.where(is_known[:, -1], _LEVELS_DB[is_known.argmax(axis=1)], -np.inf)
