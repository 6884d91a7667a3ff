"""While StreamSAM is on, no app hears the real microphone: on real PulseAudio and real PipeWire."""

import json
import signal
import time
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from streamsam.live.control.client import Client
from streamsam.live.control.config import load_config
from streamsam.live.control.guarding import guard_report
from streamsam.live.control.report import summarise
from streamsam.live.devices.connect import open_server
from streamsam.live.routing.records import GuardState
from tests.live.rig import (
    TOY,
    UNGUARDED,
    hears,
    is_masked,
    is_raw,
    is_silent,
    needs,
    ours,
    raw_ms,
    recording,
    running,
    start_toy,
    status_when,
    voice,
)
from tests.rigs.sound_server import FixedRecorder, wait_for

on_pipewire = pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
on_pulseaudio = pytest.mark.parametrize("quiet_server", [needs("pulse")], indirect=True)


def default(server):
    return server.pactl("get-default-source", check=False)


def default_becomes(server, name):
    wait_for(lambda: default(server) == name, f"{name} to be the default")


def test_apps_get_the_masked_voice_however_they_ask_until_the_call_after_a_stop_has_ended(server, run):
    server.plug("other")
    server.speak(voice(), "other")
    early = server.record("other", app="Early")
    desktop = server.record("speakers.monitor", app="OBS")
    with running() as client:
        assert default(server) == "streamsam"
        plain, naming = server.record(None, app="Plain"), server.ask_for("mic", app="Naming")
        for app in (early, plain, naming):
            hears(app, is_masked)
        assert raw_ms(plain.since()) == 0
        assert desktop.source() == "speakers.monitor"

        server.pactl("set-default-source", "other")  # as a desktop does for a new headset
        server.move("Plain", "mic")
        default_becomes(server, "streamsam")
        # Until the next survey, the status rightly names Plain as having heard the real microphone.
        status = status_when(lambda now: "Plain" in now.guard.moved and not now.raw_listeners)
        assert (status.guard.moved, plain.source()) == (("Early", "Naming", "Plain"), "streamsam")
        assert (status.guard.state, status.microphone.name) == ("on", "mic")
        assert client.set_microphone(None).microphone.name == "other"
        assert "stays, silent, for Early, Naming, Plain" in run("stop")

    assert (guard_report().state, default(server)) == (GuardState.UNTIL_CALL_ENDS, "streamsam")
    hears(naming, is_silent)
    for app in (early, plain, naming):
        app.stop()
    again = server.ask_for("other", app="Naming")  # as on unmuting
    wait_for(lambda: again.source() == "streamsam")
    hears(again, is_silent)
    again.stop()
    wait_for(lambda: not ours(server), "the virtual microphone to go")
    default_becomes(server, "other")
    hears(server.record("mic"), is_raw)


def test_an_app_that_cannot_be_moved_is_muted_and_named_and_not_muted_afterwards(server):
    with running() as client, FixedRecorder("mic", "Stubborn") as app:
        status = status_when(lambda status: status.guard.muted and not status.raw_listeners)
        assert status.guard.muted == ("Stubborn",)
        assert any("Stubborn" in warning for warning in summarise(status).warnings)
        hears(call := server.record("streamsam"), is_masked)  # so the microphone runs
        server.pactl("set-source-output-mute", client_stream(server, "Stubborn"), 0)
        wait_for(lambda: all(x.mute for x in recording(server, "mic") if is_of(x, "Stubborn")))
        hears(app, is_silent)
        assert is_silent(app.next(0.3))
        assert client.status().raw_listeners == ()
        call.stop()
        client.stop()
        assert guard_report().calls == ("Stubborn",)
    wait_for(lambda: not guard_report().lingers, "the guard to end")
    with FixedRecorder("mic", "Stubborn") as app:
        hears(app, is_raw)


def is_of(stream, app):
    return stream.proplist.get("application.name") == app


def client_stream(server, app):
    return next(stream.index for stream in recording(server, "mic") if is_of(stream, app))


def test_an_allowed_app_gets_the_real_microphone_and_that_is_remembered_and_shown(server, run):
    with running() as client:
        named, call = server.ask_for("mic", app="Dictation"), server.record(None, app="Zoom")
        hears(named, is_masked)
        assert "Allowed to hear your raw voice: dictation." in run("guard", "allow", "dictation")
        hears(named, is_raw)
        status = status_when(lambda status: status.guard.exposed == status.raw_listeners == ("Dictation",))
        assert summarise(status).tone == "danger"
        assert "Those that do: Dictation, Zoom" in run("guard", "allow", "Zom")
        run("guard", "forbid", "Zom")
        assert "not allowed" in run("guard", "forbid", "Zom", status=2)
        hears(call, is_masked)
        assert (raw_ms(call.since()), client.status().guard.allowed) == (0, ("dictation",))
        call.stop()
    assert "dictation" in run("guard")
    default_becomes(server, "mic")

    with running(replace(load_config(), settings=TOY)):  # it was recording the default as the guard began
        wait_for(lambda: named.source() == "mic")
        hears(named, is_raw)
        by_choice = server.record("streamsam", app="Dictation")
        hears(by_choice, is_masked)
        assert "dictation" in json.loads(run("status", "--json"))["guard"]["allowed"]
        run("guard", "forbid", "Dictation")
        hears(named, is_masked)
        assert raw_ms(by_choice.since()) == 0
    assert load_config().allowed_apps == ()


def test_the_guard_can_be_off_and_be_switched_in_a_call(one_server, run):
    server = one_server
    with running(UNGUARDED):
        app = server.record("mic", app="Zoom")
        status = status_when(lambda status: status.raw_listeners == ("Zoom",))
        assert (default(server), status.guard.state) == ("mic", "off")
        assert "Zoom records a real microphone" in run("status")
        assert "guard is on" in run("set", "--guard")
        hears(app, is_masked)
        assert "guard is off" in run("set", "--no-guard")
        assert (default(server), app.source(), load_config().guard) == ("mic", "streamsam", False)
        hears(server.record("mic"), is_raw)


def test_after_a_crash_and_a_restart_of_the_server_it_holds_until_the_user_ends_it(server, run):
    engine = start_toy(server)
    (watchdog,) = psutil.Process(engine.pid).children()
    watchdog.kill()  # the session starts another
    wait_for(lambda: any(child != watchdog for child in psutil.Process(engine.pid).children()))
    status_when(lambda status: status.guard.state == GuardState.ON)
    engine.send_signal(signal.SIGKILL)
    wait_for(lambda: guard_report().state == GuardState.HOLDING)
    assert "streamsam guard end" in run("status", status=1)
    assert "cannot hide" in run("live", "--hide", "height", status=2)

    server.halt()
    server.start()
    server.speak(voice())
    default_becomes(server, "streamsam")
    app = server.ask_for("mic", app="Zoom")
    wait_for(lambda: app.source() == "streamsam")
    hears(app, is_silent)
    assert "Zoom still records" in run("guard", "end", status=1)
    assert guard_report().state == GuardState.HOLDING
    assert "has ended" in run("guard", "end", "--force")
    default_becomes(server, "mic")
    hears(app, is_raw)
    assert not ours(server)


@on_pulseaudio
def test_a_guard_that_was_killed_says_so_and_can_still_be_ended(server, run):
    engine = psutil.Process(start_toy(server).pid)
    for process in [engine, *engine.children()]:
        process.kill()
    wait_for(lambda: guard_report().state == GuardState.LAPSED and not Client().running())
    assert "was killed" in run("guard")
    run("stop")
    assert (default(server), guard_report().state) == ("mic", GuardState.OFF)
    hears(server.record("mic"), is_raw)


def test_a_chain_that_feeds_us_is_left_alone_and_apps_on_it_are_moved(server):
    """As NoiseTorch builds it, but with a loopback that follows the default."""
    server.pactl("load-module", "module-null-sink", "sink_name=chain", "channel_map=mono", "norewinds=1")
    wait_for(lambda: "chain.monitor" in server.names())
    server.pactl("load-module", "module-loopback", "sink=chain", "latency_msec=30")
    server.pactl("load-module", "module-remap-source", "source_name=clean", "master=chain.monitor")
    wait_for(lambda: "clean" in server.names() and recording(server, "mic"))
    with running(microphone="clean"):
        apps = [server.ask_for(source, app=source) for source in ("clean", "mic", "chain.monitor")]
        for app in apps[:2]:
            hears(app, is_masked)
        guard = status_when(lambda status: len(status.guard.calls) == 3 and not status.raw_listeners).guard
        assert sorted(guard.moved + guard.muted) == ["chain.monitor", "clean", "mic"]
        assert len(recording(server, "mic")) == len(guard.feeders) == 1
        assert raw_ms(apps[2].next(0.2)) == 0


@on_pipewire
def test_easyeffects_keeps_the_default_that_it_filters_and_is_not_fought_over_a_stream(server):
    server.plug_card("easyeffects_source")
    with running(microphone="easyeffects_source"):
        app = server.record(None, app="Zoom")
        hears(app, is_masked)
        assert default(server) == "mic"

        def stays_muted_after_another_move():
            server.move("Zoom", "mic")
            app.next(0.3)  # a slow move back mutes it too, for a moment
            silent = is_silent(app.next(0.3))
            return (silent, app.source(), guard_report().muted) == (True, "mic", ("Zoom",))

        wait_for(stays_muted_after_another_move, "the guard to stop moving it back")


def test_where_the_server_allows_it_not_one_raw_sample_gets_out(server):
    with open_server() as system:
        if system.name.startswith("PipeWire 0."):
            pytest.skip("WirePlumber 0.4 cannot stop a link beforehand")
    server.plug_card()
    engine = start_toy(server, "--input", "card")
    if server.kind == "pipewire":
        hears(server.record("streamsam"), is_masked)
    (watchdog,) = psutil.Process(engine.pid).children()
    watchdog.suspend()  # as on a machine that is too busy to run it
    try:
        app = server.ask_for("card", app="Zoom")
        wait_for(app.source)
        time.sleep(0.3)
    finally:
        with suppress(psutil.NoSuchProcess):
            watchdog.resume()
    hears(app, is_masked)
    assert raw_ms(app.since()) == 0


def test_a_mute_in_the_mixer_is_noticed_and_can_be_undone(server, run):
    with running():
        call = server.record("streamsam")
        for command in (["set-source-mute", "streamsam", 1], ["set-source-volume", "streamsam", 0]):
            server.pactl(*command)
            status = status_when(lambda status: status.mixer_muted)
            assert "muted in the system's mixer" in summarise(status).title
            assert "mute off --mixer" in run("mute", "off")
            run("mute", "off", "--mixer")
            status_when(lambda status: not status.mixer_muted)
            hears(call, is_masked)
        server.pactl("set-source-mute", "mic", 1)
        status_when(lambda status: any(line.startswith("mic is muted") for line in status.warnings))
