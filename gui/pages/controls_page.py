"""The page of controls for a call: global keys, how StreamSAM starts, the guard and echo."""

import sys
from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QEvent, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PyQt6.QtWidgets import QPushButton, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.keys.global_keys import GlobalKeys, on_wayland
from streamsam_gui.keys.key import MIC_MUTE, MODIFIER_KEYS, MOUSE_BUTTONS, MUTE, NO_BUTTONS, TALK, Key
from streamsam_gui.pages.login_switch import LoginSwitch
from streamsam_gui.widgets.inputs import Switch
from streamsam_gui.widgets.parts import MARGIN, Growing, Lines, button, column, label, literal, row

_PROMPT = "Press it now…"
_TITLES = {TALK: "Push to talk", MUTE: "Mute or unmute"}
_ABOUT = {
    TALK: "You are muted except while you hold this key.",
    MUTE: "One press mutes, and the next unmutes.",
}
_MIC_MUTE_NOTE = "Take this key from the desktop's own shortcuts, or it works the mixer too."
_MODIFIER_NOTE = "You are muted except while you hold this key, in a shortcut too."


class KeyButton(QPushButton):
    """Once pressed, it is checked until it has caught a key or a mouse button. Escape or Tab gives up."""

    caught = pyqtSignal(Key)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(f"Key for {name.lower()}")
        self.setCheckable(True)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("Middle mouse button") + 36)
        self._modifiers: list[Key] = []  # those pressed since it was checked
        self.toggled.connect(self._begin)

    def _begin(self, on: bool) -> None:
        self._modifiers = []
        if on:
            self.setFocus()  # macOS gives buttons no focus

    def event(self, event: QEvent | None) -> bool:
        if event and self.isChecked():
            if event.type() == QEvent.Type.ShortcutOverride:  # or Ctrl+Q would quit
                event.accept()
                return True
            if event.type() == QEvent.Type.FocusOut:
                self.setChecked(False)
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if not (event and self.isChecked()):
            super().keyPressEvent(event)
        elif event.key() in MODIFIER_KEYS:
            self._modifiers.append(Key.lone_modifier(event))
        elif event.key() == Qt.Key.Key_Escape:
            self.setChecked(False)
        elif event.key() not in (Qt.Key.Key_unknown, 0):
            self._catch(Key.pressed_in(event))

    def keyReleaseEvent(self, event: QKeyEvent | None) -> None:
        if not (event and self.isChecked() and event.key() in MODIFIER_KEYS):
            super().keyReleaseEvent(event)
        elif len(set(self._modifiers)) == 1:
            self._catch(self._modifiers[0])
        else:
            self._modifiers = []

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self.isChecked() and event.button() in MOUSE_BUTTONS:
            self._catch(Key.mouse_button(event.button()))
        else:
            super().mousePressEvent(event)

    def _catch(self, key: Key) -> None:
        self.caught.emit(key)
        self.setChecked(False)


class ControlsPage(QWidget):
    def __init__(self, controller: Controller, keys: GlobalKeys, show_panel: Callable[[], None]) -> None:
        super().__init__()
        self._controller, self._keys = controller, keys
        self.buttons = {action: KeyButton(name) for action, name in _TITLES.items()}
        self.clear = {action: button("Clear", partial(keys.choose, action, None)) for action in _TITLES}
        # A desktop keeps this key to itself, so it cannot be chosen by pressing it.
        self.mic_mute = {
            action: button("Mic Mute", partial(self._take, action, MIC_MUTE)) for action in _TITLES
        }
        self.notes = {action: Lines(2, "small") for action in _TITLES}
        self.at_login = LoginSwitch(controller)
        self.start_muted, self.echo = Switch("Start muted"), Switch("Cancel echo")
        self.guard = Switch("Guard the real microphone")
        self.start_muted.toggled.connect(controller.set_start_muted)
        self.echo.toggled.connect(controller.set_echo_cancel)
        self.guard.toggled.connect(controller.set_guard)

        about = "They work while any program is in front. It may get the key too, so pick a spare one."
        page = column(label("Global keys", "heading"), label(about, "small"), 4, spacing=6, margin=MARGIN)
        for action, catcher in self.buttons.items():
            catcher.caught.connect(partial(self._take, action))
            catcher.toggled.connect(self._refresh)
            self.clear[action].setAccessibleName(f"Clear the key for {_TITLES[action].lower()}")
            self.mic_mute[action].setAccessibleName(f"Use the Mic Mute key for {_TITLES[action].lower()}")
            words = column(label(_TITLES[action]), self.notes[action], spacing=0)
            page.addLayout(row(Growing(words), catcher, self.mic_mute[action], self.clear[action]))
        panel_words = label("A small window with the state and a mute button, which stays on top.", "small")
        about_panel = column(label("Compact panel", "heading"), panel_words, spacing=0)
        panel = row(Growing(about_panel), button("Show", show_panel))
        login = self.at_login.explained(LoginSwitch.ABOUT)
        guard = self.guard.explained("While StreamSAM runs, apps that open it get your masked voice instead.")
        muted = self.start_muted.explained("Even without this, Stop and Start never unmute you.")
        echo = self.echo.explained("For calls on loudspeakers: have the call app play to StreamSAM Speakers.")
        page.addLayout(column(4, panel, 4, login, guard, muted, echo, None, spacing=12))
        self.setLayout(page)
        for part in (guard, echo, *self.mic_mute.values()):
            part.setVisible(sys.platform == "linux")
        controller.changed.connect(self._refresh)
        keys.changed.connect(self._refresh)
        self._refresh()

    def _take(self, action: str, key: Key) -> None:
        if refusal := self._refusal(action, key):
            self._controller.noticed.emit(refusal)
        else:
            self._keys.choose(action, key)

    def _refusal(self, action: str, key: Key) -> str | None:
        window = self.window() or self
        taken = [other.name for name, other in self._keys.chosen.items() if name != action]
        shortcuts = [entry.shortcut() for entry in window.findChildren(QAction)]
        if key.types:
            return f"Typing would press {key.label}. Add Ctrl or Alt, or use a key like F9."
        if key.is_modifier and action == MUTE:
            return f"Every shortcut with {key.label} would mute or unmute you. It suits push to talk only."
        if key.is_button and on_wayland():
            return NO_BUTTONS
        if key.name in taken or (
            not (key.is_button or key.is_modifier) and QKeySequence(key.name) in shortcuts
        ):
            return f"StreamSAM already uses {key.label}. Choose another key."
        return None

    def _refresh(self) -> None:
        keys = self._keys
        keys.deaf = any(catcher.isChecked() for catcher in self.buttons.values())
        for action, catcher in self.buttons.items():
            key, in_force = keys.chosen.get(action), (keys.in_force or {}).get(action)
            text = _PROMPT if catcher.isChecked() else in_force or (key.label if key else "Set a key…")
            catcher.setText(literal(text))
            catcher.setAccessibleDescription(text)
            self.clear[action].setEnabled(key is not None)
            note = _ABOUT[action]
            if catcher.isChecked():
                note = "Press a key." if on_wayland() else "A key, or a spare mouse button over this box."
            elif key and in_force and (key.is_modifier or key == MIC_MUTE):
                note = _MODIFIER_NOTE if key.is_modifier else _MIC_MUTE_NOTE
            elif key and not in_force:
                note = "Waiting for the desktop…" if keys.in_force is None else "This key is not active."
            self.notes[action].setText(note)
        self.start_muted.select(self._controller.config.start_muted)
        self.guard.select(self._controller.config.guard)
        self.echo.select(self._controller.config.echo_cancel)
