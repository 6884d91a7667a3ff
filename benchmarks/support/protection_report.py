"""The protection benchmark's tables."""

from collections.abc import Iterator

from benchmarks.support.evaluated import Row, spanned
from benchmarks.support.harness import MISSING, Result, markdown_table
from streamsam.engines.verdicts import ADVERBS, UNSURE, Finding, worded
from streamsam.evaluation.measures.attributes import USUAL_ORDER
from streamsam.evaluation.report.verdict_rules import findings, identity_rows, matching, telling

WORDS = ADVERBS | {UNSURE: "not enough data"}
ATTACKERS = ("clean", "unaware", "masked_enrolment", "retrained")
CLIPS = {"view": "clips", "channel": "plain"}
SCENES = {
    "clips, Opus": {"view": "clips", "channel": "opus"},
    "mid-call, 3 s": {"view": "call-excerpts"},
    "a whole minute": {"view": "call-whole"},
    "first second, cold": {"view": "start-cold"},
    "first second, calibrated": {"view": "start-calibrated"},
    "turns, first second": {"view": "turns-first"},
    "turns, afterwards": {"view": "turns-later"},
    "hard conditions": {"view": "hard"},
}


def _range(rows: list[Row], listener: str) -> str:
    areas = [row[listener]["auc"] for row in rows if row[listener]]
    return "–".join(dict.fromkeys(f"{end(areas):.2f}" for end in (min, max))) if areas else MISSING


def worst_leak(rows: list[Row], listener: str) -> str:
    if not (rows := [row for row in rows if row[listener]]):
        return MISSING
    row = max(rows, key=lambda row: row[listener]["leak"])
    figures = {"value": row[listener]["leak"], "interval": row[listener]["leak_interval"]}
    return f"{spanned(figures, '.2f', 1)}, {row['judge']}"


def best_attack(rows: list[Row], attacker: str) -> str:
    if not (rows := [row for row in rows if row.get(attacker)]):
        return MISSING
    row = min(rows, key=lambda row: row[attacker]["eer"])
    return f"{spanned(row[attacker], name='eer')}, {row['judge']}"


def _unaware_leak(rows: list[Row]) -> str:
    floor = max(rows, key=lambda row: row["unaware"]["leak"])["unaware"]["floor"]
    return f"{worst_leak(rows, 'unaware')}; floor {floor:.2f}"


def _level(case: Result, attribute: str) -> str:
    found = dict(findings(case)).get(attribute) if case["key"] else None
    return f"{WORDS[found.level]} ({WORDS[found.unaware]})" if found else MISSING


def _hidden_rows(cases: Result) -> Iterator[list[str]]:
    for name, case in cases.items():
        for attribute in USUAL_ORDER:
            if not matching(case["attributes"], attribute=attribute, hidden=True):
                continue
            head = [name, attribute]
            if not (rows := telling(case["attributes"], attribute=attribute, **CLIPS)):
                yield [*head, "no judge is informative", *[MISSING] * 4]
                continue
            added = any(row["aware"] and row["aware_minus_clean"]["interval"][0] > 0 for row in rows)
            aware = _range(rows, "aware") + " **(above clean)**" * added
            areas = [_range(rows, "clean"), _range(rows, "unaware")]
            yield [*head, *areas, _unaware_leak(rows), aware, _level(case, attribute)]


def _scene_rows(cases: Result) -> Iterator[list[str]]:
    for name, case in cases.items():
        for attribute in USUAL_ORDER:
            for scene, wanted in SCENES.items():
                if rows := telling(case["attributes"], attribute=attribute, hidden=True, **wanted):
                    yield [
                        name,
                        attribute,
                        scene,
                        _range(rows, "clean"),
                        _range(rows, "unaware"),
                        _unaware_leak(rows),
                        _range(rows, "aware"),
                    ]


def _identity_rows(cases: Result) -> Iterator[list[str]]:
    for name, case in cases.items():
        for scene, wanted in ({"clips": CLIPS} | SCENES).items():
            if rows := identity_rows(case["identity"], **wanted):
                level = _level(case, "identity") if wanted is CLIPS else ""
                yield [name, scene, *(best_attack(rows, x) for x in ATTACKERS), level]


def _kept_rows(cases: Result) -> Iterator[list[str]]:
    def loss(rows: list[Row]) -> str:
        return f"{max(row['clean']['auc'] - row['unaware']['auc'] for row in rows):z.2f}" if rows else MISSING

    for name, case in cases.items():
        kept = [telling(case["attributes"], attribute=a, hidden=False, **CLIPS) for a in USUAL_ORDER]
        if case["key"] and any(kept):
            yield [name, *map(loss, kept)]


def _shown(found: Finding, attribute: str) -> str:
    return worded(found, attribute).text.lower().removesuffix(".").removesuffix(" hidden")


def overview(cases: Result) -> str:
    """The verdicts that users are shown, for each measured setting."""
    names, rows = ("identity", *USUAL_ORDER), []
    for title, case in cases.items():
        if own := case["key"] and dict(findings(case)):
            levels = [_shown(own[name], name) if name in own else MISSING for name in names]
            rows.append([title, *levels])
    return markdown_table(["settings", *names], rows)


def tables(result: Result) -> dict[str, str]:
    cases, leaks = result["cases"], ["clean AUC", "unaware AUC", "largest unaware leak"]
    verdict = "hidden (from unaware judges)"
    return {
        "Protection: attributes": markdown_table(
            ["settings", "attribute", *leaks, "retrained AUC", verdict], _hidden_rows(cases)
        ),
        "Protection: identity": markdown_table(
            ["settings", "heard", "clean", "unaware", "masked enrolment", "retrained", verdict],
            _identity_rows(cases),
        ),
        "Protection: calls": markdown_table(
            ["settings", "attribute", "heard", *leaks, "retrained AUC"], _scene_rows(cases)
        ),
        "Protection: kept": markdown_table(["settings", *USUAL_ORDER], _kept_rows(cases)),
    }
