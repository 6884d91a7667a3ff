import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="needs the train extra")

from streamsam.engines.revoice.features import ENVELOPE, LOG_PITCH, SAMPLE_RATE_HZ, SILENCE, VOICING
from streamsam.training.revoice.content import shared_axes
from streamsam.training.revoice.data.alignment import cheapest_path
from streamsam.training.revoice.data.spoiling import Spoiler
from streamsam.training.revoice.data.streams import NO_CLIP, STEP, make_stream
from streamsam.training.revoice.losses import Balance
from streamsam.training.revoice.muon import orthogonal
from streamsam.training.revoice.spoken import spoken
from tests.voices import vowels

pytestmark = pytest.mark.slow


@given(st.lists(st.integers(0, 2), min_size=20, max_size=60))
def test_alignment_finds_the_path_that_fits(advances):
    columns = np.cumsum(advances)
    costs = 2.0 * (np.arange(columns[-1] + 1) != columns[:, None])
    found, paused, _ = cheapest_path(costs, np.full(len(columns), 2.0))
    assert np.array_equal(found, columns)
    assert not paused.any()


@given(st.integers(0, 2**32))
def test_a_stream_says_which_clip_each_step_is_from(seed):
    sound = vowels(0.4, sample_rate=SAMPLE_RATE_HZ)
    stream = make_stream([sound, sound], np.random.default_rng(seed), [])
    assert len(stream.heard) / STEP == len(stream.clean) / 320 == len(stream.clips) == len(stream.places)
    assert np.abs(stream.heard).max() <= 1
    assert stream.places[stream.clips == 1].max() == pytest.approx(len(sound) / STEP, abs=4)
    powers = np.square(stream.clean).reshape(-1, 320).mean(1)
    assert powers[stream.clips == NO_CLIP].max(initial=0) < 0.01
    assert powers[stream.clips != NO_CLIP].mean() == pytest.approx(1, rel=0.1)


@given(st.integers(0, 2**32))
def test_a_spoiled_crop_is_finite_even_where_nobody_speaks(spoiler, seed):
    torch.manual_seed(seed)
    sound = torch.from_numpy(vowels(0.5)).repeat(4, 1) * torch.tensor([1, 1, 0, 1e-4])[:, None]
    powers = spoiler(sound, 160, torch.tensor([1.0, 0, 1, 1])[:, None, None].repeat(1, 40, 1))
    assert powers.shape == (4, 40, 201)
    assert powers.isfinite().all()
    assert (powers >= 0).all()


@pytest.fixture(scope="module")
def spoiler():
    return Spoiler(torch.randn(16000), [])


def test_the_vocoders_copy_follows_the_envelope_and_passes_its_gradient():
    torch.manual_seed(0)
    features = torch.from_numpy(SILENCE).repeat(4, 30, 1)
    features[..., 20:26], features[..., VOICING], features[..., LOG_PITCH] = -3, 1, 5.3  # at 720 to 1,000 Hz
    powers = spoken(features.requires_grad_())
    assert all(600 <= 40 * peak <= 1100 for peak in powers.mean(1).argmax(1))
    powers.sum().backward()
    assert (features.grad[..., ENVELOPE].sum((0, 1))[20:26] > 0).all()


def test_shared_axes_find_what_two_views_have_in_common():
    torch.manual_seed(0)
    one, other = torch.randn(2, 4000, 6) * torch.tensor([9.0, 1, 1, 0.1, 1, 1])
    other[:, 3] = one[:, 3]
    assert (shared_axes(one, other, 1)[:, 0] * one.std(0)).abs().argmax() == 3


@given(st.floats(1e-4, 1e4), st.floats(0.1, 3))
def test_a_balanced_loss_gets_its_share_of_the_gradient_whatever_its_scale(scale, share):
    output = torch.ones(2, requires_grad=True)
    losses = {"label": 2 * output[0], "words": scale * output[1]}
    Balance({"words": share})(losses, output, step=Balance.RAMP_STEPS).backward()
    assert output.grad.tolist() == pytest.approx([2, 2 * share], rel=1e-3)


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonal(torch.randn(shape) * torch.linspace(0.2, 3, shape[1])))
    assert 0.6 < values.min() <= values.max() < 1.25
