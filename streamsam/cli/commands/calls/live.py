"""`streamsam live`: mask the microphone until stopped."""

from __future__ import annotations

import argparse
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.engines import registry
from streamsam.errors import SettingsError
from streamsam.settings import Settings

if TYPE_CHECKING:
    from streamsam.live.control.status import Status
    from streamsam.live.session import LiveSession

TICKS_PER_REPORT = 3


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "live",
        help="mask the microphone for a call",
        description="Mask the microphone until Ctrl-C or `streamsam stop`. Flags hold for this run; "
        "`streamsam set` changes the settings that are remembered.",
    )
    add = parser.add_argument
    add("--input", metavar="NAME", help="a microphone from `streamsam devices` (default: the system's)")
    add("--output", metavar="NAME", help="play to this device (default: the virtual microphone)")
    add("--profile", metavar="NAME", help="start from this profile of the settings file")
    add("--monitor", action="store_true", help="also play the masked voice to you; wear headphones")
    add(
        "--echo-cancel", action=argparse.BooleanOptionalAction, help="cancel the echo of loudspeakers (Linux)"
    )
    add(
        "--guard",
        action=argparse.BooleanOptionalAction,
        help="keep apps off the real microphones (Linux; default: on)",
    )
    add("--named-voice", metavar="NAME", help="a voice from `streamsam voices` (default: the chosen one)")
    add(
        "--muted",
        action=argparse.BooleanOptionalAction,
        help="start muted (default: only if you were muted when it last stopped, or have set --start-muted)",
    )
    add_masking_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from streamsam.live.control import report
    from streamsam.live.control.config import load_config
    from streamsam.live.session import LiveSession

    config = load_config()
    settings = config.settings if args.profile is None else config.profile(args.profile)
    config = replace(
        config,
        settings=_settings(settings, args),
        guard=config.guard if args.guard is None else args.guard,
        output=config.output if args.output is None else args.output,
        echo_cancel=config.echo_cancel if args.echo_cancel is None else args.echo_cancel,
    )
    sys.setswitchinterval(0.001)  # the audio thread gets the interpreter back within this time
    session = LiveSession(config, microphone=args.input, monitoring=args.monitor, muted=args.muted)
    try:
        with session:
            status = _attend(session)
    except Exception:
        if session.left.lingers:  # apps are left on a silent microphone
            _tell(*report.lone_guard_lines(session.left))
        raise
    _tell(report.farewell(status, session.left))


def _attend(session: LiveSession) -> Status:
    """Run the session and print what changes, until it is stopped. Returns its last status."""
    import gc

    from streamsam.live.control import report

    if session.status().muted:
        _tell("It has started muted. To be heard, run: streamsam mute off")
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and (name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN):
            signal.signal(getattr(signal, name), lambda *_: session.stop())
    gc.freeze()  # a full collection over the libraries' objects would stall the audio
    shown: list[str] = []
    phrases: tuple[str, ...] = ()
    while not session.stopping:
        status = session.status()
        lines = report.notices(status)
        _tell(*(line for line in lines if line not in shown))
        if sys.stderr.isatty():  # words never go into a log
            _tell(*(f"> {phrase}" for phrase in report.new_phrases(phrases, status.phrases)))
        shown, phrases = lines, status.phrases
        for _ in range(TICKS_PER_REPORT):
            if not session.stopping:
                session.tick()
    return session.status()


def _settings(remembered: Settings, args: argparse.Namespace) -> Settings:
    """With the voice, whose own pitch and timbre give way to typed ones."""
    from streamsam.live.control import voices
    from streamsam.live.control.config import with_flags

    flags = masking_options(args)
    if args.named_voice is not None and args.seed is not None:
        raise SettingsError("--named-voice and --seed both choose the voice; give only one")
    if args.seed is None:
        name = voices.load_voices().chosen(args.profile) if args.named_voice is None else args.named_voice
        remembered = voices.with_voice(remembered, name)
    settings = with_flags(remembered, flags)
    if args.named_voice is not None and not registry.get(settings.preset).draws_voice:
        raise SettingsError(f"the {settings.preset} preset has no use for --named-voice; leave it out")
    return voices.with_own_adjustments(settings)


def _tell(*lines: str) -> None:
    with suppress(OSError):  # a closed terminal must not end the call
        for line in lines:
            print(line, file=sys.stderr, flush=True)
