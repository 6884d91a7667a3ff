"""The other tests are only as strict as these checks."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import signal

from tests import voices
from tests.live.rig import is_masked, is_raw, voice
from tests.rigs.sound_server import RATE
from tests.rigs.stopwatch import Stopwatch, speech

OTHER_VOICE = voices.vowels(2.0, pitch_hz=170, sample_rate=RATE)
STRETCH = slice(RATE // 3, RATE // 3 + RATE // 4)


@pytest.mark.parametrize("band_hz", [(20, 8000), (300, 3400), (20, 1000)])
def test_filtered_raw_speech_does_not_pass_as_masked(band_hz):
    filtered = signal.sosfilt(signal.butter(8, band_hz, "bandpass", fs=RATE, output="sos"), voice())[STRETCH]
    assert filtered.std() > 0.01
    assert not is_raw(filtered)
    assert not is_masked(filtered)


def test_another_voice_passes_but_not_with_the_raw_one_mixed_in():
    assert is_masked(OTHER_VOICE[STRETCH])
    assert not is_masked((OTHER_VOICE + 0.8 * voices.vowels(2.0, pitch_hz=100, sample_rate=RATE))[STRETCH])
    assert not is_masked(np.zeros(RATE))


@pytest.mark.parametrize(("gain", "delay_ms"), [(1, 0), (-0.1, 123), (0, np.nan)])
def test_the_stopwatch_finds_the_delay_at_any_level_or_says_that_the_sound_was_lost(gain, delay_ms):
    def recorder(sound, late_s):
        return SimpleNamespace(take=lambda: (sound, 500 + late_s + np.arange(len(sound)) / RATE))

    said = speech()[: 4 * RATE]
    watch = Stopwatch(recorder(said, 0), recorder(gain * said, np.nan_to_num(delay_ms) / 1000))
    assert watch.delays_ms().tolist() == pytest.approx([delay_ms] * 2, abs=1, nan_ok=True)
