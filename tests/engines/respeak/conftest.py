"""The smallest real models, downloaded once and kept between runs, and stand-ins for tests of timing."""

import os

import platformdirs
import pytest

from streamsam.engines.respeak import models
from streamsam.engines.respeak.download import fetch
from streamsam.errors import StreamSamError
from streamsam.settings import Settings

STORE = os.environ.get("STREAMSAM_MODELS") or str(platformdirs.user_cache_path("streamsam") / "test-models")


@pytest.fixture(scope="session")
def _downloaded():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMSAM_MODELS", STORE)
        for module in ("faster_whisper", "piper", "safetensors"):
            pytest.importorskip(module, reason="needs the respeak extra")
        try:
            for model in models.missing(settings := Settings(preset="respeak", recogniser="tiny")):
                fetch(model)
        except StreamSamError as error:
            if not str(error).startswith("cannot download"):  # such as a wrong checksum
                raise
            pytest.skip(str(error))
    return settings


@pytest.fixture
def tiny(_downloaded, monkeypatch):
    """Settings whose models are in the store."""
    monkeypatch.setenv("STREAMSAM_MODELS", STORE)
    return _downloaded


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    for module in ("faster_whisper", "piper"):
        pytest.importorskip(module, reason="needs the respeak extra")
    monkeypatch.setenv("STREAMSAM_MODELS", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def say(tiny):
    """Speech that the recogniser understands, in the stock voice."""
    from streamsam.engines.respeak.stock_voice import load_voice

    return lambda text, rate=16000: load_voice(models.locate_voice(tiny)).speak(text, rate, 1.0)
