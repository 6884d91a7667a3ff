"""Derives each file's pseudo-voice and output name from a run's secret key."""

import hashlib
import hmac
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from streamsam.errors import StreamSamError
from streamsam.media.decode import count_channels
from streamsam.media.encode import FORMATS, extension

OTHER_FORMAT = "flac"  # for inputs in a format that cannot be written
NAME_BYTES = 10
_SURROUND_FORMATS = ("m4a", "mp4", "ogg", "opus", "webm")  # may hold more channels than they are written with


def keyed_hash(key: int, purpose: str, text: str) -> bytes:
    message = f"{purpose}\0{text}".encode(errors="surrogatepass")
    return hmac.digest(f"{key:x}".encode(), message, hashlib.sha256)


def voice_seed(key: int, name: str, speaker: str | None) -> int:
    purpose, text = ("file voice", name) if speaker is None else ("speaker voice", speaker)
    return int.from_bytes(keyed_hash(key, purpose, unicodedata.normalize("NFC", text))[:16], "big")


def output_suffix(path: Path, form: str | None = None) -> str:
    """The extension of the format `form`, or else the file's own if its sound can be written so."""
    own = extension(path)
    if form is None and own in _SURROUND_FORMATS and (count_channels(path) or 0) > FORMATS[own].max_channels:
        form = OTHER_FORMAT
    return path.suffix if own in FORMATS and form in (None, own) else f".{form or OTHER_FORMAT}"


def kept_names(suffixes: Mapping[str, str]) -> dict[str, str]:
    """Each input's own path, with the extension that `suffixes` gives for it."""
    outputs = {name: str(PurePosixPath(name).with_suffix(suffix)) for name, suffix in suffixes.items()}
    uses = Counter(outputs.values())
    for name, output in outputs.items():
        if uses[output] > 1 and output != name:  # talk.mov beside talk.flac becomes talk.mov.flac
            outputs[name] = name + suffixes[name]
    for output, count in Counter(outputs.values()).items():
        if count > 1:
            raise StreamSamError(f"{count} inputs would all be written as {output}; rename one of them")
    return outputs


def secret_name(key: int, purpose: str, text: str) -> str:
    return keyed_hash(key, purpose, text)[:NAME_BYTES].hex()


def secret_names(suffixes: Mapping[str, str], speakers: Mapping[str, str], key: int) -> dict[str, str]:
    """Names that say nothing without `key`. A known speaker's files share a folder."""

    def output(name: str) -> str:
        folder = secret_name(key, "speaker name", speakers[name]) + "/" if name in speakers else ""
        return folder + secret_name(key, "file name", name) + suffixes[name].lower()

    return {name: output(name) for name in suffixes}


def moved(earlier: Iterable[str], outputs: Iterable[str]) -> list[str]:
    """The `earlier` secret names of inputs that now belong to another speaker, and so to another folder."""
    places = {PurePosixPath(output).name: output for output in outputs}
    return [name for name in earlier if places.get(PurePosixPath(name).name, name) != name]
