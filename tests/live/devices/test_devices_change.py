"""Devices and the server come and go in mid-call, on real PulseAudio and real PipeWire."""

import numpy as np
import pytest

from streamsam.live.control.config import Config
from streamsam.live.control.guarding import end_guard, guard_report
from streamsam.live.control.status import State
from streamsam.live.devices.connect import open_server
from streamsam.live.devices.pulse import virtual_microphone
from streamsam.live.devices.pulse.loopback import WatchedLoopback
from tests import voices
from tests.live.rig import (
    PITCH_HZ,
    TOY,
    UNGUARDED,
    fault_name,
    hears,
    is_masked,
    is_raw,
    is_silent,
    needs,
    ours,
    pitch_hz,
    raw_ms,
    recording,
    running,
    status_when,
    voice,
)
from tests.rigs.sound_server import RATE, wait_for


def add_microphone(server, name="other"):
    server.plug(name)
    server.speak(voice(), name)


def test_speech_comes_out_masked_and_the_pilot_tells_raw_from_masked(one_server):
    server = one_server
    server.start_live("--preset", "strong")
    hears(server.record_raw(), is_raw)
    call = server.record("streamsam")
    assert pitch_hz(hears(call, is_masked, 0.8)) > 1.2 * PITCH_HZ
    assert raw_ms(call.since()) == 0


def test_an_unplugged_microphone_gives_silence_until_it_is_back(server):
    add_microphone(server)
    with running():
        call, modules = server.record("streamsam"), ours(server)
        hears(call, is_masked)
        server.unplug()
        status_when(lambda status: fault_name(status) == "No microphone")
        hears(call, is_silent)
        assert is_silent(call.next(0.5))
        assert not recording(server, "other")
        server.plug()
        hears(call, is_masked)
        status_when(lambda status: status.state == State.MASKING and status.microphone.name == "mic")
        assert (call.source(), ours(server), raw_ms(call.since())) == ("streamsam", modules, 0)


def test_a_new_default_is_not_followed(quiet_server):
    server = quiet_server  # the chosen microphone is silent, and the other one is not
    add_microphone(server)
    with running(UNGUARDED) as client:
        call = server.record("streamsam")
        status_when(lambda status: not status.idle)
        for default in ("other", "streamsam"):
            server.make_default("source", default)
            call.next(0.4)
            assert is_silent(call.since())
            assert len(recording(server, "mic")) == 1
            assert client.status().microphone.name == "mic"
        client.set_microphone("other")
        hears(call, is_masked)


@pytest.mark.parametrize("default_at_first", ["mic", "streamsam"])
def test_a_call_stays_when_the_virtual_microphone_stops_being_the_default(server, default_at_first):
    """Left alone, both servers would move it along with the default."""
    with running(UNGUARDED) as client:
        server.make_default("source", default_at_first)
        call = server.record("streamsam")
        hears(call, is_masked)
        client.set_monitoring(False)  # answered once the routes are in order
        server.make_default("source", "streamsam")
        server.unplug()
        server.plug()
        server.make_default("source", "mic")
        hears(call, is_masked)
        assert client.status().warnings == ()
    server.make_default("source", "streamsam")  # and with the engine gone
    server.make_default("source", "mic")
    call.next(0.3)
    assert (call.source(), raw_ms(call.since())) == ("streamsam", 0)


def test_an_app_that_also_records_the_speakers_goes_on_doing_so(server):
    with running():
        desktop = server.record("speakers.monitor", app="OBS")
        hears(server.record("streamsam", app="OBS"), is_masked)
        assert desktop.source() == "speakers.monitor"


def test_unloaded_modules_are_rebuilt_with_a_warning_and_nothing_reaches_the_speakers(server):
    with running():
        room, call = server.record("speakers.monitor"), server.record("streamsam", app="Zoom")
        hears(call, is_masked)
        for index in ours(server):
            server.pactl("unload-module", index, check=False)
        status_when(lambda status: any("may have moved" in warning for warning in status.warnings))
        wait_for(lambda: call.source() == "streamsam", "the app to be brought back")
        hears(call, is_masked)
        assert server.names().count("streamsam") == 1
        room.next(0.2)
        assert is_silent(room.since())


def test_a_restarted_server_gets_the_device_back_with_a_warning(server):
    with running():
        hears(server.record("streamsam"), is_masked)
        server.halt()
        status_when(lambda status: fault_name(status) == "No sound server")
        server.start()
        room = server.record("speakers.monitor")
        server.speak(voice())
        status_when(lambda status: any("may have moved" in warning for warning in status.warnings))
        hears(server.record("streamsam"), is_masked)
        assert is_silent(room.since())


def test_a_chosen_output_that_goes_is_not_replaced_by_the_speakers(server):
    sink = server.pactl("load-module", "module-null-sink", "sink_name=cable", "norewinds=1")
    wait_for(lambda: "cable" in server.names("sinks"))
    with running(Config(settings=TOY, output="cable")):
        room = server.record("speakers.monitor")
        hears(cable := server.record("cable.monitor"), is_masked)
        cable.stop()
        server.pactl("unload-module", sink)
        status_when(lambda status: fault_name(status) == "No output")
        room.next(0.5)
        assert is_silent(room.since())
        assert not ours(server)


def test_any_rate_works_and_the_voice_is_heard_on_whichever_channel_it_is(quiet_server):
    server, speech = quiet_server, voices.vowels(2.0, pitch_hz=PITCH_HZ, sample_rate=RATE)
    microphones = [(8_000, [1]), (44_100, [1, -1]), (48_000, [0, 0, 1, 0])]

    def is_the_speech(sound):
        return abs(sound.std() / speech.std() - 1) < 0.4 and abs(pitch_hz(sound) / PITCH_HZ - 1) < 0.1

    with running() as client:
        client.bypass(True)  # so that the call gets just what the engine would
        call = server.record("streamsam")
        for index, (rate, gains) in enumerate(microphones):
            server.plug(name := f"usb{index}", rate=rate, channels=len(gains))
            client.set_microphone(name)
            hears(call, is_silent, 0.1)
            speaker = server.speak(np.outer(speech, gains), name)
            hears(call, is_the_speech, 0.4)
            speaker.terminate()


def test_an_app_on_the_real_microphone_is_named(server):
    with running(UNGUARDED):
        server.record("streamsam", app="Zoom")
        other = server.record("mic", app="Dictation")
        status = status_when(lambda status: status.raw_listeners and not status.idle)
        assert (status.listeners, status.raw_listeners) == (("Zoom",), ("Dictation",))
        assert any("Dictation" in warning and "raw voice" in warning for warning in status.warnings)
        other.stop()
        status_when(lambda status: not status.raw_listeners)


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_too_old_a_pipewire_is_refused_before_any_app_is_moved(server, monkeypatch, run):
    monkeypatch.setattr(virtual_microphone, "OLDEST_PIPEWIRE", (99, 0, 0))
    for command in (["live", "--preset", "toy"], ["doctor"]):
        assert "is too old for StreamSAM Microphone. Use PipeWire 99.0.0" in run(*command, status=1)
    assert (ours(server), recording(server, "mic"), server.pactl("get-default-source")) == ({}, [], "mic")
    assert guard_report().state == "off"


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_a_loopback_that_has_lost_its_buffers_is_restarted_under_the_call(server, monkeypatch):
    with open_server() as system:
        if system.pipewire_version > virtual_microphone.LAST_PIPEWIRE_WITH_LEAKY_LOOPBACK:
            pytest.skip("this PipeWire's loopback keeps its buffers")
    opened = []

    def watched(*arguments):
        opened.append(WatchedLoopback(*arguments))
        return opened[-1]

    def stalled_after_a_pause():
        """On PipeWire 0.3.65, about every third pause stalls it."""
        server.pactl("suspend-source", "streamsam", 1)
        server.pactl("suspend-source", "streamsam", 0)
        hears(call, is_masked)
        return any(loopback.stalled for loopback in opened)

    monkeypatch.setattr(virtual_microphone, "WatchedLoopback", watched)
    with running() as client:
        call = server.record("streamsam", app="Zoom")
        hears(call, is_masked)
        wait_for(stalled_after_a_pause, "the loopback to stall", timeout_s=120)
        hears(call, is_masked)
        assert (call.source(), client.status().listeners) == ("streamsam", ("Zoom",))
    assert raw_ms(call.since()) == 0


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_the_route_on_pipewire_can_fall_back_on_nothing(server):
    server.play(voice(), "speakers")  # a source that lost its feed would carry this
    with running():
        call = server.record("streamsam")
        hears(call, is_masked)
        assert len(ours(server)) == 1
        assert not recording(server, "streamsam_feed.monitor")  # so there is no link to lose
    hears(call, is_silent)
    assert (call.source(), raw_ms(call.since())) == ("streamsam", 0)
    end_guard(force=True)
    wait_for(lambda: not any("streamsam" in name for name in server.names()), "both ends to go")


def test_an_app_that_names_no_microphone_gets_ours_again_in_its_next_call(server):
    with running(UNGUARDED) as client:
        call = server.record("streamsam", app="Zoom")
        status_when(lambda status: status.listeners)
        client.set_monitoring(False)  # answered once the routes are in order
        call.next(0.2)
        call.stop()
        hears(server.record(None, app="Zoom"), is_masked)


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_smart_filters_on_the_microphone_and_the_speakers_are_no_fault(server):
    if "PipeWire 0." in server.pactl("info"):
        pytest.skip("smart filters need PipeWire 1 and WirePlumber 0.5")
    # WirePlumber filters no source that is a filter itself, as `mic` is.
    layout = "media.class=Audio/Source/Virtual sink_name=card channel_map=mono"
    card = server.pactl("load-module", "module-null-sink", layout)
    wait_for(lambda: not server.spawn(["pw-link", "mic_feed:monitor_MONO", "card:input_MONO"]).wait())
    for name, kind, target, ends in [
        ("denoised", "Source", "card", ("playback", "capture")),
        ("equalised", "Sink", "speakers", ("capture", "playback")),
    ]:
        smart = f"filter.smart=true filter.smart.target={{node.name={target}}}"
        device = f"--{ends[0]}-props=media.class=Audio/{kind} node.name={name} {smart}"
        server.spawn(["pw-loopback", "-c1", "-m[MONO]", device, f"--{ends[1]}-props=node.passive=true"])
    wait_for(lambda: {"denoised", "equalised.monitor"} <= set(server.names()))
    with running(microphone="card", monitoring=True) as client:
        call = server.record("streamsam")
        hears(call, is_masked)
        assert len(recording(server, "denoised")) == 1
        hears(server.record("equalised.monitor"), is_masked)
        assert (client.status().microphone.name, client.status().warnings) == ("card", ())
        server.pactl("unload-module", card)  # the filter may now be moved to `mic`
        status_when(lambda status: fault_name(status) == "No microphone")
        hears(call, is_silent)
