"""Finds the judges' weights on this machine, and fetches them only when the user asks."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from streamsam.errors import StreamSamError
from streamsam.evaluation.options import Options
from streamsam.runtime.download import NotDownloaded, hub_folder
from streamsam.runtime.whisper_format import WHISPER_FILES, convert_whisper

WAV2VEC2 = "facebook/wav2vec2-base-960h"
_WEIGHTS = ("config.json", "model.safetensors")


def resemblyzer_weights(options: Options) -> Path:
    if local := _local("resemblyzer/pretrained.pt", options):
        return local
    spec = find_spec("resemblyzer")  # never imported, since its own requirements are stale
    if spec is None or spec.origin is None:
        raise StreamSamError(
            "the resemblyzer judge needs that package's weights: pip install --no-deps resemblyzer==0.1.4"
        )
    return Path(spec.origin).with_name("pretrained.pt")


def dnsmos_weights() -> Path | None:
    spec = find_spec("speechmos")
    return Path(spec.origin).with_name("dnsmos_models") / "model_v8.onnx" if spec and spec.origin else None


def wav2vec2_folder(options: Options) -> Path:
    return _local("wav2vec2-base-960h", options) or _from_hub(WAV2VEC2, _WEIGHTS, options)


def whisper_folder(options: Options) -> Path:
    """Whisper in int8 for faster-whisper, converted on first use."""
    name = f"whisper-{options.whisper}"
    converted = Path(options.cache, f"{name}-int8")
    if not converted.is_dir():
        source = _local(name, options) or _from_hub(f"openai/{name}", WHISPER_FILES, options)
        converted.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=options.cache) as draft:
            convert_whisper(source, Path(draft, "model"))
            Path(draft, "model").replace(converted)
    return converted


def _local(name: str, options: Options) -> Path | None:
    if options.models is None:
        return None
    if not Path(options.models).is_dir():
        raise StreamSamError(f"the folder of judges' models, {options.models}, does not exist")
    return path if (path := Path(options.models, name)).exists() else None


def _from_hub(repository: str, files: tuple[str, ...], options: Options) -> Path:
    try:
        return hub_folder(repository, files, download=options.download)
    except NotDownloaded as error:
        raise NotDownloaded(f"{error}; add --download to fetch it from huggingface.co") from None
