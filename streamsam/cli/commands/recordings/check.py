"""`streamsam check`: can anyone in a masked recording still be recognised?"""

import argparse
import json

from streamsam.cli.options import Commands
from streamsam.cli.people import add_people_options


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="test whether anyone in a masked recording can still be recognised",
        description="Test whether a speaker verifier links each masked voice to the original, and search "
        "every track for raw sound. The exit status is 1 if anyone is recognisable, if sound is raw outside "
        "confirmed turns, if tags remain, or if a part cannot be checked. Passing is evidence, not proof.",
    )
    add = parser.add_argument
    add("original", metavar="ORIGINAL", help="the recording before masking")
    add("masked", metavar="MASKED", help="the masked recording, which may be shifted or cut")
    add("--json", action="store_true", help="print the result as JSON")
    add("--picture-watched", action="store_true", help="you saw that the picture gives nobody away")
    people = parser.add_argument_group("people (by default they are found and counted)")
    add_people_options(
        people, only_help="these people must be masked; the confirmed turns of others may be raw"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from streamsam.files.api import check_file

    options = {name: getattr(args, name) for name in ("people", "turns", "only", "picture_watched")}
    report = check_file(args.original, args.masked, progress=True, **options)
    print(json.dumps(report.to_json(), indent=1) if args.json else "\n".join(report.lines()))
    return 0 if report.passed else 1
