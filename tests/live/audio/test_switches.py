"""Mute, push-to-talk and bypass, sample for sample."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamsam.errors import SettingsError
from streamsam.live.audio.outlet import FADE
from streamsam.live.control.config import Config
from streamsam.live.control.status import State
from tests.live.fakes import GAIN, steady
from tests.live.rig import TOY


def count(sound, level):
    """How many samples are the masked form of `level`."""
    return int((sound == GAIN * np.float32(level)).sum())


def test_mute_wins_over_bypass_and_bypass_is_never_remembered(system, start):
    client = start()
    assert system.say(steady(0.3)).min() < 0
    client.mute()
    status = client.bypass(True)
    assert (status.state, status.bypassed) == (State.MUTED, True)
    assert any("Bypass is on" in warning for warning in status.warnings)
    assert not system.say(steady(0.3))[FADE:].any()
    assert client.mute(None).state == State.BYPASSED
    assert np.array_equal(system.say(steady(0.3))[FADE:], steady(0.3)[FADE:])
    assert not start().status().bypassed
    assert system.say(steady(0.3)).max() <= 0


def test_what_is_said_while_muted_is_not_heard_afterwards(system, start):
    client = start(muted=True)
    assert not system.say(steady(0.3, 0.8)).any()
    client.mute(False)
    assert system.say(steady(0.3, 0.4)).min() == GAIN * np.float32(0.4)


def test_push_to_talk_sends_all_that_was_said_with_the_key_down_and_nothing_else(system, start):
    client = start(muted=True)
    assert client.talk().push_to_talk
    heard = [system.say(said := steady(0.5, 0.4))]
    status = client.mute(finish=True)
    assert (status.state, status.finishing) == (State.MUTED, True)
    heard.append(system.say(steady(0.5, 0.8)))
    heard = np.concatenate(heard)
    assert count(heard, 0.4) >= len(said)
    assert len(said) <= np.count_nonzero(heard) <= len(said) + FADE
    assert not client.status().finishing


def test_a_second_press_does_not_cut_the_end_of_the_first(system, start):
    client = start(muted=True)
    client.talk()
    heard = [system.say(said := steady(0.2, 0.3))]
    client.mute(finish=True)
    heard.append(system.say(steady(0.05, 0.8)))
    client.talk()
    heard.append(system.say(steady(0.3, 0.6)))
    assert count(np.concatenate(heard), 0.3) >= len(said)


def test_a_lost_release_ends_in_mute_and_a_late_renewal_does_not_unmute(system, start):
    client = start(muted=True)
    client.talk(0.5)
    for _ in range(5):
        heard = system.say(steady(0.3))
        assert client.keep_talking(0.5).state == State.MASKING
    assert count(heard, 0.4) == len(heard)
    system.say(steady(0.7))
    assert client.keep_talking().state == State.MUTED
    assert not system.say(steady(0.3)).any()
    client.talk()
    client.mute()
    assert client.keep_talking().muted


@pytest.mark.parametrize("lease_s", [0, -1, 3600, float("inf"), float("nan")])
def test_a_lease_must_end_soon(start, lease_s):
    client = start(muted=True)
    with pytest.raises(SettingsError, match="up to 60 seconds"):
        client.talk(lease_s)
    assert client.status().muted


def test_stopping_and_starting_keeps_the_mute_as_it_was(system, start):
    start().stop(wait=False)
    client = start()
    assert not client.status().muted
    client.mute()
    client = start()
    assert client.status().muted
    assert not system.say(steady(0.3)).any()
    client.talk()
    assert start().status().muted
    assert not start(muted=False).status().muted
    assert not start().status().muted
    assert start(Config(settings=TOY, start_muted=True)).status().muted


ACTIONS = {
    "mute": lambda client: client.mute(),
    "finish": lambda client: client.mute(finish=True),
    "unmute": lambda client: client.mute(False),
    "talk": lambda client: client.talk(60),
    "bypass": lambda client: client.bypass(True),
    "end bypass": lambda client: client.bypass(False),
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(list(ACTIONS)), st.integers(1, 20)), min_size=4, max_size=10))
def test_in_any_order_only_bypass_sends_the_raw_voice_and_muted_speech_is_never_sent(system, start, steps):
    client = start(muted=False)
    for action, blocks in steps:
        status = ACTIONS[action](client)
        said = steady(blocks / 100, 0.2)
        said[FADE:] = 0.9 if status.muted else 0.2  # a mute takes FADE samples to close
        heard = system.say(said)
        assert (heard.max() > 0) == (status.state == State.BYPASSED)
        assert heard.min() >= GAIN * np.float32(0.2)
