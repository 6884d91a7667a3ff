"""The benchmark of interviews runs; its figures are not judged here."""

import json

import pytest
from scipy import signal

from benchmarks.interviews import run_benchmark
from benchmarks.support.interview_scenes import STEP
from streamsam.dsp.samples import SPEECH_RATE
from tests.files.helpers import write
from tests.voices import sample

pytestmark = pytest.mark.slow


def test_the_quick_mode_fills_every_table(tmp_path, capsys):
    rows = ["path,corpus,speaker,gender"]
    for length, gender in [(18, "female"), (21, "female"), (26, "male"), (30, "male")]:
        write(tmp_path / f"{length}.wav", 0.5 * signal.resample_poly(sample(), length, 20))
        rows.append(f"{length}.wav,librispeech,{length},{gender}")
    (tmp_path / "manifest.csv").write_text("\n".join(rows))
    assert run_benchmark(["--corpus", str(tmp_path), "--out", str(tmp_path / "out"), "--quick"]) == 0
    result = json.loads((tmp_path / "out/interviews.json").read_text())
    assert 4 < result["turns"][0]["speech"] * STEP / SPEECH_RATE < 28  # turns go on until 8 s have passed
    assert result["speed"][0]["seconds"] == 6
    assert all(trial["flagged"] for trial in result["check"][0]["trials"])
    assert capsys.readouterr().out.count("## Interviews") == 3
