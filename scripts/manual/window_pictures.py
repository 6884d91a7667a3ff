"""Makes the manual's pictures of the window again: python -m scripts.manual.window_pictures

They show the real window, beside a real engine and a private PulseAudio that plays the bundled sample.
Run it whenever the window or the verdicts change. It needs the recogniser of `streamsam download`.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import soxr
from PyQt6.QtGui import QTextCursor
from PyQt6.QtWidgets import QApplication, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.glance import glance
from streamsam_gui.window import Window

from streamsam.live.audio.figures import COLUMN_BANDS
from streamsam.live.control.voices import add_voice, choose_voice
from tests.rigs import sound_server
from tests.rigs.stopwatch import speech

PATIENCE_S = 300
SCREEN = {"name": "screen", "x": 0, "y": 0, "width": 1920, "height": 1080}


def wait(window: Window, condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_S} s for {what}: {glance(window.controller.situation)}")
        QApplication.processEvents()
        time.sleep(0.02)


def save(window: QWidget, path: Path) -> None:
    if focused := window.focusWidget():
        focused.clearFocus()
    QApplication.processEvents()
    if not window.grab().save(str(path)):
        raise OSError(f"cannot write {path}")
    print(path)


def first_run(window: Window, folder: Path) -> None:
    save(window, folder / "window-first-run.png")
    window.welcome.confirm()


def call(window: Window, server: sound_server.SoundServer, folder: Path) -> None:
    def is_full() -> bool:
        has_sound = all(any(picture.shades[:COLUMN_BANDS]) for picture in window.live.spectrograms)
        guesses = [
            guess.accessibleDescription() for pair in window.live.guesses.pairs.values() for guess in pair
        ]
        is_safe = glance(window.controller.situation).tone == "good"
        return has_sound and all(guesses) and is_safe and bool(window.apps.rows)

    server.speak(speech(), "Headset")
    window.commands.power.trigger()
    wait(window, lambda: window.controller.situation.running, "the engine")
    server.ask_for("Headset", app="Call app")  # which the guard moves
    window.turn_to(window.live)
    wait(window, is_full, "five seconds of masking")
    save(window, folder / "window.png")


def voices(window: Window, folder: Path) -> None:
    window.turn_to(window.trial)
    window.trial.record.click()
    chooser = window.trial.chooser
    wait(window, chooser.random.isEnabled, "the recording")
    chooser.cards["Low", "bright"].click()
    wait(window, chooser.hush.isEnabled, "the voice to play")
    save(window.tabs, folder / "window-voices.png")


def interview(window: Window, scratch: Path, folder: Path) -> None:
    """The guest is the bundled sample, slowed down until it sounds like a much larger speaker."""
    rate, host = sound_server.RATE, speech()
    hosts, guests = np.array_split(host, 2), np.array_split(soxr.resample(host, 20, 29), 2)
    turns = [np.pad(turn, (0, rate // 2)) for pair in zip(hosts, guests, strict=True) for turn in pair]
    soundfile.write(path := scratch / "interview.wav", np.concatenate(turns) / 2, rate)
    window.turn_to(window.files)
    window.files.interview_mode.click()
    window.files.add([str(path)])
    editor = window.files.editor
    assert editor
    wait(window, lambda: not editor.interview.step, "the people")
    wait(window, lambda: editor.interview.edit.turns and not editor.interview.transcript.busy, "the words")
    editor.tabs.setCurrentWidget(editor.words)
    if not editor.interview.transcript.words:
        sys.exit("The picture of an interview needs the recogniser. Run: streamsam download")
    words = editor.interview.transcript.words
    longest = max(range(len(words)), key=lambda place: len(words[place].text))
    editor.words.view.setTextCursor(editor.words.view.cursor_over(range(longest, longest + 1)))
    editor.words.everywhere.click()
    editor.words.view.moveCursor(QTextCursor.MoveOperation.Start)
    save(window, folder / "window-interview.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[2] / "docs" / "images", metavar="DIR"
    )
    folder = parser.parse_args().out
    if problem := sound_server.missing("pulse"):
        sys.exit(problem)
    with sound_server.SoundServer("pulse") as server:
        os.environ["XDG_STATE_HOME"] = str(server.folder / "state")
        choose_voice(add_voice("Work"))
        server.plug("Headset")
        server.make_default("source", "Headset")
        (screens := server.folder / "screens.json").write_text(json.dumps({"screens": [SCREEN]}))
        app = QApplication(["streamsam", "-platform", f"offscreen:configfile={screens}"])
        window = Window(Controller())
        window.show()
        try:
            app.processEvents()
            first_run(window, folder)
            interview(window, server.folder, folder)
            call(window, server, folder)
            voices(window, folder)
        finally:
            window.shut_down()


if __name__ == "__main__":
    main()
