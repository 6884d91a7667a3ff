"""The path of many streams around an engine with a stream axis: resampling, whole steps, limiting, back."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import gcd

import numpy as np

from streamsam.dsp.limiter import LOOK_AHEAD, RowLimiter
from streamsam.dsp.resample import Polyphase, least_delay_s
from streamsam.dsp.samples import Floats, Samples
from streamsam.dsp.streaming.intake import LARGEST
from streamsam.dsp.streaming.row_state import RowNumbers, RowState

# The most delay of each resampler. Below 13 kHz this shortens the filter: at 8 kHz it passes up to 3.1 kHz
# whole, halves 3.65 kHz and stops 4.2 kHz.
LONGEST_FILTER_S = 0.00185
OFFSET_CUTOFF_HZ = 2.0
SAMPLES_AT_ONCE = 2**17  # of all the rows of a step; more would only cost memory

Transform = Callable[[RowNumbers, Floats], Floats]


class RowPath:
    """Gives each row as many samples as it takes, whatever the sizes of the blocks.

    The engine works at `rate`, on steps of `hops` hops of `hop` samples.
    """

    def __init__(self, state: RowState, sample_rate: int, *, rate: int, hop: int, hops: int) -> None:
        self._sample_rate, self._rate, self._step = sample_rate, rate, hops * hop
        self._filter_s = min(least_delay_s(sample_rate, rate), LONGEST_FILTER_S)
        self._inlet = Polyphase(sample_rate, rate, self._filter_s, self._filter_s)
        self._outlet = Polyphase(rate, sample_rate, self._filter_s, self._filter_s)
        self._offsets, self._limiter = _OffsetRemover(state, rate, hop), RowLimiter(state, rate)
        self.step_samples = self._reach(1)
        # Where a step is no whole number of the caller's samples, its place among them repeats in a cycle.
        self._cycle = rate // gcd(rate, self._step * sample_rate)
        self._turn = state.column(0, int)  # of that cycle
        self._held = state.column(-1, int)  # samples of the input since the step began; -1 before any
        self._heard = state.column(np.zeros(self._inlet.past + self.step_samples + 1))
        self._spoken = state.column(np.zeros(self._outlet.past))
        self._ready = state.column(np.zeros(self.step_samples + 1), np.float32)  # to go out, at its end

    def latency_samples(self, delay: int) -> int:
        """For an engine whose output lags its input by `delay` of its own samples."""
        return round(
            ((self._step + delay + LOOK_AHEAD) / self._rate + 2 * self._filter_s) * self._sample_rate
        )

    def rest(self, row: int, samples: int) -> Samples:
        """A block that pushes out what is inside. Zeros would be a step, after input with an offset."""
        return np.full(samples, self._offsets.offset[row], np.float32)

    def process(self, blocks: Mapping[int, Floats], transform: Transform) -> dict[int, Samples]:
        """`transform` takes the rows that have a whole step and their (rows, samples), and replaces it."""
        outs = {row: np.empty(len(block), np.float32) for row, block in blocks.items()}
        done = {row: 0 for row, block in blocks.items() if len(block)}
        most = max(1, SAMPLES_AT_ONCE // self._step)
        while done:
            due = defaultdict(list)
            for row, start in list(done.items()):
                turn = int(self._turn[row])
                count, is_due = self._exchange(row, turn, blocks[row][start:], outs[row][start:])
                done[row] += count
                if is_due:
                    due[turn].append(row)
                if done[row] == len(outs[row]):
                    del done[row]
            for turn, rows in due.items():
                for first in range(0, len(rows), most):
                    self._run(np.array(rows[first : first + most]), turn, transform)
        return outs

    def _reach(self, steps: int) -> int:
        """How many of the caller's samples lie in that many steps."""
        return -(-steps * self._step * self._sample_rate // self._rate)

    def _start(self, turn: int) -> tuple[int, int]:
        """The caller's sample in which that step begins, and where in it."""
        return divmod(turn * self._step * self._inlet.down, self._inlet.up)

    def _exchange(self, row: int, turn: int, block: Floats, out: Samples) -> tuple[int, bool]:
        """Take in and give out samples, up to the end of the step. Returns how many, and if that came."""
        held, past = int(self._held[row]), self._inlet.past
        if held < 0:  # take the input to have rested at its first value, so that it has no step
            held, self._heard[row, :past] = 0, block[0]
        wanted = self._reach(turn + 1) - self._start(turn)[0] - held
        count = min(wanted, len(block))
        self._heard[row, past + held : past + held + count] = block[:count]
        out[:count] = self._ready[row, -wanted:][:count]
        self._held[row] = held + count
        return count, count == wanted

    def _run(self, rows: RowNumbers, turn: int, transform: Transform) -> None:
        (start, position), end, past = self._start(turn), self._reach(turn + 1), self._inlet.past
        heard = self._heard[rows, : past + end - start]
        if not np.abs(heard).max() <= LARGEST:  # true of NaN too
            heard = np.nan_to_num(heard, nan=0.0, posinf=0.0, neginf=0.0).clip(-LARGEST, LARGEST)
        kept = heard[:, self._start(turn + 1)[0] - start :]
        self._heard[rows, : kept.shape[1]], self._held[rows] = kept, kept.shape[1] - past
        self._turn[rows] = (turn + 1) % self._cycle

        sound = self._offsets.process(
            rows, self._inlet.apply(self._inlet.windows(heard), position, self._step)
        )
        spoken = np.concatenate(
            [self._spoken[rows], self._limiter.process(rows, transform(rows, sound))], axis=1
        )
        self._spoken[rows] = spoken[:, self._step :]
        position = end * self._outlet.down - (turn + 1) * self._step * self._outlet.up
        count = self._reach(turn + 2) - end
        out = self._outlet.apply(self._outlet.windows(spoken), position, count)
        self._ready[rows, -count:] = out.clip(-1, 1)  # resampling can overshoot the limiter's ceiling


class _OffsetRemover:
    """Follows each row's mean from hop to hop, and takes it away."""

    def __init__(self, state: RowState, rate: int, hop: int) -> None:
        self._follow = -np.expm1(-2 * np.pi * OFFSET_CUTOFF_HZ * hop / rate)
        self._glide = np.arange(hop) / hop
        self.offset, self._started = state.column(0), state.column(False, bool)

    def process(self, rows: RowNumbers, sound: Floats) -> Floats:
        hops, offset = sound.reshape(len(rows), -1, len(self._glide)), self.offset[rows]
        means = hops.mean(axis=2)
        if not (started := self._started[rows]).all():  # an offset from the start must not be a thump
            offset = np.where(~started & (np.abs(means[:, 0]) > hops[:, 0].std(axis=1)), means[:, 0], offset)
            self._started[rows] = True
        for index in range(hops.shape[1]):
            change = self._follow * (means[:, index] - offset)
            hops[:, index] -= offset[:, None] + change[:, None] * self._glide
            offset += change
        self.offset[rows] = np.where(np.abs(offset) > 1e-15, offset, 0)  # denormal numbers are slow
        return hops.reshape(sound.shape)
