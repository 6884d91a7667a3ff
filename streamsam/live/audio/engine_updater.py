"""Changes the settings in mid-call: in place where the engine can, and else by putting in a new engine."""

import threading
from collections.abc import Callable

from streamsam.engines import registry
from streamsam.engines.protocol import Engine
from streamsam.live.audio.pump import Pump
from streamsam.live.devices.system import DEVICE_RATE
from streamsam.settings import Settings

Build = Callable[[Settings], Engine]


def build_engine(settings: Settings) -> Engine:
    return registry.get(settings.preset).for_call(settings, DEVICE_RATE)


class EngineUpdater:
    """The slow work is done on the caller's thread, so the audio thread only gets what is ready.

    The engine alone holds the settings in force.
    """

    def __init__(self, pump: Pump, build: Build) -> None:
        self._has_calibration = pump.guard.engine.settings.calibration is not None  # the user's, that is
        self._pump, self._build = pump, build
        self._lock = threading.Lock()

    @property
    def settings(self) -> Settings:
        return self._pump.guard.engine.settings

    @property
    def calibrated(self) -> bool:
        """Whether the user's calibration acts on the sound. Some settings only carry it along."""
        settings = self.settings
        return self._has_calibration and registry.get(settings.preset).uses_calibration(settings)

    def update(self, edit: Callable[[Settings], Settings]) -> None:
        """After an error, the old engine goes on with the old settings."""
        guard = self._pump.guard
        with self._lock:
            new = edit(old := self.settings)
            same_speaker = new.calibration is old.calibration
            if registry.get(old.preset).needs_rebuild(old, new):
                registry.get(new.preset).check(new)
                # Whoever asks for more protection should not be heard with less while it loads.
                guard.replacing = True
                try:
                    self._replace(new, same_speaker=same_speaker)
                finally:
                    guard.replacing = False
            else:
                self._pump.mailbox.call(guard.engine.prepare(new))
            if not same_speaker:
                self._has_calibration = new.calibration is not None

    def _replace(self, settings: Settings, *, same_speaker: bool) -> None:
        guard, mailbox = self._pump.guard, self._pump.mailbox
        if same_speaker and (learned := mailbox.call(guard.engine.learned)):
            settings = settings.changed(calibration=learned)
        spare = self._build(settings)
        try:
            spare = mailbox.call(lambda: guard.replace(spare))
        finally:
            spare.close()
