"""The masking paper's figures 3 to 9, from the benchmark's JSON."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from benchmarks.papers.figures import panels
from benchmarks.papers.sam.data import ATTRIBUTES
from benchmarks.support.harness import Result
from streamsam.evaluation.report.verdict_rules import matching


def plots(result: Result, folder: Path) -> None:
    models = {own["model"]: own["smsr"] for own in matching(result["models"], split="utterance")}
    strongest = result["sample"]["epsilons"][-1]
    curves = [("MHMC", "true", "spectrogram"), ("MHMC", "predicted", "spectrogram")]
    curves += [("MHMC", "predicted", "waveform"), ("SHC", "predicted", "spectrogram")]
    with panels(folder / "sam-smsr.png", 1, len(ATTRIBUTES), sharey=True) as (row_of_axes,):
        for axes, head in zip(row_of_axes, ATTRIBUTES, strict=True):
            for model, labels, view in curves:
                rows = matching(models[model], method="pgd", hold_weight=1, labels=labels)
                _band(
                    axes,
                    {row["epsilon"]: row[head][view] for row in rows},
                    f"{model}, {labels} labels, {view}",
                )
            axes.set(title=f"hiding {head}: SMSR %", xlabel="ε")
    with panels(folder / "sam-trade.png", 1, 3) as ((by_weight, *trades),):
        rows = matching(models["MHMC"], method="pgd", epsilon=strongest, labels="predicted")
        for head in ATTRIBUTES:
            _band(by_weight, {row["hold_weight"]: row[head]["spectrogram"] for row in rows}, head)
        by_weight.set(title="MHMC, predicted labels: SMSR %", xlabel="λ")
        for axes, model in zip(trades, ("MHBC", "MHMC"), strict=True):
            if model in result["words"]:
                _trade(axes, models[model], result["words"][model]["attacks"])
            axes.set(title=f"{model}: mean SMSR %, as ε grows", xlabel="WER %", ylim=(0, 100))
    if heard := result["words"]:
        with panels(folder / "sam-words.png", 1, len(heard), sharey=True) as (row_of_axes,):
            for axes, (model, own) in zip(row_of_axes, heard.items(), strict=True):
                for method in ("pgd", "fgsm"):
                    rows = matching(own["attacks"], method=method, hold_weight=1, labels="true")
                    if rises := {
                        row["epsilon"]: row["mean"]["rise"] for row in rows if row["epsilon"] <= strongest
                    }:
                        _band(axes, rises, method.upper())
                axes.set(title=f"{model}: WER over rebuilt, points", xlabel="ε")


def _band(axes: Axes, figures: dict[float, list[float]], label: str) -> None:
    values, lows, highs = 100 * np.array(list(figures.values())).T
    (line,) = axes.plot(list(figures), values, label=label)
    axes.fill_between(list(figures), lows, highs, color=line.get_color(), alpha=0.1, linewidth=0)


def _trade(axes: Axes, attacked: list[Result], heard: list[Result]) -> None:
    for method, style in (("pgd", "kD-"), ("fgsm", "kx:")):
        points = [
            (words["mean"]["wer"][0], np.mean([row[head]["spectrogram"][0] for head in ATTRIBUTES]))
            for words in matching(heard, method=method, hold_weight=1, labels="true")
            for row in matching(
                attacked, method=method, epsilon=words["epsilon"], hold_weight=1, labels="true"
            )
        ]
        axes.plot(*100 * np.array(points).T, style, label=method.upper())
