"""`streamsam gui`: the window."""

import argparse
import os
import sys

from streamsam.cli.options import Commands
from streamsam.errors import StreamSamError, require_extra

QT_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def register(commands: Commands) -> None:
    parser = commands.add_parser("gui", help="open the window", description="Open the StreamSAM window.")
    parser.add_argument(
        "--tray", action="store_true", help="start masking, and stay in the tray, as at login"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    require_extra("gui", "PyQt6")
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):  # Qt would abort
        raise StreamSamError("there is no display for a window. In a terminal, use: streamsam live")
    try:
        from streamsam_gui.app import main
    except ImportError as error:
        raise StreamSamError(
            f"Qt cannot load ({error}). On Debian or Ubuntu, run: sudo apt-get install {QT_PACKAGES}"
        ) from error
    return main(in_tray=args.tray)
