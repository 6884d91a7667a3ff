"""Reads what version 1 of the settings file kept of the window's state."""

from collections.abc import Mapping

from PyQt6.QtCore import QSize


def former_size(table: Mapping[str, object]) -> QSize | None:
    """From `[window]`. It holds until `LastState` has a geometry."""
    match table.get("size"):
        case [int(width), int(height)] if 0 < width < 2**15 and 0 < height < 2**15:
            return QSize(width, height)
    return None
