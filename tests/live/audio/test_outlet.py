import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamsam.live.audio.outlet import Outlet
from streamsam.live.devices.system import BLOCK, DEVICE_RATE


class Card:
    """Takes samples by its own clock."""

    glitches = 0

    def __init__(self):
        self.level, self.written = 0.0, []

    def write(self, block):
        self.level += len(block)
        self.written.append(block)

    def queued(self):
        return int(self.level)

    def run(self, samples):
        self.level = max(0.0, self.level - samples)


def play(seconds, *, speed=1.0, stall_s=0.0, pauses=False):
    """The queue in ms before each block of a tone, what the card got, and the outlet."""
    card, queue_ms = Card(), []
    outlet, time_s = Outlet(card), np.arange(seconds * DEVICE_RATE) / DEVICE_RATE
    tone = 0.3 * np.sin(2 * np.pi * 210 * time_s) * ((time_s % 1 < 0.7) | (not pauses))
    for index, block in enumerate(tone.astype(np.float32).reshape(-1, BLOCK)):
        queue_ms.append(1000 * card.level / DEVICE_RATE)
        outlet.write(block)
        card.run(0 if 1 <= index / 100 < 1 + stall_s else BLOCK * speed)
    return np.array(queue_ms), np.concatenate(card.written), outlet


@given(st.floats(0.99, 1.01), st.floats(0, 1))
def test_neither_drift_nor_a_stall_leaves_delay_behind(speed, stall_s):
    queue_ms, sound, _ = play(8, speed=speed, stall_s=stall_s)
    assert queue_ms[round(100 * (1 + stall_s + 2)) :].max() < 45
    assert np.abs(np.diff(sound)).max() < 0.03  # the tone's own steps are 0.008: cuts are faded


def test_a_real_clocks_drift_is_taken_out_in_pauses():
    queue_ms, _, outlet = play(60, speed=1 - 500e-6, pauses=True)
    assert queue_ms.max() < 10
    assert outlet.breaks == 0


def test_equal_clocks_lose_no_sample():
    assert len(play(3)[1]) == 3 * DEVICE_RATE


def test_a_writer_that_is_often_late_is_given_a_reserve_and_stops_clicking():
    card, time_s = Card(), np.arange(40 * DEVICE_RATE) / DEVICE_RATE
    outlet, tone = Outlet(card), 0.3 * np.sin(2 * np.pi * 210 * time_s) * (time_s % 1 < 0.7)
    for index, block in enumerate(tone.astype(np.float32).reshape(-1, BLOCK)):
        outlet.write(block)
        # Every 2 s, a block comes 15 ms late, and the next two make up for that.
        taken = BLOCK * {30: 2.5, 31: 0, 32: 0.5}.get(index % 200, 1)
        card.glitches += taken > card.level
        card.run(taken)
    assert 1 <= card.glitches == outlet.breaks <= 2
    assert card.level < 4 * BLOCK
