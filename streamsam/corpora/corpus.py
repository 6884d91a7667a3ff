"""Lists the labelled clips of a CSV manifest, Common Voice, LibriSpeech or a Kaldi data folder."""

import os
import posixpath
import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from streamsam.corpora.clip import Clip
from streamsam.corpora.common_voice import find_tables, is_common_voice, read_common_voice
from streamsam.corpora.kaldi import RECORDINGS, is_kaldi, read_kaldi
from streamsam.corpora.labels import clean_labels
from streamsam.corpora.librispeech import read_librispeech
from streamsam.corpora.table import Header, find_header, read_rows
from streamsam.errors import StreamSamError

MANIFEST = "manifest.csv"
SPLITS = ("train", "valid", "test")
HELD_OUT_SHARE = 0.1  # of the speakers, for each of valid and test

_NEAR_VOICES = 4
_TRANSCRIPTS = "*.trans.txt"
_SPLIT_SPELLINGS = {"training": "train", "dev": "valid", "val": "valid", "validation": "valid"}
# Taken for labels, these would silently leave the clips without speakers or words.
_COLUMN_SPELLINGS = {
    **dict.fromkeys(("speaker_id", "speakerid", "client_id"), "speaker"),
    **dict.fromkeys(("sentence", "transcript", "transcription"), "text"),
}
_NOT_LABELS = {"path", "speaker", "split", "corpus", "text", "seconds"}


def read_corpus(path: str | os.PathLike[str]) -> list[Clip]:
    """The clips of a CSV manifest, a folder that holds manifest.csv, Common Voice, LibriSpeech or Kaldi."""
    path = Path(path)
    if not path.exists():
        raise StreamSamError(f"{path} does not exist")
    clips = list(_read_folder(path) if path.is_dir() else _read_table(path))
    if not clips:
        raise StreamSamError(f"{path} lists no clips")
    return clips


def is_corpus(folder: Path) -> bool:
    """Whether `folder` is laid out as one. Its tables may still be wrong."""
    listed = (folder / MANIFEST).is_file() or is_kaldi(folder) or _common_voice_tables(folder)
    return bool(listed) or any(folder.rglob(_TRANSCRIPTS))


def with_splits(clips: Iterable[Clip], seed: int = 0) -> list[Clip]:
    """`clips`, each with a split. No speaker gains a second one, and a clip with no speaker stands alone."""
    clips = list(clips)
    splits = {_voice(clip): clip.split for clip in clips if clip.split}
    labels = {_voice(clip): sorted(clip.labels.items()) for clip in clips if _voice(clip) not in splits}
    voices = sorted(labels)
    random.Random(seed).shuffle(voices)
    voices.sort(key=labels.__getitem__)  # so that evenly spaced picks take their share of each class
    held_out = max(1, round(HELD_OUT_SHARE * len(voices))) if len(voices) >= len(SPLITS) else 0
    empty = [split for split in SPLITS[1:] if split not in splits.values()]
    splits |= dict.fromkeys(voices, "train")
    in_train = Counter(label for own in labels.values() for label in own)
    for pick, split in product(range(held_out), empty):
        place = (2 * pick + 1) * len(voices) // (2 * held_out)
        near = [voices[(place + step) % len(voices)] for step in range(_NEAR_VOICES)]
        free = [voice for voice in near if splits[voice] == "train"]
        # A class's last speaker stays in train, if another can go.
        voice = next((v for v in free if all(in_train[label] > 1 for label in labels[v])), free[0])
        splits[voice] = split
        in_train.subtract(labels[voice])
    return [clip if clip.split else replace(clip, split=splits[_voice(clip)]) for clip in clips]


def _voice(clip: Clip) -> tuple[str, str]:
    return ("speaker", clip.speaker) if clip.speaker else ("clip", clip.name)


def _read_folder(folder: Path) -> Iterable[Clip]:
    if (folder / MANIFEST).is_file():
        return _read_table(folder / MANIFEST)
    if is_kaldi(folder):
        return read_kaldi(folder)
    if tables := _common_voice_tables(folder):
        return [clip for table in tables for clip in read_common_voice(table, folder)]
    if transcripts := sorted(folder.rglob(_TRANSCRIPTS)):
        return read_librispeech(transcripts, folder)
    raise StreamSamError(
        f"{folder} is not a corpus: it holds no manifest.csv, no wav.scp (Kaldi), "
        "no validated.tsv beside clips/ (Common Voice) and no *.trans.txt (LibriSpeech)"
    )


def _common_voice_tables(folder: Path) -> list[Path]:
    languages = [path.parent for depth in ("clips", "*/clips") for path in sorted(folder.glob(depth))]
    return [table for language in languages for table in find_tables(language)]


def _read_table(table: Path) -> Iterable[Clip]:
    if table.name == RECORDINGS:
        return read_kaldi(table.parent)
    header = find_header(table, key="path")
    if is_common_voice(table, header):
        return read_common_voice(table, table.parent)
    return _read_manifest(table, header)


def _read_manifest(manifest: Path, header: Header) -> Iterator[Clip]:
    seen: dict[str, tuple[int, Clip]] = {}
    for line, row in read_rows(manifest, header):
        try:
            clip = _manifest_clip(row, manifest.parent)
            first_line, first = seen.setdefault(clip.name, (line, clip))
            if first != clip:
                raise ValueError(f"{clip.name} is also on line {first_line}, with other values")
        except ValueError as error:
            raise StreamSamError(f"{manifest}, line {line}: {error}") from error
        if first_line == line:
            yield clip


def _manifest_clip(row: dict[str, str], folder: Path) -> Clip:
    row = row.copy()
    for spelling, name in _COLUMN_SPELLINGS.items():
        if spelling in row:
            row.setdefault(name, row.pop(spelling))
    if not row["path"] or "\0" in row["path"]:
        raise ValueError("the row has no path")
    path = folder / posixpath.normpath(row["path"].replace("\\", "/"))
    if not (path.suffix or path.is_file()):  # a total, a footnote
        raise ValueError(f"{row['path']!r} is not a file; each row under the header must be a clip")
    split = row.get("split", "").lower()
    split = _SPLIT_SPELLINGS.get(split, split)
    if split and split not in SPLITS:
        raise ValueError(f"the split is {row['split']!r}; write {', '.join(SPLITS)} or nothing")
    return Clip(
        path=path,
        name=Path(os.path.relpath(path, folder)).as_posix(),
        speaker=unicodedata.normalize("NFC", row.get("speaker", "")) or None,
        split=split or None,
        corpus=row.get("corpus") or None,
        text=row.get("text") or None,
        labels=clean_labels({name: cell for name, cell in row.items() if name not in _NOT_LABELS}),
    )
