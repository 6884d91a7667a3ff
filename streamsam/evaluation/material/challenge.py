"""Finds the folders of one of the VoicePrivacy Challenge's data sets, as its tools name them."""

import re
from pathlib import Path
from typing import NamedTuple

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus
from streamsam.errors import StreamSamError

_PARTS = ("_enrolls", "_trials_f", "_trials_m")
_NAME = re.compile(rf"(?P<set>.+?)(?:{'|'.join(_PARTS)})(?P<suffix>.*)")


class DataSet(NamedTuple):
    enrolls: Path
    trials: list[Path]  # women's and men's
    suffix: str  # which an anonymiser adds to the name of each folder that it writes

    @property
    def folders(self) -> list[Path]:
        return [self.enrolls, *self.trials]

    def clips(self) -> list[Clip]:
        """An utterance that stands in two of the folders counts once."""
        return list(
            {clip.utterance: clip for folder in self.folders for clip in read_corpus(folder)}.values()
        )


def find_data_set(path: Path) -> DataSet | None:
    """`path` is the set's name, such as data/libri_dev, or any one of its folders."""
    parent, name = path.absolute().parent, path.absolute().name
    stem, suffix = match.groups() if (match := _NAME.fullmatch(name)) else (name, "")
    enrolls, *trials = (parent / f"{stem}{part}{suffix}" for part in _PARTS)
    trials = [folder for folder in trials if folder.is_dir()]
    if enrolls.is_dir() and trials:
        return DataSet(enrolls, trials, suffix)
    if not path.exists() and (enrolls.is_dir() or trials):
        raise StreamSamError(
            f"the data set {name} needs {enrolls.name}, and {stem}_trials_f or {stem}_trials_m"
        )
    return None
