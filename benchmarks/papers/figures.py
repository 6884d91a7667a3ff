"""How figures look in the tables and plots of both papers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from benchmarks.support.harness import MISSING

_LOOK: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(  # apart for colour-blind readers, and in print
        color=["#0072b2", "#d55e00", "#009e73", "#555555", "#cc79a7"], marker=["o", "s", "^", "D", "v"]
    ),
    "lines.markersize": 3,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
}


def percent(figure: Sequence[float] | None, digits: int = 0, sign: str = "") -> str:
    """A value and its interval, as "12 (8 to 17)"."""
    if figure is None:
        return MISSING
    value, low, high = (100 * x for x in figure)
    return f"{value:{sign}z.{digits}f} ({low:z.{digits}f} to {high:z.{digits}f})".replace("-", "−")


@contextmanager
def panels(path: Path, rows: int, columns: int, **options: Any) -> Iterator[np.ndarray]:
    """A grid of axes that is saved to `path`, with one legend for all their labels."""
    with matplotlib.rc_context(_LOOK):
        figure = Figure((2.7 * columns + 0.3, 2.0 * rows + 0.4), layout="constrained")
        grid = figure.subplots(rows, columns, squeeze=False, **options)
        yield grid
        lines = {
            name: line
            for axes in grid.flat
            for line, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        if lines:
            figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(lines), 3))
        figure.savefig(path, dpi=100)
