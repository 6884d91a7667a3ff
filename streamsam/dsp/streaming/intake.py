"""Turns blocks of any length, rate and condition into clean hops at an engine's rate."""

import numpy as np

from streamsam.dsp.resample import Resampler
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.errors import SettingsError

LARGEST = 4.0  # float audio may pass full scale, but a wild value must not ring for seconds
DC_CUTOFF_HZ = 8.0
PIECE = 16_384  # long blocks are taken in pieces, so that working memory stays small


def mono_floats(block: object) -> Floats:
    """`block` as an array, or an error that says what is wrong with it."""
    samples = np.asarray(block)
    if samples.ndim != 1:
        raise SettingsError(f"a block must be mono, of shape (samples,), not {samples.shape}")
    if samples.dtype.kind != "f":
        raise SettingsError(f"a block must hold floats from -1 to 1, not {samples.dtype}")
    return samples


def pieces(block: object) -> list[Floats]:
    samples = mono_floats(block)
    return [samples[start : start + PIECE] for start in range(0, len(samples), PIECE)]


class OffsetFilter:
    """A first-order high-pass filter, solved for a hop at a time so that NumPy can run it."""

    def __init__(self, rate: int, hop: int) -> None:
        follow = 2 * np.pi * DC_CUTOFF_HZ / rate
        self._decay = (1 - follow) ** np.arange(hop + 1)
        self._growth = follow / self._decay[1:]
        self.offset, self._started = 0.0, False

    def process(self, hops: Floats) -> None:
        """Filter (hops, hop) in place."""
        if not self._started and abs(hops[0].mean()) > hops[0].std():
            self.offset = float(hops[0].mean())  # or it would come out as a thump, louder than the sound
        self._started = True
        sums = np.zeros((len(hops), len(self._decay)))
        np.add.accumulate(hops * self._growth, axis=1, out=sums[:, 1:])
        starts, offset, kept = [], self.offset, float(self._decay[-1])
        for gained in sums[:, -1].tolist():
            starts.append([offset])
            offset = kept * (offset + gained)
            offset = offset if abs(offset) > 1e-15 else 0.0  # denormal numbers are slow
        self.offset = offset
        sums += starts
        sums *= self._decay
        hops -= sums[:, :-1]


class Intake:
    """The defaults are those of the short-time Fourier transform in `stft`."""

    def __init__(self, sample_rate: int, rate: int = SPEECH_RATE, hop: int = 128) -> None:
        self._resampler, self._filter, self._hop = Resampler(sample_rate, rate), OffsetFilter(rate, hop), hop
        self._started = False

    @property
    def offset(self) -> float:
        """The level at which the input rests."""
        return self._filter.offset

    def hops(self, block: Floats) -> Floats:
        """(hops, hop): every hop that `block` completes."""
        samples = self._resampler.put(block)
        if len(samples) and not np.abs(samples).max() <= LARGEST:  # true of NaN too
            np.nan_to_num(samples, copy=False, nan=0.0, posinf=0.0, neginf=0.0)
            samples.clip(-LARGEST, LARGEST, out=samples)
        if len(samples) and not self._started:
            self._resampler.fill_past(samples[0])
            self._started = True
        count = self._resampler.ready // self._hop
        if not count:
            return np.empty((0, self._hop))
        hops = self._resampler.take(count * self._hop).reshape(count, self._hop)
        self._filter.process(hops)
        return hops
