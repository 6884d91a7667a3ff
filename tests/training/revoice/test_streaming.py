"""The networks that are trained on whole streams are the ones that run a hop at a time."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

import onnx
import soxr
from safetensors.torch import save_file

from scripts.mimi import encoder as mimi
from scripts.mimi import leveller
from scripts.mimi.export import export_encoder
from streamsam.engines.revoice.features import SAMPLE_RATE_HZ
from streamsam.engines.revoice.graphs import ENCODED, MIMI_HOP
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.weights import BUNDLED_WEIGHTS, STEP
from streamsam.runtime.graph import open_session
from streamsam.runtime.rows import RowGraph
from streamsam.training.features import power_of
from streamsam.training.revoice.export import compact_step
from streamsam.training.revoice.networks import compact
from streamsam.training.revoice.networks.teacher_and_head import Head
from streamsam.training.revoice.spectra import spectra
from tests.voices import sample

pytestmark = pytest.mark.slow


def error(guess, truth):
    return np.linalg.norm(np.asarray(guess) - np.asarray(truth)) / np.linalg.norm(truth)


def stepped(model, hops, sizes, outputs, **inputs):
    """Row 1 of 2, some hops at a time."""
    graph = RowGraph(open_session(BUNDLED_WEIGHTS, model.SerializeToString()))
    graph.resize(2)
    parts = (part.reshape(1, -1) for part in np.split(hops, np.cumsum(sizes)[:-1]))
    runs = [graph.run({"sound": part, "rows": np.array([1])} | inputs, *outputs) for part in parts]
    return [torch.from_numpy(np.concatenate(parts, 1)) for parts in zip(*runs, strict=True)]


@pytest.fixture
def small_mimi(tmp_path, monkeypatch):
    """A random encoder as transformers builds it, and its file. Two layers export sooner than eight."""
    transformers = pytest.importorskip("transformers", reason="needs the train extra")
    monkeypatch.setattr(mimi, "LAYERS", 2)
    monkeypatch.setattr(mimi, "KEPT_LAYERS", (0, 1))
    torch.manual_seed(0)
    sizes = {"num_filters": 4, "num_hidden_layers": 2, "intermediate_size": 32}
    sizes |= {"sliding_window": mimi.PAST_HOPS + 1}
    config = transformers.MimiConfig(attn_implementation="eager", layer_scale_initial_scale=1.0, **sizes)
    parts = transformers.models.mimi.modeling_mimi
    model = torch.nn.ModuleDict(
        {"encoder": parts.MimiEncoder(config), "encoder_transformer": parts.MimiTransformerModel(config)}
    )
    save_file(model.state_dict(), file := tmp_path / "model.safetensors")
    return model.eval(), file


@torch.no_grad()
def test_the_exported_encoder_is_mimis_however_the_sound_is_cut(small_mimi):
    model, file = small_mimi
    hops, layers = np.resize(sample(SAMPLE_RATE_HZ), (mimi.PAST_HOPS + 15, MIMI_HOP)), []
    for number in mimi.KEPT_LAYERS:
        model.encoder_transformer.layers[number].register_forward_hook(
            lambda _, __, out: layers.append(out[0] if isinstance(out, tuple) else out)
        )
    levelled = leveller.levelled(torch.from_numpy(hops).reshape(1, -1), torch.zeros(1, leveller.STATE))[0]
    model.encoder_transformer(model.encoder(levelled[None]).mT)
    (encoded,) = stepped(export_encoder(file), hops, [1, 12, 1, 4] * 5, [ENCODED])
    assert error(encoded[:, -15:], torch.cat(layers, -1)[:, -15:]) < 0.05


@torch.no_grad()
@pytest.mark.parametrize("lateness", [0, 1])
def test_the_bundled_step_holds_the_bundled_head(lateness):
    head, step = Head().load(BUNDLED_WEIGHTS), onnx.load(BUNDLED_WEIGHTS / STEP)
    step.graph.output.append(onnx.helper.make_tensor_value_info(ENCODED, onnx.TensorProto.FLOAT, None))
    hops = np.resize(sample(SAMPLE_RATE_HZ), (30, MIMI_HOP))
    features, encoded = stepped(step, hops, [1, 2] * 10, ["features", ENCODED], lateness=np.array([lateness]))
    assert error(head.as_output(features), head(encoded, torch.tensor([lateness]))[0]) < 0.05


@torch.no_grad()
def test_the_compact_step_is_the_compact_network(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(compact, "BLOCKS", 2)  # for a quick export
    monkeypatch.setattr(compact, "MEMORY_AFTER", (1,))
    monkeypatch.setattr(compact, "_PARTS", compact._PARTS[:4] + compact._PARTS[-1:])
    monkeypatch.setattr(compact, "STATE", sum(compact._PARTS))
    network = compact.Compact().eval()
    for layer in (*network.blocks, *network.memories):
        torch.nn.init.normal_(layer.down.weight, std=0.05)
    (tmp_path / STEP).write_bytes(compact_step(network))
    (tmp_path / "revoice.json").write_text('{"version": 2}')

    sound, step = sample()[8000:24000] + 1e-3 * torch.randn(16000).numpy(), Network(tmp_path)
    step.resize(2)
    hops = soxr.resample(sound, 16000, SAMPLE_RATE_HZ).reshape(-1, 1, step.description.hop).repeat(2, 1)
    streamed = np.concatenate([step.hear(hop, [0, 1], ["normal", "low"]) for hop in hops], 1)
    whole = network(power_of(spectra(torch.from_numpy(sound).repeat(2, 1))), torch.arange(2))[0]
    assert error(streamed, whole) < 0.1
    assert error(streamed[::-1], whole) > 0.2
