"""`streamsam voices`: named voices, so that people hear the same person in every call."""

import argparse
from contextlib import suppress

from streamsam.cli.options import Commands
from streamsam.engines import registry
from streamsam.errors import SettingsError, StreamSamError
from streamsam.settings import Settings

TRY_SECONDS = 5
NEW_EACH_TIME = "Each start draws a new voice. Your words, accent and rhythm can still link your calls."


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "voices",
        help="make, try and keep named voices",
        description="Without a named voice, every start of `streamsam live` draws a new one. With one, "
        "people hear the same person each time, and can tell that those calls belong together.",
    )
    parser.set_defaults(run=show)
    actions = parser.add_subparsers(title="actions", metavar="ACTION")
    actions.add_parser("list", help="list the voices (the default)").set_defaults(run=show)

    action = actions.add_parser("new", help="draw a new voice, and store it")
    action.add_argument("name", nargs="?", metavar="NAME", help='(default: "Voice 1", "Voice 2" and so on)')
    _add_adjustments(action)
    action.set_defaults(run=new)

    action = actions.add_parser("adjust", help="change a voice's pitch or timbre; 0 gives the drawn one back")
    action.add_argument("name", metavar="NAME")
    _add_adjustments(action)
    action.set_defaults(run=adjust)

    action = actions.add_parser("try", help=f"talk for {TRY_SECONDS} seconds, and hear that in each voice")
    add = action.add_argument
    add("names", nargs="*", metavar="NAME", help="(default: all stored voices)")
    add("--preset", action="append", metavar="NAME", help="use this preset; repeat it to compare several")
    add("--profile", metavar="NAME", help="use the settings of this profile")
    add("--input", metavar="NAME", help="a microphone from `streamsam devices`")
    add("--output", metavar="NAME", help="where to play it (default: the system's output)")
    action.set_defaults(run=try_out)

    action = actions.add_parser(
        "keep",
        help="use a voice in your calls from now on",
        description="NAME is a stored voice, or a new name for the voice that the running call hears.",
    )
    which = action.add_mutually_exclusive_group(required=True).add_argument
    which("name", nargs="?", metavar="NAME")
    which("--none", action="store_true", help="go back to a new voice at each start")
    action.add_argument("--profile", metavar="NAME", help="only for this profile, from its next use")
    action.set_defaults(run=keep)

    action = actions.add_parser("rename", help="give a voice another name")
    action.add_argument("name", metavar="NAME")
    action.add_argument("new_name", metavar="NEW_NAME")
    action.set_defaults(run=rename)

    action = actions.add_parser("delete", help="forget a voice; it cannot be brought back")
    action.add_argument("name", metavar="NAME")
    action.set_defaults(run=delete)


def _add_adjustments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pitch", type=float, metavar="SEMITONES", help="from -6 to 6")
    parser.add_argument("--timbre", type=float, metavar="X", help="from -1 (dark) to 1 (bright)")


def show(args: argparse.Namespace) -> None:
    from streamsam.live.control.voices import load_voices

    voices = load_voices()
    for name in voices.seeds:
        uses = ["your usual voice"] if name == voices.usual else []
        uses += [f"profile {profile}" for profile, used in voices.profiles.items() if used == name]
        uses += [f"{key} {value:+g}" for key, value in voices.adjustments.get(name, {}).items()]
        print(f"{name}  ({', '.join(uses)})" if uses else name)
    if not voices.seeds:
        print("There are no named voices. Make one with: streamsam voices new")
    if voices.usual is None:
        print(NEW_EACH_TIME)


def new(args: argparse.Namespace) -> None:
    from streamsam.live.control.voices import add_voice

    print(f"Stored {add_voice(args.name, pitch=args.pitch, timbre=args.timbre)!r}.")
    print("Hear it with `streamsam voices try`, and choose it with `streamsam voices keep NAME`.")


def adjust(args: argparse.Namespace) -> None:
    from streamsam.live.control.client import Client
    from streamsam.live.control.voices import adjust_voice, load_voices

    if args.pitch is None and args.timbre is None:
        raise SettingsError("nothing to adjust; give --pitch or --timbre")
    name, client = load_voices().named(args.name), Client()
    adjust_voice(name, args.pitch, args.timbre)
    if client.running() and client.status().voice == name:
        client.update(named_voice=name)
    print(f"Adjusted {name!r}. Hear it with `streamsam voices try`.")


def try_out(args: argparse.Namespace) -> None:
    from streamsam.live.audio.trial import Player, preview
    from streamsam.live.control.config import load_config, with_changes
    from streamsam.live.control.voices import load_voices, with_voice
    from streamsam.live.devices.connect import open_system
    from streamsam.live.microphone import record

    voices, start = load_voices(), _settings_of_call(args.profile)
    names = [voices.named(name) for name in args.names] or list(voices.seeds)
    if not names:
        raise StreamSamError("there are no named voices; make one with: streamsam voices new")
    takes: list[tuple[str, Settings]] = []
    for settings in [with_changes(start, {"preset": name}) for name in args.preset or ()] or [start]:
        preset = registry.get(settings.preset)
        preset.check(settings)
        if preset.draws_voice:
            takes += [(f"{name} ({preset.name})", with_voice(settings, name)) for name in names]
        else:
            takes.append((f"{preset.name}, which sounds the same with every voice", settings))
    with open_system() as system:
        speakers, to_call = (survey := system.survey()).speakers(args.output), load_config().output
        if to_call is not None and to_call.casefold() in (
            speakers.name.casefold(),
            speakers.label.casefold(),
        ):
            raise StreamSamError(f"{speakers.label} leads to the call; choose another output")
        for app in survey.output_listeners:
            print(f"Warning: {app} records what is played, and will hear these voices.")
        raw = record(args.input, TRY_SECONDS)
        for label, settings in takes:
            sound = preview(raw, settings)
            print(f"Playing {label}.", flush=True)
            Player(sound, system.open_playback(speakers), masked=True).run()


def _settings_of_call(profile: str | None) -> Settings:
    from streamsam.live.control.client import Client, NotRunning
    from streamsam.live.control.config import load_config, with_stored_calibration

    settings = load_config().settings if profile is None else load_config().profile(profile)
    if profile is None:
        with suppress(NotRunning):
            settings = Client().status().settings
    return with_stored_calibration(settings)


def keep(args: argparse.Namespace) -> None:
    from streamsam.live.control.client import Client
    from streamsam.live.control.config import load_config
    from streamsam.live.control.voices import choose_voice, load_voices

    config, client, name = load_config(), Client(), args.name
    settings = config.settings if args.profile is None else config.profile(args.profile)
    if name is not None:
        stored = load_voices()
        if client.running() and not stored.find(name):
            name = client.keep_voice(name)
            print(f"Stored the voice of this call as {name!r}.")
        else:
            name = stored.named(name)
    choose_voice(name, args.profile)
    if args.profile is None and client.running():
        status = client.status()
        settings = status.settings
        if status.voice != name:
            client.update(named_voice=name)
    calls = "Your calls" if args.profile is None else f"Calls with the profile {args.profile!r}"
    if name is None:
        print(NEW_EACH_TIME)
        return
    print(f"{calls} now use {name!r}. Listeners can tell that these calls come from the same person.")
    if not registry.get(settings.preset).draws_voice:
        print(f"Note: the {settings.preset} preset sounds the same with every voice.")


def rename(args: argparse.Namespace) -> None:
    from streamsam.live.control.voices import rename_voice

    print(f"Renamed to {rename_voice(args.name, args.new_name)!r}.")


def delete(args: argparse.Namespace) -> None:
    from streamsam.live.control.voices import delete_voice

    delete_voice(args.name)
    print("Deleted. Wherever it was chosen, the next start draws a new voice.")
