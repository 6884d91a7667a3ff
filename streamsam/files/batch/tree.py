"""Finds the recordings in a folder, and who speaks in each."""

import logging
import os
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import is_corpus, read_corpus
from streamsam.corpora.kaldi import is_kaldi, read_kaldi
from streamsam.corpora.signatures import begins_like_a_recording
from streamsam.errors import FileError, SettingsError, StreamSamError
from streamsam.media.decode import count_channels
from streamsam.media.encode import extension
from streamsam.media.framing import find_pieces

BY_FOLDER = "folder"

# A file named like these is a failure if it cannot be read, and so is one that begins like a recording.
_SOUND_EXTENSIONS = (
    "aac", "ac3", "aif", "aifc", "aiff", "amr", "ape", "au", "awb", "caf", "eac3", "flac", "m4a", "m4b",
    "mka", "mp3", "oga", "ogg", "opus", "sph", "w64", "wav", "wma", "wv",
)  # fmt: skip
_VIDEO_EXTENSIONS = (
    "3g2", "3gp", "3gpp", "asf", "avi", "flv", "m2ts", "m4v", "mkv", "mov", "mp4", "mpeg", "mpg", "ogv",
    "vob", "webm", "wmv",
)  # fmt: skip

log = logging.getLogger(__name__)


@dataclass
class Tree:
    """A folder's files, by relative path with forward slashes."""

    recordings: dict[str, Path] = field(default_factory=dict)  # a Kaldi data folder's may lie elsewhere
    skipped: list[str] = field(default_factory=list)
    clips: dict[Clip, str] = field(default_factory=dict)  # if it is a corpus: its rows, and their recordings


def scan(folder: Path, *, apart_from: Path, speakers: str | os.PathLike[str] | None = None) -> Tree:
    """Sort the files under `folder`, leaving out hidden ones. No link may lead into `apart_from`."""
    tree = Tree()
    for path in _files(folder, (), apart_from.resolve()):
        name = path.relative_to(folder).as_posix()
        if _should_be_masked(path):
            tree.recordings[name] = path
        else:
            tree.skipped.append(name)
    names = {_comparable(path): name for name, path in tree.recordings.items()}
    for clip in read_kaldi(folder) if is_kaldi(folder) else ():
        tree.clips[clip] = names.get(_comparable(clip.path)) or _add_listed(tree, clip, apart_from.resolve())
    if speakers not in (None, BY_FOLDER) or not tree.clips:
        names = {_comparable(path): name for name, path in tree.recordings.items()}
        listed = {clip: _comparable(clip.path) for clip in _listed(folder, speakers)}
        tree.clips = {clip: names[path] for clip, path in listed.items() if path in names}
    return tree


def _add_listed(tree: Tree, clip: Clip, output: Path) -> str:
    """Take in a recording that wav.scp lists outside its folder. Returns its name."""
    if clip.path.resolve().is_relative_to(output):
        raise SettingsError(
            f"wav.scp lists {clip.path}, which lies in the output folder; choose another output"
        )
    if clip.path.exists() and not clip.path.is_file():
        raise StreamSamError(f"wav.scp lists {clip.path}, which is not an ordinary file")
    name = f"wav/{quote(str(clip.utterance), safe='')}{clip.path.suffix or '.wav'}"
    if tree.recordings.setdefault(name, clip.path) != clip.path:
        raise StreamSamError(
            f"{name} and the utterance {clip.utterance} would get one name; rename one of them"
        )
    return name


def _listed(folder: Path, speakers: str | os.PathLike[str] | None) -> list[Clip]:
    if speakers is not None and speakers != BY_FOLDER:
        return read_corpus(speakers)
    try:
        return read_corpus(folder) if is_corpus(folder) else []
    except StreamSamError as error:  # nobody asked for it, so the recordings are masked all the same
        log.warning("the masked recordings get no labels: %s", error)
        return []


def recordings_besides(folder: Path, names: Container[str]) -> list[str]:
    """The recordings under `folder` other than `names`, with hidden ones, which get published too."""
    paths = {path.relative_to(folder).as_posix(): path for path in _files(folder, (), None, hidden=True)}
    return [name for name, path in paths.items() if name not in names and _should_be_masked(path)]


def find_speakers(folder: Path, tree: Tree, speakers: str | os.PathLike[str] | None) -> dict[str, str]:
    """The speaker of each recording that has one. A Kaldi data folder has no folders for them, but a list."""
    if speakers is None:
        return {}
    names, by_folder = tree.recordings, speakers == BY_FOLDER and not is_kaldi(folder)
    if by_folder:
        found = {name: name.partition("/")[0] for name in names if "/" in name}
    else:
        found = {name: clip.speaker for clip, name in tree.clips.items() if clip.speaker}
    if not found and is_kaldi(folder):
        raise SettingsError(f"--speakers needs utt2spk to name the speakers of {folder}")
    if not found and by_folder:
        raise SettingsError(f"--speakers folder needs a folder for each speaker, and {folder} has none")
    if not found:
        raise SettingsError(
            f"{speakers} gives a speaker for no file in {folder}; "
            "it needs a speaker column, and paths that start from its own folder"
        )
    if unknown := [name for name in names if name not in found]:
        log.warning(
            "no speaker for %d of the files (first: %s); each gets its own voice", len(unknown), unknown[0]
        )
    return found


def _should_be_masked(path: Path) -> bool:
    if path.is_dir():  # one that cannot be read; it must show as a failure, since it may hold recordings
        return True
    if path.exists() and not path.is_file():  # a device or a pipe, which might never end
        return False
    if extension(path) in _SOUND_EXTENSIONS:
        return True
    channels = count_channels(path)
    try:
        if channels is None:
            return extension(path) in _VIDEO_EXTENSIONS or begins_like_a_recording(path)
        if not channels:
            find_pieces(path, path.name)  # a video that is cut short may have lost its sound track
    except (OSError, FileError):
        return True
    return bool(channels)


def _files(
    folder: Path, above: tuple[Path, ...], output: Path | None, *, hidden: bool = False
) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up the tree
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("._" if hidden else "."):  # macOS keeps a file's attributes in the first
            continue
        if output and path.is_symlink() and Path(os.path.realpath(path)).is_relative_to(output):
            raise SettingsError(f"{path} leads into the output folder; choose another output")
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from _files(path, (*above, folder.resolve()), output, hidden=hidden)
        else:
            yield path


def _comparable(path: Path) -> str:
    """macOS stores é as two characters, and a spreadsheet as one."""
    return unicodedata.normalize("NFC", str(path.parent.resolve() / path.name))
