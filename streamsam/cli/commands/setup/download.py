"""`streamsam download`: fetches the models that are not bundled, once the user agrees."""

import argparse
import sys

from streamsam.cli.options import Commands
from streamsam.engines import registry
from streamsam.engines.abilities import Downloads
from streamsam.errors import StreamSamError
from streamsam.runtime.download import store
from streamsam.settings import Settings


def register(commands: Commands) -> None:
    purpose = f"the models for --preset {' and '.join(preset.name for preset in _presets())}"
    parser = commands.add_parser(
        "download",
        help=f"fetch {purpose}",
        description=f"Fetch {purpose}, which then works offline. "
        "The variable STREAMSAM_MODELS moves the folder that they are kept in.",
    )
    for field, choice in registry.model_options().items():
        examples = ", ".join(choice.offered)
        parser.add_argument(
            f"--{field}", metavar="NAME", help=f"such as {examples} (default: {choice.usual})"
        )
    parser.add_argument("--yes", action="store_true", help="agree without being asked")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    wanted = []
    for preset in _presets():
        chosen = {field: vars(args)[field] for field in registry.model_options(preset)}
        wanted += [(preset, model) for model in preset.missing(Settings(preset=preset.name, **chosen))]
    for _, model in wanted:
        print(f"{model.kind} {model.name}: about {model.megabytes} MB from {model.source}", file=sys.stderr)
    if wanted and not args.yes:
        _ask(f"Download into {store()}? [y/N] ")
    for preset, model in wanted:
        preset.fetch(model)
    print(f"StreamSAM can now run offline. Downloaded models are in {store()}")


def _presets() -> list[Downloads]:
    return [preset for preset in registry.offered() if isinstance(preset, Downloads)]


def _ask(question: str) -> None:
    if not sys.stdin.isatty():
        raise StreamSamError(
            "nothing was downloaded, since there is no terminal to ask in; add --yes to agree"
        )
    print(question, end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise StreamSamError("nothing was downloaded")
