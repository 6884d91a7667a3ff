import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from streamsam.dsp.streaming.row_state import RowState
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.engines.revoice.pauses import PAUSE_S, Bands, Pauses
from tests.engines.revoice.sounds import at_level
from tests.voices import sample

SAMPLES = round(4 * PAUSE_S * SAMPLE_RATE_HZ)
HOPS = st.sampled_from([480, 960])


def room(level_db, rumble=0.0):
    return at_level(
        signal.lfilter([1], [1, -rumble], np.random.default_rng(0).standard_normal(SAMPLES)), level_db
    )


def resting(sound, hop=960):
    """(quarters of the sound, hops)."""
    pauses = Pauses(state := RowState(), hop / SAMPLE_RATE_HZ)
    state.grow(1)
    powers = Bands(hop).powers(sound.reshape(-1, 1, hop))
    return np.array([pauses.resting(np.arange(1), one) for one in powers]).reshape(4, -1)


@settings(max_examples=10)
@given(st.floats(-120, -50), st.floats(0, 0.99), HOPS)
def test_a_quiet_room_is_a_pause_after_3_s(level_db, rumble, hop):
    first, *later = resting(room(level_db, rumble), hop)
    assert not first.any()
    assert np.mean(later) > 0.6


def test_loud_noise_is_no_pause():
    assert not resting(room(-35)).any()


@settings(max_examples=10)
@given(st.floats(-70, -10), st.floats(0, 60), st.floats(0, 0.99), HOPS)
def test_speech_is_no_pause_even_as_quiet_as_the_room(level_db, above_room_db, rumble, hop):
    speech = at_level(np.resize(sample(SAMPLE_RATE_HZ), SAMPLES), level_db)
    assert not resting(speech + room(level_db - above_room_db, rumble), hop).any()


def test_a_stir_ends_a_pause_at_once():
    sound = room(-60)
    sound[SAMPLES // 2 :][:960] *= 3
    assert resting(sound)[1, -1]
    assert not resting(sound)[2].any()
