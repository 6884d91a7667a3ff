"""`streamsam devices`: the names that --input and --output take."""

import argparse

from streamsam.cli.options import Commands


def register(commands: Commands) -> None:
    commands.add_parser("devices", help="list microphones and outputs").set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from streamsam.live.devices.connect import open_system
    from streamsam.live.devices.system import describe

    with open_system() as system:
        survey = system.survey()
    groups = {"Microphones, for --input": survey.microphones}
    groups["Outputs, for --output"] = survey.outputs + survey.virtual_outputs
    for title, devices in groups.items():
        print(f"{title}:", *(map(describe, devices) if devices else ["  none"]), sep="\n")
    print(f"* is the default of {system.name}.")
