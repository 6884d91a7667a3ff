"""What the benchmarks share: their flags, steps that survive an interruption, and the result file.

def measure(run: Run) -> dict[str, Any]:
    return {preset: run.step(preset, partial(score, run.clips, preset)) for preset in PRESETS}

if __name__ == "__main__":
    sys.exit(main("score", make_parser("Score each preset."), measure))
"""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.drafts import drafting, explaining_write_errors
from streamsam.errors import SettingsError, StreamSamError
from streamsam.evaluation.material.cache import digest
from streamsam.evaluation.options import Options
from streamsam.evaluation.provenance import hardware, versions

FORMAT_VERSION = 1
MISSING = "–"

T = TypeVar("T")
Result = dict[str, Any]


def at_least(low: int) -> Callable[[str], int]:
    """An argparse type for whole numbers."""

    def whole_number(text: str) -> int:
        if int(text) < low:
            raise argparse.ArgumentTypeError(f"must be {low} or more, not {text}")
        return int(text)

    return whole_number


def make_parser(description: str, *, needs_corpus: bool = True) -> argparse.ArgumentParser:
    """A parser with the flags that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--corpus", type=Path, required=needs_corpus, help="a CSV manifest, Common Voice or LibriSpeech")
    add("--out", type=Path, required=True, help="the folder for results; give it again to resume")
    add("--quick", action="store_true", help="a tiny run that only shows that everything works")
    add("--seed", type=at_least(0), default=0, help="default: 0")
    return parser


class Run:
    """One run of one benchmark.

    Set `on_gpu` if it used one, so that the result names it. `notes` say why a figure is missing or unsure.
    """

    def __init__(self, name: str, args: argparse.Namespace) -> None:
        self.name, self.args, self.on_gpu = name, args, False
        self.out: Path = args.out
        self.quick: bool = args.quick
        self.seed: int = args.seed
        self.clips: list[Clip] = read_corpus(args.corpus) if args.corpus else []
        self.notes: list[str] = []
        self._cpu_seconds: dict[Path, float] = {}
        self._steps = self.out / f"{name}-steps"
        with explaining_write_errors(self.out):
            self._steps.mkdir(mode=0o700, parents=True, exist_ok=True)  # steps may describe raw voices

    @cached_property
    def _corpus_digest(self) -> str:
        return digest([(c.name, c.speaker, c.split, c.text, sorted(c.labels.items())) for c in self.clips])

    def step_file(self, name: str, suffix: str, *inputs: object) -> Path:
        """Where a step keeps its work. Another corpus, seed, mode or `inputs` gives another file."""
        key = digest(FORMAT_VERSION, name, self._corpus_digest, self.seed, self.quick, *inputs)
        return self._steps / f"{re.sub(r'[^a-z0-9.]+', '-', name.lower())[:80]}-{key[:12]}{suffix}"

    def step(self, name: str, work: Callable[[], Any], *inputs: object) -> Any:
        """What `work()` returns, as JSON gives it back; done only if no earlier run has stored it.

        `inputs` is whatever else the value depends on: arrays, or anything with a stable `repr`.
        """
        path = self.step_file(name, ".json", *inputs)
        if not path.exists():
            tqdm.write(f"{self.name}: {name}", sys.stderr)
            started = time.process_time() - sum(self._cpu_seconds.values())  # inner steps count once
            value = work()
            spent = time.process_time() - sum(self._cpu_seconds.values()) - started
            write_json(path, {"value": value, "cpu_seconds": spent})
        stored = read_json(path)
        self._cpu_seconds[path] = stored["cpu_seconds"]
        return stored["value"]

    def finish(self, figures: Result) -> Result:
        """Write OUT/NAME.json: `figures` under a head that says where they came from."""
        result = {
            "format": f"streamsam-benchmark-{self.name}",
            "version": FORMAT_VERSION,
            "quick": self.quick,
            "seed": self.seed,
            "corpus": {"clips": len(self.clips), "digest": self._corpus_digest[:12]} if self.clips else None,
            "hardware": hardware(Options(judge_device="cuda" if self.on_gpu else "cpu")),
            "versions": versions(),
            "cpu_seconds": round(sum(self._cpu_seconds.values()), 1),
            "notes": list(dict.fromkeys(self.notes)),
            **figures,
        }
        write_json(path := self.out / f"{self.name}.json", result, indent=1)
        return read_json(path)


def progress(items: Iterable[T], title: str) -> Iterable[T]:
    """`items`, with a bar on standard error if that is a terminal."""
    return tqdm(items, title, leave=False, disable=None)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    """Write whole or not at all. NumPy's arrays and numbers become plain ones, a list to a line."""
    with drafting(path, overwrite=True) as draft:
        text = json.dumps(value, indent=indent, ensure_ascii=False, default=lambda array: array.tolist())
        text = re.sub(r"\[\n[-+.,e\d\s]*\]", lambda numbers: json.dumps(json.loads(numbers[0])), text)
        draft.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise StreamSamError(f"{path} is damaged ({error}); delete it and run again") from error


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(c).replace("|", r"\|") for c in line) + " |" for line in lines)


def as_page(tables: dict[str, str], notes: Sequence[str] = ()) -> str:
    return "\n\n".join([*(f"## {title}\n\n{table}" for title, table in tables.items()), *notes])


def printed(tables: Callable[[Result], dict[str, str]]) -> Callable[[Result, Path], str]:
    """A report that is the result's tables under their titles, and then its notes."""
    return lambda result, out: as_page(tables(result), result["notes"])


def main(
    name: str,
    parser: argparse.ArgumentParser,
    measure: Callable[[Run], Result],
    report: Callable[[Result, Path], str] | None = None,
    argv: Sequence[str] | None = None,
) -> int:
    """Run a benchmark and give its exit status.

    `report(result, out)` makes the text for standard output, and any plots, from the JSON alone.
    """
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    args = parser.parse_args(argv)
    try:
        run = Run(name, args)
        result = run.finish(measure(run))
        print(report(result, run.out) if report else json.dumps(result, indent=1))
    except (StreamSamError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        print(f"{name}: interrupted; the same command resumes", file=sys.stderr)
        return 130
    return 0
