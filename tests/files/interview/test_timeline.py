import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamsam.driver import Driver
from streamsam.engines.protocol import Engine
from streamsam.files.interview.mixing import Lane, Mix
from streamsam.files.interview.timeline import gain, kept_steps, kept_stretches, to_confirm, voice_owners
from streamsam.settings import Settings
from streamsam.speech.turns import Turn, trusted
from tests.files.helpers import Inverter


class ClosableInverter(Inverter):
    close = Engine.close


turn_lists = st.lists(
    st.builds(
        lambda start, length, *rest: Turn(start, start + length, *rest),
        st.floats(0, 8),
        st.floats(0.001, 3),
        st.integers(1, 3),
        st.booleans(),
        st.booleans(),
        st.floats(0, 1),
    ),
    max_size=12,
)


@given(turn_lists, st.sampled_from([8000, 11025, 44100]))
def test_no_sample_of_a_masked_turn_or_of_a_proposal_is_kept(turns, rate):
    gains = gain(kept_steps(turns, [2], 1100), 0, 11 * rate, rate)
    time, is_covered = np.arange(11 * rate) / rate, np.zeros(11 * rate, bool)
    for turn in turns:
        margin = 0.099 if turn.person == 2 else -1e-6
        is_covered |= (turn.start_s - 0.01 <= time) & (time <= turn.end_s + 0.01)
        if turn.person == 2 or not (turn.sure and turn.confirmed):
            assert not gains[(turn.start_s - margin <= time) & (time <= turn.end_s + margin)].any()
    assert not gains[~is_covered].any()


@given(turn_lists)
def test_every_moment_has_the_voice_of_a_masked_person(turns):
    assert set(voice_owners(turns, [1, 3], 1100).tolist()) <= {1, 3}


def test_overlaps_edges_and_interjections_are_masked():
    turns = [Turn(0, 5, 1), Turn(4, 9, 2), Turn(9.5, 9.8, 1), Turn(11, 14, 1), Turn(12, 12.2, 2, sure=False)]
    assert kept_stretches(trusted(turns), [2]) == [(0, 3.9), (11, 11.9), (12.3, 14)]
    assert kept_stretches(trusted(turns), None) == kept_stretches(turns, [2]) == []


@given(turn_lists)
def test_confirming_what_is_asked_keeps_all_that_trust_would(turns):
    asked = to_confirm(turns, [2])
    assert [turn.doubt for turn in asked] == sorted((turn.doubt for turn in asked), reverse=True)
    assert all(turn.sure and not turn.confirmed and turn.person != 2 for turn in asked)
    answered = [turn.confirm() if turn in asked else turn for turn in turns]
    assert kept_stretches(answered, [2]) == kept_stretches(trusted(turns), [2])


def test_a_turn_in_doubt_is_offered_on_request_until_it_is_rejected():
    turns = [Turn(0, 2, 1), Turn(3, 5, 1, sure=False, doubt=0.7), Turn(6, 8, 1).reject(), Turn(9, 11, 2)]
    assert to_confirm(turns, [2]) == turns[:1] and to_confirm(turns, [2], in_doubt=True) == turns[1::-1]


def test_an_interjection_inside_a_turn_keeps_its_own_voice():
    owners = voice_owners([Turn(0, 5, 1), Turn(2, 2.5, 2), Turn(7, 8, 2)], [1, 2], 900)
    assert owners[[100, 220, 300, 590, 610, 899]].tolist() == [1, 2, 1, 1, 2, 2]


@given(st.lists(st.integers(1, 24_000), min_size=1, max_size=8), st.integers(0, 2**32))
def test_resting_engines_lose_and_move_no_sample(cuts, seed):
    rng = np.random.default_rng(seed)
    sound = rng.uniform(-0.3, 0.3, (24_000, 1)).astype(np.float32)
    gate, nowhere = rng.integers(2, size=6).astype(bool).repeat(50), np.zeros(300, bool)
    driver = Driver(Settings(preset="strong"), 8000, rests=True)
    lanes = [
        Lane(driver.adopt(ClosableInverter(None, 8000, ())), slice(None), flags) for flags in (gate, ~gate)
    ]
    mix = Mix(driver, lanes, nowhere, np.ones(1, bool), nowhere, fixed_delay=True)
    out = np.concatenate(list(mix.blocks(np.split(sound, sorted(cuts)), "test")))
    weights = 2 - gain(gate, 0, 24_000, 8000) - gain(~gate, 0, 24_000, 8000)
    np.testing.assert_allclose(out, -sound * weights[:, None], atol=1e-6)
