"""Respeak in the window. A stand-in takes the place of the download, so nothing here uses the network."""

import sys

import pytest
from PyQt6.QtWidgets import QFileDialog
from streamsam_gui.pages import downloads

from streamsam.cli.main import build_parser
from streamsam.engines.respeak import models
from streamsam.settings import Settings

RESPEAK = Settings(preset="respeak")
FETCH = "import pathlib, sys; [pathlib.Path(path).mkdir(parents=True) for path in sys.argv[1:]]"


@pytest.fixture
def download(monkeypatch):
    """The code that runs as the download, and how often it has."""

    def command(settings):
        plan["runs"] += 1
        return [sys.executable, "-c", plan["code"], *(str(model.path) for model in models.missing(settings))]

    plan = {"code": FETCH, "runs": 0}
    monkeypatch.setattr(models, "require_respeak", lambda: None)
    monkeypatch.setattr(downloads, "download_command", command)
    return plan


def test_nothing_is_downloaded_or_changed_without_consent(caller, engine, download):
    caller.choose_preset("respeak")
    for model in models.missing(RESPEAK):
        assert f"{model.megabytes} MB from {model.source}" in caller.dialog().needs.text()
    caller.dialog().reject()
    assert caller.window.protection.presets["revoice"].isChecked()
    assert download["runs"] == 0
    assert not engine.asked("update")


def test_after_the_download_respeak_runs_and_its_phrases_show(caller, engine, download):
    caller.choose_preset("respeak")
    dialog = caller.dialog()
    caller.pick(dialog.pickers.choices["recogniser"], f"Whisper tiny ({models.RECOGNISERS['tiny']} MB)")
    download["code"] = "raise SystemExit('streamsam: the hub is out of reach')"
    caller.click(dialog.agree)
    caller.until(lambda: dialog.problem.text() == "The hub is out of reach.")
    download["code"] = FETCH
    caller.click(dialog.agree)
    caller.until(lambda: engine.status.settings == RESPEAK.changed(recogniser="tiny"))
    engine.set(phrases=("Hello <b>there</b>.", "[unclear]"))
    phrases = caller.open("live").phrases
    caller.until(lambda: phrases.count() == 2)
    assert phrases.isVisible()
    assert phrases.item(0).text() == "Hello <b>there</b>."


def test_models_on_this_computer_need_no_download(user, download, tmp_path, monkeypatch):
    for name in ("model.bin", "config.json", "tokenizer.json", "v.onnx", "v.onnx.json"):
        (tmp_path / name).touch()
    folders = iter([str(tmp_path / "config"), str(tmp_path)])
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: next(folders))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "v.onnx"), ""))
    user.choose_preset("respeak")
    dialog = user.dialog()
    user.pick(dialog.pickers.choices["recogniser"], "From this computer…")
    assert "has no model.bin" in dialog.problem.text()
    for choice in dialog.pickers.choices.values():
        user.pick(choice, "From this computer…")
    user.click(dialog.agree)
    assert user.controller.settings == RESPEAK.changed(recogniser=tmp_path, voice=tmp_path / "v.onnx")
    assert download["runs"] == 0


def test_the_real_download_command_is_one_that_the_command_line_takes():
    command = downloads.download_command(RESPEAK.changed(recogniser="tiny"))
    args = build_parser().parse_args(command[command.index("streamsam") + 1 :])
    assert (args.yes, args.recogniser) == (True, "tiny")
