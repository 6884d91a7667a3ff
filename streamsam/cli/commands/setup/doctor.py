"""`streamsam doctor`: what works on this machine, and how to mend the rest."""

import argparse

from streamsam.cli.options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("doctor", help="check the sound system, the models, CUDA and the speed")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from streamsam.live.doctor import examine

    failed = False
    for finding in examine():
        print(f"{finding.grade:<5} {finding.subject:<12} {finding.text}", flush=True)
        failed |= finding.grade == "FAIL"
    return int(failed)
