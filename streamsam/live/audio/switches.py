"""Mute, push-to-talk and bypass. Any thread may flip them; the audio thread reads them for each block."""

import math
import time
from collections.abc import Callable

Clock = Callable[[], float]


class Switches:
    """No method locks or waits, so a signal handler may call one."""

    def __init__(self, *, muted: bool = False, clock: Clock = time.monotonic) -> None:
        self.bypassed = False
        self.finish = False  # once muted, what was said before may still come out of the engine
        self._clock = clock
        self._unmuted_until = -math.inf if muted else math.inf
        self.stopped = False

    @property
    def muted(self) -> bool:
        return self.stopped or self._clock() >= self._unmuted_until

    @property
    def leased(self) -> bool:
        """Whether it is unmuted only for as long as someone renews the lease."""
        return not self.muted and self._unmuted_until < math.inf

    def mute(self, *, finish: bool = False) -> None:
        self.finish = finish and (self.finish or not self.muted)  # what was dropped stays dropped
        self._unmuted_until = -math.inf

    def unmute(self, lease_s: float = math.inf) -> None:
        """A lease that runs out acts as `mute(finish=True)`."""
        self.finish = not self.stopped
        self._unmuted_until = self._clock() + lease_s

    def renew(self, lease_s: float) -> None:
        """Extend a lease that still runs. So a renewal that arrives after a mute cannot undo it."""
        if self.leased:
            self._unmuted_until = self._clock() + lease_s

    def stop(self) -> None:
        """Mute for good."""
        self.finish, self.stopped = False, True
