"""`streamsam analyze`: what StreamSAM's own profiler makes of recordings."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from streamsam.cli.options import Commands
from streamsam.errors import StreamSamError

if TYPE_CHECKING:
    from streamsam.speech.profiler import Profiler, Reading

OWN_GUESS = "These are the guesses of StreamSAM's own profiler. Fooling it proves nothing about others."


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "analyze", help="show the gender, age, accent and emotion that our own profiler guesses"
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="audio or video; channels are mixed")
    parser.add_argument("--json", action="store_true", help="a line per file, with every probability")
    parser.add_argument("--model", metavar="DIR", help="a model from `streamsam train`")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from streamsam.speech.profiler import Profiler, best_guess

    profiler, failed = Profiler(args.model), 0
    for path in args.files:
        try:
            reading = _read(profiler, path)
        except StreamSamError as error:
            print(f"streamsam: {error}", file=sys.stderr)
            failed += 1
            continue
        guesses = ", ".join(f"{head} {best_guess(odds)}" for head, odds in reading.items())
        name = path if path.isprintable() else ascii(path)
        print(json.dumps({"path": path, **reading}) if args.json else f"{name}: {guesses}", flush=True)
    if not args.json and failed < len(args.files):
        print(OWN_GUESS, file=sys.stderr)
    return 1 if failed else 0


def _read(profiler: "Profiler", path: str) -> "Reading":
    from streamsam.media.decode import open_audio

    with open_audio(path) as audio:
        reading = profiler.read(audio.mono_blocks(audio.sample_rate), audio.sample_rate)
    if reading is None:
        raise StreamSamError(f"{path} holds only silence")
    return reading
