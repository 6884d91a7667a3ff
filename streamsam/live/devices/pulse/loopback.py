"""Plays into PipeWire's loopback without trusting it to pass the sound on."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

from streamsam.live.devices.system import DEVICE_RATE, Device, DeviceError, Playback, SoundSystem

if TYPE_CHECKING:  # numpy stays out of the watchdog
    from streamsam.dsp.samples import Samples

CHECK_EVERY = DEVICE_RATE // 2  # more than can queue up while the server is merely late


class WatchedLoopback(Playback):
    """A loopback that has lost its buffers still takes sound, but gives none out, not even silence.

    Nothing reports that, so a second stream records from its other end.
    """

    def __init__(self, system: SoundSystem, feed: Device, source: Device) -> None:
        self.glitches = self._unchecked = 0
        self.stalled = False
        with ExitStack() as streams:
            self._feed = system.open_playback(feed)
            streams.callback(self._feed.close)
            self._witness = system.open_capture(source)
            streams.callback(self._witness.close)
            self._streams = streams.pop_all()

    def write(self, block: Samples) -> None:
        self._feed.write(block)
        self._unchecked += len(block)
        if self._unchecked >= CHECK_EVERY:
            self._unchecked, self.stalled = 0, not len(self._witness.read(0))
            if self.stalled:
                raise DeviceError("PipeWire's loopback passes no sound")

    def queued(self) -> int:
        queued = self._feed.queued()
        self.glitches = self._feed.glitches
        return queued

    def close(self) -> None:
        self._streams.close()
