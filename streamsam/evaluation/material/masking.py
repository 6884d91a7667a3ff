"""Runs whole sounds through a preset, several at once where that saves work."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamsam.driver import Driver
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines import registry
from streamsam.engines.rows import PresetWithRows, make_rows
from streamsam.settings import Settings

MOST_ROWS = 32  # more save next to nothing


class Stream(NamedTuple):
    settings: Settings
    samples: Samples
    preview: Iterable[Samples]  # what the engine may study first


def rows_at_once(settings: Settings) -> int:
    return MOST_ROWS if isinstance(registry.get(settings.preset), PresetWithRows) else 1


def run_streams(streams: Sequence[Stream]) -> list[Samples]:
    """Each stream's output, with the delay taken out. They share one preset and model."""
    size, outputs = rows_at_once(streams[0].settings), dict[int, Samples]()
    by_length = sorted(range(len(streams)), key=lambda index: len(streams[index].samples))
    with _driver(streams[0].settings) as driver:
        for start in range(0, len(streams), size):
            indexes = by_length[start : start + size]
            ids = {driver.add(streams[i].settings, streams[i].preview): i for i in indexes}
            masked = driver.process({row: streams[index].samples for row, index in ids.items()})
            tails = driver.finish()
            outputs |= {index: np.concatenate([masked[row], tails[row]]) for row, index in ids.items()}
    return [outputs[index] for index in range(len(streams))]


def _driver(settings: Settings) -> Driver:
    """Rows may take longer steps for a recording, and what is reported must hold for a call."""
    preset, alone = registry.get(settings.preset), rows_at_once(settings) == 1
    return Driver(settings, SPEECH_RATE, make_rows(preset, settings, SPEECH_RATE, recordings=alone))
