import json

import pytest

from streamsam.cli.main import main

QUICK = ["--measures", "attributes", "--judges", "pitch"]


@pytest.fixture(autouse=True)
def elsewhere(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMSAM_CACHE", str(cache))
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_it_prints_a_table_and_writes_json_and_a_page(corpus, tmp_path, capsys):
    flags = ["--masked", str(corpus), "--cap", "speakers=10", "--seed", "3", "--out", "report"]
    assert main(["evaluate", str(corpus), *QUICK, *flags]) == 0
    assert "no protection shown" in capsys.readouterr().out
    result = json.loads((tmp_path / "report" / "result.json").read_text())
    assert (result["version"], result["options"]["seed"]) == (1, 3)
    assert result["samples"]["scored"] == {"clips": 20, "speakers": 10}
    assert result["versions"]["numpy"]
    assert "no protection shown" in (tmp_path / "report" / "report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--views", "film"], 2, "choose from clips"),
        (["--cap", "people=3"], 2, "one of speakers"),
        (["--cap", "speakers=few"], 2, "takes a number"),
        (["--hide", "height"], 2, "cannot hide"),
        (["--other-class", "accent"], 2, "have an other class"),
        (["--other-class", "gender", "--views", "turns"], 2, "two speakers"),
        (["--other-class", "age", "--as", "age=old"], 2, "choose one"),
        (["--other-class", "age"], 2, "--preset strong"),
        (["--masked", ".", "--preset", "subtle"], 2, "only --hide"),
        (["--masked", ".", "--views", "call"], 2, "only the clips view"),
        (["--masked", "nowhere"], 1, "not a folder"),
        (["--masked", "."], 1, "no masked copy"),
        (["--verifier", "nothing.onnx"], 1, "cannot read nothing.onnx"),
        (["--split", "valid"], 1, "no clips to score"),
    ],
)
def test_bad_input_names_its_cause(corpus, capsys, flags, status, words):
    assert main(["evaluate", str(corpus), *QUICK, *flags]) == status
    assert words in capsys.readouterr().err


def test_a_recording_is_called_one(corpus, capsys):
    assert main(["evaluate", str(corpus / "0-0.wav")]) == 1
    assert "is a recording, not a corpus" in capsys.readouterr().err
