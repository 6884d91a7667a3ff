"""The revoice benchmark's tables. Each figure is that of the judge who learns most."""

from collections.abc import Iterator

from benchmarks.support.evaluated import Row, spanned
from benchmarks.support.harness import MISSING, Result, markdown_table
from benchmarks.support.protection_report import worst_leak
from streamsam.evaluation.measures.attributes import USUAL_ORDER
from streamsam.evaluation.report.verdict_rules import ATTACKS, identity_rows, matching, telling

NETWORKS = {"ecapa": "trained network", "durations": "durations alone"}
SCENES = {
    "clips": "clips",
    "call-excerpts": "3 s mid-call",
    "call-whole": "{call_seconds} s",
    "hard": "hard conditions",
}


def _leak_rows(case: Result) -> Iterator[list[object]]:
    for attribute in USUAL_ORDER:
        for view, heard in SCENES.items():
            if not (asked := matching(case["attributes"], attribute=attribute, view=view)):
                continue
            head = [attribute, heard.format_map(case), " / ".join(map(str, asked[0]["speakers"].values()))]
            clean = f"{max(row['clean']['auc'] for row in asked):.2f}"
            if rows := telling(asked):
                floor = f"{max(row['unaware']['floor'] for row in rows):.2f}"
                yield [*head, clean, worst_leak(rows, "unaware"), worst_leak(rows, "aware"), floor]
            else:
                yield [*head, clean, "no judge is informative", MISSING, MISSING]


def _identity_rows(case: Result) -> Iterator[list[object]]:
    """The networks that were trained from scratch, each beside its twin on clean speech, and the rest."""
    for view, heard in SCENES.items():
        rows, cells = matching(case["identity"], view=view), []
        if not (others := identity_rows([row for row in rows if row["judge"] not in NETWORKS])):
            continue
        for name in NETWORKS:
            row = next(iter(matching(rows, judge=name)), {})
            cells += [spanned(row.get(attack), name="eer") for attack in ("clean", "retrained")]
        lowest = min(
            (row[x] for row in others for x in ATTACKS if row[x]), key=lambda figures: figures["eer"]
        )
        yield [heard.format_map(case), *cells, spanned(lowest, name="eer")]


def _wer_cells(row: Row) -> list[object]:
    return [row["words"], f"{100 * row['clean']['value']:.1f}", spanned(row["rise"], "+.1f")]


def _mean(rows: list[Row], name: str) -> float:
    return 100 * sum(row[name]["value"] for row in rows) / len(rows)


def _word_rows(cases: Result) -> Iterator[list[object]]:
    cost = cases.get("cost", {})
    for row in cost.get("words", ()):
        yield [row["speech"], *_wer_cells(row)]
    for row in cases.get("low latency", {}).get("words", ()):
        yield [f"{row['speech']}, `--latency low`", *_wer_cells(row)]
    if rows := cost.get("languages"):
        clean, rise = f"{_mean(rows, 'clean'):.1f}", f"{_mean(rows, 'rise'):+.1f}"
        yield [f"Mean of {len(rows)} other languages", sum(row["words"] for row in rows), clean, rise]
        for row in rows:
            yield [row["speech"], *_wer_cells(row)]


def word_costs(result: Result) -> dict[str, float]:
    """The rise in points that users are shown beside the verdicts: the larger one, where there are two."""
    cost = result["cases"]["cost"]
    rises = {
        title: max(100 * row["rise"]["value"] for row in cost["words"] if mark in row["speech"])
        for title, mark in {"home recordings": "at home", "non-native speakers": "Non-native"}.items()
    }
    rises["other languages"] = _mean(cost["languages"], "rise")
    return {title: round(rise, 1) for title, rise in rises.items()}


def tables(result: Result) -> dict[str, str]:
    cases = result["cases"]
    whole = cases.get("everything", {"attributes": [], "identity": []})
    sound = [
        [row["speech"], *(spanned(row[side], ".2f", 1) for side in ("clean", "masked"))]
        for row in cases.get("cost", {}).get("sound", ())
    ]
    voices = [[x["voice"], x["pitch_hz"], *_wer_cells(x)] for x in cases.get("voices", {}).get("words", ())]
    leak_header = ["best clean AUC", "unaware leak", "retrained leak", "floor"]
    eer_header = [f"{name}, {side}" for name in NETWORKS.values() for side in ("clean", "masked")]
    layouts: dict[str, tuple[list[str], list[list[object]]]] = {
        "leaks": (["attribute", "heard", "speakers by class", *leak_header], list(_leak_rows(whole))),
        "identity": (["EER, %", *eer_header, "best other verifier"], list(_identity_rows(whole))),
        "words": (["speech", "words", "clean WER, %", "rise, points"], list(_word_rows(cases))),
        "sound": (["speech", "clean DNSMOS", "masked DNSMOS"], sound),
        "voices": (["voice", "pitch, Hz", "words", "clean WER, %", "rise, points"], voices),
    }
    return {f"Revoice: {name}": markdown_table(*layout) for name, layout in layouts.items() if layout[1]}
