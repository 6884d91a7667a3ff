"""Which models the settings name, and where they are on this machine. Nothing here uses the network."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from streamsam.errors import SettingsError, require_extra
from streamsam.runtime.download import PIPER_VOICES, Download, NotDownloaded, file_checksum, store

if TYPE_CHECKING:
    from streamsam.settings import Settings

RECOGNISERS = {"tiny": 155, "base": 295, "small": 970}  # megabytes to download
VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")  # tried; any other may be named
DEFAULT_RECOGNISER = "base"
DEFAULT_VOICE = VOICES[0]

_VOICE_NAME = re.compile(r"([a-z]{2,3})_[A-Z]{2}-\w+-(x_low|low|medium|high)")
_RECOGNISER_FILES = ("model.bin", "config.json", "tokenizer.json")  # the last would be fetched unasked


def require_respeak() -> None:
    require_extra("respeak", "faster_whisper", "piper", "safetensors")


def absolute(choice: str) -> str:
    """A recogniser or a voice, spelled so that it means the same from any folder."""
    named = choice in RECOGNISERS or _VOICE_NAME.fullmatch(choice)
    return choice if named else str(Path(choice).expanduser().absolute())


def same_models(old: Settings, new: Settings) -> bool:
    return (old.preset, old.recogniser, old.voice) == (new.preset, new.recogniser, new.voice)


def missing(settings: Settings) -> list[Download]:
    """What must be downloaded before `settings` can run."""
    return _absent(_recogniser(settings), _voice(settings))


def locate(settings: Settings) -> tuple[Path, Path]:
    """The recogniser's folder and the voice's file, or an error that says how to get them."""
    recogniser, voice = _present(settings, _recogniser(settings), _voice(settings))
    return recogniser, voice


def locate_recogniser(settings: Settings) -> Path:
    """As `locate`, for finding words in a recording, whichever preset masks it."""
    return _present(settings, _recogniser(settings))[0]


def locate_voice(settings: Settings) -> Path:
    """As `locate`, for speaking a transcript, which needs no recogniser."""
    return _present(settings, _voice(settings))[0]


def digest(settings: Settings) -> str:
    """Names the weights of both models."""
    recogniser, voice = locate(settings)
    return "-".join(file_checksum(file)[:12] for file in (recogniser / "model.bin", voice))


def _present(settings: Settings, *models: Download | Path) -> list[Path]:
    require_respeak()
    if absent := _absent(*models):
        chosen = {"--recogniser": settings.recogniser, "--voice": settings.voice}
        flags = [word for pair in chosen.items() if pair[1] for word in map(str, pair)]
        names = " and ".join(f"the {model.kind} {model.name}" for model in absent)
        raise NotDownloaded(f"this needs {names}. Run: {shlex.join(['streamsam', 'download', *flags])}")
    return [model.path if isinstance(model, Download) else model for model in models]


def _absent(*models: Download | Path) -> list[Download]:
    return [model for model in models if isinstance(model, Download) and not model.path.exists()]


def _recogniser(settings: Settings) -> Download | Path:
    name = DEFAULT_RECOGNISER if settings.recogniser is None else settings.recogniser
    if name in RECOGNISERS:
        path = store() / f"whisper-{name}"
        return Download("recogniser", name, f"openai/whisper-{name}", RECOGNISERS[name], path)
    folder = Path(absolute(name))
    if not (name and folder.is_dir()):
        raise SettingsError(
            f"the recogniser {name!r} is neither a folder nor one of {', '.join(RECOGNISERS)}"
        )
    if lacking := [file for file in _RECOGNISER_FILES if not (folder / file).is_file()]:
        raise SettingsError(f"{name} is not a model for faster-whisper: it has no {lacking[0]}")
    return folder


def _voice(settings: Settings) -> Download | Path:
    name = DEFAULT_VOICE if settings.voice is None else settings.voice
    if _VOICE_NAME.fullmatch(name):
        megabytes = 115 if name.endswith("high") else 65
        return Download("voice", name, PIPER_VOICES, megabytes, store() / f"{name}.onnx")
    file = Path(absolute(name))
    if not file.is_file():
        raise SettingsError(f"the voice {name!r} is neither a file nor a Piper name, such as {DEFAULT_VOICE}")
    if not Path(f"{file}.json").is_file():
        raise SettingsError(f"a Piper voice is an .onnx file with its .onnx.json; {name}.json is missing")
    return file
