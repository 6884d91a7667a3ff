"""Warps the trained voice's reading of a transcript to the timing of the person who said it."""

import numpy as np
from numpy.typing import NDArray

from streamsam.dsp.samples import Floats, Samples
from streamsam.engines.revoice.features import LOG_PITCH, SILENCE, Features

# The cost of advancing the reading by 0 to 4 steps in one of the speaker's: in speech, and in a pause.
ADVANCE_COSTS = np.array([[0.12, 0, 0.12, 0.35, 0.7], [0, 0.05, 0.1, 0.15, 0.2]])
SWITCH_COST = 0.6  # between speaking and pausing
LOOSE_STEPS = 7  # that may be skipped at each end of the reading


def cheapest_path(costs: Floats, pause_costs: Floats) -> tuple[NDArray[np.int_], NDArray[np.bool_], float]:
    """For each row of `costs`, its column and whether it is a pause instead; and the mean cost."""
    rows, columns = costs.shape
    reach = ADVANCE_COSTS.shape[1]
    totals = np.where(np.arange(columns) < LOOSE_STEPS, [costs[0], np.full(columns, pause_costs[0])], np.inf)
    advances, switches = np.zeros((rows, 2, columns), np.int8), np.zeros((rows, 2, columns), bool)
    for row in range(1, rows):
        switches[row] = totals[::-1] + SWITCH_COST < totals
        before = np.pad(
            np.minimum(totals, totals[::-1] + SWITCH_COST), ((0, 0), (reach, 0)), constant_values=np.inf
        )
        ways = np.stack(
            [before[:, reach - n :][:, :columns] + ADVANCE_COSTS[:, n, None] for n in range(reach)]
        )
        advances[row], totals = ways.argmin(axis=0), ways.min(axis=0)
        totals[0] += costs[row]
        totals[1] += pause_costs[row]
    totals[:, :-LOOSE_STEPS] = np.inf
    paused, column = divmod(int(totals.argmin()), columns)
    path = np.zeros((rows, 2), int)
    for row in reversed(range(rows)):
        path[row] = column, paused
        column = max(0, column - int(advances[row, paused, column]))
        paused ^= int(switches[row, paused, column])
    return path[:, 0], path[:, 1] > 0, float(totals.min()) / rows


def warped(sound: Samples, heard: Floats, reading_heard: Floats, reading: Features) -> tuple[Features, float]:
    """`reading` with the timing of `sound`, and how badly it fits. What is heard has a row per 20 ms."""
    columns, paused, cost = cheapest_path(
        1 - _directions(heard) @ _directions(reading_heard).T, _pause_costs(sound, len(heard))
    )
    smooth = np.convolve(np.pad(columns, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    places = 2 * np.interp(np.arange(2 * len(heard)) / 2 - 0.25, np.arange(len(heard)), smooth) + 0.5
    features = reading[np.rint(places).astype(int).clip(0, len(reading) - 1)]
    silenced = paused.repeat(2)[:, None] & (np.arange(len(SILENCE)) != LOG_PITCH)
    return np.where(silenced, SILENCE, features), cost


def _directions(heard: Floats) -> Floats:
    """Rows whose products are the mean cosine of wav2vec 2.0's two layers, each less its mean over time."""
    layers = (heard - heard.mean(axis=0))[:, :1536].reshape(len(heard), 2, -1)
    return (layers / (np.linalg.norm(layers, axis=2, keepdims=True) + 1e-9)).reshape(
        len(heard), -1
    ) / np.sqrt(2)


def _pause_costs(sound: Samples, steps: int) -> Floats:
    """The louder a step is within its clip, the dearer it is to call it a pause."""
    levels = np.log((np.diff(sound, prepend=0) ** 2 + 0.1 * sound**2).reshape(steps, -1).mean(axis=1) + 1e-10)
    quiet, loud = np.percentile(levels, [3, 95])
    return np.interp(levels, [np.clip(quiet, loud - 10, loud - 4), loud], [0.3, 1.8])
