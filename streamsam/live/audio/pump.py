"""The audio thread: it takes the microphone's sound through the guard and the switches to the outputs.

It waits only for the microphone. It never waits for a client or for the sound server's control connection,
and it reads no file and writes no log. Other threads read its figures and flip its
switches; all else goes through its mailbox. The one line that can send the raw voice is in `_switch`.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.live.audio.guard import Guard
from streamsam.live.audio.mailbox import Mailbox
from streamsam.live.audio.outlet import Outlet, fade_in, fade_out
from streamsam.live.audio.switches import Clock, Switches
from streamsam.live.devices.system import BLOCK, DEVICE_RATE, DIGITAL_SILENCE, Capture, DeviceError, Playback

MICROPHONE, CALL, MONITOR = "microphone", "call", "monitor"
BACKLOG = 15 * BLOCK  # more than this at once follows a stall, and is skipped
LATE_S = 0.08
ONE_DROPOUT_S = 1.5  # a stall and the cut that mends it are one event
QUIET_AFTER_S, DEAD_AFTER_S = 0.2, 2.0
# How long digital silence may last before it is reported. A microphone that has worked gets longer,
# because some send zeros in every pause.
FIRST_SILENCE_S, LATER_SILENCE_S = 2.0, 8.0
TAIL_MARGIN = 4 * BLOCK  # an engine's frames ring on a little after its stated delay
PEAK_MEMORY_S = 0.1
NICENESS = -11

Tap = Callable[[Samples, Samples], None]  # takes the raw block and the one sent; it must return at once


class Route(Enum):
    SILENT = auto()
    MASKED = auto()
    RAW = auto()


def _ask_for_priority() -> None:
    """Rank this thread with the sound server, where the user's limits allow it."""
    if sys.platform == "linux":
        thread = threading.get_native_id()
        with suppress(PermissionError):
            os.setpriority(os.PRIO_PROCESS, thread, min(NICENESS, os.getpriority(os.PRIO_PROCESS, thread)))


class Pump(threading.Thread):
    def __init__(self, guard: Guard, switches: Switches, tap: Tap, clock: Clock = time.monotonic) -> None:
        super().__init__(name="audio", daemon=True)
        self.guard, self.mailbox = guard, Mailbox()
        self.capture: Capture | None = None
        self.outlets: dict[str, Outlet] = {}
        self.lost: dict[str, str] = {}  # why each stream last ended, until it carries sound again
        self.input_peak = self.output_peak = self.delay_ms = 0.0
        self.dropouts = 0
        self._switches, self._tap, self._clock = switches, tap, clock
        self._route = self._wished = Route.SILENT  # what was sent last, and what was due
        self._stopping = self._flowing = False
        self._heard_at = self._sent_at = self._dropped_at = 0.0
        self._glitches = 0  # of the microphone, when it was last read
        self._silence_left_s = FIRST_SILENCE_S
        self._since_mute = 0  # samples

    @property
    def hears_digital_silence(self) -> bool:
        return self.capture is not None and self._silence_left_s <= 0

    @property
    def finishing(self) -> bool:
        """Whether it is muted, but still sends what was said before."""
        return self.capture is not None and self._switches.muted and self._wish(muted=True) is Route.MASKED

    def attach_capture(self, capture: Capture | None) -> None:
        self.mailbox.call(lambda: self._set_capture(capture))

    def attach_output(self, role: str, playback: Playback | None) -> None:
        self.mailbox.call(lambda: self._set_output(role, playback))

    def stop(self) -> None:
        self._stopping = True
        self.mailbox.wake()
        self.join(timeout=2)

    def run(self) -> None:
        _ask_for_priority()
        try:
            while not self._stopping:
                self.mailbox.serve(0 if self.capture else BLOCK / DEVICE_RATE if self.outlets else 0.5)
                block = self._read()
                if len(block):
                    self._pass_on(block)
                else:
                    self._keep_time()
        finally:
            self._set_capture(None)
            for role in list(self.outlets):
                self._set_output(role, None)

    def _read(self) -> Samples:
        if self.capture:
            try:
                block = self.capture.read(0.05)
                if len(block) or self._clock() < self._heard_at + DEAD_AFTER_S:
                    glitches, self._glitches = self._glitches, self.capture.glitches
                    if self._glitches > glitches:
                        self._count_dropout()
                    return block
                raise DeviceError("it delivers no sound")
            except DeviceError as error:
                self.lost[MICROPHONE] = str(error)
                self._set_capture(None)
        return np.zeros(0, np.float32)

    def _pass_on(self, raw: Samples) -> None:
        now, guard = self._clock(), self.guard
        if not math.isfinite(peak := float(np.abs(raw).max())):
            raw = np.nan_to_num(raw, nan=0, posinf=0, neginf=0)
            peak = float(np.abs(raw).max())
        stalled = len(raw) > BACKLOG
        if self._flowing and (stalled or now > self._heard_at + LATE_S):
            self._count_dropout()
        if stalled and not guard.engine.queues:
            raw = raw[-BLOCK:]
            guard.discard()
        self._heard_at, self._flowing = now, True
        self.lost.pop(MICROPHONE, None)
        sent, monitored = self._switch(raw)
        if stalled:
            sent, monitored = fade_in(sent[-BLOCK:]), fade_in(monitored[-BLOCK:])
        self._send(sent, monitored)
        self._tap(raw, sent)
        self._measure(len(raw) / DEVICE_RATE, peak, sent)

    def _switch(self, raw: Samples) -> tuple[Samples, Samples]:
        """What the call gets, and what monitoring gets, which is never raw."""
        guard, muted = self.guard, self._switches.muted
        before, wish = self._route, self._wish(muted=muted)
        if wish is Route.MASKED and self._wished is not Route.MASKED:
            guard.discard()  # what was said off the air may still be inside the engine
        masked = guard.process(self._for_engine(raw, wish, muted=muted))
        if guard.engine.queues and self._wished is Route.MASKED and wish is not Route.MASKED:
            guard.discard()
        self._since_mute = self._since_mute + len(raw) if muted else 0
        self._wished, self._route = wish, Route.SILENT if guard.fault else wish
        if self._route is Route.SILENT:
            sent = fade_out(masked) if before is Route.MASKED else np.zeros_like(raw)
            return sent, sent
        sent = raw if self._route is Route.RAW else masked
        sent = sent if self._route is before else fade_in(sent)
        return sent, masked if self._route is Route.RAW else sent

    def _wish(self, *, muted: bool) -> Route:
        engine, switches = self.guard.engine, self._switches
        if self.guard.replacing:
            return Route.SILENT
        if not muted:
            return Route.RAW if switches.bypassed else Route.MASKED
        has_more = engine.busy or self._since_mute < engine.latency_samples + TAIL_MARGIN
        return Route.MASKED if switches.finish and has_more and self._wished is Route.MASKED else Route.SILENT

    def _for_engine(self, raw: Samples, wish: Route, *, muted: bool) -> Samples:
        """Off the air, an engine with a fixed delay goes on learning the speaker. Others hear nothing."""
        if wish is not Route.MASKED:
            return np.zeros_like(raw) if self.guard.engine.queues else raw
        if muted:  # only what was said before may follow
            return np.zeros_like(raw) if self._since_mute else fade_out(raw)
        return raw

    def _measure(self, seconds: float, input_peak: float, sent: Samples) -> None:
        silent = input_peak < DIGITAL_SILENCE
        self._silence_left_s = self._silence_left_s - seconds if silent else LATER_SILENCE_S
        fall = math.exp(-seconds / PEAK_MEMORY_S)
        self.input_peak = max(self.input_peak * fall, input_peak)
        self.output_peak = max(self.output_peak * fall, float(np.abs(sent).max()))
        waiting = self.outlets[CALL].waiting if CALL in self.outlets else 0
        delay_ms = 1000 * (self.guard.engine.latency_samples + len(sent) + waiting) / DEVICE_RATE
        self.delay_ms = delay_ms + fall * (self.delay_ms - delay_ms)

    def _keep_time(self) -> None:
        """Send silence while the microphone gives nothing, or PulseAudio would freeze the app's recording."""
        now = self._clock()
        if not self.capture or now > self._heard_at + QUIET_AFTER_S:
            silence = np.zeros(round(min(now - self._sent_at, 0.06) * DEVICE_RATE), np.float32)
            self._send(silence, silence)
            self.input_peak = self.output_peak = 0.0

    def _send(self, to_call: Samples, to_monitor: Samples) -> None:
        self._sent_at = self._clock()
        for role, outlet in list(self.outlets.items()):
            breaks = outlet.breaks
            try:
                outlet.write(to_call if role == CALL else to_monitor)
            except DeviceError as error:
                self.lost[role] = str(error)
                self._set_output(role, None)
            else:
                self.lost.pop(role, None)
            if role == CALL and (role in self.lost or outlet.breaks > breaks):
                self._count_dropout()

    def _count_dropout(self) -> None:
        if (now := self._clock()) > self._dropped_at + ONE_DROPOUT_S:
            self.dropouts, self._dropped_at = self.dropouts + 1, now

    def _set_capture(self, capture: Capture | None) -> None:
        if self.capture:
            self.capture.close()
        self._silence_left_s, self._glitches = FIRST_SILENCE_S, 0
        self._route = self._wished = Route.SILENT
        self.capture, self._heard_at, self._flowing = capture, self._clock(), False
        self._dropped_at = self._heard_at  # a stream's first jolts are no dropout
        self.guard.discard()

    def _set_output(self, role: str, playback: Playback | None) -> None:
        if old := self.outlets.pop(role, None):
            old.playback.close()
        if playback:
            self.outlets[role] = Outlet(playback)
