"""Asks X11, Windows or macOS which of a few keys and mouse buttons are down.

Asking has two merits over a hook that reports each keystroke: a release cannot be missed, and StreamSAM
never sees what is typed.
"""

import sys
from collections.abc import Iterable
from contextlib import closing
from typing import Protocol

from streamsam_gui.keys.key import Key
from streamsam_gui.keys.source import KeySource

from streamsam.errors import StreamSamError

POLL_S = 0.015  # well under the briefest tap of a finger
TRUSTED_FOR_S = 0.5


class Keyboard(Protocol):
    modifiers: dict[str, tuple[int, ...]]  # the codes of each of `key.MODIFIERS`

    def down(self, codes: Iterable[int]) -> set[int]: ...

    def buttons_down(self, codes: Iterable[int]) -> set[int]:
        return self.down(codes)  # as on Windows, where buttons are keys

    def close(self) -> None:
        return None


class X11Keyboard(Keyboard):
    def __init__(self) -> None:
        from Xlib import XK, display, error

        try:
            self._display = display.Display()
        except error.DisplayError as cause:
            raise StreamSamError(f"cannot reach the X server: {cause}") from cause
        self.modifiers = {
            "Ctrl": (XK.XK_Control_L, XK.XK_Control_R),
            "Alt": (XK.XK_Alt_L, XK.XK_Alt_R),
            "Shift": (XK.XK_Shift_L, XK.XK_Shift_R),
            "Meta": (XK.XK_Super_L, XK.XK_Super_R),
        }

    def down(self, codes: Iterable[int]) -> set[int]:
        bits = int.from_bytes(bytes(self._display.query_keymap()), "little")  # one for each keycode
        return {keysym for keysym in codes if bits >> self._display.keysym_to_keycode(keysym) & 1}

    def buttons_down(self, codes: Iterable[int]) -> set[int]:
        from Xlib.ext import xinput  # the core protocol knows no side buttons

        devices = self._display.xinput_query_device(xinput.AllMasterDevices).devices
        states = [
            part.state for device in devices for part in device.classes if part.type == xinput.ButtonClass
        ]
        return {code for code in codes if code > 0 and any(state[code - 1] for state in states)}

    def close(self) -> None:
        self._display.close()


class WindowsKeyboard(Keyboard):
    def __init__(self) -> None:
        import win32api

        self._state = win32api.GetAsyncKeyState
        self.modifiers = {"Ctrl": (0x11,), "Alt": (0x12,), "Shift": (0x10,), "Meta": (0x5B, 0x5C)}

    def down(self, codes: Iterable[int]) -> set[int]:
        return {code for code in codes if self._state(code) & 0x8000}


class MacKeyboard(Keyboard):
    def __init__(self) -> None:
        import Quartz

        if not Quartz.CGRequestListenEventAccess():
            raise StreamSamError(
                "allow the program that started StreamSAM in System Settings > Privacy & Security > "
                "Input Monitoring, and open StreamSAM again"
            )
        self._state, self._hardware = Quartz.CGEventSourceKeyState, Quartz.kCGEventSourceStateHIDSystemState
        self._button_state = Quartz.CGEventSourceButtonState
        self.modifiers = {"Ctrl": (55, 54), "Alt": (58, 61), "Shift": (56, 60), "Meta": (59, 62)}

    def down(self, codes: Iterable[int]) -> set[int]:
        return {code for code in codes if self._state(self._hardware, code)}

    def buttons_down(self, codes: Iterable[int]) -> set[int]:
        return {code for code in codes if self._button_state(self._hardware, code)}


def open_keyboard() -> Keyboard:
    kinds: dict[str, type[Keyboard]] = {"win32": WindowsKeyboard, "darwin": MacKeyboard}
    return kinds.get(sys.platform, X11Keyboard)()


class PolledKeys(KeySource):
    """A key is pressed when it goes down with exactly its modifiers, and is held until it comes up.

    A mouse button or a lone modifier counts whatever else is held.
    """

    def _listen(self) -> None:
        with closing(open_keyboard()) as keyboard:
            before, _ = self._look(keyboard)  # a key that is still held from being chosen is not a press
            self.ready.emit({action: key.label for action, key in self._keys.items()}, "")
            while not self._closed.wait(POLL_S):
                now, modifiers = self._look(keyboard)
                for action, key in self._keys.items():
                    fits = key.is_button or key.is_modifier or modifiers == key.modifiers
                    if key not in now:
                        self._note_up(action)
                    elif self.is_down(action) or (key not in before and fits):
                        self._note_down(action, TRUSTED_FOR_S)
                before = now

    def _look(self, keyboard: Keyboard) -> tuple[set[Key], set[str]]:
        """Those of the chosen keys that are down, and the modifiers that are."""
        buttons = {key for key in self._keys.values() if key.is_button}
        keys = set(self._keys.values()) - buttons
        codes = keyboard.down({key.code for key in keys}.union(*keyboard.modifiers.values()))
        clicked = keyboard.buttons_down({key.code for key in buttons}) if buttons else set()
        down = {key for key in keys if key.code in codes} | {key for key in buttons if key.code in clicked}
        return down, {name for name, either in keyboard.modifiers.items() if codes.intersection(either)}
