"""The sound server's echo canceller. `benchmarks/mishaps.py` measures how much it removes."""

import threading

import numpy as np
import psutil
import pytest

from streamsam.live.control.config import Config
from streamsam.live.devices.pulse import pipewire_canceller
from streamsam.live.devices.pulse.echo_canceller import EchoCanceller
from streamsam.live.folders import runtime_folder
from tests.live.rig import (
    TOY,
    fault_name,
    hears,
    is_masked,
    is_raw,
    is_silent,
    needs,
    ours,
    raw_ms,
    recording,
    running,
    status_when,
    voice,
)
from tests.rigs.sound_server import wait_for


def test_the_canceller_hears_the_far_end_and_stands_ahead_of_the_masker(server):
    with running() as client:
        call, speakers = server.record("streamsam"), server.record("speakers.monitor")
        assert client.set_echo_cancel(True).echo_cancel
        weak = "PipeWire 0." in server.pactl("info")
        assert any("is weak" in warning for warning in client.status().warnings) == weak
        far_end = server.play(voice(), "streamsam_speakers")
        hears(speakers, is_raw)  # so it has passed through the canceller
        far_end.terminate()
        hears(call, is_masked)
        server.pactl("set-source-mute", "streamsam_echo", 1)
        hears(call, is_silent)  # so the masker hears the microphone in no other way
        assert raw_ms(call.since()) == 0


def test_the_canceller_never_carries_another_microphone(quiet_server):
    server = quiet_server
    server.plug("other")
    server.speak(voice(), "other")
    with running(Config(settings=TOY, echo_cancel=True), microphone="mic"):
        call = server.record("streamsam")
        status_when(lambda status: not status.idle)
        call.next(0.3)
        server.unplug()
        status_when(lambda status: fault_name(status) == "No microphone")
        wait_for(lambda: not recording(server, "other"), "the other microphone to be released")
        server.plug()
        status_when(lambda status: not status.fault and status.echo_cancel)
        call.next(1.0)
        assert np.abs(call.since()).max() < 0.005  # the canceller adds faint comfort noise
        server.speak(voice())
        hears(call, is_masked)


def test_echo_cancelling_outlasts_a_microphone_that_goes_just_after_a_survey(server, monkeypatch):
    def provide_too_late(*arguments):
        monkeypatch.setattr(EchoCanceller, "provide", provide)
        server.unplug()
        unplugged.set()
        return provide(*arguments)

    provide, unplugged = EchoCanceller.provide, threading.Event()
    with running(Config(settings=TOY, echo_cancel=True)) as client:
        call = server.record("streamsam")
        hears(call, is_masked)
        monkeypatch.setattr(EchoCanceller, "provide", provide_too_late)
        assert unplugged.wait(60)
        status = client.set_monitoring(False)  # answered once the routes are in order
        assert (fault_name(status), status.echo_cancel) == ("No microphone", True)
        server.plug()
        wait_for(lambda: recording(server, "streamsam_echo"), "the canceller to be used again")
        hears(call, is_masked)


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_a_canceller_that_crashes_is_started_again_and_the_call_stays(server):
    with running(Config(settings=TOY, echo_cancel=True)) as client:
        call = server.record("streamsam")
        hears(call, is_masked)
        assert len(ours(server)) == 1  # so nothing of it is in the server
        (first,) = cancellers()
        first.kill()
        wait_for(lambda: set(cancellers()) - {first}, "another canceller")
        status_when(lambda status: status.echo_cancel and not (status.fault or status.raw_listeners))
        hears(call, is_masked)
        client.set_echo_cancel(False)
        assert not cancellers()
    assert (call.source(), raw_ms(call.since())) == ("streamsam", 0)


@pytest.mark.parametrize("quiet_server", [needs("pipewire")], indirect=True)
def test_a_stuck_canceller_is_replaced_and_given_up_if_the_next_ones_stick_too(server, monkeypatch):
    started, stuck = [], [1]

    def configuration(microphone, speakers):
        """A canceller that records nothing gives zeros, as a stuck one does."""
        started.append(microphone)
        return working("deaf" if len(started) <= stuck[0] else microphone, speakers)

    working = pipewire_canceller._configuration
    monkeypatch.setattr(pipewire_canceller, "_configuration", configuration)
    server.plug("deaf")
    with running(Config(settings=TOY, echo_cancel=True), microphone="mic") as client:
        call = server.record("streamsam")
        hears(call, is_masked)
        assert len(started) >= 2
        assert client.status().echo_cancel

        stuck[0] = 99
        client.set_echo_cancel(False)
        client.set_echo_cancel(True)
        status = status_when(lambda status: any("passes no sound" in text for text in status.warnings))
        assert not status.echo_cancel
        hears(call, is_masked)
        assert raw_ms(call.since()) == 0


def cancellers():
    arguments = ["-c", str(runtime_folder() / "echo-canceller.conf")]
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if (process.info["cmdline"] or [])[1:] == arguments]
