"""From a spreadsheet with a new label, through `streamsam train`, to a file in which that label is hidden."""

import os
import pickle
import shutil

import pytest
from scipy import signal

from streamsam.cli.main import main
from streamsam.media.decode import read_mono
from streamsam.speech.profiler import Profiler
from tests.files.helpers import write
from tests.voices import vowels

pytestmark = pytest.mark.slow

PLACES = ("indoors", "street")


def recording(place, speaker, seconds=1.0):
    """The street is the same voices with more treble."""
    voice = vowels(seconds, pitch_hz=100 + 9 * speaker, seed=speaker)
    return signal.lfilter([1, 0.5 if place == "indoors" else -0.5], 1, voice)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_new_label_is_learned_from_a_manifest_and_hidden_in_a_file(tmp_path, monkeypatch, capsys):
    pytest.importorskip("torch", reason="needs the train extra")
    monkeypatch.chdir(tmp_path)
    rows = ["\ufeffPath;Speaker ID;Recorded In;Notes"]
    for speaker in range(10):
        for place in PLACES:
            write(tmp_path / f"clips/{place} {speaker}.flac", recording(place, speaker))
            rows.append(f"clips\\{place} {speaker}.flac;{speaker};{place.title()};")
    (tmp_path / "Sheet 1.csv").write_bytes("\r\n".join(rows).encode())
    assert main(["train", "Sheet 1.csv", "--out", "trained", "--epochs", "50", "--device", "cpu"]) == 0
    assert "recorded_in: 100% balanced accuracy" in capsys.readouterr().out

    # A model from a stranger may come with more than graphs in its folder.
    model = shutil.copytree(tmp_path / "trained", tmp_path / "received")
    for name in ("checkpoints/profiler.pt", "model.pkl"):
        (model / name).write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran")))
    (model / "__init__.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")

    def guess(name):
        odds = Profiler(model).read([read_mono(name)], 16000)["recorded_in"]
        return max(odds, key=odds.get)

    for place, other in (PLACES, PLACES[::-1]):
        write(tmp_path / f"{place}.wav", recording(place, 11, seconds=3))
        flags = [
            "--preset",
            "strong",
            "--model",
            "received",
            "--hide",
            "recorded_in",
            "--as",
            f"recorded_in={other}",
        ]
        assert main(["mask", f"{place}.wav", f"{place} masked.wav", *flags]) == 0
        assert "recorded_in gets only small changes" in capsys.readouterr().err.lower()
        assert guess(f"{place}.wav") == place != guess(f"{place} masked.wav")
    assert not (tmp_path / "ran").exists()
