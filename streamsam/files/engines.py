"""Checks an engine's settings before any sound is read, and names what decides how it sounds."""

from importlib.metadata import version

from streamsam.engines import registry
from streamsam.settings import Settings

RELEASE = "streamsam"


def check_engine(settings: Settings) -> dict[str, str]:
    """Refuse settings that no engine takes. Returns what, besides them, decides how the output sounds."""
    preset = registry.get(settings.preset)
    preset.check(settings)
    return {RELEASE: version("streamsam"), "model": preset.digest(settings)}
