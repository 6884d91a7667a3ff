"""The noise paper's tables and plots, from the benchmark's JSON, with the published figures beside ours."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import signal

from benchmarks.papers.figures import panels, percent
from benchmarks.papers.noise.noises import CLEAN, PUBLISHED
from benchmarks.support.harness import MISSING, Result, as_page, markdown_table
from streamsam.dsp.samples import SPEECH_RATE, Samples

# Table 2, in %. The mixture rows' WER is not legible in our copy of the paper.
_EER = (
    "41.3,49.7 ± 6.3,50.8 ± 7.4,54.8 ± 8.1,55.2 ± 8.8,49.0 ± 11.3,48.6 ± 2.8,"
    "43.6 ± 6.2,57.7 ± 17.6,50.7 ± 17.5,58.2 ± 13.4,51.8 ± 4.7"
)
_WER = "3.2,3.5 ± 0.0 \\*,4.3 ± 1.3,14.6 ± 0.2 \\*\\*,3.3 ± 0.0 \\*,3.7 ± 0.1 \\*\\*,6.5 ± 0.0 \\*\\*"
PAPER_EER, PAPER_WER = (
    dict(zip((method.name for method in (CLEAN, *PUBLISHED)), column.split(","), strict=False))
    for column in (_EER, _WER)
)


def _tested(figure: Result | None) -> str:
    if figure is None:
        return MISSING
    p = 1 if figure["p"] is None else figure["p"]
    stars = r"\*" * ((p < 0.05) + (p < 0.01))
    return f"{100 * figure['mean']:.1f} ± {100 * figure['deviation']:.1f} {stars}".rstrip()


def _part(row: Result, listener: str, name: str) -> list[float] | None:
    return row[listener][name] if listener in row else None


def tables(result: Result) -> dict[str, str]:
    rows, data = result["rows"], result["data"]
    made = {
        "Noise: sample": markdown_table(
            [
                "",
                "clips",
                "speakers",
                "hours",
                "frames a clip",
                "clips attacked",
                "words heard",
                "recogniser",
            ],
            [
                ["paper", 2703, 40, 5.39, "225 ± 147", 2699, "all", "SpeechBrain CRDNN"],
                [
                    *("ours", data["clips"], data["speakers"], f"{data['hours']:.2f}"),
                    f"{data['frames']['mean']:.0f} ± {data['frames']['deviation']:.0f}",
                    f"{data['clips_attacked']} ({data['clips_per_seed']} a seed)",
                    *(_part(rows[0], "words", "words") or 0, result["recogniser"] or MISSING),
                ],
            ],
        ),
        "Noise: table 2": markdown_table(
            ["%", "EER, paper", "EER as coded", "EER as described", "WER, paper", "WER"],
            [
                [
                    *(row["name"], PAPER_EER[row["name"]], _tested(row["coded"]), _tested(row["described"])),
                    *(PAPER_WER.get(row["name"], MISSING), _tested(row.get("words"))),
                ]
                for row in rows
                if row["name"] in PAPER_EER
            ],
        ),
        "Noise: a real verifier": markdown_table(
            [
                "",
                "SNR, dB",
                "EER %, clean enrolment",
                "EER %, treated enrolment",
                "MLP's EER %",
                "WER rise, points",
            ],
            [
                [
                    row["name"],
                    MISSING if row["snr_db"] is None else f"{row['snr_db']:.0f}",
                    *(
                        percent(_part(row, side, "eer"), 1)
                        for side in ("clean_enrolment", "treated_enrolment")
                    ),
                    f"{100 * row['described']['mean']:.1f}",
                    percent(_part(row, "words", "rise") if row is not rows[0] else None, 1, "+"),
                ]
                for row in rows
            ],
        ),
        "Noise: the mixture's fit": markdown_table(
            [
                "components",
                "CPU s, scikit-learn",
                "CPU s, ours",
                "faster",
                "likelihood, scikit-learn",
                "ours",
                "worst clip",
                "power in the means",
            ],
            map(_fit_row, result["fits"]),
        ),
    }
    if example := result["transcripts"]:
        lines = [(f"said in {example['clip']}", example["said"]), *example["heard"].items()]
        made["Noise: table 1"] = markdown_table(["", "transcript"], lines)
    return made


def _fit_row(fits: Result) -> list[object]:
    theirs, ours = fits["scikit_learn"], fits["ours"]
    return [
        f"{fits['components']}, on {fits['seconds']:.0f} s of speech",
        *(f"{side['cpu_seconds']:.3g}" for side in (theirs, ours)),
        f"{theirs['cpu_seconds'] / max(ours['cpu_seconds'], 1e-6):.0f}×",
        *(f"{side['likelihood']:.3f}" for side in (theirs, ours)),
        f"{fits['worst_likelihood_gain']:+.3f}".replace("-", "−"),
        f"{theirs['power_in_means']:.0%}, ours {ours['power_in_means']:.0%}",
    ]


def plots(result: Result, folder: Path) -> None:
    data = result["data"]
    with panels(folder / "noise-data.png", 1, 3) as ((frames, seconds, words),):
        frames.stairs(*data["frames"]["histogram"], fill=True)
        frames.set(xlabel="frames in a clip", ylabel="clips")
        for axes, unit in ((seconds, "seconds"), (words, "words")):
            axes.hist(data[f"{unit}_by_speaker"])
            axes.set(xlabel=f"{unit} of a speaker", ylabel="speakers")
    with panels(folder / "noise-levels.png", 1, 3) as (row_of_axes,):
        titles = {
            "described": "EER %, the paper's MLP",
            "clean_enrolment": "EER %, verifier",
            "words": "WER %",
        }
        for axes, (listener, title) in zip(row_of_axes, titles.items(), strict=True):
            rows = [row for row in result["rows"] if listener in row and row["scope"] == "utterance"]
            for kind in ("uniform", "adaptive", "mixture") if rows else ():
                own = [row for row in rows if row["kind"] == kind and row["components"] <= 3]
                axes.plot(
                    [row["snr_db"] for row in own], [100 * row[listener]["mean"] for row in own], label=kind
                )
            for clean in rows[:1]:
                axes.axhline(100 * clean[listener]["mean"], color="grey", linestyle=":", label="clean")
            axes.set(title=title, xlabel="SNR, dB", ylim=(0, None if listener == "words" else 50))


def draw_spectrograms(sounds: Mapping[str, Samples], folder: Path) -> None:
    """The one plot that needs sound, and so cannot be made again from the JSON."""
    with panels(folder / "noise-spectrograms.png", 1, len(sounds), sharey=True) as (row_of_axes,):
        for axes, (name, sound) in zip(row_of_axes, sounds.items(), strict=True):
            db = 10 * np.log10(signal.spectrogram(sound, SPEECH_RATE, "hann", 256, 128)[2] + 1e-20)
            extent = (0, len(sound) / SPEECH_RATE, 0, SPEECH_RATE / 2000)
            axes.imshow(db, "Blues", vmin=-110, vmax=-45, origin="lower", extent=extent, aspect="auto")
            axes.set(title=name, xlabel="s")
        row_of_axes[0].set_ylabel("kHz")


def report(result: Result, folder: Path) -> str:
    plots(result, folder)
    return as_page(tables(result), result["notes"])
