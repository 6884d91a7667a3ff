"""A sound system, a clock and an engine that do just what a test says, as fast as it says it."""

import queue
import threading

import numpy as np

from streamsam.engines.protocol import Engine
from streamsam.live.devices.system import (
    BLOCK,
    DEVICE_RATE,
    VIRTUAL_LABEL,
    Device,
    DeviceError,
    SoundSystem,
    Survey,
)
from tests.rigs.sound_server import wait_for

MIC, HEADSET = Device("mic", "Microphone", default=True), Device("headset", "Headset")
SPEAKERS, HEADPHONES = Device("speakers", "Speakers", default=True), Device("headphones", "Headphones")
CABLE = Device("cable", "Cable")
GAIN = np.float32(-0.5)


class FakeClock:
    now = 100.0

    def __call__(self):
        return self.now


class FakeEngine(Engine):
    """Delays and inverts. Tests say only positive samples, so a positive one in the call is raw."""

    latency_samples = 12 * BLOCK
    load = shed_to_load = 0.0  # seconds of the fake clock for each second of sound
    sheds = shedding = closed = False
    error = None

    def __init__(self, settings, clock):
        self.settings, self._clock = settings, clock
        self.discard()

    @property
    def can_shed_load(self):
        return self.sheds and not self.shedding

    def shed_load(self, on):
        self.shedding = on

    def process(self, block):
        if self.error:
            raise self.error
        self._clock.now += (self.shed_to_load if self.shedding else self.load) * len(block) / DEVICE_RATE
        out, self._inside = np.split(np.concatenate([self._inside, block]), [len(block)])
        return GAIN * out

    def prepare(self, settings):
        return lambda: setattr(self, "settings", settings)

    def discard(self):
        self._inside = np.zeros(self.latency_samples, np.float32)

    def close(self):
        self.closed = True


class FakeCapture:
    """Time passes only as blocks are read."""

    glitches = 0

    def __init__(self, clock):
        self.blocks, self.closed = queue.SimpleQueue(), False
        self._clock, self._read_at = clock, clock.now

    def read(self, timeout_s):
        try:
            block = self.blocks.get(timeout=0.001)
        except queue.Empty:
            return np.zeros(0, np.float32)
        if isinstance(block, threading.Event):  # all before it has been dealt with
            block.set()
            return np.zeros(0, np.float32)
        self._clock.now = self._read_at = max(self._clock.now, self._read_at + len(block) / DEVICE_RATE)
        return block

    def close(self):
        self.closed = True


class FakePlayback:
    glitches = 0

    def __init__(self, played):
        self.write = played.append

    def queued(self):
        return 0

    def close(self):
        self.write = None


class FakeSystem(SoundSystem):
    """At first one app, Zoom, records the virtual microphone."""

    name = "Fake"

    def __init__(self):
        self.clock = FakeClock()
        self.capture = self.capturing = None
        self._played = {name: [] for name in ("call", "speakers", "headphones", "cable")}
        self._state = {"microphones": (MIC, HEADSET), "listeners": ("Zoom",)}
        self._changes = queue.SimpleQueue()
        self._noticed = None

    def change(self, **state):
        """Change fields of the survey, and wait until the session has dealt with it."""
        self._changes.put((state, noticed := threading.Event()))
        assert noticed.wait(30)

    def say(self, samples, block=BLOCK):
        """Say this into the open microphone, and return what the call gets meanwhile."""
        wait_for(lambda: self.capture and not self.capture.closed, "the microphone to open")
        self.take("call")
        for start in range(0, len(samples), block):
            self.capture.blocks.put(samples[start : start + block])
        self.capture.blocks.put(done := threading.Event())
        assert done.wait(120)
        return self.take("call")

    def take(self, output):
        """What has been played there since the last time."""
        played = self._played[output]
        return np.concatenate([np.zeros(0, np.float32), *(played.pop(0) for _ in range(len(played)))])

    def survey(self):
        return Survey(outputs=(SPEAKERS, HEADPHONES), virtual_outputs=(CABLE,), **self._state)

    def wait(self, timeout_s):
        if self._noticed:
            self._noticed.set()
        try:
            state, self._noticed = self._changes.get(timeout=0.005)
        except queue.Empty:
            return False
        self._state |= state
        return True

    def open_capture(self, microphone):
        if microphone not in self._state["microphones"]:
            raise DeviceError("it has gone")
        self.capture, self.capturing = FakeCapture(self.clock), microphone.name
        return self.capture

    def open_playback(self, output):
        return FakePlayback(self._played[output.name])

    def provide_virtual(self):
        return VIRTUAL_LABEL

    def open_virtual(self):
        return FakePlayback(self._played["call"])

    def close(self):
        pass


def steady(seconds, level=0.4):
    return np.full(round(seconds * DEVICE_RATE), level, np.float32)
