"""The masking paper's tables, from the benchmark's JSON, with the published figures beside ours."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.papers.figures import percent
from benchmarks.papers.sam import published as paper
from benchmarks.papers.sam.data import ATTRIBUTES
from benchmarks.papers.sam.plots import plots
from benchmarks.support.harness import MISSING, Result, as_page, markdown_table
from streamsam.evaluation.report.verdict_rules import matching

Line = list[object]


def _bare(figure: list[float] | None, digits: int = 0) -> str:
    return MISSING if figure is None else f"{100 * figure[0]:.{digits}f}"


def _pairs(result: Result) -> Iterator[tuple[str, Result, Result | None]]:
    """Each model by utterance, and by speaker if the corpus allowed."""
    for own in matching(result["models"], split="utterance"):
        yield (
            own["model"],
            own,
            next(iter(matching(result["models"], model=own["model"], split="speaker")), None),
        )


def _sample(result: Result) -> Iterator[Line]:
    for own in result["models"]:
        epochs = ", ".join(f"{log['kept_epoch']} of {log['epochs']}" for log in own["training"])
        sizes = " / ".join(map(str, own["clips"].values()))
        yield [
            f"{own['model']} by {own['split']}",
            sizes,
            epochs,
            own["attacked_clips"],
            f"{own['all_right']:.0%}",
        ]


def _accuracy(result: Result) -> Iterator[Line]:
    for (model, *sides), head in product(_pairs(result), ATTRIBUTES):
        ours = [
            percent(s["heads"][head][key] if s else None)
            for s in sides
            for key in ("accuracy", "balanced_accuracy")
        ]
        yield [f"{model} {head}", paper.ACCURACY[model][head], *ours]


def _classes(result: Result) -> Iterator[Line]:
    def cells(figures: Result | None) -> list[str]:
        if figures is None:
            return [MISSING] * 2
        scores = " / ".join(f"{figures[key]:.2f}" for key in ("precision", "recall", "f1"))
        return [scores, f"{percent(figures['recall_interval'])}, n = {figures['clips']}"]

    for (model, own, unseen), head in product(_pairs(result), ATTRIBUTES):
        for name, figures in own["heads"][head]["classes"].items() if model in paper.CLASSES else ():
            published = " / ".join(f"{score:.2f}" for score in paper.CLASSES[model][name])
            others = cells(unseen and unseen["heads"][head]["classes"][name])
            yield [f"{model} {name}", published, cells(figures)[0], *others]


def _grid(result: Result) -> Iterator[Line]:
    for (model, own, _), method, head in product(_pairs(result), ("fgsm", "pgd"), ATTRIBUTES):
        if published := paper.SMSR.get((model, method, head)):
            rows = matching(own["smsr"], method=method, hold_weight=1, labels="true")
            cells = [f"{published[row['epsilon']]:.0f} / {_bare(row[head]['spectrogram'])}" for row in rows]
            baseline = (
                f"{paper.BASELINE[model][head]:.0f} / {100 * own['heads'][head]['random_baseline']:.0f}"
            )
            yield [f"{model} {method.upper()} {head}", *cells, baseline]


def _strongest(result: Result, split: str) -> Iterator[Line]:
    epsilon = result["sample"]["epsilons"][-1]
    for own, head in product(matching(result["models"], split=split), ATTRIBUTES):
        figures: Iterator[Result] = (
            next((row[head] for row in matching(own["smsr"], hold_weight=1, **keys)), {})
            for keys in (
                {"method": "pgd", "epsilon": epsilon, "labels": "true"},
                {"method": "pgd", "epsilon": epsilon, "labels": "predicted"},
                {"method": "random", "epsilon": epsilon},
                {"epsilon": 0},
            )
        )
        true, predicted, chance, rebuilt = figures
        yield [
            f"{own['model']} {head}",
            *[paper.STRONGEST[own["model"]][head]] * (split == "utterance"),
            *(
                percent(true["spectrogram"]),
                f"{_bare(true['spectrogram_when_right'])} of {own['attacked_right']}",
            ),
            *(
                percent(true["waveform"]),
                percent(predicted.get("spectrogram")),
                percent(predicted.get("waveform")),
            ),
            *(_bare(chance["spectrogram"]), _bare(rebuilt["waveform"])),
        ]


def _hold_weights(result: Result) -> Iterator[Line]:
    keys = {"method": "pgd", "epsilon": result["sample"]["epsilons"][-1]}
    heard = matching(result["words"].get("MHMC", {}).get("attacks", []), labels="true", **keys)
    rows = matching(matching(result["models"], model="MHMC", split="utterance")[0]["smsr"], **keys)
    for weight in (1, *result["sample"]["hold_weights"]):
        published = paper.HOLD_SMSR.get(weight)
        yield [
            f"{weight:g}",
            " / ".join(f"{published[head]:.0f}" for head in ATTRIBUTES) if published else MISSING,
            *(
                " / ".join(_bare(row[head]["spectrogram"]) for head in ATTRIBUTES)
                for row in matching(rows, hold_weight=weight)
            ),
            paper.HOLD_WER.get(weight, MISSING),
            percent(next((row["mean"]["wer"] for row in matching(heard, hold_weight=weight)), None), 1),
        ]


def _words(result: Result) -> Iterator[Line]:
    for model, own in result["words"].items():
        lines = [(name, own[name]) for name in ("original", "rebuilt") if model != "SHC"]
        lines += [
            (f"{row['method'].upper()}, ε = {row['epsilon']:g}", row["mean"])
            for row in matching(own["attacks"], hold_weight=1, labels="true")
        ]
        for name, figures in lines:
            rise = f"{figures['words']} words" if name == "original" else percent(figures["rise"], 1, "+")
            yield [f"{model} {name}", paper.WER.get((model, name), MISSING), percent(figures["wer"], 1), rise]


def _streaming(result: Result) -> Iterator[Line]:
    names = {"rebuilt": "PGHI at 256/128 alone", "paper": "the paper's PGD on MHMC"}
    words, own = dict(result["streaming"]["words"] or {}), result["words"].get("MHMC")
    if own:
        strongest = matching(own["attacks"], labels="predicted")
        words |= {"rebuilt": {"mean": own["rebuilt"]}, "paper": strongest[0]}
    for name, figures in result["streaming"]["smsr"].items():
        wer = percent(words[name]["mean"]["wer"] if words else None, 1)
        yield [
            names.get(name, f"`{name}`, `--goal flip`"),
            *(percent(figures[head]) for head in ATTRIBUTES),
            percent(result["streaming"]["changed"][name]["gender"]),
            wer,
        ]


def tables(result: Result) -> dict[str, str]:
    views = ["spectrogram", "of clips read right", "waveform", "predicted labels", "predicted, waveform"]
    views += ["random signs", "rebuilding alone"]
    made = {
        "sample": (
            ["", "train / valid / test clips", "epoch kept", "clips attacked", "all three right"],
            _sample(result),
        ),
        "accuracy": (["%", "paper", "by utterance", "balanced", "by speaker", "balanced"], _accuracy(result)),
        "classes": (
            ["P / R / F1", "paper", "by utterance", "by speaker", "recall % by speaker"],
            _classes(result),
        ),
        "SMSR by ε": (["%, paper / ours", *result["sample"]["epsilons"], "baseline"], _grid(result)),
        "PGD by utterance": (["SMSR %", "paper", *views], _strongest(result, "utterance")),
        "PGD by speaker": (["SMSR %", *views], _strongest(result, "speaker")),
        "λ": (
            ["λ", "SMSR %, paper", "true labels", "predicted", "WER %, paper", "ours"],
            _hold_weights(result),
        ),
        "words": (["WER %", "paper", "ours", "rise, points"], _words(result)),
        "streaming": (
            ["%", *(f"SMSR, {head}" for head in ATTRIBUTES), "gender changed, held or not", "WER"],
            _streaming(result),
        ),
    }
    return {f"Masking: {title}": markdown_table(*table) for title, table in made.items()}


def report(result: Result, folder: Path) -> str:
    plots(result, folder)
    return as_page(tables(result), result["notes"])
