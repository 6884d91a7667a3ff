"""Makes sound from features alone: pulses and noise, each through a minimum-phase filter of the envelope.

The source-filter model and the units are WORLD's (Morise, Yokomori and Ozawa, 2016). The minimum phase is a
linear function of the log envelope, so one matrix product gives a whole complex log spectrum.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats, Samples
from streamsam.dsp.streaming.row_state import RowNumbers, RowState
from streamsam.engines.revoice.features import (
    APERIODICITY,
    APERIODICITY_HZ,
    ENVELOPE,
    ENVELOPE_HZ,
    FRAME,
    LOG_PITCH,
    SAMPLE_RATE_HZ,
    SILENCE,
    TOP_HZ,
    VOICING,
    Features,
    interpolation,
    log_power,
)  # fmt: skip

SIZE = 1024  # samples of each response
LEAD = 12  # samples before a pulse, for the ripple of one that falls between two samples
DELAY = FRAME + LEAD  # sound is made up to the newest frame, from the one before
NOISE_BURST = FRAME // 2
PITCH_RANGE_HZ = (55.0, 500.0)
GATE_DB = (-66.0, -54.0)  # a frame fades out between these levels, so that a pause is truly silent
CELL = 24  # samples with one pitch; shorter than any period, so that each holds at most one pulse
NOISES = 512  # bursts are drawn from this many, which saves a transform for each
AT_ONCE = 64  # responses, so that they stay in the cache

_BIN_HZ = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE_HZ)


def _minimum_phase(log_amplitudes: Floats) -> NDArray[np.complex128]:
    """The complex log spectrum, by folding the cepstrum onto positive times."""
    cepstra = np.fft.irfft(log_amplitudes)[..., : SIZE // 2]
    cepstra[..., 1:] *= 2
    return np.fft.rfft(cepstra, SIZE)


def _noise_spectra() -> NDArray[np.complex64]:
    """Each comes with its negative, or their mean would sound as a buzz at the rate of the bursts."""
    bursts = np.random.default_rng(0).standard_normal((NOISES // 2, NOISE_BURST))
    return np.fft.rfft(np.vstack([bursts, -bursts]), SIZE).astype(np.complex64)


# A response's recipe is its log envelope, then a 1 for the band's edges, its log gain and its delay.
_BAND, _GAIN, _LAG = range(ENVELOPE.stop, ENVELOPE.stop + 3)
_TO_LOG_SPECTRUM = np.vstack(
    [
        _minimum_phase(interpolation(ENVELOPE_HZ, _BIN_HZ) / 2),
        _minimum_phase(np.interp(_BIN_HZ, [0, 25, 70, TOP_HZ, SAMPLE_RATE_HZ / 2], [-3, -1.5, 0, 0, -4])),
        np.ones(len(_BIN_HZ)),
        -2j * np.pi * _BIN_HZ / SAMPLE_RATE_HZ,
    ]
)
_TO_SIZES_AND_PHASES = np.array([_TO_LOG_SPECTRUM.real, _TO_LOG_SPECTRUM.imag], np.float32)
_NOISE_SPECTRA = _noise_spectra()
# From the share of noise in dB at 0 Hz, APERIODICITY_HZ and TOP_HZ, to its natural log at ENVELOPE_HZ.
_NOISE_CURVES = interpolation(np.array([0, *APERIODICITY_HZ, TOP_HZ]), ENVELOPE_HZ) * np.log(10) / 10
_NOISE_CURVES = _NOISE_CURVES.astype(np.float32)
_LOWEST_NOISE_DB = -60  # at 0 Hz; at TOP_HZ all is noise
_CELL_MIDDLES = (np.arange(FRAME // CELL) + 0.5) * CELL / FRAME
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def level_db(features: Features) -> Floats:
    """How loud each frame will sound: (..., FEATURES) -> (...)."""
    return 10 / np.log(10) * log_power(features[..., None, ENVELOPE]).reshape(features.shape[:-1])


class Vocoder:
    def __init__(self, state: RowState) -> None:
        self._last = state.column(SILENCE, np.float32)
        self._cycle = state.column(0)  # how much of a pitch period has passed since the last pulse
        self._ringing = state.column(np.zeros(SIZE), np.float32)
        self._dice = state.column(0, np.uint64)

    def seed(self, row: int, rng: np.random.Generator) -> None:
        """Choose the noise of a row that was cleared."""
        self._dice[row] = rng.integers(2**63)

    def speak(self, rows: RowNumbers, features: Features) -> Samples:
        """(rows, frames, FEATURES) -> (rows, frames * FRAME)."""
        frames = np.concatenate([self._last[rows][:, None], features], axis=1, dtype=np.float32)
        self._last[rows], length = frames[:, -1], features.shape[1] * FRAME
        sound = np.zeros((len(rows), length + SIZE), np.float32)
        sound[:, :SIZE] = self._ringing[rows]

        # Each response has an owner among the rows, and is of a pulse or of a burst of noise.
        owners, pulses, periods = self._pulses(rows, frames[..., LOG_PITCH])
        draws = self._draws(rows, length // NOISE_BURST)
        burst_owners, bursts = np.divmod(np.arange(draws.size), draws.shape[1])
        owners = np.concatenate([owners, burst_owners])
        noises = np.concatenate([np.full(len(pulses), -1), draws.reshape(-1)])
        starts = np.concatenate([pulses.astype(int), bursts * NOISE_BURST])
        places = np.concatenate([pulses, (bursts + 0.5) * NOISE_BURST])
        gains = _between(np.interp(level_db(frames), GATE_DB, (0, 1))[..., None], owners, places)[:, 0]
        gains[: len(pulses)] *= np.sqrt(periods)  # so that the power does not depend on the pitch

        heard = np.flatnonzero(gains > 0)
        heard = heard[owners[heard].argsort(kind="stable")]
        owners, noises, starts, places = owners[heard], noises[heard], starts[heard], places[heard]
        recipes = _recipes(_between(frames, owners, places), gains[heard], places, noises < 0)
        # BLAS rounds each line of a product by its place in it, so no two rows share a product.
        for owner, (first, last) in enumerate(pairwise(owners.searchsorted(range(len(rows) + 1)).tolist())):
            for at in range(first, last, AT_ONCE):
                some = slice(at, min(at + AT_ONCE, last))
                _add(recipes[some], noises[some], starts[some].tolist(), sound[owner])
        self._ringing[rows] = sound[:, length:]
        return sound[:, :length]

    def _pulses(self, rows: RowNumbers, log_pitches: Floats) -> tuple[RowNumbers, Floats, Floats]:
        """The owner of each pulse, where it falls, and the pitch period there, in samples."""
        pitches = np.exp(log_pitches[:, :-1, None] + np.diff(log_pitches)[..., None] * _CELL_MIDDLES)
        steps = pitches.reshape(len(rows), -1).clip(*PITCH_RANGE_HZ) * (CELL / SAMPLE_RATE_HZ)
        cycles = np.concatenate([self._cycle[rows][:, None], steps], axis=1).cumsum(axis=1)
        self._cycle[rows] = cycles[:, -1] % 1
        owners, cells = np.nonzero(np.diff(np.floor(cycles)))
        periods = CELL / steps[owners, cells]
        return owners, CELL * cells + (1 - cycles[owners, cells] % 1) * periods, periods

    def _draws(self, rows: RowNumbers, count: int) -> NDArray[np.intp]:
        """(rows, count) numbers below NOISES, by SplitMix64 (Steele, Lea and Flood, 2014)."""
        mixed = self._dice[rows][:, None] + _GOLDEN * np.arange(1, count + 1, dtype=np.uint64)
        self._dice[rows] = mixed[:, -1]
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
            mixed = (mixed ^ mixed >> shift) * np.uint64(factor)
        return (mixed >> 32).astype(np.intp) % NOISES


def _between(frames: Floats, owners: RowNumbers, places: Floats) -> Floats:
    """Each owner's frames, which lie FRAME samples apart, interpolated at its place."""
    below = np.minimum(places // FRAME, frames.shape[1] - 2).astype(int)
    before, after = frames[owners, below], frames[owners, below + 1]
    return before + (places / FRAME - below).astype(frames.dtype)[:, None] * (after - before)


def _recipes(features: Features, gains: Floats, places: Floats, is_pulse: NDArray[np.bool_]) -> Samples:
    middle, high = np.minimum(features[:, APERIODICITY], -0.6).T[..., None]
    noise = _LOWEST_NOISE_DB * _NOISE_CURVES[0] + middle * _NOISE_CURVES[1] + high * _NOISE_CURVES[2]
    shares = ((features[:, VOICING, None] - 0.35) / 0.3).clip(0, 1) * (1 - np.exp(noise))
    recipes = np.empty((len(gains), len(_TO_LOG_SPECTRUM)), np.float32)
    recipes[:, ENVELOPE] = features[:, ENVELOPE] + np.log(
        np.where(is_pulse[:, None], shares, 1 - shares) + 1e-6
    )
    recipes[:, _BAND], recipes[:, _GAIN], recipes[:, _LAG] = 1, np.log(gains), is_pulse * (places % 1 + LEAD)
    return recipes


def _add(recipes: Samples, noises: NDArray[np.intp], starts: list[int], sound: Samples) -> None:
    """Add each response to one row's `sound`. Pulses come first, and have a negative number in `noises`."""
    log_sizes, phases = recipes @ _TO_SIZES_AND_PHASES
    sizes, spectra = np.exp(log_sizes), np.empty(phases.shape, np.complex64)
    np.multiply(sizes, np.cos(phases), out=spectra.real)  # NumPy's complex exponential is far slower
    np.multiply(sizes, np.sin(phases), out=spectra.imag)
    pulses = np.count_nonzero(noises < 0)
    spectra[pulses:] *= _NOISE_SPECTRA[noises[pulses:]]
    for start, response in zip(starts, np.fft.irfft(spectra), strict=True):
        sound[start : start + SIZE] += response
