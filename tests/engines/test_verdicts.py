"""A verdict is the worst over listeners, and says no more than was measured."""

import json
from functools import partial
from itertools import combinations

import pytest

from streamsam.engines import registry, verdicts
from streamsam.engines.preset import EVERYTHING
from streamsam.engines.verdicts import (
    LEVELS,
    UNSURE,
    Finding,
    Measurements,
    caution,
    exposure,
    measurement_key,
    summary,
    verdict,
    worded,
)
from streamsam.settings import Settings

strong = partial(Settings, preset="strong")


@pytest.fixture
def measured(monkeypatch):
    good, partly, weak = (Finding(level, level) for level in reversed(LEVELS))
    known = [
        (strong(), {"gender": Finding("good", "partial")}),
        (strong(latency="low"), {"gender": Finding("good", None)}),
        (Settings(preset="subtle"), {"gender": Finding("weak", None)}),
        (strong(hide="accent"), {"accent": weak}),
        (strong(hide="age,emotion"), {"age": good, "emotion": good}),
        (Settings(preset="respeak"), dict.fromkeys(EVERYTHING, good) | {"accent": partly, "emotion": weak}),
        (Settings(preset="revoice"), dict.fromkeys(EVERYTHING, good) | {"age": Finding("good", UNSURE)}),
    ]
    findings = {measurement_key(settings): found for settings, found in known}
    stored = Measurements(findings, {"respeak": 1800}, {"revoice": {"whispers": 9.2}})
    monkeypatch.setattr(verdicts, "_measurements", lambda: stored)


def test_the_retrained_listener_decides_and_the_unaware_one_is_a_detail(measured):
    found = verdict(strong(seed=3, device="cpu"), "gender")
    assert (found.level, found.text, found.measured) == ("partial", "Partly hidden.", True)
    assert found.detail.startswith(
        "Well hidden from ordinary classifiers. Partly hidden from classifiers that"
    )


def test_nothing_is_promised_against_a_listener_who_was_never_tried(measured):
    found = verdict(strong(latency="low"), "gender")
    assert (found.level, found.measured) == ("weak", False)


def test_an_unmeasured_mix_gets_the_lowest_measured_level(measured):
    found = verdict(strong(hide="gender,accent"), "gender")
    assert (found.level, found.text, found.measured) == ("partial", "Assume partly hidden.", False)
    assert "Gender may be only partly hidden" in caution(strong(hide="gender,accent"))


def test_a_mix_that_hides_less_than_any_measured_one_goes_down_a_level(measured):
    assert verdict(strong(hide="age,emotion,accent"), "age").level == "good"
    assert verdict(strong(hide="age"), "age").level == "partial"


@pytest.mark.parametrize("preset", registry.presets(), ids=registry.names())
def test_open_identity_is_said_first_and_all_else_in_one_line(preset):
    settings = Settings(preset=preset.name, noise="uniform" if preset.about.only_adds_noise else None)
    note, is_open = caution(settings) or "", "identity" not in preset.hidden(settings)
    assert note.startswith("Note: Identity is not hidden") == is_open == bool(exposure(settings))
    assert "\n" not in note and (is_open or len(note) <= 120)


def test_a_caution_names_the_preset_that_does_better_and_what_is_left_in(measured):
    assert caution(strong(hide="age,emotion")) == f"Note: {exposure(strong())}"
    assert caution(strong(hide="accent")).endswith(" Accent is barely hidden.")
    assert caution(Settings(preset="respeak")) == "Note: Accent is partly hidden; emotion is barely hidden."
    assert "gender, accent and emotion are not hidden" in caution(Settings(hide="age"))


def test_the_shipped_note_points_up_the_list_of_presets():
    assert caution(strong(hide="gender,identity")).endswith("; revoice hides more.")


def test_no_preset_is_recommended_on_an_assumed_verdict():
    assumed = verdict(Settings(preset="respeak"), "identity")
    assert (assumed.level, assumed.measured) == ("partial", False)
    assert caution(Settings()).startswith("Note: Identity")
    assert "respeak" not in caution(Settings())


def test_a_key_names_its_preset():
    for name in ("strong", registry.DEFAULT_PRESET):
        assert json.loads(measurement_key(Settings(preset=name)))["preset"] == name


def test_a_summary_groups_the_attributes_by_level(measured):
    text = "Hides gender, age and identity well; accent partly; emotion barely."
    assert summary("respeak") == verdicts.Summary("good", text, 1800)
    assert (summary("strong").level, summary("strong").delay_ms) == ("unmeasured", None)


@pytest.mark.parametrize(
    "change", [{"steps": 1}, {"goal": "flip"}, {"noise": "uniform"}, {"limit_db": 2}], ids=json.dumps
)
def test_other_settings_are_not_measured(measured, change):
    assert verdict(strong(**change), "gender").level == "unmeasured"
    assert "not measured" in caution(strong(**change))


def test_options_that_a_preset_does_not_use_leave_its_verdict_alone(measured):
    assert verdict(Settings(preset="respeak", seed=7), "gender").level == "good"
    assert verdict(strong(recogniser="tiny"), "gender").measured
    assert verdict(Settings(preset="respeak", recogniser="tiny"), "gender").level == "unmeasured"


@pytest.mark.parametrize("preset", json.loads(verdicts.FILE.read_bytes())["delays_ms"])
def test_every_mix_of_switches_has_a_shipped_verdict(preset):
    names = [name for name in EVERYTHING if name not in registry.get(preset).cannot_hide]
    for hide in (mix for size in range(len(names)) for mix in combinations(names, size + 1)):
        assert {verdict(Settings(hide=hide, preset=preset), name).level for name in hide} <= {*LEVELS, UNSURE}
    assert summary(preset).level in LEVELS


def test_strong_is_never_said_to_hide_gender_well():
    for hide in ("gender", "gender,identity", EVERYTHING):
        found = verdict(strong(hide=hide), "gender")
        assert "well" not in f"{found.text} {found.detail}".lower()


def test_identity_goes_down_a_level_until_an_attacker_has_trained_a_network():
    found = worded(Finding("good", "good", lacks_network=True), "identity")
    assert (found.level, found.text, found.measured) == ("partial", "Assume partly hidden.", False)
    assert "trained a whole network" in found.detail


def test_a_sample_that_cannot_tell_says_so_everywhere(measured):
    settings = Settings(preset="revoice")
    assert verdict(settings, "age").text == "Not enough data."
    assert verdict(settings.changed(hide="identity"), "age").level == UNSURE
    assert caution(settings).startswith("Note: Not enough data on age")
    assert summary("revoice").text.endswith(
        "Not enough data on age. Extra errors in 100 words: 9 for whispers."
    )
