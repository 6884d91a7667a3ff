"""How a key is spelled for the desktop's portal, and how the desktop's own spelling is shown."""

import os
import re

from streamsam_gui.keys import keysyms
from streamsam_gui.keys.key import MIC_MUTE, Key

_MODIFIERS = {"Ctrl": "CTRL", "Alt": "ALT", "Shift": "SHIFT", "Meta": "LOGO"}
_GTK_MODIFIERS = {"Control": "Ctrl", "Primary": "Ctrl"}
_ACCELERATOR = re.compile(r"((?:<\w+>)*)(\w+)", re.ASCII)  # GTK's spelling, such as <Control><Alt>m


def on_desktop(name: str) -> bool:
    return name in os.environ.get("XDG_CURRENT_DESKTOP", "").split(":")


def trigger(key: Key) -> str:
    """`key` as the XDG shortcuts specification spells it, such as CTRL+SHIFT+a."""
    held = [word for modifier, word in _MODIFIERS.items() if modifier in key.modifiers]
    return "+".join([*held, keysyms.name_of(key.code)])


def key_label(description: str) -> str:
    """The keys alone. GNOME describes them in a translated sentence: "Press <Control>F9 or Pause"."""
    if not (on_desktop("GNOME") or description.startswith("Press ")):
        return description
    labels = [
        "+".join([*(_GTK_MODIFIERS.get(word, word) for word in re.findall(r"\w+", held)), _named(name)])
        for held, name in _ACCELERATOR.findall(description)
        if held or (len(name) > 1 and keysyms.is_name(name))  # a lone letter is a word in many languages
    ]
    return " or ".join(labels) or description.removeprefix("Press ")


def _named(name: str) -> str:
    if name == keysyms.name_of(MIC_MUTE.code):
        return MIC_MUTE.label
    typed = keysyms.character(name).strip()
    return typed.upper() if typed and typed.isprintable() else name.replace("_", " ")
