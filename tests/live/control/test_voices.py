"""Named voices: their file, their command, and what a call hears."""

import json
import shutil
import stat
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamsam.cli.commands.calls import voices as command
from streamsam.engines.revoice.voices import draw_voice
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live import microphone
from streamsam.live.control import voices
from streamsam.live.control.config import update_config
from streamsam.live.control.paths import config_file, voices_file
from streamsam.live.devices import connect
from streamsam.settings import Settings
from tests.live.fakes import FakeCapture
from tests.live.rig import TOY, strongest_hz, voice
from tests.toy_preset import toy_pitch_hz

pytestmark = pytest.mark.usefixtures("home")


def test_a_file_of_version_1_opens_whole():
    voices_file().parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("samples") / "voices-1.json", voices_file())
    seeds = {"Büro": 0x9F3C0123456789ABCDEF0123456789AB, "Guest": 5}
    assert voices.load_voices() == voices.Voices(seeds, "Büro", {"Interview": "Guest"})


def test_a_file_of_version_2_opens_whole():
    voices_file().parent.mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("samples") / "voices-2.json", voices_file())
    adjustments = {"Work": {"pitch": -2.5, "timbre": 0.6}}
    assert voices.load_voices() == voices.Voices({"Work": 0x9F3C, "Guest": 5}, "Work", {}, adjustments)


def test_a_stored_voice_has_the_sound_that_it_had_when_it_was_named():
    def numbers(voice):
        return [voice.pitch_hz, voice.pitch_range, voice.formant_scale, *voice.timbre_db]

    plain = [187.261374, 1.064175, 1.003338, -2.420813, 0.606099, -0.045587, 1.001728]
    assert numbers(draw_voice(5)) == pytest.approx(plain, abs=1e-6)
    adjusted = [plain[0] / 2**0.5, plain[1], plain[2] * 1.06, plain[3] - 3, *plain[4:]]
    assert numbers(draw_voice(5, "any", -6, 1)) == pytest.approx(adjusted, abs=1e-5)


def test_a_named_voice_has_its_own_adjustments_and_lends_them_to_no_other(run):
    def sound(settings):
        return settings.pitch, settings.timbre

    run("voices", "new", "Plain")
    run("voices", "new", "Deep", "--pitch", "-3")
    run("voices", "adjust", "deep", "--timbre", "0.5")
    run("voices", "rename", "Deep", "Work")
    assert run("voices").splitlines()[:2] == ["Plain", "Work  (pitch -3, timbre +0.5)"]
    remembered = Settings(pitch=4)
    work = voices.with_voice(remembered, "Work")
    assert sound(work) == (-3, 0.5)
    assert sound(voices.with_voice(remembered, "Plain")) == (None, None)
    assert sound(voices.with_voice(remembered, None)) == (4, None)
    assert sound(voices.with_voice(work, None)) == (None, None)
    strong = voices.with_own_adjustments(work.changed(preset="strong"))
    assert voices.with_own_adjustments(strong.changed(preset="revoice")) == work
    assert "from -6 to 6" in run("voices", "adjust", "Work", "--pitch", "nan", status=2)
    assert "nothing to adjust" in run("voices", "adjust", "Work", status=2)
    assert voices.with_voice(remembered, "Work") == work
    run("voices", "delete", "Work")
    assert not voices.load_voices().adjustments


def test_seeds_are_private_and_never_shown(start, run):
    name = voices.add_voice()
    seed = voices.seed_for(name)
    client = start(voice=name)
    shown = run("voices", "keep", name) + run("voices") + run("status") + run("status", "--json")
    shown += run("set", "--hide", "age") + config_file().read_text() + repr(voices.load_voices())
    assert client.status().voice == name == "Voice 1"
    assert f"{seed:x}" not in shown and str(seed) not in shown
    assert stat.S_IMODE(voices_file().stat().st_mode) == 0o600


def test_a_kept_voice_is_heard_again_and_others_are_not(start, engines, run):
    start()
    client = start()
    assert engines[0].settings.seed != engines[1].settings.seed
    assert "voices keep" in run("status")
    assert "Stored the voice of this call" in run("voices", "keep", "Work")
    assert "already kept as 'Work'" in run("voices", "keep", "Other", status=2)
    run("voices", "rename", "work", "Office")
    assert client.status().voice == "Office"
    start(voice=voices.load_voices().chosen())
    assert engines[2].settings.seed == engines[1].settings.seed
    run("voices", "keep", "--none")
    assert engines[2].settings.seed != engines[1].settings.seed
    assert voices.load_voices().chosen() is None


def test_each_profile_has_its_own_voice_and_never_borrows_the_usual_one(start, engines, run):
    update_config(settings=TOY, profiles={"Interview": TOY, "Tip line": TOY})
    for arguments in (
        ["new", "Work"],
        ["new"],
        ["keep", "Work"],
        ["keep", "Voice 1", "--profile", "Interview"],
    ):
        run("voices", *arguments)
    assert run("voices").splitlines() == ["Work  (your usual voice)", "Voice 1  (profile Interview)"]
    client = start(voice="Work")
    run("set", "--profile", "Tip line")
    assert (client.status().voice, voices.load_voices().chosen()) == (None, "Work")
    run("set", "--profile", "Interview")
    assert engines[0].settings.seed == voices.seed_for("Voice 1")
    run("voices", "delete", "Voice 1")
    stored = voices.load_voices()
    assert (list(stored.seeds), stored.usual, stored.profiles) == (["Work"], "Work", {})
    assert "no profile is named" in run("voices", "keep", "Work", "--profile", "Other", status=2)


def test_try_plays_one_recording_in_each_voice(system, run, monkeypatch):
    def open_capture(device):
        (capture := FakeCapture(system.clock)).blocks.put(voice()[:9600])
        return capture

    monkeypatch.setattr(system, "open_capture", open_capture)
    monkeypatch.setattr(command, "TRY_SECONDS", 0.2)
    for module in (connect, microphone):
        monkeypatch.setattr(module, "open_system", lambda: system)
    assert "voices new" in run("voices", "try", status=1)
    names = [voices.add_voice(seed=seed) for seed in (1, 2)]
    assert "leads to the call" in run("voices", "try", "--preset", "toy", "--output", "cable", status=1)
    printed = run("voices", "try", "--preset", "toy", "--output", "headphones")
    assert printed.count("Talk into") == 1 and all(f"Playing {name}" in printed for name in names)
    heard = [strongest_hz(take) for take in system.take("headphones").reshape(2, -1)]
    assert heard == pytest.approx([toy_pitch_hz(1), toy_pitch_hz(2)], abs=10)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=70))
def test_any_name_comes_back_or_is_refused(name):
    voices_file().unlink(missing_ok=True)
    try:
        stored = voices.add_voice(name)
    except SettingsError:
        assert not voices_file().exists()
        return
    voices.choose_voice(name)
    assert voices.load_voices().usual == stored
    with pytest.raises(SettingsError, match="already a voice"):
        voices.add_voice(f" {name} ")


GOOD = {"version": 1, "seeds": {"A": "5ec2e7"}, "usual": None, "profiles": {}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        (json.dumps(GOOD | {"version": 3}), "its version is 3"),
        (json.dumps(GOOD | {"adjustments": {"A": {"pitch": "low"}}}), "pitch must be a number"),
        (json.dumps(GOOD | {"adjustments": {"A": {"preset": "none"}}}), "only be adjusted in pitch"),
        (json.dumps(GOOD | {"seeds": {"A": "5ec2e7?"}}), "damaged"),
        (json.dumps(GOOD | {"usual": "B"}), "no voice is named 'B'"),
    ],
)
def test_a_broken_file_is_reported_without_its_seeds_and_never_overwritten(content, cause):
    voices_file().parent.mkdir(parents=True)
    voices_file().write_text(content)
    with pytest.raises(StreamSamError, match=cause) as error:
        voices.add_voice()
    assert "5ec2e7" not in str(error.value)
    assert voices_file().read_text() == content
