"""Lays a result out as tables of text, for the terminal and for the page alike."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from streamsam.engines.verdicts import worded
from streamsam.evaluation.report.verdict_rules import Row, findings, proves_nothing

MISSING = "-"
KEPT_WITHIN = 0.1  # of AUC
HIGHEST_FLOOR = 0.5  # of leak; staying under a higher one is no sign of protection
PROVES_NOTHING = "proves nothing"


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]


def verdict(row: Row) -> str:
    """What a row of the attributes or profiler table shows, in a few words."""
    added = row.get("aware_minus_clean")
    warning = ["masking adds a leak"] if added and added["interval"][0] > 0 else []
    if proves_nothing(row):
        return "; ".join([PROVES_NOTHING, *warning])
    unaware, aware = row["unaware"], row.get("aware")
    if not row["hidden"]:
        words = "kept" if row["clean"]["auc"] - unaware["auc"] <= KEPT_WITHIN else "disturbed"
    elif unaware["interval"][1] >= row["clean"]["auc"]:
        words = "no protection shown"
    elif unaware["leak"] <= unaware["floor"]:
        words = "under the floor" if unaware["floor"] <= HIGHEST_FLOOR else "too few speakers"
        if aware and aware["leak"] > aware["floor"]:
            words = "leaks if retrained"
    else:
        words = "leaks, inverted" if unaware["auc"] < 0.5 else "leaks less"
    return "; ".join([words, *warning])


def _spanned(figures: Row | None, form: str, name: str = "value", scale: float = 1) -> str:
    if figures is None:
        return MISSING
    value, low, high = (format(scale * x, form) for x in (figures[name], *figures["interval"]))
    return f"{value} [{low}, {high}]"


def _auc(name: str) -> Callable[[Row], str]:
    return lambda row: _spanned(row[name], ".2f", "auc")


def _leak(name: str) -> Callable[[Row], str]:
    return lambda row: f"{row[name]['leak']:.2f} ({row[name]['floor']:.2f})" if row[name] else MISSING


def _percent(name: str, value: str = "value", form: str = ".0f") -> Callable[[Row], str]:
    return lambda row: _spanned(row.get(name), form, value, 100)


def _recall(name: str) -> Callable[[Row], str]:
    return lambda row: _spanned(row[name] and row[name]["uar"], ".0f", scale=100)


def _plain(*names: str) -> dict[str, Callable[[Row], str]]:
    return {name: lambda row, name=name: str(row[name]) for name in names}  # type: ignore[misc]


_ATTRIBUTE = {"attribute": lambda row: row["attribute"] + "*" * row["hidden"]}
_CLASS_SIZES = {"speakers": lambda row: "/".join(map(str, row["speakers"].values()))}
_UNAWARE = {"clean AUC": _auc("clean"), "unaware AUC": _auc("unaware"), "leak (floor)": _leak("unaware")}

_LAYOUTS: dict[str, tuple[str, str, dict[str, Callable[[Row], str]]]] = {
    "verdicts": (
        "Verdicts",
        "The listener who learns most decides. They hold only for speech like this corpus's.",
        _plain("attribute", "verdict", "detail"),
    ),
    "attributes": (
        "Attributes",
        "AUC is the area under the ROC curve: 0.5 is chance and 1 is perfect. The leak is |2 AUC - 1|, "
        "and the floor is the leak that shuffled labels stay under 19 times in 20. A judge under 0.7 on "
        "clean speech proves nothing. Speakers are counted by class; a star marks what was to be hidden.",
        _plain("view", "channel") | _ATTRIBUTE | _plain("judge") | _CLASS_SIZES | _UNAWARE | {
            "retrained AUC": _auc("aware"),
            "retrained leak (floor)": _leak("aware"),
            "retrained - clean": lambda row: _spanned(row["aware_minus_clean"], "+.2f"),
            "reading": verdict,
        },
    ),
    "identity": (
        "Identity",
        "Equal error rate in percent, over pairs of speakers of one gender; 50 is chance.",
        _plain("view", "channel", "judge", "speakers") | {
            "clean": _percent("clean", "eer"),
            "unaware": _percent("unaware", "eer"),
            "masked enrolment": _percent("masked_enrolment", "eer"),
            "retrained": _percent("retrained", "eer"),
            "reading": lambda row: "" if row["informative"] else PROVES_NOTHING,
        },
    ),
    "trials": (
        "Identity, on the listed trials",
        "Equal error rate in percent; 50 is chance. The attackers are named as in the VoicePrivacy "
        "Challenge, but the verifiers are not its own, so the figures cannot be compared with its results.",
        _plain("channel", "judge", "gender", "speakers") | {
            "original": _percent("clean", "eer"),
            "ignorant": _percent("unaware", "eer"),
            "lazy-informed": _percent("masked_enrolment", "eer"),
            "semi-informed": _percent("retrained", "eer"),
            "reading": lambda row: "" if row["informative"] else PROVES_NOTHING,
        },
    ),
    "emotion": (
        "Emotion recognised",
        "Unweighted average recall (UAR) in percent: the mean share of each emotion that is named rightly.",
        _plain("view", "channel", "judge") | {
            "clean": _recall("clean"), "masked": _recall("unaware"), "retrained": _recall("aware"),
            "chance": lambda row: f"{100 / len(row['speakers']):.0f}",
        },
    ),
    "profiler_accuracy": (
        "StreamSAM's profiler on clean speech",
        "Balanced accuracy in percent.",
        _plain("view", "attribute") | {"corpus": lambda row: row["corpus"] or "all"} | _plain("speakers") | {
            "accuracy": _percent("balanced_accuracy"),
            "chance": lambda row: f"{100 * row['chance']:.0f}",
        },
    ),
    "profiler": (
        "StreamSAM's profiler on masked speech",
        "StreamSAM attacks this model, so these figures say nothing about other profilers.",
        _plain("view", "channel") | _ATTRIBUTE | _CLASS_SIZES | _UNAWARE | {"reading": verdict},
    ),
    "smsr": (
        "Selective masking success rate",
        "Percent of segments on which that profiler's guess changed, and its guesses of the others "
        "among gender, age and accent that are not hidden did not.",
        _plain("view", "channel") | _ATTRIBUTE | _plain("segments") | {
            "SMSR": _percent("smsr"),
            "where right when clean": _percent("smsr_when_correct"),
            "changed": _percent("changed"),
            "channel alone": _percent("channel_alone"),
        },
    ),
    "wer": (
        "Word error rate",
        "In percent. The rise is in points, and is over the clean clip in a quiet place in every view.",
        {"view": lambda row: row.get("view", "clips")} | _plain("channel", "model", "words") | {
            "clean": _percent("clean", form=".1f"), "masked": _percent("masked", form=".1f"),
            "rise": _percent("rise", form="+.1f"),
        },
    ),
    "dnsmos": (
        "Sound quality",
        "DNSMOS P.808 is a network's estimate of listeners' opinion, from 1 (bad) to 5 (excellent).",
        _plain("channel", "clips") | {
            "clean": lambda row: _spanned(row["clean"], ".2f"),
            "masked": lambda row: _spanned(row["masked"], ".2f"),
        },
    ),
    "quality": (
        "Likeness to the original",
        "PESQ (perceived quality) runs from 1 to 4.64, and STOI (intelligibility) from 0 to 1.",
        _plain("channel", "clips") | {
            "PESQ": lambda row: _spanned(row["pesq"], ".2f"),
            "STOI": lambda row: _spanned(row["stoi"], ".2f"),
        },
    ),
}  # fmt: skip


def tables(result: Row) -> list[Table]:
    made = []
    recalled = [
        row for row in result["attributes"] if row["attribute"] == "emotion" and "uar" in row["clean"]
    ]
    said = {name: worded(found, name) for name, found in findings(result)}
    verdicts = [{"attribute": name, "verdict": x.text, "detail": x.detail} for name, x in said.items()]
    if rises := [row["rise"]["value"] for row in result["wer"]]:
        cost = f"{100 * max(rises):+.1f} points"
        verdicts.append({"attribute": "words", "verdict": cost, "detail": "The largest rise in word errors."})
    result = result | {"emotion": recalled, "verdicts": verdicts}
    for name, (title, caption, cells) in _LAYOUTS.items():
        if rows := _grouped(result.get(name, [])):
            made.append(
                Table(name, title, caption, list(cells), [[f(r) for f in cells.values()] for r in rows])
            )
    return made


def _grouped(rows: list[Row]) -> list[Row]:
    """Within a view, the hidden attributes first, and each attribute's rows together."""
    views, attributes = ([row.get(key) for row in rows] for key in ("view", "attribute"))
    return sorted(
        rows,
        key=lambda r: (views.index(r.get("view")), not r.get("hidden"), attributes.index(r.get("attribute"))),
    )


def heading(result: Row) -> str:
    treatment = result["treatment"]
    goal = treatment.get("settings", {}).get("goal", {})
    wishes = (
        [f"goal {goal}"] if isinstance(goal, str) else [f"{name} as {wish}" for name, wish in goal.items()]
    )
    others = [f"{name} as the other class" for name in treatment.get("other_class", [])]
    return "; ".join([treatment["name"], *(wishes if not (others and goal == "neutral") else []), *others])


def sample_sentence(result: Row) -> str:
    scored, fitted = result["samples"]["scored"], result["samples"]["fitted"]
    sentence = (
        f"Scored on {scored['clips']} clips of {scored['speakers']} speakers ({result['options']['split']})"
    )
    if fitted["clips"]:
        sentence += f"; judges fitted on {fitted['clips']} clips of {fitted['speakers']} others"
    if trained := result["samples"].get("attacker"):
        sentence += f"; networks trained on {trained['hours']:g} hours of {trained['speakers']} speakers"
    return f"{sentence}. Brackets hold 95% intervals."


def as_text(result: Row) -> str:
    lines = [heading(result), sample_sentence(result)]
    for table in tables(result):
        lines += ["", table.title, *textwrap.wrap(table.caption, 110), ""]
        widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
        lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (table.header, *table.rows)]
    if result["notes"]:
        lines += ["", *result["notes"]]
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
