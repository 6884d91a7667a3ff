"""The exported graphs, and the kernels around them, agree with torch."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.dsp.stft import STRIDE
from streamsam.engines.spectral.filter import Filter
from streamsam.runtime.graph import Graph
from streamsam.runtime.model import load_model
from streamsam.speech.profiler import Profiler
from streamsam.training import export
from streamsam.training.features import Features, power_of
from streamsam.training.filter.network import WIDTH, FilterNet, Reshaping
from streamsam.training.profiler.attack import GAINS, Step, composite_loss, same_head
from streamsam.training.profiler.network import FrameByFrame, ProfilerNet
from tests.voices import vowels

HEADS = {"size": ("small", "large"), "mood": ("calm", "glad", "cross")}
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("export")]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    torch.manual_seed(0)
    folder, profiler, shaper = tmp_path_factory.mktemp("model"), ProfilerNet(HEADS), FilterNet(6)
    torch.nn.init.normal_(shaper.out.weight, std=0.2)
    export.export_profiler(profiler, folder)
    export.export_filter(shaper, folder)
    export.write_metadata(folder, {"version": 1, "heads": HEADS, "filter": True})
    return load_model(folder), profiler.requires_grad_(False), shaper


def test_the_streaming_profiler_agrees_with_torch(exported):
    model, net, _ = exported
    sound = vowels(1.024)
    bands_db, shares = Features()(torch.from_numpy(sound)[None])
    expected = (shares * net(bands_db)).sum(1)[0, 2:].softmax(0)
    assert list(Profiler(model.folder).read([sound], SPEECH_RATE)["mood"].values()) == pytest.approx(
        expected, abs=2e-3
    )


@pytest.mark.parametrize("batch", [1, 5])
def test_the_exported_steps_agree_with_torch(exported, batch):
    model, net, _ = exported
    graph, rng = Graph(model, "step", batch), np.random.default_rng(0)
    for name in ("bands", "context", "offset", "target", "weight"):
        graph[name][:] = rng.random(graph[name].shape)
    graph["bounds"][:] = 0.5, 1.2, 1e-4
    given = {name: torch.tensor(graph[name]) for name in graph.inputs}
    for _ in range(3):
        given["gains"] = Step(FrameByFrame(net))(*given.values()).detach()
    graph.run(3)
    assert graph["gains"].shape == (batch, GAINS)
    assert np.abs(graph["gains"]).max() == pytest.approx(1.2)
    assert np.allclose(graph["gains"], given["gains"], atol=2e-3)


def test_the_streaming_filter_agrees_with_torch(exported):
    model, _, net = exported
    features, code = Features(), torch.linspace(0, 1, 6)[None]
    spectra = features.spectra(torch.from_numpy(vowels(0.512))[None])
    gains, contrast, _ = net(features.bands(power_of(spectra))[0][:, ::STRIDE], code, torch.zeros(1, WIDTH))
    expected_db = Reshaping()(spectra, gains, contrast)[0].numpy()
    stage, clean = Filter(model), power_of(spectra)[0].double().numpy()
    powers = clean.copy()
    for index, power in enumerate(powers):
        if index % STRIDE == 0:
            stage.listen(power, code[0].numpy())
        stage.apply(power)
    assert np.abs(expected_db).mean() > 1
    assert np.allclose(10 * np.log10(powers / clean), expected_db, atol=0.01)


def test_the_loss_is_the_papers_equation_1():
    logits, labels, hold = torch.randn(1, 5), torch.tensor([[0.0, 1, 0, 0, 1]]), 0.7
    loss = composite_loss(logits, labels, torch.tensor([[-1, -1, hold, hold, hold]]), same_head(HEADS))
    hidden, held = -logits[0, :2].log_softmax(0)[1], -logits[0, 2:].log_softmax(0)[2]
    assert float(loss) == pytest.approx(float(hold * held - hidden), abs=1e-5)


def test_no_path_of_the_exporting_machine_is_left_in_a_graph(exported):
    for model in (exported[0], load_model()):
        assert not any(b".py" in graph or b"site-packages" in graph for graph in model.graphs.values())
