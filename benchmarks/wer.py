"""What masking costs the words, by Whisper small, and the sound, by PESQ and STOI.

python -m benchmarks.wer --corpus PATH --out DIR [--quick] [--download]
"""

import sys
from collections.abc import Sequence

from benchmarks.protection import CASES, masking
from benchmarks.support.evaluated import chosen, evaluated, evaluation_parser, spanned
from benchmarks.support.harness import MISSING, Result, Run, main, markdown_table, printed, read_json

SAMPLE = {"wer_minutes": 12, "quality_clips": 40}
TREATMENTS = {
    **{
        f"subtle {name}, flip": masking(name, preset="subtle", goal="flip")
        for name in ("gender", "age", "accent")
    },
    "subtle gender, flip, low delay": masking("gender", preset="subtle", goal="flip", latency="low"),
    **{name: case.treatment for name, case in CASES.items()},
}


def measure(run: Run) -> Result:
    cases = read_json(run.args.keep)["cases"] if run.args.keep else {}
    for name in chosen(run, TREATMENTS, ["subtle gender, flip"]):
        result = evaluated(run, name, TREATMENTS[name], SAMPLE, measures="wer,quality")
        cases[name] = {table: next(iter(result[table]), None) for table in ("wer", "quality")}
    return {"cases": {name: cases[name] for name in TREATMENTS if name in cases}}


def tables(result: Result) -> dict[str, str]:
    def row(name: str, wer: Result | None, quality: Result | None) -> list[str]:
        words = [f"{100 * wer['clean']['value']:.1f}", spanned(wer["rise"], "+.1f")] if wer else [MISSING] * 2
        return [name, *words, *(spanned(quality and quality[key], ".2f", 1) for key in ("pesq", "stoi"))]

    rows = [row(name, **case) for name, case in result["cases"].items()]
    return {"Words": markdown_table(["settings", "clean WER, %", "rise, points", "PESQ", "STOI"], rows)}


def command(argv: Sequence[str] | None = None) -> int:
    parser = evaluation_parser("Measure WER, PESQ and STOI.", can_keep=True)
    return main("wer", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
