"""The voice that a seed draws, and how it reshapes the features of the one voice that was trained."""

from dataclasses import dataclass

import numpy as np

from streamsam.dsp.draws import generator
from streamsam.engines.revoice.choices import Register
from streamsam.engines.revoice.features import (
    ENVELOPE,
    ENVELOPE_HZ,
    LOG_PITCH,
    Features,
    interpolation,
    log_power,
)

# A voice has a place between the lowest and the highest. Each pair is the value at those two ends.
REGISTERS: dict[Register, tuple[float, float]] = {"low": (0, 0.3), "high": (0.68, 1), "any": (0, 1)}
PITCH_HZ = (95.0, 245.0)
FORMANT_SCALE = (0.87, 1.03)
BRIGHT_FORMANT_SCALE = 1.06  # what a timbre of 1 does: a shorter vocal tract,
BRIGHT_TILT_DB = -3.0  # and this much at the envelope's bottom, with the opposite at its top
TRAINED_LOG_PITCH = 5.32
TRAINED_SPREAD = 0.13  # the standard deviation of the network's log pitch
SHARPENING = 0.65  # more sounds clearer, but begins to cost words

_POINTS = np.arange(ENVELOPE.stop)
_COSINES = np.cos(np.pi * _POINTS[:, None] * (_POINTS + 0.5) / len(_POINTS))  # (cepstral term, point)
# A network that is unsure averages its answers, which blurs the formants. This raises their finer terms.
_LIFTER = np.interp(_POINTS, [1, 4, 30], [1, 1 + SHARPENING / 2, 1 + SHARPENING])
_SHARPEN = np.linalg.inv(_COSINES) * _LIFTER @ _COSINES


@dataclass
class DrawnVoice:
    pitch_hz: float
    pitch_range: float  # against the trained voice's
    formant_scale: float  # against the trained voice's: below 1 is a longer vocal tract
    timbre_db: tuple[float, ...]  # the weights of a few broad ripples over the envelope

    def __post_init__(self) -> None:
        self._reshaping = _SHARPEN @ interpolation(ENVELOPE_HZ, ENVELOPE_HZ / self.formant_scale)
        self._colour = np.log(10) / 10 * np.array(self.timbre_db) @ _COSINES[1 : 1 + len(self.timbre_db)]

    def apply(self, features: Features) -> Features:
        """(frames, 84) -> (frames, 84). Each frame stands alone, so they may come from any streams."""
        voiced = features.copy()
        envelopes = features[:, ENVELOPE] @ self._reshaping + self._colour
        voiced[:, ENVELOPE] = envelopes + log_power(features[:, ENVELOPE]) - log_power(envelopes)
        voiced[:, LOG_PITCH] = np.log(self.pitch_hz) + self.pitch_range * (
            features[:, LOG_PITCH] - TRAINED_LOG_PITCH
        )
        return voiced


def draw_voice(
    seed: int, register: Register = "any", pitch: float | None = None, timbre: float | None = None
) -> DrawnVoice:
    """It depends on nothing but its arguments, so it tells nothing of the speaker.

    `pitch` moves the seed's voice by that many semitones. `timbre` takes it from dark (-1) to bright (1).
    Named voices are stored as these arguments, so what they give must never change.
    """
    rng = generator(seed, "revoice")
    place = rng.uniform(*REGISTERS[register])
    pitch_hz = float(np.exp(np.interp(place, (0, 1), np.log(PITCH_HZ))))
    pitch_range = rng.uniform(0.9, 1.4)
    formant_scale = float(np.interp(place, (0, 1), FORMANT_SCALE)) + rng.uniform(-0.035, 0.035)
    tilt_db, *ripples_db = rng.uniform(-2.5, 2.5, 4).tolist()
    return DrawnVoice(
        pitch_hz=pitch_hz * 2 ** ((pitch or 0) / 12),
        pitch_range=pitch_range,
        formant_scale=formant_scale * BRIGHT_FORMANT_SCALE ** (timbre or 0),
        timbre_db=(tilt_db + BRIGHT_TILT_DB * (timbre or 0), *ripples_db),
    )
