"""Makes the docs' tables and plots, and the verdicts that ship with the models, from benchmarks/results.

python -m benchmarks.docs
"""

import re
from functools import cache
from pathlib import Path

from benchmarks import files, latency, live_delay, protection_report, respeak, smsr, soak, wer, window
from benchmarks.harness import Result, read_json, write_json
from benchmarks.papers import noise_report, sam_report

ROOT = Path(__file__).parents[1]
PAGES = [*sorted((ROOT / "docs").glob("*.md")), ROOT / "exported_models" / "README.md"]
VERDICTS = ROOT / "exported_models" / "verdicts.json"
TABLES = {
    "protection": protection_report.tables,
    "wer": wer.tables,
    "smsr": smsr.tables,
    "respeak": respeak.tables,
    "latency": latency.tables,
    "live_delay": live_delay.tables,
    "soak": soak.tables,
    "files": files.tables,
    "window": window.tables,
    "sam_paper": sam_report.tables,
    "noise_paper": noise_report.tables,
}


def stored(name: str) -> Result:
    return read_json(ROOT / "benchmarks" / "results" / f"{name}.json")


@cache
def tables() -> dict[str, str]:
    return {title: table for name, make in TABLES.items() for title, table in make(stored(name)).items()}


def filled(page: str) -> str:
    """`page` with the current table under each `<!-- title -->` line."""
    return re.sub(r"<!-- (.+) -->\n(\|.*\n)*", lambda x: f"<!-- {x[1]} -->\n{tables()[x[1]]}\n", page)


def main() -> None:
    write_json(VERDICTS, protection_report.verdicts(stored("protection")), indent=1)
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    sam_report.plots(stored("sam_paper"), ROOT / "docs" / "papers")
    noise_report.plots(stored("noise_paper"), ROOT / "docs" / "papers")


if __name__ == "__main__":
    main()
