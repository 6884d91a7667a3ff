"""What the session does for an engine that holds whole phrases."""

import numpy as np
import pytest

from streamsam.live.audio.outlet import FADE
from streamsam.live.control.status import State
from tests.live.fakes import FakeEngine, steady


class Parrot(FakeEngine):
    """Owes a hum for every sound that it hears, and pays only while `speaking`."""

    latency_samples, queues, wait_s = 0, True, 2.0
    phrases, warnings = ("Hello\x1b[2J",), ("Too slow.",)
    speaking = False

    @property
    def busy(self):
        return self.owed > 0

    def process(self, block):
        self.owed += np.count_nonzero(block)
        paid = min(self.owed, len(block)) * self.speaking
        self.owed -= paid
        return np.pad(np.full(paid, -0.1, np.float32), (0, len(block) - paid))

    def discard(self):
        self.owed = 0


@pytest.fixture
def parrot(system, start):
    built = []
    client = start(build=lambda settings: built.append(Parrot(settings, system.clock)) or built[0])
    return built[0], client


def test_mute_drops_what_is_queued_and_finish_still_speaks_it(system, parrot):
    engine, client = parrot
    system.say(steady(0.5))
    client.mute()
    client.mute(finish=True)  # too late
    system.say(steady(0.1))
    assert not engine.busy

    client.mute(False)
    system.say(said := steady(1.0))
    assert client.mute(finish=True).state == State.MUTED
    system.say(steady(1.0))
    engine.speaking = True
    assert len(said) <= np.count_nonzero(system.say(steady(1.5))) <= len(said) + FADE


def test_a_stall_loses_no_words(system, parrot):
    system.say(said := steady(0.5), block=len(steady(0.5)))
    assert parrot[0].owed == len(said)


def test_phrases_warnings_and_the_wait_reach_the_status(system, parrot):
    system.say(steady(0.1))
    status = parrot[1].status()
    assert (status.phrases, status.warnings) == (("Hello [2J",), ("Too slow.",))
    assert status.delay_ms >= 2000
