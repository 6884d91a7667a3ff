from pathlib import Path

import numpy as np
import pytest

from benchmarks.identity_cues import CUES, altered, pooled, warped
from streamsam.corpora.clip import Clip
from streamsam.evaluation.material.planning import Take


@pytest.fixture
def pieces():
    pieces = np.random.default_rng(0).normal(size=(2, 120, 64)).astype(np.float16)
    pieces[1, 75:] = np.nan
    return pieces


@pytest.mark.parametrize("cue", CUES)
def test_the_padding_stays_where_it_was(pieces, cue):
    assert np.array_equal(np.isnan(altered(pieces, CUES[cue], 0)), np.isnan(pieces))


def test_the_envelope_and_the_harmonics_add_up_to_the_spectrum(pieces):
    parts = [altered(pieces, CUES[f"The {name} alone"], 0) for name in ("spectral envelope", "harmonics")]
    np.testing.assert_allclose(sum(parts), pieces, atol=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_warp_only_delays_and_keeps_the_order(seed):
    times = np.arange(400)
    heard = warped(times[:, None], np.random.default_rng(seed), 0.2)[:, 0]
    assert (np.diff(heard) >= 0).all()
    assert 0 <= (times - heard).min() < (times - heard).max() <= 20


def test_the_two_means_of_a_speaker_share_no_clip():
    names = ["a1", "a1", "a2", "a3", "b1"]
    takes = [Take("clip", (Clip(Path(name), name, speaker=name[0]),)) for name in names]
    standing, means = pooled(takes, np.array([[1.0], [2.0], [10.0], [6.0], [7.0]]))
    assert [take.clips[0].name for take in standing] == ["a1", "a2", "b1"]
    assert means[:, 0].tolist() == [3, 10, 7]
