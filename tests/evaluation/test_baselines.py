import numpy as np
import pytest
from scipy import signal

from benchmarks.support import baselines
from streamsam.evaluation.api import evaluate
from streamsam.evaluation.judges.pitch import log_median_pitch
from tests.voices import vowels

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("pitch_hz", [100, 230])
@pytest.mark.parametrize("change", [baselines.praat_change_gender, baselines.pitch_shift])
def test_shifts_reach_the_neutral_pitch(change, pitch_hz):
    out = change(vowels(pitch_hz=pitch_hz), {}, 0)
    assert len(out) == 32000
    assert np.exp(log_median_pitch(out)[0]) == pytest.approx(160, rel=0.04)


def test_mcadams_moves_a_resonance_by_its_power(monkeypatch):
    monkeypatch.setattr(baselines, "MCADAMS_RANGE", (0.7, 0.7))
    angle = 2 * np.pi * 700 / 16000
    noise = np.random.default_rng(0).normal(0, 0.001, 16000)
    ringing = signal.lfilter([1], [1, -2 * 0.99 * np.cos(angle), 0.99**2], noise).astype(np.float32)
    hertz, power = signal.welch(baselines.mcadams(ringing, {}, 0), 16000, nperseg=512)
    assert hertz[power.argmax()] == pytest.approx(angle**0.7 * 16000 / (2 * np.pi), rel=0.05)


@pytest.mark.parametrize("name", baselines.BASELINES)
def test_silence_stays_silent(name):
    assert not baselines.BASELINES[name].function(np.zeros(4000, np.float32), {}, 0).any()


def test_a_baseline_runs_through_the_evaluation(corpus, options):
    gender = evaluate(corpus, baselines.BASELINES["praat"], options(aware=False))["attributes"][0]
    assert gender["unaware"]["auc"] < 0.9 < gender["clean"]["auc"]
