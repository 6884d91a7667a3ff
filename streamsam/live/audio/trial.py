"""A few seconds of the user's voice, kept in memory, and how they sound with any preset and any voice."""

import threading
import time
from contextlib import closing, suppress

import numpy as np

from streamsam.calibration import Calibration
from streamsam.driver import Driver
from streamsam.dsp.samples import Samples
from streamsam.errors import SettingsError, StreamSamError
from streamsam.live.audio.figures import Trial
from streamsam.live.devices.system import BLOCK, DEVICE_RATE, DeviceError, Playback
from streamsam.settings import Settings

LONGEST_S = 30.0
AHEAD = 10 * BLOCK
PREVIEWS_KEPT = 8
TOO_LITTLE_SPEECH = "too little speech was heard; talk for a few seconds in your usual voice"


def preview(raw: Samples, settings: Settings) -> Samples:
    """`raw` as a call would hear it. It has an engine of its own, so a call in progress is not changed."""
    pieces = []
    with Driver(settings, DEVICE_RATE) as driver:
        engine = driver.add(settings, [raw])
        for start in range(0, len(raw), AHEAD):
            pieces.append(driver.process({engine: raw[start : start + AHEAD]})[engine])
            time.sleep(0.001)  # lets the audio thread have the interpreter
        return np.concatenate([*pieces, driver.finish()[engine]])


class VoiceTrial:
    def __init__(self) -> None:
        self._blocks: list[Samples] = []
        self._previews: list[tuple[Settings, Samples]] = []
        self._missing = 0  # samples still to record
        self._player: Player | None = None

    @property
    def state(self) -> Trial:
        if self._missing > 0:
            return Trial.RECORDING
        if (player := self._player) and player.is_alive():
            return Trial.PLAYING
        return Trial.READY if self._blocks else Trial.NONE

    def record(self, seconds: float) -> None:
        if not 0 < seconds <= LONGEST_S:
            raise SettingsError(f"a trial lasts up to {LONGEST_S:g} seconds, not {seconds!r}")
        self.forget()
        self._missing = max(1, round(seconds * DEVICE_RATE))

    def hear(self, raw: Samples) -> None:
        if self._missing > 0:
            self._blocks.append(raw)
            self._missing -= len(raw)

    def original(self) -> Samples:
        if self.state in (Trial.NONE, Trial.RECORDING):
            raise StreamSamError("there is no finished recording; record one first")
        return np.concatenate(self._blocks)

    def masked(self, settings: Settings) -> Samples:
        """The last few are kept, so that going back and forth between voices is quick."""
        previews = self._previews  # a new recording brings a new list
        for known, sound in previews:
            if known == settings:
                return sound
        sound = preview(self.original(), settings)
        if previews is not self._previews:
            raise StreamSamError("the recording was dropped while its preview was being made")
        previews[:] = [(settings, sound), *previews[: PREVIEWS_KEPT - 1]]
        return sound

    def calibration(self) -> Calibration:
        from streamsam.speech.speaker import calibrate

        if calibration := calibrate([self.original()], DEVICE_RATE):
            return calibration
        raise StreamSamError(TOO_LITTLE_SPEECH)

    def play(self, sound: Samples, playback: Playback, *, masked: bool) -> None:
        self.hush()
        self._player = Player(sound, playback, masked=masked)
        self._player.start()

    def hush(self, *, original_only: bool = False) -> None:
        player = self._player
        if player and not (original_only and player.masked):
            player.stopping = True
            player.join(timeout=1)

    def forget(self) -> None:
        self.hush()
        self._missing = 0
        self._blocks, self._previews, self._player = [], [], None


class Player(threading.Thread):
    """Plays one sound, and then closes the stream."""

    def __init__(self, sound: Samples, playback: Playback, *, masked: bool) -> None:
        super().__init__(name="trial", daemon=True)
        self.masked, self.stopping = masked, False
        self._sound = np.pad(sound, (0, 2 * AHEAD))  # closing drops what is still queued
        self._playback = playback

    def run(self) -> None:
        start, deadline = 0, time.monotonic() + len(self._sound) / DEVICE_RATE + 3
        with closing(self._playback), suppress(DeviceError):
            while start < len(self._sound) and not self.stopping and time.monotonic() < deadline:
                room = max(0, AHEAD - self._playback.queued())
                self._playback.write(self._sound[start : start + room])
                start += room
                time.sleep(0.02)
