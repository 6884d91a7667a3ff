"""The frame layout, and the way from samples to spectra and back."""

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Floats

WINDOW = 512
HOP = 128
BINS = WINDOW // 2 + 1
FRAME_RATE = SPEECH_RATE / HOP
STRIDE = 2  # the networks hear every second frame; PGHI needs the overlap, and they do not
FREQUENCIES = np.fft.rfftfreq(WINDOW, 1 / SPEECH_RATE)
TINY = 1e-20  # power
SILENT = 1e-16  # quieter bins become exact zeros, so that no gain turns silence into sound
NEPERS_PER_DB = np.log(10) / 20

HANN = np.hanning(WINDOW + 1)[:-1]
ANALYSIS = HANN * 2 / HANN.sum()  # a full-scale sine peaks at 0 dB
SYNTHESIS = HANN * HOP / (ANALYSIS * HANN).sum()

# For low delay: a window that peaks one hop before its end, and output from two hops of each frame.
SHORT = 2 * HOP
SHORT_HANN = np.hanning(SHORT + 1)[:-1]
_LATE = np.concatenate([np.hanning(2 * (WINDOW - HOP) + 1)[: WINDOW - HOP] ** 1.5, SHORT_HANN[HOP:] ** 0.75])
LATE_ANALYSIS = _LATE * np.linalg.norm(ANALYSIS) / np.linalg.norm(_LATE)


def squared(spectrum: np.ndarray) -> Floats:
    return (spectrum * spectrum.conj()).real


class Slider:
    """Keeps the newest samples, and their spectrum, as hops arrive."""

    def __init__(self, history: int = WINDOW) -> None:
        self.samples = np.zeros(history)
        self.spectrum = np.zeros(BINS, np.complex128)
        self.power = np.zeros(BINS)

    def push(self, hop: Floats) -> None:
        self.samples[:-HOP] = self.samples[HOP:]
        self.samples[-HOP:] = hop
        np.fft.rfft(self.samples[-WINDOW:] * ANALYSIS, out=self.spectrum)
        self.power[:] = squared(self.spectrum)


class OverlapAdd:
    """Turns spectra back into sound: all of each frame, or for low delay two hops around its peak."""

    def __init__(self, low_delay: bool = False) -> None:
        self._total = np.zeros((SHORT if low_delay else WINDOW) - HOP)
        self._centred = self._late = 0, SYNTHESIS
        if low_delay:
            self._centred = HOP, SHORT_HANN / ANALYSIS[HOP : HOP + SHORT]
            self._late = WINDOW - SHORT, SHORT_HANN / np.maximum(LATE_ANALYSIS[-SHORT:], TINY)

    def push(self, spectrum: np.ndarray, out: Floats, *, rebuilt: bool) -> None:
        """A frame whose phase was `rebuilt` has the usual window's shape, whatever the analysis."""
        start, window = self._centred if rebuilt else self._late
        part = np.fft.irfft(spectrum)[start : start + len(window)] * window
        part[:-HOP] += self._total
        out[:], self._total = part[:HOP], part[HOP:]
