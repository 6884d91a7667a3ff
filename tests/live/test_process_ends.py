"""The engine's process quits, is killed, stalls or rests, on real PulseAudio and real PipeWire."""

import signal

import numpy as np
import psutil
import pytest

from streamsam.cli.main import main
from streamsam.live.audio.outlet import FULL
from streamsam.live.control.client import Client
from streamsam.live.control.status import State
from tests.live.rig import (
    hears,
    is_masked,
    is_silent,
    ours,
    raw_ms,
    recording,
    running,
    start_toy,
    status_when,
    voice,
)
from tests.rigs.sound_server import wait_for


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL], ids=["quits", "is killed"])
def test_after_the_engine_apps_hear_silence_and_stay_until_the_next_start_takes_over(server, end):
    engine = start_toy(server, "--echo-cancel", "--no-guard")  # the canceller holds the microphone on its own
    call = server.record("streamsam", app="Zoom")
    hears(call, is_masked)
    helpers = psutil.Process(engine.pid).children(recursive=True)
    device = {index for index, line in ours(server).items() if "echo" not in line}
    engine.send_signal(end)
    engine.wait(30)
    wait_for(lambda: not recording(server, "mic"), "the microphone to be released")
    hears(call, is_silent)
    assert is_silent(call.next(0.5))
    assert call.source() == "streamsam"
    if end == signal.SIGINT:
        assert engine.returncode == 0
        assert "stays, silent, for Zoom" in server.live_log.read_text()

    call.stop()
    server.unplug()
    server.make_default("source", "streamsam")
    call = server.record("streamsam", app="Next call")  # left alone, it would follow the default
    call.next(0.5)
    server.plug()
    server.make_default("source", "mic")
    call.next(0.3)
    assert call.source() == "streamsam"
    assert is_silent(call.since())

    with running():
        hears(call, is_masked)
        assert (call.source(), set(ours(server)), raw_ms(call.since())) == ("streamsam", device, 0)
        assert sum(map(alive, helpers)) == 1  # the same watchdog serves


def test_quitting_with_no_listener_leaves_nothing(server):
    before = server.names(), server.names("sinks")
    engine = start_toy(server, "--echo-cancel")
    helpers = psutil.Process(engine.pid).children()
    assert "streamsam" in server.names()
    engine.terminate()
    assert engine.wait(30) == 0
    assert not ours(server)
    wait_for(lambda: (server.names(), server.names("sinks")) == before, "the devices to go")
    assert not any(map(alive, helpers))
    assert not Client().running()


def test_cleanup_removes_leftovers_but_not_under_a_call(server, capsys):
    engine = start_toy(server)
    assert main(["cleanup"]) == 1
    assert "already running" in capsys.readouterr().err
    (watchdog,) = psutil.Process(engine.pid).children()
    call = server.record("streamsam", app="Zoom")
    engine.kill()
    engine.wait()
    assert main(["cleanup"]) == 1
    assert "Zoom still records" in capsys.readouterr().err
    assert call.source() == "streamsam"
    call.stop()
    wait_for(lambda: not recording(server, "streamsam"))
    assert main(["cleanup"]) == 0
    assert not ours(server)
    assert main(["cleanup"]) == 0
    assert capsys.readouterr().out.endswith("Nothing was left.\n")
    wait_for(lambda: not alive(watchdog), "the watchdog to end")


def test_what_was_said_during_a_stall_is_skipped_and_not_sent_late(quiet_server):
    server = quiet_server
    engine = psutil.Process(start_toy(server).pid)
    call, witness = server.record("streamsam"), server.record_raw()
    status_when(lambda status: not status.idle)
    call.next(0.3)
    engine.suspend()
    server.speak(voice(), loop=False).wait(30)
    hears(witness, is_silent)
    assert raw_ms(witness.since()) > 1500
    engine.resume()
    status_when(lambda status: status.dropouts)
    call.next(1.0)
    assert np.count_nonzero(np.abs(call.since()) > 1e-3) < FULL
    server.speak(voice())
    hears(call, is_masked)


def test_with_no_listener_it_rests_and_lets_go_of_the_microphone(one_server):
    server = one_server
    start_toy(server)
    call = server.record("streamsam")
    hears(call, is_masked)
    call.stop()
    assert status_when(lambda status: status.idle).state == State.MASKING
    wait_for(lambda: not recording(server, "mic"), "the microphone to be released")
    hears(server.record("streamsam"), is_masked)


def test_wrong_starts_are_refused_with_the_candidates(one_server, capsys):
    server = one_server

    def refusal(*flags):
        assert main(["live", *flags]) == 1
        return capsys.readouterr().err

    message = refusal("--input", "mike")
    assert "no microphone is named 'mike'" in message
    assert "* mic" in message
    assert "* speakers" in refusal("--output", "speeker")
    assert not ours(server)

    engine = start_toy(server)
    call = server.record("streamsam")
    assert "already running" in refusal()
    hears(call, is_masked)
    engine.kill()  # the virtual microphone stays
    engine.wait()
    for name in ("streamsam", "StreamSAM Microphone"):
        message = refusal("--input", name)
        assert "own output" in message
        assert "* mic" in message
    assert call.source() == "streamsam"
