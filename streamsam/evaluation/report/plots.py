"""Draws each judge's figures with their intervals, as SVG."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from streamsam.evaluation.report.verdict_rules import Row, proves_nothing

# The colours stay apart for colour-blind readers, and the markers do in print.
_STYLES = (("#555555", "o"), ("#0072b2", "s"), ("#d55e00", "D"), ("#009e73", "^"))
_NAMES = {"aware": "retrained", "masked_enrolment": "masked enrolment"}
_LOOK: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plots(result: Row) -> dict[str, list[tuple[str, bytes]]]:
    """By table: a caption and a picture for each view."""
    with matplotlib.rc_context(_LOOK):
        return {
            "attributes": list(_attributes(result["attributes"])),
            "identity": list(_identity(result["identity"])),
        }


def _attributes(rows: list[Row]) -> Iterator[tuple[str, bytes]]:
    for view, group in groupby(rows, lambda row: row["view"]):
        panels: dict[str, list[Row]] = {}
        for row in group:
            panels.setdefault(row["attribute"] + " (hidden)" * row["hidden"], []).append(row)
        caption = f"{view}: AUC. The band is the unaware judge's floor; a faded judge proves nothing."
        yield caption, _picture(panels, "auc", ("clean", "unaware", "aware"))


def _identity(rows: list[Row]) -> Iterator[tuple[str, bytes]]:
    panels = {view: list(group) for view, group in groupby(rows, lambda row: row["view"])}
    if panels:
        caption = "Equal error rate. The dashed line is chance."
        yield caption, _picture(panels, "eer", ("clean", "unaware", "masked_enrolment", "retrained"))


def _picture(panels: dict[str, list[Row]], value: str, listeners: tuple[str, ...]) -> bytes:
    height = 0.9 + 0.34 * max(map(len, panels.values()))
    figure = Figure((1.6 + 2.6 * len(panels), height), layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for panel, (title, rows) in zip(axes, panels.items(), strict=True):
        _panel(panel, rows, value, listeners)
        panel.set_title(title)
    axes[0].set_ylim(max(map(len, panels.values())) - 0.5, -0.5)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    return picture.getvalue()


def _panel(panel: Axes, rows: list[Row], value: str, listeners: tuple[str, ...]) -> None:
    panel.axvline(0.5, color="#999999", linestyle="--", linewidth=0.8)
    for place, (listener, (colour, marker)) in enumerate(zip(listeners, _STYLES, strict=False)):
        if rows[0].get(listener):
            panel.plot([], [], marker, color=colour, markersize=4, label=_NAMES.get(listener, listener))
        for line, row in enumerate(rows):
            if figures := row.get(listener):
                height, alpha = (
                    line + 0.2 * (place - (len(listeners) - 1) / 2),
                    0.3 if proves_nothing(row) else 1.0,
                )
                panel.plot(figures["interval"], [height, height], color=colour, alpha=alpha, linewidth=1.2)
                panel.plot(figures[value], height, marker, color=colour, alpha=alpha, markersize=4)
    for line, row in enumerate(rows):
        if floor := row["unaware"].get("floor"):
            panel.barh(line, floor, 0.85, left=0.5 - floor / 2, color="#e8eef2", zorder=0)
    panel.set_yticks(range(len(rows)), [f"{row['judge']}, {row['channel']}" for row in rows])
    panel.set_xlim(-0.03, 1.03)
