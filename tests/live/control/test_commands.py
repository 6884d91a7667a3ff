"""The commands around `streamsam live`."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from streamsam.calibration import Calibration
from streamsam.cli.commands.setup import calibrate
from streamsam.cli.main import main
from streamsam.engines import registry
from streamsam.engines.preset import EVERYTHING
from streamsam.errors import StreamSamError
from streamsam.live.control.client import Client, start_engine
from streamsam.live.control.config import Config, load_config, update_config
from streamsam.live.control.paths import calibration_file, config_file
from streamsam.live.control.status import State
from streamsam.live.control.voices import load_voices
from streamsam.live.devices.connect import open_system
from streamsam.settings import Settings
from tests import voices
from tests.live.fakes import steady
from tests.live.rig import PITCH_HZ, TOY, hears, marked, raw_ms, running, start_toy, status_when
from tests.rigs.sound_server import RATE, wait_for


@pytest.mark.parametrize("command", [["status"], ["mute"], ["bypass", "on"], ["stop"]])
def test_without_an_engine_commands_say_how_to_start_one(home, run, command):
    assert "streamsam live" in run(*command, status=1)


@pytest.mark.slow
def test_hotkey_commands_do_not_load_the_engine(home):
    code = "import sys; from streamsam.cli.main import main; main(['mute']); print('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_status_mute_bypass_and_stop(system, start, run):
    start()
    system.say(steady(0.1))
    text = run("status")
    assert all(part in text for part in ("Masking age, identity (toy)", "Zoom", "delay", "load", "dropouts"))
    assert run("mute") == "Muted. The call hears silence.\n"
    assert "Masking" in run("mute", "off", "--for", 0.2)
    system.say(steady(0.3))
    assert "Masking" in run("mute", "toggle")
    assert "goes with" in run("mute", "--for", 1, status=2)
    assert "RAW" in run("bypass", "on")
    status = json.loads(run("status", "--json"))
    assert (status["version"], status["state"], status["listeners"]) == (1, "bypassed", ["Zoom"])
    assert "stays, silent, for Zoom" in run("stop")
    assert not Client().running()
    assert not config_file().exists()


def test_every_command_tells_of_an_app_on_the_real_microphone(system, start, run):
    start()
    system.change(listeners=(), raw_listeners=("Meet",))
    for command in (["status"], ["mute"], ["mute", "off"], ["bypass", "off"], ["set", "--seed", 1], ["stop"]):
        printed = run(*command)
        assert "Meet records a real microphone" in printed
        assert "call hears" not in printed and "No app" not in printed


def test_set_says_what_it_does_not_remember(start, engines, run):
    start()
    assert "--seed is not remembered" in run("set", "--seed", 5)
    assert engines[0].settings.seed == 5
    assert not config_file().exists()
    run("set", "--start-muted")
    assert load_config().start_muted


def test_a_profiles_voice_never_becomes_the_usual_one(start, run):
    update_config(settings=TOY, profiles={"Tip line": TOY, "Other": TOY})
    for arguments in (["keep", "Work"], ["keep", "Source", "--profile", "Tip line"]):
        run("voices", "new", arguments[1])
        run("voices", *arguments)
    assert "usual voice, Work, unless" in run("set", "--profile", "Tip line")
    client = start(voice="Work")
    for flags, voice in [(["--profile", "Tip line"], "Source"), (["--profile", "Other"], None)]:
        run("set", *flags)
        assert (client.status().voice, load_voices().usual) == (voice, "Work")
    run("set", "--reset")
    assert client.status().voice == "Work"


def test_pitch_reaches_the_call_and_stays_with_the_named_voice_or_else_in_the_file(start, run):
    client = start(Config())
    run("set", "--pitch", 2)
    assert client.status().settings.pitch == load_config().settings.pitch == 2
    run("voices", "keep", "Work")
    assert "The voice Work keeps this timbre" in run("set", "--timbre", 0.5)
    assert load_config().settings.timbre is None
    settings = start(load_config(), voice="Work").status().settings
    assert (settings.pitch, settings.timbre) == (2, 0.5)


def test_options_for_a_preset_that_runs_only_now_are_not_remembered_for_another(start, run):
    client = start(Config(settings=Settings(preset="strong")))
    assert "add: --preset strong" in run("set", "--hide", "age", "--steps", 2)
    assert client.status().settings == Settings(preset="strong", hide=["age"], steps=2)
    assert load_config().settings == Settings()


def test_a_running_call_takes_the_default_of_a_new_preset(start, run):
    client = start(Config(settings=Settings(preset="strong", hide=["gender"])))
    run("set", "--preset", "toy")
    assert client.status().settings.hide == load_config().settings.hide == ("age", "identity")


def test_set_changes_the_call_and_the_next_start(one_server, run):
    one_server.plug("headset")
    light = Settings(preset="subtle", hide=["accent"])
    with running(update_config(settings=Settings(preset="strong"), profiles={"Light": light})) as client:
        run("set", "--as", "age=old", "--input", "headset", "--seed", 5)
        status = status_when(lambda status: status.microphone.name == "headset")
        assert status.settings == load_config().settings == Settings(preset="strong", goal={"age": "old"})
        run("set", "--profile", "Light", "--steps", 1)
        assert client.status().settings == Settings(preset="subtle", hide=["accent"], steps=1)
        run("voices", "keep", "Work")
        before = config_file().read_text()
        assert "identity" in run("set", "--hide", "identity", status=2)
        assert "headset" in run("set", "--input", "head", "--steps", 2, status=1)
        assert (config_file().read_text(), client.status().steps) == (before, 1)
    start_toy(one_server, "--hide", "identity", "--muted")
    status = client.status()
    assert status.settings == Settings(preset="toy", hide=["identity"])
    assert (status.microphone.name, status.voice, status.muted) == ("headset", "Work", True)
    assert config_file().read_text() == before


def test_the_recommended_preset_is_one_command_away_and_stays(one_server, run):
    server, best = one_server, registry.recommended().name
    server.plug("headset")
    server.speak(marked(speech := voices.sample(RATE)), "headset")
    server.start_live("--preset", "strong", "--input", "headset", "--seed", "1")
    call = server.record("streamsam")
    wait_for(lambda: f"streamsam set --preset {best}" in server.live_log.read_text(), "the advice")
    printed = run("set", "--preset", best)
    assert f"identity ({best})" in printed and "set --preset" not in printed
    hears(call, lambda sound: sound.std() > 0.2 * speech.std(), 1.0)
    assert Client().status().delay_ms > 100
    assert raw_ms(call.since()) == 0
    assert load_config().settings == Settings(preset=best)


def test_with_no_flags_it_hides_everything_and_guards_the_microphone(one_server):
    one_server.start_live()
    status = Client().status()
    assert (status.settings.preset, status.settings.hide, status.guard.state) == ("revoice", EVERYTHING, "on")


def test_an_engine_starts_in_the_background_or_says_why_not(one_server):
    with open_system() as system:
        assert [(device.name, device.default) for device in system.survey().microphones] == [("mic", True)]
    config_file().parent.mkdir(parents=True)
    config_file().write_text("version = 9")
    with pytest.raises(StreamSamError, match="its version is 9"):
        start_engine()
    config_file().unlink()
    status = start_engine(muted=True).status()
    assert status.state == State.MUTED
    assert start_engine().status().pid == status.pid
    Client().stop()
    assert not Client().running()


def test_set_without_an_engine_remembers_only_what_can_start(home, run):
    assert "Remembered" in run("set", "--preset", "none", "--noise", "adaptive", "--latency", "low")
    assert "cannot hide 'height'" in run("set", "--preset", "strong", "--hide", "height", status=2)
    assert "nothing to set" in run("set", status=2)
    assert "not remembered" in run("set", "--seed", 1, status=1)
    assert load_config().settings == Settings(preset="none", noise="adaptive", latency="low")
    run("set", "--reset", "--hide", "age")
    assert load_config().settings == Settings(hide=["age"])


def test_a_broken_settings_file_stops_live_and_set(home, run):
    config_file().parent.mkdir(parents=True)
    config_file().write_text("version = 1\n[masking]\nhid = ['age']\n")
    for command in (["live"], ["set", "--steps", 1]):
        assert "unknown key 'hid'" in run(*command, status=1)


def test_devices_lists_real_microphones_only(server, run):
    with running():
        microphones, outputs = run("devices").split("Outputs")
    assert microphones.splitlines()[1:] == ["* mic"]
    assert "* speakers" in outputs
    assert "streamsam" not in outputs


def test_doctor_checks_each_part_and_says_how_to_mend_it(one_server, capsys):
    def findings():
        status = main(["doctor"])
        lines = [
            line
            for line in capsys.readouterr().out.splitlines()
            if line[:4].strip() in ("ok", "note", "FAIL")
        ]
        assert status == any(line.startswith("FAIL") for line in lines)
        return {line[6:18].strip(): line for line in lines}

    found = findings()
    assert all(found[part].startswith("ok") for part in ("settings", "sound", "microphone", "models"))
    assert "of one core" in found["speed"]
    assert not found["CUDA"].startswith("FAIL")
    one_server.halt()
    update_config(settings=Settings(model="nowhere"))
    calibration_file().write_text("{}")
    found = findings()
    assert all(found[part].startswith("FAIL") for part in ("sound", "models", "calibration"))
    assert "streamsam calibrate" in found["calibration"]
    assert "apt-get install" in found["sound"]


@pytest.mark.slow
def test_calibrate_from_a_recording(home, run, tmp_path):
    soundfile.write(speech := tmp_path / "me.wav", voices.vowels(3.0, pitch_hz=210), 16000)
    soundfile.write(silence := tmp_path / "quiet.wav", np.zeros(16000), 16000)
    assert "too little speech" in run("calibrate", silence, status=1)
    assert "not a calibration" in run("calibrate", speech, "--save", silence, status=1)
    run("calibrate", speech, "--save", tmp_path / "me.json")
    assert not calibration_file().exists()
    run("calibrate", speech)
    assert Calibration.load(calibration_file()) == Calibration.load(tmp_path / "me.json")
    assert Calibration.load(calibration_file()).pitch_hz == pytest.approx(210, rel=0.1)


def test_calibrate_from_the_microphone_reaches_the_call(one_server, run, monkeypatch):
    monkeypatch.setattr(calibrate, "SECONDS", 2)
    strong = Config(settings=Settings(preset="strong"))
    with running(strong) as client:
        run("calibrate")
        assert client.status().calibrated
    assert Calibration.load(calibration_file()).pitch_hz == pytest.approx(PITCH_HZ, rel=0.1)
    with running(strong) as client:
        assert client.status().calibrated
        assert not client.update(preset="toy").calibrated
