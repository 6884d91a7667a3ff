"""What is known of the newest frame of the clean input."""

import math

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.envelope import HISTORY, envelope
from streamsam.dsp.pitch import PitchTracker
from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import BINS, FRAME_RATE, LATE_ANALYSIS, TINY, WINDOW, Slider, squared

DRIFT_DB = 3.0 / FRAME_RATE  # how fast the remembered peak sinks and the remembered noise floor rises
USUAL_PITCH_HZ = 160.0


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


class Analysis(Slider):
    """With `low_delay`, the frame is centred one hop behind the newest sample instead of two."""

    def __init__(self, low_delay: bool = False) -> None:
        super().__init__(HISTORY)
        self.envelope: Floats = np.zeros(BINS)  # power
        self.level_db = self.peak_db = self._floor_db = bands.SILENT_LEVEL_DB
        self.pitch_hz = 0.0  # 0 while unvoiced
        self.last_pitch_hz = USUAL_PITCH_HZ
        self.presence = 0.0  # 1 during speech, 0 in silence and steady noise
        self._low_delay = low_delay
        self._tracker = PitchTracker()

    def push(self, hop: Floats) -> None:
        super().push(hop)
        level = self.level_db = 10 * math.log10(bands.total(self.power))
        self.peak_db = max(level, self.peak_db - DRIFT_DB, bands.SILENT_LEVEL_DB)
        self._floor_db = max(min(level, self._floor_db + DRIFT_DB), bands.SILENT_LEVEL_DB)
        pitch_hz = self._tracker.push(self.samples)
        self.pitch_hz = pitch_hz if level > bands.SILENT_LEVEL_DB else 0.0
        self.last_pitch_hz = self.pitch_hz or self.last_pitch_hz
        loud = min(_ramp(level - self.peak_db, -55, -40), _ramp(level - self._floor_db, 2, 8))
        # A voiced frame is speech however quiet it is, or a slammed door would switch the masking off.
        self.presence = max(1.0 if self.pitch_hz else loud, self.presence - 0.1)
        self.envelope = envelope(self.power, self.last_pitch_hz)
        if self._low_delay:  # keep the harmonics, and give them the envelope of the late window
            np.fft.rfft(self.samples[-WINDOW:] * LATE_ANALYSIS, out=self.spectrum)
            late = envelope(squared(self.spectrum), self.last_pitch_hz)
            self.power *= late / (self.envelope + TINY)
            self.envelope = late
