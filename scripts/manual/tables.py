"""Makes the docs' tables and plots, and the verdicts that ship with the models, from benchmarks/results.

python -m scripts.manual.tables [RESULT ...]

The results that are named first replace the stored ones.
"""

import re
import shutil
import sys
from dataclasses import asdict
from functools import cache
from importlib import import_module
from pathlib import Path

from benchmarks.papers.noise import report as noise_report
from benchmarks.papers.sam import report as sam_report
from benchmarks.support import protection_report, revoice_report
from benchmarks.support.harness import Result, markdown_table, read_json, write_json
from scripts.manual import chart
from streamsam.engines.respeak.models import DEFAULT_RECOGNISER
from streamsam.evaluation.report import verdict_rules

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "benchmarks" / "results"
PAPERS = ROOT / "benchmarks" / "papers"
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*MANUAL, *(folder / "README.md" for folder in (RESULTS, PAPERS, ROOT / "exported_models"))]
VERDICTS = ROOT / "exported_models" / "verdicts.json"
NOT_MEASURED = markdown_table(["Not measured yet"], [])
# The module with a benchmark's `tables`, where that is not the benchmark itself.
REPORTS = {"sam_paper": sam_report, "noise_paper": noise_report}


def stored(name: str) -> Result:
    return read_json(RESULTS / f"{name}.json")


def measured() -> list[str]:
    """The benchmarks that have a stored result."""
    return sorted(file.stem for file in RESULTS.glob("*.json"))


def is_benchmark(name: str) -> bool:
    return (ROOT / "benchmarks" / f"{name}.py").is_file()


def cases() -> dict[str, Result]:
    """Every measurement of protection."""
    revoice = stored("revoice")["cases"] if "revoice" in measured() else {}
    named = {f"revoice, {name}": case for name, case in revoice.items() if "key" in case}
    return stored("protection")["cases"] | named


def delays_ms() -> dict[str, float]:
    """By preset. Respeak's is its median wait after a phrase."""
    engines = stored("latency")["engines"]
    delays = {"subtle": engines["subtle"]["delay_ms"], "strong": engines["strong gender"]["delay_ms"]}
    if "revoice" in measured():
        delays["revoice"] = stored("revoice")["delay_ms"]
    delays["respeak"] = 1000 * stored("respeak")["recognisers"][DEFAULT_RECOGNISER]["median_wait_s"]
    return {preset: round(delay) for preset, delay in delays.items()}


def verdicts() -> Result:
    """The content of exported_models/verdicts.json."""
    found = {
        case["key"]: {name: asdict(finding) for name, finding in verdict_rules.findings(case)}
        for case in cases().values()
        if case["key"]
    }
    word_costs = {"revoice": revoice_report.word_costs(stored("revoice"))}
    return {"delays_ms": delays_ms(), "word_costs": word_costs, "findings": found}


@cache
def tables() -> dict[str, str]:
    own: dict[str, str] = {}
    for name in measured():
        own |= (REPORTS.get(name) or import_module(f"benchmarks.{name}")).tables(stored(name))
    return own | {"Verdicts": protection_report.overview(cases())}


def filled(page: str) -> str:
    """`page` with the current table under each `<!-- title -->` line."""
    return re.sub(
        r"<!-- (.+) -->\n(\|.*\n)*", lambda x: f"<!-- {x[1]} -->\n{tables().get(x[1], NOT_MEASURED)}\n", page
    )


def is_reportable(result: Result) -> bool:
    return not (result["quick"] or result.get("development")) and result.get("preset", "revoice") == "revoice"


def store(file: Path) -> None:
    if not (is_benchmark(file.stem) and is_reportable(read_json(file))):
        sys.exit(f"{file} is not the result of a benchmark's full run")
    shutil.copyfile(file, RESULTS / file.name)


def main() -> None:
    for name in sys.argv[1:]:
        store(Path(name))
    write_json(VERDICTS, verdicts(), indent=1)
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    chart.draw(cases(), delays_ms(), ROOT / "docs" / "images" / "protection.png")
    sam_report.plots(stored("sam_paper"), PAPERS / "images")
    noise_report.plots(stored("noise_paper"), PAPERS / "images")


if __name__ == "__main__":
    main()
