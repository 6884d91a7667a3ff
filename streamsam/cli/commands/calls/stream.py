"""`streamsam stream`: masks raw PCM from standard input to standard output."""

import argparse
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.errors import SettingsError
from streamsam.settings import Settings

READ_BYTES = 65_536  # at most; a read returns whatever has arrived
FORMATS = ("s16le", "f32le", "mulaw", "alaw")  # those of dsp/pcm.py, which would load NumPy for every command


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "stream",
        help="mask raw audio in a pipe, between two other programs",
        description="Mask raw, interleaved PCM from standard input to standard output. Each block is written "
        "as soon as it is read. The sound lags by the preset's delay, so the output is that much longer.",
    )
    add = parser.add_argument
    add("--rate", type=int, required=True, metavar="HZ", help="the sample rate, from 8000 to 192000")
    add("--format", required=True, choices=FORMATS, help="16-bit integers, 32-bit floats, or G.711")
    add(
        "--channels",
        type=int,
        default=1,
        metavar="N",
        help="how many are interleaved (default: 1). They hold one person, and get one voice",
    )
    add("--people", choices=["channels"], help="each channel is another person or call, in its own voice")
    add(
        "--flush",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="at the end, write the sound that the delay held back (the default), or cut it off, "
        "so that as many bytes come out as went in",
    )
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from streamsam.engines.verdicts import caution
    from streamsam.pcm_stream import PcmStream

    if any(end is None or end.isatty() for end in (sys.stdin, sys.stdout)):
        raise SettingsError("stream goes between two programs: RECORDER | streamsam stream ... | PLAYER")
    settings = Settings().chosen(**masking_options(args))
    stream = PcmStream(settings, args.rate, args.format, args.channels, separate=args.people is not None)
    said: set[str] = set()
    _say_once(filter(None, [caution(settings)]), said)
    if args.channels > 2 and args.people is None:
        _say_once(["The channels are taken for one person. If each is a call, add --people channels."], said)
    with _interrupt_ends_input():
        while data := os.read(sys.stdin.fileno(), READ_BYTES):
            _write(stream.process(data))
            _say_once(stream.warnings, said)
        _write(stream.finish(flush=args.flush))
        _say_once(stream.warnings, said)


@contextmanager
def _interrupt_ends_input() -> Iterator[None]:
    """Ctrl-C is how a recording in a pipe usually ends, so the first one waits for the last of the sound."""

    def end_input(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # a job in the background
        yield
        return
    signal.signal(signal.SIGINT, end_input)
    try:
        yield
    finally:
        interrupted = signal.signal(signal.SIGINT, signal.default_int_handler) is not end_input
    if interrupted:
        raise KeyboardInterrupt


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _say_once(messages: Iterable[str], said: set[str]) -> None:
    for message in messages:
        if not any(message in earlier for earlier in said):  # the first note may hold a warning
            said.add(message)
            print(message, file=sys.stderr, flush=True)
