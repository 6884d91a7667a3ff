"""`streamsam mask`: a file, a pipe or a folder."""

import argparse
import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.cli.people import add_people_options
from streamsam.engines import registry
from streamsam.engines.abilities import TakesTranscripts
from streamsam.engines.verdicts import caution
from streamsam.errors import SettingsError, StreamSamError
from streamsam.settings import Settings

FOLDER_FLAGS = ("speakers", "rename", "keep_labels", "format", "jobs", "cluster")
FILE_FLAGS = (
    "transcript",
    "save_transcript",
    "people",
    "turns",
    "only",
    "trust_turns",
    "bleep",
    "bleep_at",
    "language",
    "pseudonyms",
    "picture",
)
SKIPPED_SHOWN = 5
REMINDER_S = 1.0


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "mask",
        help="mask a recording, or a folder of them",
        description="Mask a recording, or a folder of them. The same command continues a stopped folder run.",
    )
    add = parser.add_argument
    add(
        "source",
        metavar="IN",
        help="an audio or video file, a folder, a Kaldi data folder, or - for standard input",
    )
    add("target", metavar="OUT", help="a file, whose extension picks the format; a folder; or - for WAV")
    add("--overwrite", action="store_true", help="replace what is at OUT; the input is never replaced")
    interview = parser.add_argument_group("an interview (one file)")
    add_people_options(
        interview, only_help="mask these people, and leave the confirmed turns of the others as recorded"
    )
    add = interview.add_argument
    add(
        "--trust-turns",
        action="store_true",
        default=None,
        help="with --only, leave turns raw that nobody has confirmed; some may be the masked person's",
    )
    add(
        "--named-voice",
        action="append",
        metavar="[PERSON=]NAME",
        help="a voice from `streamsam voices`, so that someone keeps it from one recording to the next",
    )
    add(
        "--bleep",
        action="append",
        metavar="WORDS",
        help='cover names with a tone, e.g. "Madge,Elm Street"; each must be found, unless it ends in ?',
    )
    add("--bleep-at", action="append", metavar="TIMES", help="cover a stretch with a tone, e.g. 1:02-1:04.5")
    add(
        "--picture",
        choices=("drop", "keep"),
        help="keep copies a video's picture, faces and all (default: drop)",
    )
    add = parser.add_argument_group("folders").add_argument
    add("--speakers", metavar="folder|CORPUS", help="one new voice for each speaker (default: for each file)")
    add("--rename", action="store_true", default=None, help="replace the paths, which often name speakers")
    add(
        "--keep-labels",
        action="append",
        metavar="A,B",
        help="copy these columns of a corpus although they tell what is hidden, such as gender or text; "
        "all keeps every column",
    )
    add("--format", metavar="EXT", help="write every file as this, e.g. flac (default: as it came)")
    add("--jobs", type=int, metavar="N", help="files masked at once, each on a core (default: 1)")
    add("--cluster", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    able = " or ".join(preset.name for preset in registry.presets() if isinstance(preset, TakesTranscripts))
    add = parser.add_argument_group("transcripts (one file)").add_argument
    add("--save-transcript", metavar="FILE", help="also write the unbleeped words: .srt, .vtt or .txt")
    add(
        "--pseudonym",
        action="append",
        dest="pseudonyms",
        metavar="2=NAME",
        help="what the transcript calls a person (default: Person 2)",
    )
    add("--language", metavar="CODE", help="of the recording, e.g. de, also for --bleep (default: as heard)")
    add("--transcript", metavar="FILE", help=f"with --preset {able}, speak the words in this file")
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from streamsam.files.api import mask_file
    from streamsam.files.engines import check_engine

    typed = masking_options(args)
    settings = Settings(**typed)
    if args.transcript is None:  # which needs no recogniser
        check_engine(settings)
    is_folder = args.source != "-" and Path(args.source).is_dir()
    _check_usage(args, is_folder)
    typed |= _named_voices(args, settings)
    if line := caution(settings):
        print(line, file=sys.stderr)
    if args.transcript is None and (reminder := registry.get(settings.preset).about.reminder):
        print(reminder, file=sys.stderr)
    options = {
        "overwrite": args.overwrite,
        "progress": True,
        **_given(args, FOLDER_FLAGS + FILE_FLAGS),
        **typed,
    }
    with _termination_as_ctrl_c():
        if is_folder:
            return _mask_folder(args.source, args.target, options)
        report = mask_file(args.source, args.target, **options)
    for line in report.lines():
        print(line, file=sys.stderr if args.target == "-" else sys.stdout)
    return 0


def _given(args: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _named_voices(args: argparse.Namespace, settings: Settings) -> dict[str, Any]:
    """What --named-voice means, as options of `mask_file`."""
    if not args.named_voice:
        return {}
    from streamsam.live.control.voices import load_voices, with_voice

    preset, stored = registry.get(settings.preset), load_voices()
    if "seed" not in preset.options:
        raise SettingsError(f"the {preset.name} preset draws no voice, so it has no use for --named-voice")
    voices: dict[str | None, dict[str, Any]] = {}
    for text in args.named_voice:
        person, _, name = (None, "", text) if stored.find(text) or "=" not in text else text.partition("=")
        if person in voices:
            raise SettingsError("--named-voice gives someone two voices; write each as PERSON=NAME")
        voice = with_voice(settings, name)
        voices[person] = {"seed": voice.seed, "pitch": voice.pitch, "timbre": voice.timbre}
    if list(voices) != [None] or _given(args, ("people", "turns", "only")):
        return {"voices": voices}
    if flags := list(_given(args, ("seed", "pitch", "timbre"))):
        raise SettingsError(f"--named-voice and --{flags[0]} both choose the voice; give only one")
    return voices[None]


def _check_usage(args: argparse.Namespace, is_folder: bool) -> None:
    if not (args.source and args.target):  # an unset shell variable, which would mean the current folder
        raise SettingsError("IN or OUT is an empty string")
    if is_folder and args.target == "-":
        raise SettingsError("a folder cannot go to standard output; name an output folder")
    if is_folder and (flags := list(_given(args, (*FILE_FLAGS, "named_voice")))):
        flag = flags[0].replace("_", "-").replace("pseudonyms", "pseudonym")
        raise SettingsError(f"--{flag} belongs to one recording, and {args.source} is a folder")
    if is_folder:
        return
    if args.source != "-" and not Path(args.source).exists():
        raise StreamSamError(f"{args.source} does not exist")
    if flags := list(_given(args, FOLDER_FLAGS)):
        raise SettingsError(f"--{flags[0].replace('_', '-')} is for folders, and {args.source} is not one")
    if args.target != "-" and Path(args.target).is_dir():
        raise SettingsError(
            f"{args.target} is a folder; name a file, such as {Path(args.target, 'masked.wav')}"
        )


def _mask_folder(source: str, target: str, options: dict[str, Any]) -> int:
    from streamsam.files.api import mask_folder

    try:
        report = mask_folder(source, target, **options)
    except KeyboardInterrupt:
        print("The same command continues this run.", file=sys.stderr)
        raise
    for name in report.skipped[:SKIPPED_SHOWN]:
        print(f"skipped {name}: not audio", file=sys.stderr)
    if len(report.skipped) > SKIPPED_SHOWN:
        print(f"skipped {len(report.skipped) - SKIPPED_SHOWN} more", file=sys.stderr)
    for name, reason in report.failed.items():
        print(f"failed {name}: {reason}", file=sys.stderr)
    print(
        f"{len(report.masked)} masked, {len(report.already_done)} already done, "
        f"{len(report.failed)} failed, {len(report.skipped)} skipped"
    )
    return 1 if report.failed else 0


@contextmanager
def _termination_as_ctrl_c() -> Iterator[None]:
    """So that `kill` and job schedulers leave no draft behind either."""
    reminders: list[Timer] = []

    def interrupt(number: int, frame: object) -> None:
        # PyAV now and then swallows the exception, so it is raised again until it gets through.
        reminders.append(Timer(REMINDER_S, interrupt_main, [signal.SIGTERM]))
        reminders[-1].start()
        if number == signal.SIGINT or sys.exception() is None:  # let a clean-up finish
            raise KeyboardInterrupt

    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for reminder in reminders:
            reminder.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)
