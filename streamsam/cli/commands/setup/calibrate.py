"""`streamsam calibrate`: learn a speaker ahead of time, so that masking is right from the first syllable."""

import argparse
import sys
from pathlib import Path

from streamsam.calibration import Calibration
from streamsam.cli.options import Commands
from streamsam.engines import registry
from streamsam.errors import StreamSamError

SECONDS = 8


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "calibrate",
        help="learn your usual pitch and timbre; no audio is kept",
        description=f"Listen to the microphone for {SECONDS} seconds, or read a recording, and store what "
        "masking needs to know of the speaker. `streamsam live` then starts from it.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("recording", nargs="?", metavar="RECORDING", help="use this in place of a microphone")
    source.add_argument("--input", metavar="NAME", help="a microphone from `streamsam devices`")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write it here instead, for --calibration")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from streamsam.live.audio.trial import TOO_LITTLE_SPEECH
    from streamsam.live.control.client import Client
    from streamsam.live.control.config import load_config, store_calibration
    from streamsam.live.control.paths import calibration_file

    if args.save and args.save.exists():
        try:
            Calibration.load(args.save)
        except StreamSamError:
            raise StreamSamError(
                f"{args.save} exists and is not a calibration; choose another name"
            ) from None
    calibration = _from_microphone(args.input) if args.recording is None else _from_file(args.recording)
    if calibration is None:
        raise StreamSamError(TOO_LITTLE_SPEECH)
    if args.save:
        calibration.save(args.save)
    else:
        store_calibration(calibration)
        client = Client()
        settings = client.status().settings if (running := client.running()) else load_config().settings
        if not registry.get(settings.preset).uses_calibration(settings):
            print(f"Note: {settings.preset} needs no calibration with your settings.", file=sys.stderr)
        elif running:
            client.update(calibration=calibration)
    print(f"Calibration stored in {args.save or calibration_file()}")


def _from_file(path: str) -> Calibration | None:
    from streamsam.dsp.samples import SPEECH_RATE
    from streamsam.media.decode import open_audio
    from streamsam.speech.speaker import calibrate

    with open_audio(path) as audio:
        return calibrate(audio.mono_blocks(SPEECH_RATE), SPEECH_RATE)


def _from_microphone(name: str | None) -> Calibration | None:
    from streamsam.live.devices.system import DEVICE_RATE
    from streamsam.live.microphone import record
    from streamsam.speech.speaker import calibrate

    return calibrate([record(name, SECONDS)], DEVICE_RATE)
