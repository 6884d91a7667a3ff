"""Reads a Kaldi data folder: wav.scp, and utt2spk, spk2gender and text if they are there."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from streamsam.corpora.clip import Clip
from streamsam.corpora.labels import clean_labels
from streamsam.corpora.table import read_lines
from streamsam.errors import StreamSamError

RECORDINGS = "wav.scp"
_ROOTS_ABOVE = 3  # a recipe's paths start from its top folder, such as two above data/train
_ARCHIVE = re.compile(r".*\.ark:\d+")


def is_kaldi(folder: Path) -> bool:
    return (folder / RECORDINGS).is_file()


def read_kaldi(folder: Path) -> Iterator[Clip]:
    if (folder / "segments").is_file():
        raise StreamSamError(
            f"{folder / 'segments'} cuts recordings into utterances, which StreamSAM does not do; "
            "write each utterance to a file of its own, and list those in wav.scp"
        )
    speakers, genders, texts, emotions = (
        {key: value for key, (_, value) in read_list(folder / name).items()}
        for name in ("utt2spk", "spk2gender", "text", "utt2emo")
    )
    roots = [folder, *folder.resolve().parents[:_ROOTS_ABOVE], Path.cwd()]
    for utterance, (line, entry) in read_list(folder / RECORDINGS).items():
        if not entry or entry == "-" or "\0" in entry or entry.endswith("|") or _ARCHIVE.fullmatch(entry):
            raise StreamSamError(
                f"{folder / RECORDINGS}, line {line}: {entry[:60]!r} is not the path of a recording. "
                "StreamSAM never runs a command from this file; write the path alone"
            )
        path, *others = _distinct(root / entry for root in roots) or [folder / entry]
        if others:
            raise StreamSamError(
                f"{folder / RECORDINGS}, line {line}: {entry} fits both {path} and {others[0]}; "
                "write the whole path of the one that you mean"
            )
        speaker = speakers.get(utterance) or None
        cells = {"gender": genders.get(speaker or "", ""), "emotion": emotions.get(utterance, "")}
        name = Path(os.path.relpath(path, folder)).as_posix()
        yield Clip(
            path, name, speaker, None, None, texts.get(utterance) or None, clean_labels(cells), utterance
        )


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """Those of `paths` that exist, with only the first name of each file."""
    found: list[Path] = []
    for path in paths:
        if path.exists() and not any(map(path.samefile, found)):
            found.append(path)
    return found


def read_list(path: Path) -> dict[str, tuple[int, str]]:
    """By the id that begins each line: the line's number and the rest of it. A missing file lists nothing."""
    entries: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(read_lines(path) if path.is_file() else (), 1):
        if words := line.split(maxsplit=1):
            value = words[1].strip() if words[1:] else ""
            first, earlier = entries.setdefault(words[0], (number, value))
            if earlier != value:
                raise StreamSamError(f"{path}, line {number}: {words[0]} is also on line {first}")
    return entries
