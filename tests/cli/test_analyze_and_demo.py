import base64
import io
import json
import re

import av
import numpy as np
import pytest
import soundfile

from streamsam import Calibration
from streamsam.cli.main import main
from streamsam.demo.spectrogram import spectrogram_png
from streamsam.engines import registry
from streamsam.errors import StreamSamError, require_extra
from tests.voices import sample


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_analyze_gives_a_line_per_file_and_goes_on_after_a_bad_one(capsys):
    soundfile.write("her voice é.flac", np.column_stack([sample(44100)] * 2), 44100)
    soundfile.write("quiet.wav", np.zeros(8000), 8000)
    assert main(["analyze", "--json", "gone.wav", "her voice é.flac", "quiet.wav"]) == 1
    out, err = capsys.readouterr()
    line = json.loads(out)
    assert list(line) == ["path", "gender", "age", "accent", "emotion"]
    assert line["path"] == "her voice é.flac"
    assert line["gender"]["female"] > 0.8
    assert sum(line["emotion"].values()) == pytest.approx(1)
    assert "gone.wav" in err
    assert "quiet.wav holds only silence" in err


def test_analyze_says_whose_guess_it_is(capsys):
    soundfile.write("a.wav", sample(), 16000)
    assert main(["analyze", "a.wav"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("a.wav: gender female (")
    assert "own profiler" in err


@pytest.mark.slow
def test_the_demo_writes_a_masked_file_and_a_page_and_replaces_neither(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("STREAMSAM_MODELS", str(tmp_path / "<empty>"))
    (tmp_path / "streamsam-demo-2.html").write_text("mine")
    (tmp_path / "streamsam-demo.wav").write_text("mine")
    assert main(["demo", "--preset", "strong", "--as", "gender=male"]) == 0
    words = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("gender")).split()
    assert (words[2], words[4]) == ("female", "male")
    assert (tmp_path / "streamsam-demo.wav").read_text() == "mine"
    assert soundfile.info("streamsam-demo-2.wav").frames == len(sample())
    assert (tmp_path / "streamsam-demo-2.html").read_text() == "mine"

    page = (tmp_path / "streamsam-demo-2-2.html").read_text("utf-8")
    titles = [title.split()[0] for title in re.findall("<section><h2>(.*?)</h2>", page)]
    assert titles[1:] == [preset.name for preset in registry.offered()]
    assert page.count("Not shown here") == 1 and not (tmp_path / "<empty>").exists()
    sources = re.findall('(?:src|href)="(.*?)"', page)
    assert all(source.startswith("data:") for source in sources)
    files = [io.BytesIO(base64.b64decode(source.partition(",")[2])) for source in sources]
    sounds = [soundfile.read(file)[0] for file in files[1::2]]
    assert len({sound.tobytes() for sound in sounds}) == len(titles) - 1
    assert np.allclose(sounds[0], sample(), atol=1e-4)
    assert np.allclose(sounds[titles.index("strong")], soundfile.read("streamsam-demo-2.wav")[0], atol=1e-4)


def test_a_spectrogram_shows_a_tone_at_its_time_and_frequency():
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(8000) / 16000)
    with av.open(io.BytesIO(spectrogram_png(np.pad(tone, (8000, 0))))) as image:
        brightness = next(image.decode()).to_ndarray(format="gray")[::-1]
    assert (brightness[:, 100].argmax(), np.ptp(brightness[:, :50])) == (32, 0)


def test_analyze_and_calibrate_hear_channels_in_opposite_phase(capsys):
    speech = sample()[:48000]
    soundfile.write("mono.wav", speech, 16000)
    soundfile.write("opposite.wav", np.column_stack([speech, -speech]), 16000)
    assert main(["analyze", "--json", "mono.wav", "opposite.wav"]) == 0
    mono, opposite = map(json.loads, capsys.readouterr().out.splitlines())
    assert opposite["gender"] == pytest.approx(mono["gender"], abs=0.02)
    for name in ("mono", "opposite"):
        assert main(["calibrate", f"{name}.wav", "--save", f"{name}.json"]) == 0
    mono, opposite = (Calibration.load(f"{name}.json").pitch_hz for name in ("mono", "opposite"))
    assert opposite == pytest.approx(mono, rel=0.01)


@pytest.mark.parametrize(
    "flags",
    [["--hide", "height"], ["--as", "age"], ["--as", "age=old", "--goal", "flip"], ["--out", "a.html"]],
)
def test_wrong_usage_exits_with_2(flags, tmp_path, capsys):
    assert main(["demo", *flags]) == 2
    assert "streamsam: " in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(StreamSamError, match=r'pip install "\.\[train\]"'):
        require_extra("train", "numpy", "no_such_module")
