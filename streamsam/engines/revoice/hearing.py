"""The only side of revoice that is given the input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.revoice.bystanders import BystanderGate
from streamsam.engines.revoice.choices import Choices, Register
from streamsam.engines.revoice.features import FEATURES, FRAME, SAMPLE_RATE_HZ, SILENCE, VOICING, Features
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.noises import NoiseGate
from streamsam.engines.revoice.pauses import Bands, Pauses, decibels
from streamsam.engines.revoice.prosody import ProsodyTracker

if TYPE_CHECKING:
    from streamsam.settings import Settings

AUDIBLE_DB, UNHEARD_S = -40.0, 10.0
KEPT_OUT_S = 1.0  # of voiced speech
NO_SPEECH = "revoice hears sound but no speech in it, so only silence comes out."
KEPT_OUT = (
    "revoice took speech that was far quieter than the main speaker's for a bystander's, and left it out."
)


@dataclass(frozen=True)
class Crossing:
    """All that passes from the input to the output, for some frames. What is hidden is None, or "any"."""

    features: Features
    register: Register = "any"
    intonation: Floats | None = None
    loudness_db: float | None = None


class Hearing:
    def __init__(self, network: Network, sound: RowState, speaker: RowState, margin_db: float) -> None:
        """`sound` is cleared after a gap in the input, and `speaker` too when another may speak."""
        self._network, self._hop = network, network.description.hop
        self._hop_s, self._bands = self._hop / SAMPLE_RATE_HZ, Bands(self._hop)
        self._pauses, self._noises = Pauses(sound, self._hop_s), NoiseGate(sound, self._hop)
        self._bystanders = BystanderGate(sound, speaker, self._hop_s, margin_db)
        self._audible_s, self._has_heard_speech = speaker.column(0), speaker.column(False, bool)
        self._trackers = speaker.column(None, object)  # only for rows that keep something

    def discard(self, row: int) -> None:
        """Forget the sound that lies outside the columns."""
        self._network.clear([row])
        if tracker := self._trackers[row]:
            tracker.discard()

    def calibrate(self, row: int, settings: Settings) -> None:
        if tracker := self._trackers[row]:
            tracker.calibrate(_usual_pitch_hz(settings))

    def warnings(self, row: int) -> tuple[str, ...]:
        if not self._has_heard_speech[row]:
            return (NO_SPEECH,) if self._audible_s[row] >= UNHEARD_S else ()
        return (KEPT_OUT,) if self._bystanders.kept_out_s[row] >= KEPT_OUT_S else ()

    def hear(self, rows: RowNumbers, sound: Floats, settings: Sequence[Settings]) -> list[list[Crossing]]:
        """For each row of (rows, samples), its crossings in order."""
        hops = sound.astype(np.float32).reshape(len(rows), -1, self._hop)
        features = self._features(rows, hops, [one.latency for one in settings])
        return [self._crossings(*each) for each in zip(rows, hops, features, settings, strict=True)]

    def _features(self, rows: RowNumbers, hops: Floats, latencies: Sequence[str]) -> Features:
        """(rows, hops, frames, FEATURES), with silence in place of what is kept out."""
        powers, count = self._bands.powers(hops), hops.shape[1]
        awake = ~np.column_stack([self._pauses.resting(rows, powers[:, hop]) for hop in range(count)])
        features = np.empty((len(rows), count, self._hop // FRAME, FEATURES))
        if len(heard := np.flatnonzero(awake.any(axis=1))):
            sound, asked = hops[heard].reshape(len(heard), -1), [latencies[at] for at in heard.tolist()]
            features[heard] = self._network.hear(sound, rows[heard], asked).reshape(-1, *features.shape[1:])
        features[~awake] = SILENCE

        levels_db = decibels(powers.sum(axis=-1))
        for hop in range(count):
            now = features[:, hop]
            now[~self._noises.is_open(rows, hops[:, hop], awake[:, hop])] = SILENCE
            voiced_s = _is_voiced(now).mean(axis=1) * self._hop_s
            now[~self._bystanders.is_open(rows, levels_db[:, hop], voiced_s)] = SILENCE
        self._audible_s[rows] += (levels_db > AUDIBLE_DB).sum(axis=1) * self._hop_s
        self._has_heard_speech[rows] |= _is_voiced(features).any(axis=(1, 2))
        return features

    def _crossings(self, row: int, hops: Floats, features: Features, settings: Settings) -> list[Crossing]:
        choices = Choices.of(settings)
        if not choices.keeps_any:
            return [Crossing(features.reshape(-1, FEATURES))]
        if self._trackers[row] is None:
            look_ahead = self._network.description.look_aheads[settings.latency]
            self._trackers[row] = ProsodyTracker(self._hop, look_ahead, _usual_pitch_hz(settings))
        crossings = []
        for hop, frames in zip(hops, features, strict=True):
            prosody = self._trackers[row].hear(hop, _is_voiced(frames))
            register: Register = prosody.register if choices.follows_register else "any"
            emotion = (prosody.intonation, prosody.loudness_db) if choices.keeps_emotion else (None, None)
            crossings.append(Crossing(frames, register, *emotion))
        return crossings


def _is_voiced(features: Features) -> NDArray[np.bool_]:
    return features[..., VOICING] > 0.5


def _usual_pitch_hz(settings: Settings) -> float | None:
    return settings.calibration.pitch_hz if settings.calibration else None
