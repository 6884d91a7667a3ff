import os
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from streamsam import Masker, SettingsError, StreamSamError
from streamsam.engines.revoice import migration
from streamsam.engines.revoice.graphs import ENCODED
from streamsam.engines.revoice.network import Network
from streamsam.engines.revoice.weights import BUNDLED_WEIGHTS, STEP, describe, step_file
from streamsam.runtime.graph import open_session
from streamsam.runtime.rows import RowGraph
from tests.voices import sample

VERSION_1 = Path(__file__).parent / "version_1"  # as that release wrote it, with a narrow, untrained head


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    shutil.copytree(VERSION_1, tmp_path / "revoice")
    return tmp_path


def spoken(model):
    return Masker(model=model, seed=0).process(sample()[:12000])


def test_a_head_of_version_1_gives_what_it_gave_for_every_stream(model):
    step = onnx.load(file := step_file(model / "revoice"))
    step.graph.output.append(onnx.helper.make_tensor_value_info(ENCODED, onnx.TensorProto.FLOAT, None))
    graph = RowGraph(open_session(file, step.SerializeToString()))
    graph.resize(2)
    inputs = {"rows": np.array([1, 0]), "lateness": np.zeros(2, np.int64)}
    parts = sample(24000)[: 6 * 1920].reshape(3, 2, 1920)
    runs = [graph.run(inputs | {"sound": part}, "features", ENCODED) for part in parts]
    features, encoded = (np.concatenate(parts, 1) for parts in zip(*runs, strict=True))

    head = onnxruntime.InferenceSession(VERSION_1 / "head.onnx")
    past = np.zeros(head.get_inputs()[1].shape, np.float32)
    for heard, expected in zip(features, encoded, strict=True):
        assert np.allclose(heard, head.run(None, {ENCODED: expected, "past": past})[0], atol=1e-3)


def test_version_1_is_migrated_once_and_left_as_it_was(model, monkeypatch):
    first = spoken(model)
    monkeypatch.setattr(migration, "_step", None)
    assert first.any()
    assert np.array_equal(spoken(model), first)
    assert {file.name: file.read_bytes() for file in (model / "revoice").iterdir()} == {
        file.name: file.read_bytes() for file in VERSION_1.iterdir()
    }
    with pytest.raises(SettingsError, match="not trained for --latency low"):
        Masker(model=model, latency="low")


def test_replaced_weights_are_the_ones_that_run(model):
    step, own, migrated = model / "revoice" / STEP, spoken(model), step_file(model / "revoice")
    (model / "revoice" / "revoice.json").write_text('{"version": 2}')
    for source, expected in (migrated, own), (BUNDLED_WEIGHTS / STEP, spoken(None)):
        shutil.copyfile(source, step)
        os.utime(step, (0, 0))
        assert np.array_equal(spoken(model), expected)
    assert describe(str(model)) == describe(None)


def test_the_step_describes_itself_to_any_reader_of_onnx():
    metadata = onnx.load(BUNDLED_WEIGHTS / STEP).metadata_props
    assert [entry.key for entry in metadata] == ["description"]
    assert describe(None).digest in metadata[0].value


def test_weights_that_are_not_what_their_digest_says_are_refused(model):
    content = bytearray((BUNDLED_WEIGHTS / STEP).read_bytes())
    content[len(content) // 2] ^= 1
    (model / "revoice" / STEP).write_bytes(content)
    (model / "revoice" / "revoice.json").write_text('{"version": 2}')
    with pytest.raises(StreamSamError, match="missing or damaged"):
        Network(model / "revoice")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("revoice.json", b"[]", "revoice.json is missing or damaged"),
        ("revoice.json", b'{"version": 3}', "have version 3"),
        ("revoice.json", b'{"version": 2}', "step.onnx is missing or damaged"),
        ("head.onnx", b"no graph", "head.onnx is missing or damaged"),
        ("head.onnx", b"", "head.onnx is missing or damaged"),
    ],
)
def test_damaged_weights_are_named(model, name, content, message):
    (model / "revoice" / name).write_bytes(content)
    with pytest.raises(StreamSamError, match=message):
        Masker(model=model)
