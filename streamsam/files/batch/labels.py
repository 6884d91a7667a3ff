"""Gives a masked corpus its labels again, under the new names, without those that tell what was hidden."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import MANIFEST
from streamsam.corpora.kaldi import RECORDINGS
from streamsam.corpora.signatures import begins_like_a_recording
from streamsam.corpora.table import column_names, read_lines
from streamsam.corpora.writing import format_kaldi, format_manifest
from streamsam.drafts import explaining_write_errors, write_whole
from streamsam.engines.preset import IDENTITY
from streamsam.errors import SettingsError
from streamsam.files.batch.ledger import Ledger, digest
from streamsam.files.batch.naming import secret_name

ALL = "all"
USUAL_LABELS = ("gender", "age", "accent", "emotion")  # any other column could be a name or an address
LIST_NAMES = "trial_names"  # such as trials_f, which tells the gender of everyone in it
_PUBLIC_CORPORA = ("common_voice", "librispeech")  # the first carries terms that bind whoever gets the clips
_TRIAL_LISTS = ("enrolls", "trials")  # of the VoicePrivacy Challenge; each name may have any ending
_LABEL_FILES = (MANIFEST, "spk2gender", "utt2emo", "text", "utt2spk", "spk2utt", "enrolls*", "trials*")

log = logging.getLogger(__name__)


class Labels:
    """What the output of one run says of its clips. `keep` names what is copied although it tells."""

    def __init__(
        self, source: Path, clips: Collection[Clip], hidden: Collection[str], keep: Iterable[str]
    ) -> None:
        self._source, self._hides_identity = source, IDENTITY in hidden
        self._present = {name for clip in clips for name in clip.labels}
        for name in ("text", "speaker", "corpus"):
            self._present |= {name for clip in clips if getattr(clip, name)}
        if clips and any(path.name != kind for kind, path in _trial_files(source)):
            self._present.add(LIST_NAMES)
        asked = column_names((keep if isinstance(keep, str) else ",".join(keep)).split(","))
        self.asked = sorted(set(filter(None, asked)))
        if self.asked and not clips:
            raise SettingsError(f"--keep-labels needs a corpus, and {source} has no labels")
        if unknown := [name for name in self.asked if name not in (ALL, *self._present)]:
            choices = ", ".join([*sorted(self._present), ALL])
            raise SettingsError(f"the corpus has no {unknown[0]!r} to keep; choose from {choices}")
        self._kept = self._present if ALL in self.asked else {*USUAL_LABELS} - {*hidden} | {*self.asked}

    def files(self, clips: Mapping[Clip, str], key: int, *, rename: bool, by_speaker: bool) -> dict[str, str]:
        """The content of each file by its name. `clips` are the masked ones, each with its output's name.

        Files that have a voice each, unlike those masked `by_speaker`, are not linked by a new speaker id.
        """
        already_told = all((clip.speaker or "") in (clip.utterance or name) for clip, name in clips.items())
        keeps_speakers = "speaker" in self.asked or (
            not rename and (already_told or "speaker" in self._kept or not self._hides_identity)
        )

        def published(clip: Clip, name: str) -> Clip:
            speaker, utterance = clip.speaker, clip.utterance
            if not keeps_speakers:
                speaker = secret_name(key, "speaker name", speaker) if speaker and by_speaker else None
            if rename and utterance:
                utterance = "-".join(filter(None, [speaker, secret_name(key, "utterance", utterance)]))
            return replace(self._stripped(clip), name=name, speaker=speaker, utterance=utterance)

        new = {clip: published(clip, name) for clip, name in clips.items()}
        by_name = {clip.name: clip for clip in new.values()}
        files = {MANIFEST: format_manifest([by_name[name] for name in sorted(by_name)])}
        if all(clip.utterance for clip in clips):
            files |= format_kaldi(new.values())
            if all(clip.speaker for clip in new.values()):
                files |= self._trial_lists(new)
        left_out = self._present - self._kept - {"speaker", "corpus"}
        if left_out:
            log.warning(
                "left out of the labels, as they may tell what is hidden: %s (--keep-labels copies them)",
                ", ".join(sorted(left_out)),
            )
        return files

    def _stripped(self, clip: Clip) -> Clip:
        return replace(
            clip,
            text=clip.text if "text" in self._kept else None,
            corpus=clip.corpus if "corpus" in self._kept or clip.corpus in _PUBLIC_CORPORA else None,
            labels={name: label for name, label in clip.labels.items() if name in self._kept},
        )

    def _trial_lists(self, renamed: Mapping[Clip, Clip]) -> dict[str, str]:
        """A line is UTTERANCE, or SPEAKER UTTERANCE KIND. Those of unmasked clips are left out."""
        utterances = {old.utterance: new.utterance for old, new in renamed.items()}
        speakers = {old.speaker: new.speaker for old, new in renamed.items()}
        kinds = {"target": "target", "nontarget": "nontarget"}
        columns: dict[int, list[Mapping]] = {1: [utterances], 3: [speakers, utterances, kinds]}
        lists: dict[str, set[str]] = defaultdict(set)
        for kind, path in _trial_files(self._source):
            rows = (words for words in map(str.split, read_lines(path)) if len(words) in columns)
            lines = ([new.get(word) for new, word in zip(columns[len(r)], r, strict=True)] for r in rows)
            name = path.name if LIST_NAMES in self._kept else kind
            lists[name] |= {" ".join(map(str, line)) + "\n" for line in lines if all(line)}
        return {name: "".join(sorted(lines)) for name, lines in lists.items()}


def write_labels(output: Path, files: Mapping[str, str], ledger: Ledger, *, overwrite: bool) -> None:
    """Without `overwrite`, a file is replaced only if this run wrote it, and nobody has changed it since."""
    remove_labels(output, ledger)
    for name, text in files.items():
        path, data = output / name, text.encode(errors="surrogateescape")
        if path.exists() and not overwrite:
            log.warning("%s is in the way, so the labels were not written to it", path)
            continue
        ledger.add_done(digest(name, data.hex()))
        write_whole(path, data)
    if others := [path.name for path in _label_files(output) if path.name not in files]:
        log.warning(
            "%s also holds labels that this run did not write (%s). Check them before you publish it.",
            *(output, ", ".join(others)),
        )


def remove_labels(output: Path, ledger: Ledger) -> None:
    """Delete the label files that the run of `ledger` wrote, unless someone has changed them since."""
    ours = ledger.done()
    for path in _label_files(output):
        with explaining_write_errors(path):
            if digest(path.name, path.read_bytes().hex()) in ours:
                path.unlink()


def _label_files(output: Path) -> list[Path]:
    found = (path for pattern in (*_LABEL_FILES, RECORDINGS) for path in output.glob(pattern))
    return sorted(path for path in found if path.is_file() and not begins_like_a_recording(path))


def _trial_files(source: Path) -> list[tuple[str, Path]]:
    found = ((kind, path) for kind in _TRIAL_LISTS for path in sorted(source.glob(f"{kind}*")))
    return [(kind, path) for kind, path in found if path.is_file() and not begins_like_a_recording(path)]
