"""Each benchmark's quick mode runs and writes its result. Figures from so little speech are not judged."""

import csv
import json

import pytest
import soundfile

from benchmarks import identity_cues, latency, protection, revoice, smsr, startup, wer
from streamsam.errors import StreamSamError
from streamsam.evaluation.judges.models import whisper_folder
from streamsam.evaluation.options import Options
from tests.toy_preset import toy_preset
from tests.voices import sample, vowels

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with (folder / "manifest.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "split", "speaker", "gender"])
        for speaker in range(12):
            gender, pitch_hz = ("female", 180 + 5 * speaker) if speaker % 2 else ("male", 90 + 3 * speaker)
            for clip in range(2):
                name = f"{speaker}-{clip}.wav"
                soundfile.write(folder / name, vowels(1.6, pitch_hz=pitch_hz, seed=2 * speaker + clip), 16000)
                rows.writerow([name, ("train", "test")[speaker // 2 % 2], speaker, gender])
    return folder


@pytest.fixture
def quick(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMSAM_CACHE", str(tmp_path / "cache"))

    def run(benchmark, *flags):
        assert benchmark.command(["--quick", "--out", str(tmp_path), *map(str, flags)]) == 0
        result = json.loads((tmp_path / f"{benchmark.__name__.split('.')[1]}.json").read_bytes())
        assert result["quick"] and result["hardware"]["cpu"] and result["versions"]["numpy"]
        return result

    return run


def test_latency(quick, capsys):
    result = quick(latency)
    assert result["engines"]["strong all five"]["delay_ms"] <= 45
    assert result["engines"]["subtle, low delay"]["delay_ms"] <= 20
    assert result["engines"]["revoice"]["delay_ms"] <= 135
    assert sum(result["stages"].values()) == pytest.approx(1)
    assert "Rubber Band" in capsys.readouterr().out


def test_startup(quick, capsys):
    result = quick(startup)
    assert set(result["starts"]["revoice"]) == {"wall_s", "cpu_s"}
    assert {"streamsam", "numpy", "cffi"} <= set(result["megabytes"])  # cffi is needed only by what we need
    assert "torch" not in result["megabytes"]
    assert "in all" in capsys.readouterr().out


def test_smsr_resumes_with_the_same_figures(quick, corpus, capsys):
    result = quick(smsr, "--corpus", corpus)
    assert {row["view"] for row in result["cases"]["gender"]["smsr"]} == {
        "clips",
        "call-excerpts",
        "call-whole",
    }
    assert "Control: random gains" in capsys.readouterr().out
    assert quick(smsr, "--corpus", corpus) == result
    assert capsys.readouterr().err == ""


def test_empty_tables_come_with_their_reason(quick, corpus, capsys):
    unlabelled = corpus / "unlabelled.csv"
    unlabelled.write_text("path,split,speaker\n0-0.wav,test,0\n1-0.wav,test,1\n")
    for _ in ("measured", "resumed"):
        result = quick(smsr, "--corpus", unlabelled, "--only", "gender")
        assert not result["cases"]["gender"]["smsr"]
        assert result["notes"] and all("lacks the labelled speakers" in note for note in result["notes"])
        assert capsys.readouterr().out.count(result["notes"][0]) == 1


def test_protection(quick, corpus):
    rows = quick(protection, "--corpus", corpus)["cases"]["strong gender"]["attributes"]
    assert {"clips", "call-whole", "start-cold", "turns-first"} <= {row["view"] for row in rows}
    assert {row["channel"] for row in rows} == {"plain", "opus"}


def test_revoice(quick, corpus, capsys):
    with toy_preset():
        result = quick(revoice, "--corpus", corpus, "--preset", "toy", "--call-seconds", 6)
    whole = result["cases"]["everything"]
    for rows in (whole["attributes"], whole["identity"]):
        assert {row["view"] for row in rows} == {"clips", "call-excerpts", "call-whole", "hard"}
    assert all(row["aware"] for row in whole["attributes"])
    assert all(row["retrained"] for row in whole["identity"])
    assert len(whole["fingerprint"]["levels_db"]) > 10
    assert "Not measured: words, English recorded at home" in capsys.readouterr().out


def test_identity_cues(quick, corpus, capsys):
    manifest = corpus / "training.csv"
    rows = [f"{speaker}-{clip}.wav,train,{speaker}" for speaker in range(8) for clip in range(2)]
    manifest.write_text("\n".join(["path,split,speaker", *rows]))
    with toy_preset():
        result = quick(identity_cues, "--corpus", manifest, "--preset", "toy", "--only", "Loudness alone")
    assert result["speakers"] == {"taught": 6, "scored": 2}
    assert [0 <= rate["eer"] <= 1 for rate in result["cues"]["Loudness alone"].values()] == [True, True]
    assert "Loudness alone" in capsys.readouterr().out


def test_wer(quick, tmp_path, capsys):
    try:
        whisper_folder(Options(whisper="tiny"))
    except StreamSamError as error:
        pytest.skip(str(error))
    soundfile.write(tmp_path / "a.wav", sample()[: 5 * 16000], 16000)
    (tmp_path / "corpus.csv").write_text("path,speaker,split,text\na.wav,ann,test,Not quite these words\n")
    case = quick(wer, "--corpus", tmp_path / "corpus.csv")["cases"]["subtle gender, flip"]
    assert case["wer"]["clean"]["value"] > 0.5
    assert 1 < case["quality"]["pesq"]["value"] < 4.6
    assert "intervals are too narrow" in capsys.readouterr().out


def test_an_unknown_case_is_refused_with_the_known_ones(corpus, tmp_path, capsys):
    assert wer.command(["--corpus", str(corpus), "--out", str(tmp_path), "--only", "loud"]) == 2
    assert "strong gender" in capsys.readouterr().err
