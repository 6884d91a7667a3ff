"""The learned filter: a small causal network reshapes each frame toward the classes and voice it is given."""

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import BINS, FREQUENCIES, NEPERS_PER_DB, SILENT, TINY
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import FILTER_GRAPH, Model

GAIN_POINTS, CONTRAST_POINTS = bands.gain_points(48), bands.gain_points(12)
CONTRAST_RANGE_DB = 15.0
_NEARNESS = np.maximum(0, 1 - abs(np.subtract.outer(FREQUENCIES, FREQUENCIES)) / 250)
LOCAL_MEAN = bands.averages(_NEARNESS)  # (BINS, BINS): the mean of the power over about two harmonics
_LOCAL_SUM = np.trim_zeros(_NEARNESS[BINS // 2])  # as a convolution, it is quicker than the matrix
_LOCAL_COUNT = _NEARNESS.sum(axis=1)


class Filter:
    """Sets band gains, and the contrast between harmonics and the gaps between them (breathiness)."""

    def __init__(self, model: Model) -> None:
        self._graph = Graph(model, FILTER_GRAPH)
        self._bands, self._code, self._gains, self._contrast = (
            self._graph[name][0] for name in ("bands", "code", "gains", "contrast")
        )
        self._gain_curve = self._contrast_curve = np.zeros(BINS)

    def listen(self, power: Floats, code: Floats) -> None:
        bands.measure(power, self._bands)
        self._code[:] = code
        self._graph.run()
        self._gain_curve = np.interp(FREQUENCIES, GAIN_POINTS, self._gains)
        self._contrast_curve = np.interp(FREQUENCIES, CONTRAST_POINTS, self._contrast)

    def apply(self, power: Floats) -> None:
        means = np.correlate(power, _LOCAL_SUM, "same") / _LOCAL_COUNT
        detail_db = 10 * np.log10((power + TINY) / (means + SILENT))
        detail_db = np.minimum(np.maximum(detail_db, -CONTRAST_RANGE_DB), CONTRAST_RANGE_DB)
        power *= np.exp(2 * NEPERS_PER_DB * (self._gain_curve + detail_db * self._contrast_curve))
