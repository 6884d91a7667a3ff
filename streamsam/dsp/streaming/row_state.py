"""What many streams remember, in arrays whose first axis is the stream's row."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

RowNumbers = NDArray[np.intp]


class Column:
    """One thing that each row remembers. Indexing by `RowNumbers` gives a copy."""

    def __init__(self, blank: NDArray[Any]) -> None:
        self.blank, self.values = blank, np.empty((0, *blank.shape), blank.dtype)

    def __getitem__(self, rows: Any) -> Any:
        return self.values[rows]

    def __setitem__(self, rows: Any, values: Any) -> None:
        self.values[rows] = values


class RowState:
    """Stages keep their columns here, so that clearing a row cannot miss one."""

    def __init__(self) -> None:
        self.columns: list[Column] = []

    def column(self, blank: Any, dtype: DTypeLike = float) -> Column:
        """`blank` is what a new or cleared row holds. Make all columns before the first `grow`."""
        self.columns.append(Column(np.array(blank, dtype)))
        return self.columns[-1]

    def grow(self, rows: int) -> None:
        for column in self.columns:
            new = np.broadcast_to(column.blank, (rows - len(column.values), *column.blank.shape))
            column.values = np.concatenate([column.values, new])

    def clear(self, row: int) -> None:
        for column in self.columns:
            column.values[row, ...] = column.blank
