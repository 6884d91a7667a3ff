"""The `streamsam` entry point: finds the command, and turns errors into a message and an exit status."""

import argparse
import importlib
import os
import pkgutil
import shutil
import sys
import textwrap
from collections.abc import Sequence
from importlib.metadata import version

from streamsam.cli import commands
from streamsam.errors import SettingsError, StreamSamError

# The order of --help. A command that is not named here is listed under "other".
TASKS = {
    "start here": ("gui", "demo"),
    "mask a call": ("live", "status", "mute", "set", "voices", "guard", "bypass", "stop"),
    "mask recordings": ("mask", "turns", "check"),
    "mask for other programs": ("stream", "serve"),
    "set up and repair": ("devices", "calibrate", "download", "doctor", "cleanup"),
    "measure and train": ("analyze", "evaluate", "train", "check-cuda"),
}
NAME_COLUMN = 14


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="streamsam",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description="Hide who you are from machines that profile voices, in calls and recordings.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"streamsam {version('streamsam')}")
    subparsers = parser.add_subparsers(
        prog=parser.prog, metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for module in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}."):
        if not module.ispkg:
            importlib.import_module(module.name).register(subparsers)
    # argparse has no groups of commands, and no public way to read their summaries.
    parser.epilog = _by_task({entry.dest: entry.help or "" for entry in subparsers._choices_actions})
    return parser


def _by_task(summaries: dict[str, str]) -> str:
    def line(name: str) -> str:
        first, rest = f"  {name} ".ljust(NAME_COLUMN), " " * NAME_COLUMN
        return textwrap.fill(summaries[name], width, initial_indent=first, subsequent_indent=rest)

    width = max(40, shutil.get_terminal_size().columns - 2)
    placed = {name for names in TASKS.values() for name in names}
    groups = TASKS | {"other": tuple(name for name in summaries if name not in placed)}
    lines = {task: [line(name) for name in names if name in summaries] for task, names in groups.items()}
    sections = ["\n".join([f"{task}:", *listed]) for task, listed in lines.items() if listed]
    return "\n\n".join([*sections, "For a command's options, run: streamsam COMMAND --help"])


def main(argv: Sequence[str] | None = None) -> int:
    # The per-frame work is tiny, and idle pool threads spin and take the audio's core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    args = build_parser().parse_args(argv)
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails again
        return 1
    except (StreamSamError, OSError) as error:
        print(f"streamsam: {error}", file=sys.stderr)
        return 2 if isinstance(error, SettingsError) else 1
    except KeyboardInterrupt:
        print("streamsam: interrupted", file=sys.stderr)
        return 130
