"""The session, when its engine or its devices fail or change."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from streamsam.calibration import Calibration
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.audio.engine_updater import build_engine
from streamsam.live.audio.outlet import FADE, FULL
from streamsam.live.control.config import Config
from streamsam.live.control.report import summarise
from streamsam.live.control.status import State
from streamsam.live.devices import system as devices
from streamsam.live.devices.system import DEVICE_RATE
from tests.live.fakes import HEADSET, MIC, FakeEngine, FakePlayback, steady
from tests.live.rig import TOY, fault_name, status_when, strongest_hz, voice
from tests.rigs.sound_server import wait_for
from tests.toy_preset import TOY_WARNING, toy_pitch_hz


def test_a_preset_from_one_file_works_in_a_call(system, start):
    client = start(Config(settings=TOY.changed(seed=7)), build=build_engine)
    assert strongest_hz(system.say(voice()[:DEVICE_RATE])) == pytest.approx(toy_pitch_hz(7), abs=5)
    assert client.update(seed=8).settings.hide == ("age", "identity")
    assert strongest_hz(system.say(4 * voice()[:DEVICE_RATE])) == pytest.approx(toy_pitch_hz(8), abs=5)
    assert client.status().warnings == (TOY_WARNING,)
    with pytest.raises(SettingsError, match="cannot hide 'height'"):
        client.update(hide=["height"])
    assert client.status().settings == TOY


def test_an_exception_gives_silence_even_in_bypass_and_is_logged_once(system, start, engines, caplog):
    client = start()
    engines[0].error = ZeroDivisionError("a stage broke")
    client.bypass(True)
    assert not system.say(steady(5), block=4800).any()
    fault = client.status().fault
    assert (fault.name, fault.message) == ("Masking failed", "ZeroDivisionError: a stage broke")
    client.bypass(False)
    engines[0].error = None
    assert system.say(steady(3), block=4800)[-1] < 0
    assert any("a stage broke" in warning for warning in client.status().warnings)
    (record,) = wait_for(lambda: caplog.records)
    assert record.threadName != "audio"
    assert "Traceback" in caplog.text and "in process" in caplog.text


def test_too_little_cpu_means_less_work_and_then_silence(system, start, engines):
    client = start()
    vars(engines[0]).update(sheds=True, load=0.9, shed_to_load=0.3)
    assert system.say(steady(1.5), block=2400)[-1] < 0
    assert any("processor is busy" in warning for warning in client.status().warnings)
    engines[0].shed_to_load = 1.2
    assert system.say(steady(1.5), block=2400)[-1] == 0
    assert fault_name(client.status()) == "Overloaded"


def test_another_engine_gets_the_same_voice_and_what_was_learned(system, start, engines):
    client, learned = start(), Calibration(123.0, (0.0,) * 64)
    engines[0].learned = lambda: learned
    client.update(hide=["age"])
    assert len(engines) == 1
    status = client.update(preset="strong")
    assert (status.settings.preset, status.calibrated) == ("strong", False)
    old, new = engines
    assert (old.closed, new.closed) == (True, False)
    assert new.settings.seed == old.settings.seed is not None
    assert new.settings.calibration == learned
    assert not client.update(calibration=learned).calibrated  # it shifts no pitch to hide age
    assert client.update(hide=["gender"]).calibrated
    assert not client.update(calibration=None).calibrated


def test_the_call_hears_silence_while_another_engine_loads_and_the_old_one_if_that_fails(system, start):
    release = threading.Event()

    def build(settings):
        if settings.preset == "toy":
            return FakeEngine(settings, system.clock)
        release.wait(60)
        raise StreamSamError("the model is missing")

    client = start(build=build)
    system.say(steady(0.3))
    with ThreadPoolExecutor() as pool:
        change = pool.submit(client.update, preset="strong")
        status_when(lambda status: status.state == State.STARTING)
        client.bypass(True)
        heard = system.say(steady(0.3))
        client.bypass(False)
        release.set()
    assert not heard[FADE:].any()
    assert str(change.exception()) == "the model is missing"
    assert system.say(steady(0.3))[-1] < 0
    assert client.status().settings == TOY


def test_an_unplugged_microphone_is_waited_for_and_never_replaced(system, start):
    client = start()
    system.change(microphones=(HEADSET,))
    assert fault_name(client.status()) == "No microphone"
    assert (system.capturing, system.capture.closed) == ("mic", True)
    system.change(microphones=(HEADSET, MIC))
    assert system.say(steady(0.3))[-1] < 0
    assert (system.capturing, client.status().fault) == ("mic", None)


def test_a_remembered_microphone_may_be_absent_but_a_named_one_may_not(system, start):
    assert fault_name(start(Config(settings=TOY, microphone="usb")).status()) == "No microphone"
    with pytest.raises(StreamSamError, match=r"(?s)no microphone is named 'usb'.*headset"):
        start(microphone="usb")


def test_with_no_listener_it_lets_go_of_the_microphone_and_keeps_the_speaker(system, start, engines):
    client = start()
    engines[0].reset = lambda: pytest.fail("the speaker was forgotten")
    system.say(steady(0.3, 0.8))
    system.change(listeners=())
    assert client.status().idle and system.capture.closed
    system.change(listeners=("Zoom",))
    assert -0.1 <= system.say(steady(0.3, 0.2)).min() < 0  # and nothing of the earlier call comes out


@pytest.mark.parametrize(("platform", "cause"), [("darwin", "Privacy & Security"), ("linux", "muted")])
def test_digital_silence_is_reported_with_its_likely_causes(system, start, monkeypatch, platform, cause):
    client = start()
    monkeypatch.setattr(devices, "sys", type("sys", (), {"platform": platform}))
    system.say(steady(2.1, 0), block=4800)
    summary = summarise(client.status())
    assert (summary.tone, summary.title) == ("warning", "Masking, but the microphone is silent")
    assert "digital silence" in summary.warnings[0] and cause in summary.warnings[0]
    system.say(steady(0.1, 3e-5))  # the last bit of a 16-bit converter
    system.say(steady(5, 0), block=4800)  # a pause on a microphone with a gate
    assert summarise(client.status()).tone == "good"
    system.say(steady(4, 0), block=4800)
    assert client.status().silent_input


def test_an_output_that_takes_no_sound_is_reported_for_as_long_as_that_lasts(system, start, monkeypatch):
    client = start()
    with monkeypatch.context() as patch:
        patch.setattr(FakePlayback, "queued", lambda self: FULL)
        system.say(steady(2.1), block=4800)
        assert "takes no sound" in summarise(client.status()).warnings[0]
    system.say(steady(0.1))
    assert summarise(client.status()).tone == "good"


def test_a_stall_is_skipped_and_counted_as_is_sound_that_the_device_lost(system, start):
    client = start()
    system.say(steady(2), block=2400)
    assert client.status().dropouts == 0
    assert len(system.say(steady(0.5), block=DEVICE_RATE)) == DEVICE_RATE // 100
    assert client.status().dropouts == 1
    system.say(steady(2), block=2400)
    system.capture.glitches += 1
    system.say(steady(0.1))
    assert client.status().dropouts == 2


def test_sound_that_keeps_breaking_up_keeps_being_counted(system, start):
    client = start()
    system.say(steady(0.1))
    for _ in range(6):
        system.capture.glitches += 1
        system.say(steady(1), block=2400)
    assert client.status().dropouts == 2


def test_wild_samples_from_the_microphone_do_no_harm(system, start):
    client = start()
    said = steady(0.5)
    said[[5, 900, 2000]] = np.nan, np.inf, -np.inf
    assert np.isfinite(system.say(said)).all()
    assert client.status().state == State.MASKING


def test_monitoring_plays_the_masked_voice_and_never_the_raw_one(system, start):
    client = start()
    client.set_monitoring(True)
    client.bypass(True)
    assert system.say(steady(0.3))[-1] > 0
    monitored = system.take("speakers")
    assert monitored.max() <= 0 and monitored[-1] < 0
    client.mute()
    system.say(steady(0.3))
    assert not system.take("speakers").any()
