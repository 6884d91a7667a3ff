"""`streamsam turns`: who speaks when."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from streamsam.cli.options import Commands
from streamsam.cli.people import PEOPLE, PEOPLE_HELP
from streamsam.drafts import drafting
from streamsam.errors import FileError, SettingsError
from streamsam.settings import Settings


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "turns",
        help="propose who speaks when in a recording",
        description="Propose who speaks when. People are numbered in the order in which they first speak. "
        "`streamsam mask --turns FILE --only N` leaves raw only the turns that you have confirmed.",
    )
    add = parser.add_argument
    add("source", metavar="IN", help="an audio or video file")
    add("--out", type=Path, metavar="FILE", help="save the proposals: .rttm, or .txt for Audacity's labels")
    add(
        "--page",
        type=Path,
        metavar="FILE.html",
        help="write a page on which to hear the people and confirm their turns; it holds the raw sound",
    )
    add("--people", default="auto", metavar=PEOPLE, help=f"{PEOPLE_HELP} (default: auto)")
    add("--overwrite", action="store_true", help="replace the files that it writes")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from streamsam.files.interview.choices import Choices
    from streamsam.files.interview.passes import Passes
    from streamsam.files.interview.turns.confirm_page import confirming_page
    from streamsam.files.interview.turns.introductions import hear_samples, introductions
    from streamsam.files.interview.turns.people import find_people
    from streamsam.files.interview.turns.turn_files import format_turns, is_rttm
    from streamsam.files.interview.words.hearing import can_hear, hear_words

    rttm = args.out is not None and is_rttm(args.out)
    for flag, path in ("--out", args.out), ("--page", args.page):
        if path and path.resolve() == Path(args.source).resolve():
            raise SettingsError(f"{flag} is the recording itself; choose another name")
    if args.page and args.page.suffix.lower() not in (".html", ".htm"):
        raise SettingsError(f"cannot write a page to {args.page}; end the name in .html")
    choices, settings = Choices.of(args.people), Settings()
    with ExitStack() as stack:
        out = args.out and stack.enter_context(drafting(args.out, overwrite=args.overwrite))
        page = args.page and stack.enter_context(drafting(args.page, overwrite=args.overwrite, mode=0o600))
        recording, has_words = Passes(args.source, mono_tracks=choices.by_track), can_hear(settings)
        with recording.reporting(True, 1 + bool(page and has_words)):
            turns = find_people(recording, choices).turns
            if not turns:
                raise FileError(args.source, "no speech was found in it")
            words = []
            if has_words:
                words = hear_words(recording, settings) if page else hear_samples(recording, turns, settings)
        if out:
            out.write_text(format_turns(turns, rttm=rttm, recording=recording), encoding="utf-8")
        if page:
            people = str(choices.people) if choices.by_channel else None
            page.write_text(confirming_page(recording, turns, words, people=people), encoding="utf-8")
    print(*introductions(turns, words), sep="\n")
    if not has_words:
        print('To see the words too: pip install ".[respeak]" && streamsam download')
    print("These turns are proposals. None stays raw until you have listened to it and confirmed it.")
    if args.page:
        print(f"Open {args.page} in a browser to do so. It holds the raw sound, so delete it afterwards.")
    else:
        print("Add --page confirm.html for a page that plays each person, and then each turn to keep.")
