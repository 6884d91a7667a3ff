import json

import pytest
import soundfile

for module in ("pyworld", "speechmos", "torch"):
    pytest.importorskip(module, reason="needs the dev extra")

from benchmarks import revoice_sounds
from streamsam.errors import StreamSamError
from streamsam.evaluation.judges.models import whisper_folder
from streamsam.evaluation.options import Options
from tests.voices import sample

pytestmark = pytest.mark.slow


def test_the_quick_mode_runs(tmp_path, monkeypatch):
    try:
        whisper_folder(Options(whisper="tiny"))
    except StreamSamError as error:
        pytest.skip(str(error))
    kept = {name: x for name, x in revoice_sounds.TREATMENTS.items() if name == "masked" or "WORLD" in name}
    monkeypatch.setattr(revoice_sounds, "TREATMENTS", kept)
    soundfile.write(tmp_path / "a.wav", sample()[: 4 * 16000], 16000)
    (tmp_path / "corpus.csv").write_text("path,speaker,split,text\na.wav,ann,test,Other words\n")
    flags = ["--corpus", tmp_path / "corpus.csv", "--out", tmp_path]
    assert revoice_sounds.command(["--quick", *map(str, flags)]) == 0
    result = json.loads((tmp_path / "revoice_sounds.json").read_bytes())
    ours, worlds = (row["dnsmos"] for row in result["speech"].values())
    assert ours == pytest.approx(worlds, abs=0.5)
