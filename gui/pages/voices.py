"""Choosing the voice that listeners hear, and keeping, renaming and deleting named voices."""

from collections.abc import Callable

from PyQt6.QtWidgets import QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.presets import preset_of, title
from streamsam_gui.widgets.dialogs import Question, ask_for_name
from streamsam_gui.widgets.inputs import Choice
from streamsam_gui.widgets.parts import Lines, button, column, label, row

from streamsam.live.control.voices import LONGEST_NAME, choose_voice, delete_voice, rename_voice

NEW_EACH_TIME = "A new voice each time"
LINKING = {  # by whether the voice is a named one
    True: "People hear the same person in every call, so they can tell that those calls belong together.",
    False: "A random voice does not link your calls. Your words, accent and rhythm still can.",
}
CHOOSING = "A voice that you pick may hint at you, as when its pitch is like yours. A random one cannot."
ADJUSTED = "Each new voice gets the pitch and timbre that you have set, which may link your calls."


def ask_to_keep(parent: QWidget, controller: Controller) -> None:
    """Name the voice that the call hears now, and use it from now on."""
    profile = controller.preferences.profile

    def keep(name: str) -> None:
        controller.ask(lambda client: choose_voice(client.keep_voice(name), profile))

    ask_for_name(parent, "Keep this voice", LINKING[True], keep, longest=LONGEST_NAME)


def ask_to_rename(parent: QWidget, controller: Controller, old: str) -> None:
    def rename(name: str) -> None:
        controller.ask(lambda _: rename_voice(old, name))

    ask_for_name(
        parent, "Rename this voice", "Only you see its name.", rename, longest=LONGEST_NAME, text=old
    )


def ask_to_delete(parent: QWidget, controller: Controller, name: str) -> None:
    words = "It cannot be brought back. Wherever it was chosen, the next Start draws a new voice."
    Question(
        parent, f"Delete {name}?", words, {"Delete": lambda: controller.ask(lambda _: delete_voice(name))}
    )


class VoicePicker(QWidget):
    def __init__(self, controller: Controller, choose_by_ear: Callable[[], None]) -> None:
        super().__init__()
        self._controller = controller
        self._for_calls = True
        self.choice, self.meaning = Choice("Voice"), Lines(3, "small")
        self.choice.chosen.connect(self._choose)
        self.by_ear = button("Choose by ear", choose_by_ear, "slim")
        self.keep = button("Keep…", lambda: ask_to_keep(self, controller), "slim")
        self.keep.setToolTip("Name the voice that is in use now, to have it again in later calls.")
        heading = row(label("Voice", "figure", wrap=False), None, self.keep, self.by_ear, spacing=4)
        self.setLayout(column(heading, self.choice, self.meaning))
        controller.changed.connect(self._refresh)
        self._refresh()

    def serve(self, *, calls: bool) -> None:
        """Recordings do not get the voice of the user's calls, which would link the two."""
        self._for_calls = calls
        self._refresh()

    def _choose(self, name: str | None) -> None:
        controller = self._controller
        if name != controller.preferences.voice or controller.preferences.profile or self._adjusted():
            controller.use(controller.settings, voice=name)

    def _adjusted(self) -> bool:
        return bool(self._controller.settings.pitch or self._controller.settings.timbre)

    def _refresh(self) -> None:
        controller, preset = self._controller, preset_of(self._controller.settings)
        voice = controller.preferences.voice
        options: dict[str | None, str]
        if not preset.draws_voice:
            options, meaning = {None: "Always the same"}, f"{title(preset)} draws no voice."
        elif not self._for_calls:
            options = {None: "A new voice for each recording"}
            meaning = ADJUSTED if self._adjusted() else "So the voice does not link it to your calls."
        else:
            options = {None: NEW_EACH_TIME} | {name: name for name in controller.preferences.voices.seeds}
            meaning = ADJUSTED if self._adjusted() else LINKING[voice is not None]
            if profile := controller.preferences.profile:
                meaning = f"From the profile {profile}. {meaning}"
        acts = preset.draws_voice and self._for_calls
        self.choice.offer(options)
        self.choice.select(voice if acts else None)
        self.meaning.setText(meaning)
        self.choice.setAccessibleDescription(meaning)
        for widget in (self.choice, self.by_ear):
            widget.setEnabled(acts)
        self.keep.setEnabled(acts and voice is None and controller.situation.running is not None)
