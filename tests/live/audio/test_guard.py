import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.live.audio.guard import OVERLOADED, SHED_LOAD, SILENCE_LOAD, Guard
from streamsam.settings import Settings
from tests.live.fakes import FakeClock, FakeEngine, steady

BLOCK_S = 0.1


class Bench:
    def __init__(self, **traits):
        self.clock = FakeClock()
        self.engine = FakeEngine(Settings(), self.clock)
        self.guard = Guard(self.engine, self.clock)
        self.run(1, **traits)

    def run(self, seconds, **traits):
        """For each block, whether it was heard."""
        vars(self.engine).update(traits)
        heard = []
        for _ in range(round(seconds / BLOCK_S)):
            due = self.clock.now + BLOCK_S
            heard.append(self.guard.process(steady(BLOCK_S)).any())
            self.clock.now = max(self.clock.now, due)
        return np.array(heard)


@given(st.floats(0, SILENCE_LOAD - 0.001), st.floats(1.1, 20), st.booleans())
def test_any_load_that_is_tolerated_is_heard_again_after_a_spike(load, spike, sheds):
    bench = Bench(load=load, shed_to_load=load, sheds=sheds)
    assert bench.run(2).all()
    bench.run(4, load=spike, shed_to_load=spike)
    assert bench.guard.fault == OVERLOADED
    bench.run(4, load=load, shed_to_load=load)
    assert bench.guard.fault is None
    assert bench.run(2).all()


@given(st.floats(0.05, SHED_LOAD - 0.001))
def test_full_effort_returns_after_a_spike(load):
    bench = Bench(load=load, shed_to_load=0.9 * load, sheds=True)
    assert bench.run(2, load=0.9).all()
    assert bench.guard.shedding and bench.engine.shedding
    assert bench.run(12, load=load).all()
    assert not (bench.guard.shedding or bench.engine.shedding)


def test_a_machine_that_stays_slow_is_tried_less_and_less_often():
    bench = Bench(load=0.9, shed_to_load=0.3, sheds=True)
    at_full_effort = [bench.run(BLOCK_S).all() and not bench.guard.shedding for _ in range(2000)]
    gaps = np.diff(np.flatnonzero(np.diff(np.array(at_full_effort, int)) > 0))
    assert len(gaps) >= 2
    assert (gaps[1:] > 1.5 * gaps[:-1]).all()


def test_one_stall_is_no_fault():
    bench = Bench(load=0.2)
    bench.run(BLOCK_S, load=30)
    assert bench.run(3, load=0.2).all()


@pytest.mark.parametrize("wrong", [lambda block: block[1:], lambda block: block * np.nan])
def test_what_is_not_sound_becomes_silence(wrong):
    bench = Bench()
    assert not bench.run(3, process=wrong).any()
    assert bench.guard.fault.name == "Masking failed"
