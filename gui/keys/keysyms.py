"""The names of Linux's keysyms, from libxkbcommon, which Qt needs there anyway."""

import ctypes

_XKB = ctypes.CDLL("libxkbcommon.so.0")


def name_of(keysym: int) -> str:
    """Of the key without Shift or Caps Lock, such as "Cyrillic_zhe"."""
    name = ctypes.create_string_buffer(64)
    _XKB.xkb_keysym_get_name(_XKB.xkb_keysym_to_lower(keysym), name, ctypes.c_size_t(len(name)))
    return name.value.decode()


def is_name(word: str) -> bool:
    return bool(_XKB.xkb_keysym_from_name(word.encode(), 0))


def character(name: str) -> str:
    """What the key of that name types, if anything."""
    return chr(_XKB.xkb_keysym_to_utf32(_XKB.xkb_keysym_from_name(name.encode(), 0))).strip("\0")
