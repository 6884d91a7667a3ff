"""The help that the window carries, so that it needs no network and no manual."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget
from streamsam_gui.pages.voices import CHOOSING, LINKING
from streamsam_gui.presets import delay, title
from streamsam_gui.widgets.parts import MARGIN, button, column, copyable, frame, label, row, scrolled

from streamsam.engines import registry


def topics() -> dict[str, str]:
    presets = [
        f"{title(preset)}: {preset.about.summary} Delay: {delay(preset)}." for preset in registry.offered()
    ]
    return {
        "Hide your voice in a call": (
            "Press Start. On Linux, that is all: only apps that you allow get the real microphone. "
            "On Windows, choose CABLE Output as the microphone in your call app, and on macOS, BlackHole. "
            "There, an app that takes any other microphone hears your raw voice, and StreamSAM cannot tell. "
            "Turn off the app's noise suppression if your words sound broken."
        ),
        "The colour at the top": (
            "Green: masking. Blue: muted, or barely protected. Grey: off. "
            "Amber: something needs a look, and the text says what. "
            "Red: your raw voice is getting out."
        ),
        "Presets": "\n".join([*presets, f"For calls, {title(registry.recommended())} is recommended."]),
        "What is hidden": (
            "The verdicts say how well each attribute was hidden when we measured it on English speech. "
            "Each is the worst result over all the classifiers that we tried. Point at one for the detail."
        ),
        "Voices": f"A named voice: {LINKING[True]}\nA new voice each time: {LINKING[False]}\n{CHOOSING}",
        "What no preset hides": (
            "What you say, your choice of words, your picture, and your account or phone number. "
            "Someone who knows you well may also know your rhythm and your accent."
        ),
        "Recordings and interviews": (
            "Drop recordings on the window to mask them whole. To treat people separately, bleep names "
            "or keep the picture, choose Interview on the Files page."
        ),
        "When something is wrong": (
            "Run this in a terminal. It checks the sound system and says what to do: streamsam doctor"
        ),
    }


class HelpDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("StreamSAM Help")
        text = column(spacing=14, margin=MARGIN)
        for heading, words in topics().items():
            text.addLayout(column(label(heading, "heading"), copyable(label(words)), spacing=2))
        text.addStretch(1)
        pages = scrolled(frame("", text))
        pages.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # so that the keyboard can scroll
        pages.setAccessibleName("Help")
        self.setLayout(column(pages, row(None, button("Close", self.accept), margin=10), spacing=0))
        self.resize(640, 620)
