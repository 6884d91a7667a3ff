"""Turns measured figures into verdicts. The worst listener decides, but not by the luck of a small sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import NormalDist
from typing import Any, NamedTuple

from streamsam.engines.verdicts import LEVELS, UNSURE, Finding
from streamsam.evaluation.judges.probes import INFORMATIVE_AUC

Row = dict[str, Any]

GOOD_LEAK = 0.3
GOOD_SHARE, PARTIAL_SHARE = 0.5, 0.7  # of the judge's leak on clean speech
ABLE_LEAK = 0.6  # on clean speech; fooling only weaker judges earns no more than "partial"
GOOD_EER, PARTIAL_EER = 0.35, 0.2
ATTACKS = ("unaware", "masked_enrolment", "retrained")
TRAINED_VERIFIER = "ecapa"


class Attempt(NamedTuple):
    """What one listener achieved in one situation."""

    view: str
    level: int  # an index of LEVELS
    beats_luck: bool


def matching(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def proves_nothing(row: Row) -> bool:
    """Whether the judge is near chance on clean speech, or within what permuted labels reach there."""
    return not row["informative"] or row["clean"].get("leak", 1) <= row["clean"].get("floor", 0)


def telling(rows: list[Row], **wanted: object) -> list[Row]:
    """The judges who can tell the attribute in clean speech, or who have learned to in masked speech."""

    def learned(figures: Row | None) -> bool:
        return (
            figures is not None and figures["auc"] >= INFORMATIVE_AUC and figures["leak"] > figures["floor"]
        )

    return [row for row in matching(rows, **wanted) if not proves_nothing(row) or learned(row["aware"])]


def identity_rows(rows: list[Row], **wanted: object) -> list[Row]:
    """The verifiers that can tell speakers apart, in clean speech or under any attack."""
    return [
        row
        for row in matching(rows, **wanted)
        if row["informative"] or any(row[name]["eer"] < GOOD_EER for name in ATTACKS[1:] if row.get(name))
    ]


def luck_factor(attempts: int) -> float:
    """How much further than one attempt the best of so many gets by luck, 1 time in 20 (Bonferroni)."""
    return NormalDist().inv_cdf(0.025 / attempts) / NormalDist().inv_cdf(0.025)


def attribute_level(rows: list[Row], listeners: Iterable[str]) -> str:
    """`rows` are telling judges of one attribute."""
    tried = [(row, row[side]) for side in listeners for row in rows if row[side]]
    widening = luck_factor(sum(bool(row[side]) for side in ("unaware", "aware") for row in rows))
    best_clean = max(row["clean"]["leak"] for row in rows)
    highest = LEVELS.index("good" if best_clean >= ABLE_LEAK else "partial")

    def attempt(row: Row, figures: Row) -> Attempt:
        clean = row["clean"]["leak"] if row["informative"] else best_clean
        luck = figures["floor"] * widening

        def level(leak: float) -> int:
            return (leak <= min(GOOD_LEAK, GOOD_SHARE * clean)) + (leak <= PARTIAL_SHARE * clean)

        doubtful = figures["leak_interval"][1] >= clean  # a weak judge may just have had a bad day
        # A leak that luck could give would go unseen, so none that is smaller is claimed.
        lowest = min(highest, level(luck), max(0, level(figures["leak"]) - doubtful))
        return Attempt(row["view"], lowest, figures["leak"] > luck)

    return _worst([attempt(*one) for one in tried])


def identity_level(rows: list[Row], attacks: Iterable[str]) -> str:
    tried = [(row, row[name]) for name in attacks for row in rows if row.get(name)]
    widening = luck_factor(sum(bool(row.get(name)) for name in ATTACKS for row in rows))

    def attempt(row: Row, figures: Row) -> Attempt:
        low, high = figures["interval"]
        luck = 0.5 - widening * (high - low) / 2
        level = sum(min(figures["eer"], luck) >= bound for bound in (PARTIAL_EER, GOOD_EER))
        return Attempt(row.get("view", "trials"), level, figures["eer"] < luck)

    return _worst([attempt(*one) for one in tried])


def _worst(attempts: list[Attempt]) -> str:
    """A situation whose sample cannot rule out the lowest level counts only by the leaks that it shows."""
    views = defaultdict(list)
    for attempt in attempts:
        views[attempt.view].append(attempt)
    shown = [attempt.level for attempt in attempts if attempt.beats_luck]
    proven = [lowest for own in views.values() if (lowest := min(attempt.level for attempt in own))]
    return LEVELS[min(shown + proven)] if proven or 0 in shown else UNSURE


def findings(result: Row) -> Iterator[tuple[str, Finding]]:
    """For each hidden attribute, and one speaker on a channel; the engine warns of two who take turns."""
    alone = [row for row in result["attributes"] if row["hidden"] and not row["view"].startswith("turns")]
    for attribute in dict.fromkeys(row["attribute"] for row in alone):
        if not (rows := telling(alone, attribute=attribute)):
            yield attribute, Finding(UNSURE, UNSURE)
            continue
        # Whoever is aware has the unaware judges too.
        aware = attribute_level(rows, ("unaware", "aware")) if any(row["aware"] for row in rows) else None
        yield attribute, Finding(attribute_level(rows, ["unaware"]), aware)
    if rows := identity_rows(matching(result["identity"], hidden=True) + result.get("trials", [])):
        retrained = identity_level(rows, ATTACKS) if any(row.get("retrained") for row in rows) else None
        network_tried = bool(matching(rows, judge=TRAINED_VERIFIER))
        yield (
            "identity",
            Finding(identity_level(rows, ["unaware"]), retrained, lacks_network=not network_tried),
        )
