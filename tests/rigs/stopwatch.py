"""Times sound on its way from a fake microphone to the virtual one, as two apps would hear it.

Masking changes the waveform, but keeps the rhythm. So the delay of a stretch of sound is the shift at which
the two recordings rise and fall together best. That is good to 1 ms, or about 4 ms for a voice made anew.
"""

import numpy as np
from scipy.signal import resample_poly

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.runtime.sample import read_sample
from tests.rigs.sound_server import RATE, Recorder

SLOT = RATE // 1000
LEAST_CORRELATION = 0.6  # below it, a stretch counts as lost
_QUIET = 1e-7  # mean square
_SMOOTHING = np.hanning(31)


def speech() -> Samples:
    """The bundled sample. Some presets pass nothing but speech."""
    return resample_poly(read_sample(), RATE, SPEECH_RATE).astype(np.float32)


class Stopwatch:
    """Keeps only the power of each millisecond, so it can run for hours."""

    def __init__(self, microphone: Recorder, call: Recorder) -> None:
        self._recorders = (microphone, call)
        self._slots: tuple[list[np.ndarray], ...] = ([], [])
        self.restart()

    def restart(self) -> None:
        for recorder, slots in zip(self._recorders, self._slots, strict=True):
            recorder.take()
            slots.clear()

    def collect(self) -> None:
        for recorder, slots in zip(self._recorders, self._slots, strict=True):
            samples, times = recorder.take()
            whole = len(samples) // SLOT * SLOT
            power = np.square(samples[:whole]).reshape(-1, SLOT).mean(axis=1)
            slots.append(np.stack([times[SLOT // 2 : whole : SLOT], power]))

    def delays_ms(self, stretch_ms: int = 1500, longest_ms: int = 450) -> np.ndarray:
        """For each stretch that was said, in order: its delay, or NaN if it did not arrive in time."""
        self.collect()
        said, heard = (np.concatenate(slots, axis=1) for slots in self._slots)
        if not said.size:
            return np.zeros(0)
        start_s, length = said[0].min(), round(1000 * np.ptp(said[0]))
        said, heard = (_loudness(times - start_s, power, length) for times, power in (said, heard))
        starts = range(0, length - stretch_ms - longest_ms, stretch_ms)
        pairs = ((said[n : n + stretch_ms], heard[n : n + stretch_ms + longest_ms]) for n in starts)
        return np.array([_best_shift(*pair) for pair in pairs if np.ptp(pair[0])])


def _loudness(times_s: np.ndarray, power: np.ndarray, length: int) -> np.ndarray:
    """One value for each millisecond. Sound arrives unevenly, so some have several slots and others none."""
    slots = np.rint(1000 * times_s).astype(int)
    inside = (slots >= 0) & (slots < length)
    sums, counts = (
        np.convolve(np.bincount(slots[inside], weights, length), _SMOOTHING, "same")
        for weights in (power[inside], None)
    )
    return np.maximum(sums / np.maximum(counts, 1), _QUIET) ** 0.25


def _best_shift(said: np.ndarray, heard: np.ndarray) -> float:
    windows = np.lib.stride_tricks.sliding_window_view(heard, len(said))
    correlations = windows @ (said - said.mean()) / (len(said) * said.std() * windows.std(axis=1) + 1e-9)
    return float(correlations.argmax()) if correlations.max() >= LEAST_CORRELATION else np.nan
