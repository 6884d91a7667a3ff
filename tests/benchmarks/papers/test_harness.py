import json

import numpy as np
import pytest

from benchmarks.support import harness


def run(out, measure, *flags):
    parser = harness.make_parser("", needs_corpus=False)
    return harness.main("toy", parser, measure, argv=["--out", str(out), *map(str, flags)])


def test_an_interrupted_run_resumes_after_its_last_step(tmp_path, capsys):
    done = []

    def work(name):
        done.append(name)
        if len(done) == 2:
            raise KeyboardInterrupt
        return np.arange(len(done)) / 2

    def measure(run):
        return {name: run.step(name, lambda name=name: work(name)) for name in "ab"}

    assert run(tmp_path, measure) == 130
    assert "resumes" in capsys.readouterr().err
    assert not (tmp_path / "toy.json").exists()
    assert run(tmp_path, measure) == 0
    result = json.loads((tmp_path / "toy.json").read_text())
    assert (done, result["a"], result["b"]) == (["a", "b", "b"], [0], [0, 0.5, 1])


def test_another_seed_mode_corpus_or_input_repeats_a_step(tmp_path, corpus):
    done = []
    for flags, key in [
        ((), 1),
        ((), 2),
        (("--seed", 1), 1),
        (("--quick",), 1),
        (("--corpus", corpus), 1),
    ] * 2:
        run(tmp_path, lambda run, key=key: {"x": run.step("x", lambda: done.append(1), key)}, *flags)
    assert len(done) == 5


def test_the_result_names_its_format_and_machine_but_no_path(tmp_path, corpus):
    run(tmp_path, lambda run: {"text": "[\n1]"}, "--corpus", corpus)
    result = json.loads(text := (tmp_path / "toy.json").read_text())
    assert (result["version"], result["corpus"]["clips"], result["text"]) == (1, 72, "[\n1]")
    assert result["hardware"]["cpu"] and result["versions"]["numpy"] == np.__version__
    assert corpus.name not in text and tmp_path.name not in text


def test_bad_input_is_named(tmp_path, capsys):
    def measure(run):
        return {"x": run.step("x", int)}

    assert run(tmp_path, measure, "--corpus", tmp_path / "nowhere") == 1
    assert "nowhere does not exist" in capsys.readouterr().err
    run(tmp_path, measure)
    assert run(tmp_path / "toy.json", measure) == 1
    assert "cannot write" in capsys.readouterr().err
    next((tmp_path / "toy-steps").iterdir()).write_text("{")
    assert run(tmp_path, measure) == 1
    assert "delete it" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        run(tmp_path, measure, "--seed", -1)
