"""The first screen, the help, and settings that an earlier release stored."""

from pathlib import Path

import pytest
from PyQt6.QtWidgets import QLabel
from streamsam_gui import presets

from streamsam.engines import registry
from streamsam.engines.verdicts import Summary, Verdict
from streamsam.errors import StreamSamError
from streamsam.live.control.config import load_config
from streamsam.live.control.paths import config_file
from streamsam.settings import Settings

VERSION_1 = Path(__file__).parents[1] / "live/control/samples/settings-1.toml"


def test_the_first_run_asks_for_a_need_and_shows_what_was_measured(open_window, monkeypatch):
    monkeypatch.setattr(presets, "verdict", lambda s, name: Verdict("partial", f"{s.preset} on {name}."))
    monkeypatch.setattr(
        presets, "summary", lambda name: Summary("good", "", 1806 * (name == "respeak") or None)
    )
    user = open_window()
    cards = user.window.welcome.cards
    assert list(cards) == ["revoice", "respeak"]
    assert cards["revoice"].radio.isChecked() and cards["revoice"].radio.isVisible()
    assert cards["revoice"].verdicts.views["identity"].words.text() == "revoice on identity"
    assert "1.8 s" in cards["respeak"].facts.text()
    assert not config_file().exists()
    user.click(user.window.welcome.go_on)
    user.settle()
    assert load_config().settings == Settings(preset="revoice")
    assert user.window.trial.isVisible()
    assert not open_window().window.welcome.isVisible()


def test_starting_from_the_first_screen_uses_the_choice_that_it_shows(open_window, engine):
    user = open_window()
    user.window.commands.power.trigger()
    user.sees("Masking")
    assert engine.status.settings.preset == "revoice"
    assert user.window.banner.isVisible()


def test_a_choice_that_cannot_run_yet_never_starts_as_a_weaker_one(open_window, engine, monkeypatch):
    def missing(settings):
        raise StreamSamError("this needs an extra")

    monkeypatch.setattr(registry.get("respeak"), "missing", missing)
    user = open_window()
    user.click(user.window.welcome.cards["respeak"])
    user.window.commands.power.trigger()
    user.settle()
    assert user.window.welcome.notice.words.text() == "This needs an extra."
    assert user.window.welcome.notice.isVisible()
    assert not engine.asked("start")


def test_choosing_the_default_preset_is_remembered_as_a_choice(open_window):
    user = open_window()
    user.click(user.window.welcome.go_on)
    user.settle()
    later = open_window()
    assert not later.window.welcome.isVisible()
    later.window.ask_needs.trigger()
    later.click(later.window.welcome.back)
    assert later.controller.settings == Settings()


@pytest.mark.parametrize("text", [VERSION_1.read_text(), 'version = 1\n[masking]\nhide = ["gender"]\n'])
def test_settings_of_version_1_open_unchanged(open_window, engine, text):
    config_file().write_text(text)
    stored, user = load_config(), open_window()
    assert user.window.protection.slight.currentText() == "Strong" and user.window.choices.isVisible()
    user.click(user.window.banner.power)
    user.sees("Masking")
    user.settle()
    assert engine.status.settings == stored.settings
    assert user.controller.config.profiles == stored.profiles
    assert config_file().read_text() == text


def test_help_describes_every_preset(user):
    user.window.help.trigger()
    text = " ".join(label.text() for label in user.dialog().findChildren(QLabel))
    assert all(preset.about.summary in text for preset in registry.offered())
