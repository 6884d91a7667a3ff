"""The actions and the profiles that the menu bar, the tray and the banner share."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMenu, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.widgets.dialogs import ask_for_name, ask_to_bypass
from streamsam_gui.widgets.parts import literal

LONGEST_PROFILE_NAME = 40


def action(parent: QObject, text: str, triggered: Callable[[], object], keys: str = "") -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    made.setAutoRepeat(False)  # a held key must not flicker between mute and sound
    made.triggered.connect(lambda: triggered())
    return made


class Commands(QObject):
    def __init__(
        self,
        window: QWidget,
        controller: Controller,
        present: Callable[[], None],
        may_start: Callable[[], bool],
    ) -> None:
        super().__init__(window)
        self._window, self._controller, self._present = window, controller, present
        self._may_start = may_start
        self.power = action(self, "&Start", self._toggle_power, "Ctrl+Return")
        self.mute = action(self, "&Mute", self._toggle_mute, "Ctrl+Shift+M")
        self.bypass = action(self, "&Bypass…", self._toggle_bypass, "Ctrl+Shift+B")
        self.save_profile = action(self, "&Save as Profile…", self._save_profile, "Ctrl+S")
        window.addAction(self.save_profile)  # its menu is filled only as it opens
        controller.changed.connect(self._refresh)
        self._refresh()

    def profiles_menu(self, parent: QWidget, *, editable: bool) -> QMenu:
        menu = QMenu("&Profiles", parent)
        menu.aboutToShow.connect(partial(self._fill_profiles, menu, editable))
        self._fill_profiles(menu, editable)  # some desktops never open a menu that is empty
        return menu

    def _fill_profiles(self, menu: QMenu, editable: bool) -> None:
        controller = self._controller
        profiles, in_force = controller.config.profiles, controller.settings.public_options()
        menu.clear()
        for name, settings in profiles.items():
            entry = action(menu, literal(name), partial(controller.use_profile, name))
            entry.setCheckable(True)
            same_voice = controller.preferences.voices.chosen(name) == controller.preferences.voice
            entry.setChecked(settings.public_options() == in_force and same_voice)
            menu.addAction(entry)
        if not profiles:
            none = QAction("None yet", menu)
            none.setEnabled(False)
            menu.addAction(none)
        if editable:
            menu.addSeparator()
            menu.addAction(self.save_profile)
        if editable and profiles:
            deletion = QMenu("&Delete", menu)
            deletion.addActions(
                action(deletion, literal(name), partial(controller.set_profile, name, None))
                for name in profiles
            )
            menu.addMenu(deletion)

    def _toggle_power(self) -> None:
        if self._controller.situation.engine_exists:
            self._controller.stop()
        elif self._may_start():
            self._controller.start()

    def _toggle_mute(self) -> None:
        if status := self._controller.situation.status:  # do what the label said, even if pressed twice
            if status.mixer_muted:
                self._controller.ask(lambda client: client.unmute_mixer())
            self._controller.mute(not (status.muted or status.mixer_muted))

    def _toggle_bypass(self) -> None:
        status = self._controller.situation.status
        if status and status.bypassed:
            self._controller.bypass(False)
        else:
            self._present()
            ask_to_bypass(self._window, lambda: self._controller.bypass(True))

    def _save_profile(self) -> None:
        def save(name: str) -> None:
            self._controller.set_profile(name, self._controller.settings)

        words = "It keeps the preset, the switches, the voice and the tuning. It replaces one of that name."
        ask_for_name(self._window, "Name this profile", words, save, longest=LONGEST_PROFILE_NAME)

    def _refresh(self) -> None:
        now = self._controller.situation
        resting = "&Stop" if now.engine_exists else "&Start"
        self.power.setText(now.transition.capitalize() if now.transition else resting)
        self.power.setEnabled(now.transition is None)
        muted = now.status and (now.status.muted or now.status.mixer_muted)
        self.mute.setText("Un&mute" if muted else "&Mute")
        self.mute.setEnabled(now.status is not None and now.transition != "stopping")
        self.bypass.setText("End &Bypass" if now.status and now.status.bypassed else "&Bypass…")
        self.bypass.setEnabled(bool(now.running or (now.status and now.status.bypassed)))
