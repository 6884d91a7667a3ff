"""One key with its modifiers, or a mouse button, as the user pressed it and as the settings file keeps it."""

from __future__ import annotations

import sys
from dataclasses import dataclass

from PyQt6.QtCore import QKeyCombination, Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence

TALK, MUTE = ACTIONS = ("talk_key", "mute_key")  # as the settings file's [window] names them
MODIFIERS = {
    "Ctrl": Qt.KeyboardModifier.ControlModifier,  # on macOS, Qt calls the Command key so
    "Alt": Qt.KeyboardModifier.AltModifier,
    "Shift": Qt.KeyboardModifier.ShiftModifier,
    "Meta": Qt.KeyboardModifier.MetaModifier,
}
_FREE_KEYS = {
    *range(Qt.Key.Key_F1, Qt.Key.Key_F35 + 1),
    Qt.Key.Key_Pause,
    Qt.Key.Key_ScrollLock,
    Qt.Key.Key_Insert,
    Qt.Key.Key_MicMute,
}
MODIFIER_KEYS: dict[int, str] = {
    Qt.Key.Key_Control: "Ctrl",
    Qt.Key.Key_Alt: "Alt",
    Qt.Key.Key_AltGr: "AltGr",
    Qt.Key.Key_Shift: "Shift",
    Qt.Key.Key_Meta: "Meta",
    Qt.Key.Key_Super_L: "Meta",
    Qt.Key.Key_Super_R: "Meta",
}
MOUSE_BUTTONS = {
    Qt.MouseButton.MiddleButton: "Middle mouse button",
    Qt.MouseButton.BackButton: "Mouse Back",
    Qt.MouseButton.ForwardButton: "Mouse Forward",
}
NO_BUTTONS = "Wayland gives no program a mouse button outside its window. Choose a key."
_BUTTON_CODES = {"linux": (2, 8, 9), "win32": (4, 5, 6), "darwin": (2, 3, 4)}  # in that order
_RIGHT_MODIFIERS = {  # Shift, Ctrl, Alt and the logo key
    "linux": (0xFFE2, 0xFFE4, 0xFFEA, 0xFFEC),
    "win32": (0xA1, 0xA3, 0xA5, 0x5C),
    "darwin": (60, 62, 61, 54),
}
_WINDOWS_LEFT = {0x10: 0xA0, 0x11: 0xA2, 0x12: 0xA4}  # Shift, Ctrl, Alt. The right one's code is the next
_WINDOWS_RIGHT_SHIFT_SCAN = 0x36


@dataclass(frozen=True)
class Key:
    name: str  # such as "Ctrl+F9"
    code: int  # the system's own: a keysym on Linux, and a virtual key code on Windows and macOS

    @classmethod
    def lone_modifier(cls, event: QKeyEvent) -> Key:
        code, scan = event.nativeVirtualKey(), event.nativeScanCode()
        if sys.platform == "win32" and code in _WINDOWS_LEFT:  # only the scan code tells the side
            code = _WINDOWS_LEFT[code] + (scan > 0xFF or scan == _WINDOWS_RIGHT_SHIFT_SCAN)
        name = MODIFIER_KEYS[event.key()]
        side = "Right" if name == "AltGr" or code in _RIGHT_MODIFIERS.get(sys.platform, ()) else "Left"
        return cls(f"{side} {name}", code)

    @classmethod
    def mouse_button(cls, button: Qt.MouseButton) -> Key:
        codes = dict(zip(MOUSE_BUTTONS, _BUTTON_CODES.get(sys.platform, _BUTTON_CODES["linux"]), strict=True))
        return cls(MOUSE_BUTTONS[button], codes[button])

    @classmethod
    def pressed_in(cls, event: QKeyEvent) -> Key:
        held = [name for name, flag in MODIFIERS.items() if event.modifiers() & flag]
        return cls("+".join([*held, QKeySequence(event.key()).toString()]), event.nativeVirtualKey())

    @classmethod
    def from_stored(cls, value: object) -> Key | None:
        """None also for a key that was set on another system, where its code means something else."""
        match value:
            case {"name": str(name), "code": int(code), "system": sys.platform} if 0 <= code < 2**31:
                return cls(name, code)
        return None

    def to_stored(self) -> dict[str, object]:
        return {"name": self.name, "code": self.code, "system": sys.platform}

    @property
    def modifiers(self) -> frozenset[str]:
        return frozenset(self.name.split("+")) & MODIFIERS.keys()

    @property
    def is_button(self) -> bool:
        return self.name in MOUSE_BUTTONS.values()

    @property
    def is_modifier(self) -> bool:
        side, _, name = self.name.partition(" ")
        return side in ("Left", "Right") and name in MODIFIER_KEYS.values()

    @property
    def label(self) -> str:
        if self.is_modifier and sys.platform == "darwin":
            return self.name.replace("Ctrl", "Command").replace("Meta", "Control").replace("Alt", "Option")
        if self.is_button or self.is_modifier:
            return self.name
        return QKeySequence(self.name).toString(QKeySequence.SequenceFormat.NativeText)

    @property
    def types(self) -> bool:
        """Whether ordinary typing would press it."""
        if self.is_button or self.is_modifier:
            return self.name.endswith(("Shift", "AltGr"))
        combination: QKeyCombination = QKeySequence(self.name)[0]
        return not self.modifiers - {"Shift"} and combination.key() not in _FREE_KEYS


MIC_MUTE = Key("Microphone Mute", 0x1008FFB2)  # Linux's keysym; the other systems have no code for it
