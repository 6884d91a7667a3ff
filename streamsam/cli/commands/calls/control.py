"""The commands that talk to a running engine. They load little, so that they suit hotkeys."""

from __future__ import annotations

import argparse
import json
import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from streamsam.cli.options import Commands, add_masking_options, masking_options
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.settings import SECRET_OPTIONS, Settings

if TYPE_CHECKING:
    from streamsam.live.control.client import Client
    from streamsam.live.control.config import Config


def register(commands: Commands) -> None:
    parser = commands.add_parser("status", help="say what the call hears, and who listens")
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    parser.set_defaults(run=status)

    parser = commands.add_parser("mute", help="send silence to the call")
    parser.add_argument("switch", nargs="?", choices=("on", "off", "toggle"), default="on")
    parser.add_argument("--finish", action="store_true", help="still send what you have already said")
    parser.add_argument(
        "--for",
        dest="lease_s",
        type=float,
        metavar="SECONDS",
        help="with off: mute again after this time, unless the command is repeated (for push-to-talk)",
    )
    parser.add_argument(
        "--mixer", action="store_true", help="with off: undo a mute in the system's mixer too"
    )
    parser.set_defaults(run=mute)

    parser = commands.add_parser("bypass", help="send your RAW voice to the call; never remembered")
    parser.add_argument("switch", choices=("on", "off"))
    parser.set_defaults(run=bypass)

    parser = commands.add_parser("set", help="change the live settings, now and for later starts")
    add = parser.add_argument
    add("--input", metavar="NAME", help="a microphone from `streamsam devices`")
    start = parser.add_mutually_exclusive_group().add_argument
    start(
        "--profile",
        metavar="NAME",
        help="start from this profile of the settings file; its voice lasts this run",
    )
    start("--reset", action="store_true", help="start from the default masking settings")
    add("--monitor", action=argparse.BooleanOptionalAction, help="hear the masked voice; not remembered")
    add(
        "--echo-cancel", action=argparse.BooleanOptionalAction, help="cancel the echo of loudspeakers (Linux)"
    )
    add("--start-muted", action=argparse.BooleanOptionalAction, help="always start muted")
    add("--guard", action=argparse.BooleanOptionalAction, help="keep apps off the real microphones (Linux)")
    add_masking_options(parser)
    parser.set_defaults(run=change)

    commands.add_parser("stop", help="end live masking").set_defaults(run=stop)

    parser = commands.add_parser("guard", help="see and change which apps may hear a real microphone")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    for action, text in {
        "allow": "let an app hear your RAW voice; remembered",
        "forbid": "guard it again",
    }.items():
        actions.add_parser(action, help=text).add_argument("app", help="as `streamsam status` names it")
    end = actions.add_parser("end", help="end a guard that holds after a crash or a stop")
    end.add_argument("--force", action="store_true", help="even if an app then gets the real microphone")
    parser.set_defaults(run=guard)

    parser = commands.add_parser("cleanup", help="remove a virtual microphone that was left behind")
    parser.add_argument("--force", action="store_true", help="even if an app then gets the real microphone")
    parser.set_defaults(run=cleanup)


def status(args: argparse.Namespace) -> None:
    from streamsam.live.control import report
    from streamsam.live.control.client import Client, NotRunning
    from streamsam.live.control.guarding import guard_report

    try:
        now = Client().status()
    except NotRunning as error:
        if (left := guard_report()).lingers:
            raise StreamSamError("\n".join([str(error), *report.lone_guard_lines(left)])) from None
        raise
    lines = [*report.notices(now), report.figures(now), *(f"> {phrase}" for phrase in now.phrases)]
    print(json.dumps(now.to_json()) if args.json else "\n".join(lines))


def mute(args: argparse.Namespace) -> None:
    from streamsam.live.control.client import Client
    from streamsam.live.control.report import state_lines

    on = {"on": True, "off": False, "toggle": None}[args.switch]
    if args.lease_s is not None and on is not False:
        raise SettingsError("--for goes with `mute off` only")
    if args.mixer:
        if on is not False:
            raise SettingsError("--mixer goes with `mute off` only")
        Client().unmute_mixer()
    now = Client().mute(on, finish=args.finish) if args.lease_s is None else Client().talk(args.lease_s)
    print(*state_lines(now), sep="\n")


def bypass(args: argparse.Namespace) -> None:
    from streamsam.live.control.client import Client
    from streamsam.live.control.report import state_lines

    print(*state_lines(Client().bypass(args.switch == "on")), sep="\n")


def stop(args: argparse.Namespace) -> None:
    from streamsam.live.control.client import Client
    from streamsam.live.control.guarding import guard_report, stop_guard
    from streamsam.live.control.report import farewell

    if not Client().running() and guard_report().lingers:
        print(farewell(None, stop_guard()))
        return
    last = Client().stop()
    left = guard_report()
    print(farewell(last, left if left.lingers else replace(left, calls=last.listeners or ())))


def change(args: argparse.Namespace) -> None:
    from streamsam.live.control import report, voices
    from streamsam.live.control.client import Client
    from streamsam.live.control.config import edit_config, load_config
    from streamsam.live.control.guarding import set_guard

    load_config()  # a broken file is reported before anything changes
    client, flags = Client(), masking_options(args)
    given = {"echo_cancel": args.echo_cancel, "start_muted": args.start_muted, "guard": args.guard}
    remembered: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    passing = [f"--{name}" for name in (*SECRET_OPTIONS, "monitor") if getattr(args, name) is not None]
    masks = bool(flags.keys() - SECRET_OPTIONS) or args.reset or args.profile is not None
    if not (masks or remembered or passing) and args.input is None:
        raise SettingsError("nothing to set; see streamsam set --help")
    running = client.running()
    if passing and not running:
        raise StreamSamError(f"{passing[0]} is not remembered, and StreamSAM is not running")
    if args.input is not None:
        from streamsam.live.devices.connect import open_system

        with open_system() as system:
            remembered["microphone"] = system.survey().microphone(args.input).name
    notes = [*map(_not_remembered, passing)]

    def edit(config: Config) -> Config:
        """Another `set` waits for this, so both the call and the file end up with both changes."""
        settings = _change_masking(args, config, client if running else None, notes)
        return replace(config, settings=settings if masks else config.settings, **remembered)

    edit_config(edit) if masks or remembered else edit(load_config())
    if args.guard is not None:
        set_guard(args.guard)
    if args.profile is not None:
        notes.append(_profile_note(args.profile, voices.load_voices().usual, running=running))
    if not running:
        print("Remembered for the next start.", *notes, sep="\n")
        return
    if args.input is not None:
        client.set_microphone(remembered["microphone"])
    if args.echo_cancel is not None:
        client.set_echo_cancel(args.echo_cancel)
    if args.monitor is not None:
        client.set_monitoring(args.monitor)
    print(*report.notices(client.status()), *notes, sep="\n")


def _change_masking(
    args: argparse.Namespace, config: Config, client: Client | None, notes: list[str]
) -> Settings:
    """Apply the masking flags to the running call, and return the settings to remember."""
    from streamsam.live.control import voices
    from streamsam.live.control.config import with_changes, with_flags

    flags, stored = masking_options(args), voices.load_voices()
    start = Settings() if args.reset else None if args.profile is None else config.profile(args.profile)
    status = client.status() if client else None
    voice = status.voice if status and not start else stored.chosen(args.profile)
    with_flags(start or (status.settings if status else config.settings), flags)
    # A named voice has its own pitch and timbre.
    own = {name: flags[name] for name in voices.ADJUSTMENTS if name in flags and voice and args.seed is None}
    kept = {name: value for name, value in flags.items() if name not in (*SECRET_OPTIONS, *own)}
    running = status.settings.preset if status else config.settings.preset
    if kept and not start and "preset" not in flags and running != config.settings.preset:
        kept = {}  # under the remembered preset they would mean something else, and might hide less
        notes.append(
            f"This is not remembered, since later starts use {config.settings.preset} and not {running}. "
            f"To remember both, add: --preset {running}"
        )
    settings = with_changes(start or config.settings, kept)
    if start or kept:
        registry.get(settings.preset).check(settings)  # never remember what the next start would refuse
    if client and start:
        client.update(**with_changes(start, flags).public_options() | flags, named_voice=voice)
    elif client and flags:
        client.update(**flags)
    if voice and own:
        voices.adjust_voice(voice, **own)
        notes.append(f"The voice {voice} keeps this {' and '.join(own)}.")
    return settings


def _profile_note(profile: str, usual: str | None, *, running: bool) -> str:
    """Remembering the profile's voice would link ordinary calls to those made with it."""
    later = f"the usual voice, {usual}" if usual else "a new voice"
    return (
        f"The profile's voice is not remembered{': it holds until StreamSAM stops' * running}. Later starts "
        f"have {later}, unless you run: streamsam live --profile {shlex.quote(profile)}"
    )


def _not_remembered(flag: str) -> str:
    instead = {
        "--seed": " To keep this voice, run: streamsam voices keep NAME",
        "--calibration": " To store a calibration, run: streamsam calibrate",
    }
    return f"{flag} is not remembered: it holds until StreamSAM stops.{instead.get(flag, '')}"


def guard(args: argparse.Namespace) -> None:
    from streamsam.live.control import guarding, report
    from streamsam.live.control.client import Client
    from streamsam.live.routing.records import same_app

    client = Client()
    if args.action == "end":
        if client.running():
            raise StreamSamError(
                "StreamSAM is running. End it with `streamsam stop`, or go on unguarded with "
                "`streamsam set --no-guard`"
            )
        lingered = guarding.guard_report().lingers
        guarding.end_guard(force=args.force)
        print("The guard has ended, and apps get the real microphone." if lingered else "No guard was on.")
        return
    if args.action == "forbid" and not any(same_app(x, args.app) for x in guarding.guard_report().allowed):
        raise SettingsError(f"{args.app!r} is not allowed; `streamsam guard` lists the apps that are")
    if args.action:
        guarding.allow_app(args.app, allowed=args.action == "allow")
    now = guarding.guard_report()
    if client.running():
        now = (status := client.status()).guard
        lines = [*report.guard_lines(now), *report.state_lines(status)[1:]]
    else:
        lines = report.lone_guard_lines(now)
    recording = sorted({*now.calls, *now.exposed})
    if args.action == "allow" and recording and not any(same_app(app, args.app) for app in recording):
        lines.append(f"No app named {args.app!r} records now. Those that do: {', '.join(recording)}.")
    print(*lines, sep="\n")


def cleanup(args: argparse.Namespace) -> None:
    from streamsam.live.control.guarding import end_guard

    found = end_guard(force=args.force)
    print(f"Removed: {', '.join(found)}." if found else "Nothing was left.")
