"""Arrays, and how recordings drive the real engine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.driver import Driver
from streamsam.errors import SettingsError
from streamsam.files.api import mask_array, mask_file
from streamsam.files.channels import mask_channels
from streamsam.masker import Masker
from streamsam.settings import Settings
from streamsam.speech.speaker import calibrate
from tests.files.helpers import Inverter, likeness, read, speech, write


def mask_blocks(blocks, engines):
    driver = Driver(Settings(), 16000)
    streams = {driver.adopt(engine): slice(n, n + 1) for n, engine in enumerate(engines)}
    return mask_channels(blocks, driver, streams, "the blocks")


@given(st.lists(st.integers(0, 700), max_size=6), st.integers(1, 3))
def test_the_delay_is_removed_for_any_blocks(sizes, channels):
    samples = np.random.default_rng(0).random((sum(sizes), channels), np.float32)
    engines = [Inverter(None, 16000, ()) for _ in range(channels)]
    blocks = mask_blocks(np.split(samples, np.cumsum(sizes, dtype=int)), engines)
    np.testing.assert_array_equal(np.concatenate([samples[:0], *blocks]), -samples)


def test_an_engine_that_runs_late_loses_no_sound():
    prompt, late = Inverter(None, 16000, ()), Inverter(None, 16000, ())
    late.inside = np.zeros(late.latency_samples + 50, np.float32)
    masked = np.concatenate(list(mask_blocks([np.ones((1000, 2), np.float32)], [prompt, late])))
    assert masked.shape == (1050, 2)
    assert masked.sum(axis=0).tolist() == [-1000, -1000]


@pytest.mark.parametrize("own_calibration", [False, True])
def test_an_array_is_the_maskers_output_after_a_first_pass(own_calibration):
    samples, other = speech(channels=2).T
    calibration = calibrate([other if own_calibration else samples], 16000)
    masker = Masker(preset="strong", seed=5, calibration=calibration)
    expected = np.concatenate([masker.process(samples), masker.flush()])[masker.latency_samples :]
    masked = mask_array(
        samples, 16000, preset="strong", seed=5, calibration=calibration if own_calibration else None
    )
    np.testing.assert_array_equal(masked, expected)
    assert abs(likeness(masked, samples)) < 0.5


def test_a_files_channels_are_masked_as_if_alone(tmp_path):
    samples = speech(rate=22050, channels=2)
    mask_file(
        write(tmp_path / "in.wav", samples, 22050, subtype="FLOAT"),
        tmp_path / "out.wav",
        preset="strong",
        seed=5,
    )
    alone = np.column_stack([mask_array(channel, 22050, preset="strong", seed=5) for channel in samples.T])
    np.testing.assert_allclose(read(tmp_path / "out.wav")[0], alone, atol=1e-5)


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 2), (100, 1), (100, 2)])
def test_the_shape_is_kept(shape):
    masked = mask_array(np.zeros(shape), 16000)
    assert (masked.shape, masked.dtype) == (shape, np.float32)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros(9, np.int16), {}, "floats from -1 to 1, not int16"),
        (np.zeros((2, 999)), {}, r"not \(2, 999\)"),
        (np.zeros(9), {"sample_rate": 100}, "sample_rate"),
        (np.zeros(9), {"hidden": "age"}, "unknown option 'hidden'"),
        (np.zeros(9), {"hide": "height"}, "height"),
    ],
)
def test_a_wrong_argument_is_named(samples, options, message):
    with pytest.raises(SettingsError, match=message):
        mask_array(samples, **{"sample_rate": 16000} | options)
