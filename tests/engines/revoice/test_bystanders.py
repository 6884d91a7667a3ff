"""Who is let in. The gate alone hears levels, so it can be tried on minutes of talk."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam import Masker, mask_array
from streamsam.dsp.streaming.row_state import RowState
from streamsam.engines.revoice import features
from streamsam.engines.revoice.bystanders import CALL_MARGIN_DB, BystanderGate
from streamsam.engines.revoice.hearing import KEPT_OUT
from tests.engines.revoice.sounds import at_level, hears_only, level_db, likeness, revoiced, speech
from tests.voices import hum, melody


def talk(seconds, level_db, voiced=0.5):
    """Levels, and whether they are voiced, for each 20 ms: four syllables a second."""
    swell = np.sin(np.pi * 4 * np.arange(0, seconds, 0.02)) ** 2
    return np.array([level_db + 15 * (swell - 0.8), swell > 1 - voiced])


def heard_last(*parts, hop_s=0.04):
    """Whether the way is open, for each hop of the last part."""
    gate = BystanderGate(state := RowState(), state, hop_s, CALL_MARGIN_DB)
    state.grow(1)
    hops = np.hstack(parts).T[:: round(hop_s / 0.02), :, None]
    opened = [gate.is_open(np.arange(1), level, voiced * hop_s)[0] for level, voiced in hops]
    return np.array(opened[-round(parts[-1].shape[1] * 0.02 / hop_s) :])


@settings(max_examples=8)
@given(st.floats(-50, -10), st.floats(28, 45), st.sampled_from([0.02, 0.04]))
def test_a_far_voice_stays_out(user_db, down_db, hop_s):
    opened = heard_last(talk(5, user_db), talk(10, user_db - down_db), hop_s=hop_s)
    assert not opened[round(0.4 / hop_s) :].any()


@settings(max_examples=8)
@given(st.floats(-50, -10), st.floats(-20, 18), st.sampled_from([0.02, 0.04]))
def test_a_user_who_leans_back_or_in_is_heard(user_db, down_db, hop_s):
    assert heard_last(talk(8, user_db), talk(5, user_db - down_db), hop_s=hop_s)[5:].all()


@pytest.mark.parametrize("before_s", [0.1, 1, 10])
@pytest.mark.parametrize("voiced", [0, 1.1], ids=["bang", "shout"])
def test_a_bang_or_a_shout_does_not_mute_the_user(before_s, voiced):
    assert heard_last(talk(before_s, -40), talk(1.4, -3, voiced), talk(3, -40)).all()


def test_a_long_silence_lets_nobody_in():
    assert not heard_last(talk(5, -25), talk(90, -80, voiced=0), talk(5, -58)).any()


def test_a_quiet_voice_that_goes_on_alone_becomes_the_user():
    opened = heard_last(talk(20, -20), talk(150, -55))
    assert not opened[25 : 25 * 60].any()
    assert opened[-250:].all()


@pytest.mark.slow
def test_a_bystander_is_silent_with_a_warning_until_a_reset():
    user, far = at_level(speech(4), -22), at_level(speech(2.8, speed=0.8), -57)
    masker = Masker(seed=1)
    masker.process(user)
    assert masker.warnings == ()
    assert not masker.process(far)[10_000:].any()
    assert masker.warnings == (KEPT_OUT,)
    masker.discard()
    assert not masker.process(far[:12_000]).any()
    masker.reset()
    assert level_db(masker.process(far[:12_000])) > -40


@pytest.mark.slow
def test_a_recording_keeps_a_quiet_guest():
    host, guest = at_level(speech(4), -20), at_level(speech(2, speed=0.8), -44)
    out = mask_array(np.concatenate([host, np.zeros(32_000), guest]), 16000, seed=1)
    assert likeness(out[-len(guest) :], mask_array(guest, 16000, seed=1)) > 0.9


@pytest.mark.parametrize("noise", [0.05 * hum(32_000, 300), melody(2.0, (660, 880))], ids=["whine", "tune"])
def test_noise_stays_silent_even_if_the_network_takes_it_for_a_vowel(noise, monkeypatch):
    vowel = features.SILENCE.copy()
    vowel[features.ENVELOPE], vowel[features.VOICING] = -6, 1
    hears_only(vowel, monkeypatch)
    assert not revoiced(noise)[8000:].any()
    assert level_db(revoiced(speech(1))) > -40
