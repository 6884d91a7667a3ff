"""What a call may do, and how one is ended."""

from websockets import CloseCode

from streamsam.errors import StreamSamError

RATES_HZ = (8_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
MESSAGE_BYTES = 262_144
AHEAD_S = 60.0  # the most sound that a client may send before its time
SHORTEST_MESSAGE_S = 0.0025  # a message counts as this much at least, so that a flood of empty ones ends too
PACE = 1.25  # a call that is ahead, or was held up, is masked this much faster than real time


class HangUp(StreamSamError):
    """Ends one call. The client is told the reason, so it must not quote a message, which may hold sound."""

    def __init__(self, reason: str = "", code: CloseCode = CloseCode.POLICY_VIOLATION) -> None:
        super().__init__(reason)
        self.code = code


class Lead:
    """How far a client is ahead of what is masked for it: a leaky bucket of seconds."""

    def __init__(self) -> None:
        self._ahead_s = self._at = 0.0

    def add(self, seconds: float, now: float) -> None:
        self._ahead_s = max(0.0, self._ahead_s - PACE * (now - self._at)) + max(seconds, SHORTEST_MESSAGE_S)
        self._at = now
        if self._ahead_s > AHEAD_S:
            raise HangUp(f"over {AHEAD_S:g} s ahead of real time; for a recording, use `streamsam mask`")
