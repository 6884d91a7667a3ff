"""Steps, shares and capacity, on a clock that the test moves."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam import Masker, MaskerPool
from streamsam.serve.capacity import BUDGET, MOST_CALLS, SOCKET_LOAD, STEP_S, Capacity, measure
from streamsam.serve.limits import AHEAD_S, PACE, HangUp, Lead
from streamsam.serve.switchboard import BURST_S, WATCHED_STEPS, Switchboard
from streamsam.settings import Settings
from tests.toy_preset import TOY_WARNING
from tests.voices import vowels

SOUND = vowels(0.5, sample_rate=8000)


class Ear:
    def __init__(self):
        self.heard, self.end = [], None

    def hear(self, masked):
        self.heard.append(masked)

    def hang_up(self, why):
        self.end = why


class Rig:
    def __init__(self, most_calls=10):
        self.now = 0.0
        self.board = Switchboard(Settings(preset="toy", seed=1), most_calls, lambda: self.now)

    def step(self):
        self.now += STEP_S
        self.board.step()

    def talk(self, calls, steps):
        for _ in range(steps):
            for call in calls:
                self.board.put(call, SOUND[:160])
            self.step()

    def slow_down(self, monkeypatch, seconds):
        def process(pool, blocks):
            self.now += seconds
            return {stream: 0 * block for stream, block in blocks.items()}

        monkeypatch.setattr(MaskerPool, "process", process)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, len(SOUND)), st.booleans()), max_size=8))
def test_messages_come_back_whole_and_in_order_however_they_fall_among_the_steps(cuts):
    rig, ear, masker = Rig(), Ear(), Masker(sample_rate=8000, preset="toy", seed=1)
    call, edges = rig.board.open(8000, ear), [(0, False), *sorted(cuts), (len(SOUND), False)]
    for (begin, _), (end, then_step) in pairwise(edges):
        rig.board.put(call, SOUND[begin:end])
        if then_step:
            rig.step()
    rig.board.finish(call)
    while ear.end is None:
        rig.step()
    lengths = [end - begin for (begin, _), (end, _) in pairwise(edges) if end > begin]
    assert list(map(len, ear.heard)) == [*lengths, masker.latency_samples]
    expected = np.concatenate([masker.process(SOUND), masker.flush()])
    assert np.allclose(np.concatenate(ear.heard), expected, atol=1e-5) and len(rig.board) == 0


def test_what_weakened_a_call_is_logged_at_its_end(caplog):
    rig = Rig()
    call = rig.board.open(8000, Ear())
    rig.board.put(call, np.sign(SOUND[:320]))
    rig.step()
    rig.board.close(call)
    assert TOY_WARNING in caplog.text


def test_a_hasty_call_gets_only_its_share_and_holds_up_no_other():
    rig, hasty, steady = Rig(), Ear(), Ear()
    first, second = rig.board.open(8000, hasty), rig.board.open(8000, steady)
    for _ in range(1000):
        rig.board.put(first, SOUND[:160])
    rig.talk([second], 50)
    assert len(steady.heard) == 50
    assert 50 < len(hasty.heard) <= 50 * PACE + BURST_S / STEP_S


def test_slow_steps_refuse_new_calls_and_then_end_the_newest(monkeypatch):
    rig = Rig()
    calls = [rig.board.open(8000, Ear()) for _ in range(4)]
    rig.slow_down(monkeypatch, 0.1)
    rig.talk(calls, WATCHED_STEPS)
    with pytest.raises(HangUp, match="full"):
        rig.board.open(8000, Ear())
    assert len(rig.board) == 4
    rig.slow_down(monkeypatch, 0.35)
    rig.talk(calls, WATCHED_STEPS // 2 + 1)
    assert [call.listener.end and call.listener.end.code for call in calls] == [None, None, 1013, 1013]


def test_quick_steps_that_start_late_refuse_new_calls_too():
    rig = Rig()
    call = rig.board.open(8000, Ear())
    for _ in range(WATCHED_STEPS):
        rig.board.put(call, SOUND[:160])
        rig.now += 0.1
        rig.step()
    with pytest.raises(HangUp, match="full"):
        rig.board.check_room(8000)


def test_a_call_that_sends_seldom_is_no_sign_of_overload():
    rig = Rig()
    call = rig.board.open(8000, Ear())
    for _ in range(2 * WATCHED_STEPS):
        rig.now += 1
        rig.talk([call], 1)
    rig.board.check_room(8000)
    assert call.listener.end is None


def test_one_pause_of_the_process_ends_no_call(monkeypatch):
    rig = Rig()
    call = rig.board.open(8000, Ear())
    for seconds, steps in (0.001, 20), (5, 1), (0.001, 20):
        rig.slow_down(monkeypatch, seconds)
        rig.talk([call], steps)
        rig.board.check_room(8000)
    assert call.listener.end is None


@given(st.floats(0, 0.3), st.floats(0, 0.3))
def test_the_capacity_is_the_most_calls_within_the_budget(shared, each):
    fitting = (BUDGET - shared) / (each + SOCKET_LOAD)
    assert measure(lambda calls: shared + each * calls).calls == pytest.approx(
        min(fitting, MOST_CALLS) - 0.5, abs=0.51
    )


def test_each_further_sample_rate_takes_the_place_of_some_calls():
    capacity = measure(lambda calls: 0.1 + (0.02 - SOCKET_LOAD) * calls)
    assert capacity.calls_per_rate == 5
    assert capacity.holds(24, rates=2) and not capacity.holds(26, rates=2)
    assert measure(lambda calls: 2.0 * calls) == Capacity(1)


def test_real_time_may_go_on_for_ever_but_a_flood_of_empty_messages_may_not():
    lead = Lead()
    for second in range(10 * int(AHEAD_S)):
        lead.add(1.0, second)
    with pytest.raises(HangUp, match="ahead"):
        for _ in range(30_000):
            lead.add(0.0, second)
