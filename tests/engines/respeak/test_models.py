import io
import shutil
import socket
from hashlib import md5
from pathlib import Path

import numpy as np
import pytest

from streamsam import SettingsError, StreamSamError, mask_array
from streamsam.cli.main import main
from streamsam.engines.respeak import download, models
from streamsam.settings import Settings


@pytest.fixture
def hub(monkeypatch, empty_store):
    """Stands in for the hub, and lists what is asked of it. Whisper's files come out damaged."""
    asked = []

    def hf_hub_download(repository, name, revision, local_dir, token):
        asked.append(f"{repository}/{name}")
        Path(local_dir, name).parent.mkdir(parents=True, exist_ok=True)
        Path(local_dir, name).write_text("{}")
        return Path(local_dir, name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", hf_hub_download)
    monkeypatch.setattr("streamsam.runtime.download._checksum", lambda *_: ("md5", md5(b"{}").hexdigest()))
    return asked


def terminal(monkeypatch, answer):
    typed = io.StringIO(answer)
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)


def test_missing_models_name_the_command_and_are_not_fetched(hub):
    with pytest.raises(models.NotDownloaded, match=r"Run: streamsam download --recogniser small$"):
        mask_array(np.zeros(100), 16000, preset="respeak", recogniser="small")
    assert hub == []


@pytest.mark.parametrize("answer", [None, "", "\n", "no\n"])
def test_nothing_is_downloaded_without_a_yes(hub, empty_store, monkeypatch, capsys, answer):
    if answer is not None:
        terminal(monkeypatch, answer)
    assert main(["download"]) == 1
    assert "295 MB from huggingface.co/openai/whisper-base" in capsys.readouterr().err
    assert hub == []
    assert not empty_store.exists()


def test_a_yes_downloads_what_is_missing_once(hub, empty_store, monkeypatch):
    (empty_store / "whisper-base").mkdir(parents=True)
    terminal(monkeypatch, "Y\n")
    assert main(["download", "--voice", "en_GB-cori-high"]) == 0
    assert main(["download", "--voice", "en_GB-cori-high"]) == 0
    voice = "rhasspy/piper-voices/en/en_GB/cori/high/en_GB-cori-high.onnx"
    assert hub == [f"{voice}.json", voice]
    assert models.locate_voice(Settings(preset="respeak", voice="en_GB-cori-high")).is_file()


def test_a_failed_download_leaves_the_model_missing(hub, monkeypatch):
    recogniser, voice = models.missing(Settings())
    with pytest.raises(StreamSamError, match="cannot convert Whisper"):
        download.fetch(recogniser)

    def offline(*arguments, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(StreamSamError, match=r"cannot download .*en_US-ljspeech-medium.* no route"):
        download.fetch(voice)
    assert models.missing(Settings()) == [recogniser, voice]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recogniser": "huge"}, "neither a folder nor one of tiny, base, small"),
        ({"recogniser": ""}, "neither a folder"),
        ({"recogniser": str(Path(__file__).parent)}, "has no model.bin"),
        ({"voice": "en_US-../../x-low"}, "neither a file nor a Piper name"),
        ({"voice": __file__}, r"\.json is missing"),
        ({"goal": "flip"}, "no use for --goal"),
        ({"goal": {"age": "young"}}, "no use for --goal"),
        ({"noise": "uniform"}, "no use for --noise"),
        ({"hide": "gendr"}, "cannot hide 'gendr'"),
    ],
)
def test_wrong_options_are_refused(empty_store, options, message):
    with pytest.raises(SettingsError, match=message):
        mask_array(np.zeros(100), 16000, preset="respeak", **options)


@pytest.mark.slow
def test_chosen_files_work_offline_and_damaged_ones_are_named(tiny, say, tmp_path, monkeypatch):
    speech, (folder, voice) = say("Good morning."), models.locate(tiny)
    folder = shutil.copytree(folder, tmp_path / "my whisper")
    monkeypatch.setenv("STREAMSAM_MODELS", str(tmp_path / "empty"))
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("it used the network"))
    assert mask_array(speech, 16000, preset="respeak", recogniser=folder, voice=voice).std() > 0.02

    folder = folder.rename(tmp_path / "damaged")
    (folder / "model.bin").write_bytes(b"")
    with pytest.raises(StreamSamError, match=r"cannot use .*damaged as a model"):
        mask_array(speech, 16000, preset="respeak", recogniser=folder, voice=voice)
    for name in ("voice.onnx", "voice.onnx.json"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(StreamSamError, match=r"cannot use .*voice\.onnx as a Piper voice"):
        mask_array(speech, 16000, preset="respeak", recogniser=folder, voice=tmp_path / "voice.onnx")
