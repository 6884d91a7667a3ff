"""With no options everything is hidden, and every option that is given acts or is refused."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import Calibration, Masker, SettingsError, StreamSamError, mask_array
from streamsam.cli.main import main
from streamsam.engines import registry
from streamsam.engines.preset import ATTRIBUTES, EVERYTHING
from streamsam.runtime.model import load_model
from streamsam.settings import Settings, unused_options
from streamsam.typed_text import parse_json
from tests.voices import sample

STORED = Path(__file__).parent / "version_1"
SOUND = sample()[:20_000]
VALUES = {
    "hide": ["age"],
    "goal": ["flip", {"gender": "male"}, {"age": "old"}],
    "seed": [2],
    "pitch": [3],
    "timbre": [0.8],
    "latency": ["low"],
    "device": ["cuda"],
    "model": [STORED / "model"],
    "calibration": [Calibration(70.0, Calibration.load(STORED / "calibration.json").envelope_db)],
    "steps": [5],
    "limit_db": [1],
    "hold_weight": [20],
    "phase": ["pghi", "input"],
    "noise": ["adaptive"],
    "noise_level": [0.05],
    "recogniser": ["tiny"],
    "voice": ["Voice 1"],
}
CASES = [(name, value) for name, values in VALUES.items() for value in values]
ALREADY_SO = {("subtle", "input"), ("none", "input"), ("strong", "pghi")}  # what "auto" chooses


def usual(preset):
    return {"preset": preset.name, **({"noise": "uniform"} if preset.about.only_adds_noise else {})}


def test_every_option_has_a_value_to_try():
    assert {*VALUES, "preset"} == Settings().options().keys()


def test_with_no_options_everything_is_hidden_by_a_new_voice():
    for settings in (Settings(), Masker().settings):
        assert (settings.preset, settings.hide) == ("revoice", EVERYTHING)


@pytest.mark.parametrize("preset", [p for p in registry.presets() if p.fixed_delay], ids=lambda p: p.name)
def test_every_option_changes_the_sound_or_is_refused(preset):
    options = usual(preset) | {"seed": 1}
    plain, ignored = Masker(**options).process(SOUND), []
    for name, value in CASES:
        with suppress(StreamSamError):
            masker = Masker(**options | {name: value})
            on_a_gpu = name == "device" and name in preset.options  # where the sound should be the same
            if np.array_equal(masker.process(SOUND), plain) and not on_a_gpu:
                ignored.append((name, value))
    assert [case for case in ignored if (preset.name, str(case[1])) not in ALREADY_SO] == []


@pytest.mark.parametrize("preset", registry.presets(), ids=registry.names())
def test_an_option_that_a_preset_does_not_list_is_refused_by_its_name(preset):
    for name, value in CASES:
        if name not in ("hide", *preset.options):
            with pytest.raises(SettingsError, match=f"no use for --{name.replace('_', '-')}"):
                mask_array(SOUND, 16_000, **usual(preset) | {name: value})


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "strong", "hide": "age", "calibration": VALUES["calibration"][0]},
        {"preset": "strong", "hide": "identity", "goal": "flip"},
        {"preset": "strong", "hide": EVERYTHING, "hold_weight": 2},
        {"hide": "age", "goal": "flip"},
    ],
)
def test_an_option_is_refused_where_the_others_leave_it_nothing_to_do(options):
    with pytest.raises(SettingsError):
        Masker(**options)


@pytest.mark.parametrize(
    "flags",
    [
        ["--steps", "3"],
        ["--noise", "uniform"],
        ["--as", "age=old"],
        ["--calibration", str(STORED / "calibration.json")],
        ["--model", str(STORED / "model"), "--hide", "place"],
    ],
    ids=lambda flags: flags[0],
)
def test_an_old_command_line_is_told_the_step(flags, tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path / "out.wav"), *flags]) == 2
    assert "--preset strong" in capsys.readouterr().err and not list(tmp_path.iterdir())


@given(st.sampled_from(registry.offered()), st.sampled_from(registry.offered()), st.data())
def test_another_preset_can_always_be_chosen_and_keeps_the_voice(old, new, data):
    cases = [case for case in CASES if case[0] in {"hide", *old.options} - {"noise_level"}]
    options = dict(data.draw(st.lists(st.sampled_from(cases), max_size=4)))
    before = Settings(preset=old.name, **options | {"seed": 9})
    after = before.changed(preset=new.name)
    assert after.seed == 9 and not unused_options(new.name, after.options())
    if {old.name, new.name} != {"subtle", "strong"} and old is not new:
        assert after.model is None
        if after.goal != "neutral":
            new.check(after)


def test_a_short_list_for_one_preset_does_not_open_up_the_default():
    assert Settings(preset="strong", hide="age").changed(preset="revoice").hide == EVERYTHING
    assert Settings(preset="strong", hide="age").changed(preset="subtle").hide == ("age",)


def test_the_attributes_are_those_of_the_bundled_profiler_which_the_default_does_not_load():
    assert {**load_model().heads, "identity": ()} == ATTRIBUTES
    code = (
        "import streamsam.runtime.model as model; model.load_model = None\n"
        "import streamsam; from streamsam.engines.verdicts import caution\n"
        "masker = streamsam.Masker(); masker.process([0.1] * 2000); caution(masker.settings)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_deeply_nested_json_is_an_ordinary_error():
    with pytest.raises(ValueError, match="nested"):
        parse_json("[" * 200_000)
