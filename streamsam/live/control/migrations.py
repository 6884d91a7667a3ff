"""Brings stored files to the present version of their format, with their meaning and their comments.

What is broken or of an unknown version stays as it is, for its reader to report.
"""

from collections.abc import MutableMapping
from typing import Any

_SPECTRAL = {"goal", "latency", "device", "model", "steps", "limit_db", "hold_weight", "phase"}
_NOISE = {"noise", "noise_level"}
# What each preset of version 1 ignored. Today it would be refused, or would change the sound.
_IGNORED = {
    "subtle": {"voice"},
    "strong": {"voice"},
    "none": (_SPECTRAL | {"voice"}) - {"latency", "phase"},
    "revoice": (_SPECTRAL | _NOISE | {"voice"}) - {"goal", "model"},
    "respeak": _SPECTRAL | _NOISE,
}


def migrate_voices(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had no adjustments."""
    return data | {"version": 2} if data.get("version") == 1 else data


def migrate_settings(document: MutableMapping[str, Any]) -> None:
    """In version 1, options without a preset were `strong`'s. An empty table takes today's default."""
    if document.get("version") != 1:
        return
    profiles = document.get("profiles")
    named = profiles.values() if isinstance(profiles, MutableMapping) else ()
    for table in (document.get("masking"), *named):
        if isinstance(table, MutableMapping) and table:
            if "preset" not in table:
                table["preset"] = "strong"
            for option in _IGNORED.get(str(table["preset"]), set()) & table.keys():
                del table[option]
    document["version"] = 2
