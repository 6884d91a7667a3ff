"""The flags about people that `mask`, `turns` and `check` share."""

import argparse

PEOPLE = "N|auto|channels|tracks"
PEOPLE_HELP = "how many people speak; auto counts them; channels or tracks takes each of those for a person"


def add_people_options(group: argparse._ArgumentGroup, *, only_help: str) -> None:
    add = group.add_argument
    add("--people", metavar=PEOPLE, help=PEOPLE_HELP)
    add("--turns", metavar="FILE", help="who speaks when, as RTTM or Audacity labels (see `streamsam turns`)")
    add("--only", action="append", metavar="2,3", help=only_help)
