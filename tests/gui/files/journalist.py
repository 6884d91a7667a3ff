"""Someone at the interview editor, with the toy presets."""

from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
from streamsam_gui.files import player, worker
from streamsam_gui.files.editor import interview, transcript

from streamsam.live.control.config import update_config
from streamsam.settings import Settings
from streamsam.speech.text.words import Word
from tests.files.interview.scenes import RATE, conversation
from tests.gui.files.toy_child import toy_presets

TRACKS, TRUE_TURNS = conversation()
TURNS = [replace(turn, confirmed=False) for turn in TRUE_TURNS]
SOUND = TRACKS.sum(axis=1)
LINES = ("Good morning, 😀<b>guest</b>.", "I am Adam Diggard.", "Thanks, Diggard. Tell Maj.", "I will tell.")
WORDS = tuple(
    Word(turn.start_s + 0.8 * place, turn.start_s + 0.8 * (place + 1), text)
    for turn, line in zip(TURNS, LINES, strict=True)
    for place, text in enumerate(line.split())
)


@pytest.fixture
def journalist(open_window, system, monkeypatch):
    monkeypatch.setattr(worker, "CHILD", ("-m", "tests.gui.files.toy_child"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.setattr(player, "open_system", lambda: system)
    with toy_presets():
        update_config(settings=Settings(preset="toy"))
        user = open_window()
        user.window.turn_to(user.window.files)
        user.click(user.window.files.interview_mode)
        yield user
        user.window.files.shut_down()
        user.controller.close()


@pytest.fixture
def talk(tmp_path):
    soundfile.write(path := tmp_path / "talk.wav", SOUND, RATE)
    return path


@pytest.fixture
def known(monkeypatch):
    """The turns and the words, which spares the child processes that would find them."""
    monkeypatch.setattr(
        interview.Interview, "find_people", lambda self, _: setattr(self, "edit", self.edit.found_anew(TURNS))
    )
    monkeypatch.setattr(transcript.Transcript, "hear", lambda self, *_, **__: setattr(self, "words", WORDS))


def opened(user, path):
    user.window.files.add([str(path)])
    return finished(user)


def finished(user):
    editor = user.window.files.editor
    user.qtbot.waitUntil(lambda: not editor.interview.step, timeout=300_000)
    return editor


def masked(user):
    user.click(user.window.files.editor.go)
    return finished(user)
