"""The chart of protection against delay, for each preset and for McAdams."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.support.baselines import LPC_FRAME
from benchmarks.support.harness import Result
from benchmarks.support.protection_report import ATTACKERS, CLIPS
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.evaluation.report.verdict_rules import identity_rows, telling

# The case that stands for each, with both gender and identity hidden if it can.
CASES = {
    "McAdams": "McAdams",
    "subtle gender": "subtle",
    "strong gender and identity": "strong",
    "revoice, everything": "revoice",
    "respeak": "respeak",
}
COLOUR = "#0072b2"


def gender_hidden(case: Result) -> float | None:
    rows = telling(case["attributes"], attribute="gender", **CLIPS)
    leaks = [row[side]["leak"] for row in rows for side in ("unaware", "aware") if row[side]]
    return 1 - max(leaks) if leaks else None


def lowest_eer(case: Result) -> float | None:
    rows = identity_rows(case["identity"], **CLIPS)
    return min(
        (100 * row[name]["eer"] for row in rows for name in ATTACKERS[1:] if row.get(name)), default=None
    )


def draw(cases: dict[str, Result], delays_ms: dict[str, float], file: Path) -> None:
    delays_ms = delays_ms | {"McAdams": 1000 * LPC_FRAME / SPEECH_RATE}
    points = {name: (delays_ms[name], cases[case]) for case, name in CASES.items() if case in cases}
    figure = Figure((8, 3.4), layout="constrained")
    gender, identity = figure.subplots(1, 2)
    _panel(gender, points, gender_hidden, 1.0)
    gender.set(title="Gender", ylabel="Share hidden (1 − leak)")
    _panel(identity, points, lowest_eer, 50.0)
    identity.set(title="Identity", ylabel="Equal error rate, %")
    figure.savefig(file, dpi=110, metadata={"Software": None})


def _panel(
    panel: Axes, points: dict[str, tuple[float, Result]], score: Callable[[Result], float | None], best: float
) -> None:
    panel.axhline(best, color="#999999", linestyle="--", linewidth=0.8)
    panel.annotate("judges learn nothing", (14, best), (0, 3), textcoords="offset points", color="#666666")
    for name, (delay_ms, case) in points.items():
        if (value := score(case)) is not None:
            panel.plot(delay_ms, value, "o", color=COLOUR, markersize=8)
            panel.annotate(name, (delay_ms, value), (8, -3), textcoords="offset points")
    panel.set(xscale="log", xlim=(13, 7000), ylim=(-0.05 * best, 1.1 * best), xlabel="Delay")
    panel.set_xticks([20, 50, 200, 1000, 3000], ["20 ms", "50 ms", "200 ms", "1 s", "3 s"])
    panel.minorticks_off()
    panel.spines[["top", "right"]].set_visible(False)
