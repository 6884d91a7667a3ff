"""The quick modes of the benchmarks of many calls, and of what revoice keeps out."""

import json

import pytest
import soundfile

from benchmarks import many_calls, revoice_gates
from tests.voices import sample

pytestmark = pytest.mark.slow


def test_many_calls(tmp_path):
    assert many_calls.command(["--quick", "--out", str(tmp_path)]) == 0
    result = json.loads((tmp_path / "many_calls.json").read_bytes())
    assert all(0 < load["network"] + load["vocoder"] < load["all"] for load in result["loads"])
    assert result["megabytes"]["network"] == pytest.approx(1.3, rel=0.2)  # the state of one call


def test_revoice_gates(tmp_path):
    (talk := tmp_path / "other" / "talk").mkdir(parents=True)
    for name in "a.wav", "b.wav":
        soundfile.write(talk / name, sample()[:20000], 16000)
    (tmp_path / "corpus.csv").write_text(
        "path,speaker,split\nother/talk/a.wav,a,test\nother/talk/b.wav,b,test\n"
    )
    flags = ["--corpus", tmp_path / "corpus.csv", "--out", tmp_path, "--backgrounds", talk.parent]
    assert revoice_gates.command(["--quick", *map(str, flags)]) == 0
    result = json.loads((tmp_path / "revoice_gates.json").read_bytes())
    assert min(result["heard_s"]["0"], result["backgrounds"]["talk"]["audible"]) > 0.5
