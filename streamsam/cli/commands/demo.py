"""`streamsam demo`: masks the bundled sample with each preset, with no microphone, download or GPU."""

import argparse
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from streamsam.cli.commands.models.analyze import OWN_GUESS
from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.drafts import drafting
from streamsam.engines import registry
from streamsam.engines.verdicts import caution
from streamsam.errors import SettingsError
from streamsam.settings import Settings

if TYPE_CHECKING:
    from streamsam.speech.profiler import Reading

NAME = "streamsam-demo"
DRAWN = "Masking aims at a voice drawn at random, so a sure guess afterwards may describe only the draw."


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "demo",
        help="hear each preset on a bundled sample",
        description="Write a web page on which you can hear a bundled sample through each preset. "
        "The masking flags apply to one preset, whose result is also saved as a sound file.",
    )
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE", help=f"the sound file (default: {NAME}.wav)")
    add(
        "--page", type=Path, metavar="FILE", help="the page (default: beside the sound file, ending in .html)"
    )
    add("--open", action="store_true", help="show the page in your browser")
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    import webbrowser

    from streamsam.demo.page import demo_page
    from streamsam.demo.versions import versions
    from streamsam.dsp.samples import SPEECH_RATE
    from streamsam.files.api import mask_file
    from streamsam.media.decode import read_mono
    from streamsam.runtime.sample import SAMPLE, read_sample
    from streamsam.speech.profiler import Profiler

    settings = Settings(seed=0).chosen(**masking_options(args))  # the demo shows the same to everyone
    out, page = _targets(args.out, args.page)
    preset = registry.get(settings.preset)
    profiler = Profiler(settings.model if "steps" in preset.options else None)  # the one that PGD misleads
    print("Masking a synthesised voice with each preset...", file=sys.stderr)
    with drafting(page, overwrite=False) as draft:
        mask_file(SAMPLE, out, **settings.used_options())
        masked = read_mono(out)
        draft.write_text(demo_page(versions(settings, masked), profiler), encoding="utf-8")
    before, after = (profiler.read([sound], SPEECH_RATE) or {} for sound in (read_sample(), masked))
    print(f"\nWhat our own profiler, a small classifier, guesses with the {preset.name} preset:")
    _print_guesses(before, after, preset.hidden(settings))
    print(f"\nOriginal: {SAMPLE}\nMasked:   {out}\nTo hear every preset, open {page}", flush=True)
    notes = [
        DRAWN if settings.goal == "neutral" and "seed" in preset.options else None,
        OWN_GUESS,
        caution(settings),
    ]
    print("", *filter(None, notes), sep="\n", file=sys.stderr)
    if args.open:
        webbrowser.open(page.absolute().as_uri())


def _targets(out: Path | None, page: Path | None) -> tuple[Path, Path]:
    out = out or _free(Path(), NAME, ".wav")
    if out.suffix.lower() in (".html", ".htm"):
        raise SettingsError("--out names the sound file; name the page with --page")
    if page and page.resolve() == out.resolve():
        raise SettingsError("--out and --page name the same file")
    return out, page or _free(out.parent, out.stem, ".html")


def _free(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / (f"{stem}-{n}{suffix}" if n > 1 else f"{stem}{suffix}") for n in count(1))
    return next(path for path in paths if not path.exists())


def _print_guesses(before: "Reading", after: "Reading", hidden: tuple[str, ...]) -> None:
    from streamsam.speech.profiler import best_guess

    print(f"{'':18}{'before':20}after")
    for head, odds in before.items():
        name = f"{head} (hidden)" if head in hidden else head
        print(f"{name:18}{best_guess(odds):20}{best_guess(after[head]) if after else 'silence'}")
