import json
import shutil

import pytest

from streamsam import Masker, StreamSamError
from streamsam.runtime.model import BUNDLED, load_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(
        BUNDLED, tmp_path / "model", ignore=shutil.ignore_patterns("revoice", "voiceprint")
    )


def test_a_copy_of_a_model_is_the_same_model(folder):
    assert load_model(folder).digest == load_model().digest
    assert sum(path.stat().st_size for path in folder.glob("*.onnx")) < 10e6


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", "{", "damaged"),
        ("model.json", '{"version": 99}', "version 99"),
        ("model.json", json.dumps({"version": 1, "heads": {"gender": ["a", "b"]}}), "do not match"),
        ("step.onnx", "text", "cannot load"),
        ("listen.onnx", None, "not a model folder"),
    ],
)
def test_a_damaged_model_is_refused_with_its_cause(folder, name, content, cause):
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(StreamSamError, match=cause):
        Masker(preset="strong", model=folder)
