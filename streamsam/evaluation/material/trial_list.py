"""Reads the `enrolls` and `trials` files of the VoicePrivacy Challenge's protocol."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from streamsam.corpora.clip import Clip
from streamsam.corpora.kaldi import read_kaldi
from streamsam.corpora.table import read_lines
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.sampling import may_be_recognised

ENROLLS, TRIALS = "enrolls", "trials"


@dataclass(frozen=True)
class TrialList:
    enrolments: list[Clip]
    trials: list[tuple[str, Clip]]  # the enrolled speaker, and the clip that is tested against them

    def with_splits(self, clips: Iterable[Clip]) -> list[Clip]:
        """The speakers of the trials are scored, and judges may learn from all others."""
        tried = {clip.speaker for clip in self.enrolments} | {clip.speaker for _, clip in self.trials}
        return [replace(clip, split="test" if clip.speaker in tried else "train") for clip in clips]


def utterance_id(clip: Clip) -> str:
    return clip.utterance or Path(clip.name).stem


def read_trial_list(enrolls: Path, trials: Sequence[Path], corpus: Iterable[Clip]) -> TrialList:
    """`enrolls` lists utterances, or is a Kaldi folder, all of whose utterances are enrolled."""
    by_id: dict[str, list[Clip]] = {}
    for clip in corpus:
        by_id.setdefault(utterance_id(clip), []).append(replace(clip, split="test"))
    if enrolls.is_dir():
        listed = [(str(enrolls), utterance_id(clip)) for clip in read_kaldi(enrolls)]
    else:
        listed = [(place, words[0]) for place, words in _lines(enrolls, "UTTERANCE")]
    enrolments = [_clip(by_id, utterance, place) for place, utterance in listed]
    speakers, tried = {clip.speaker for clip in enrolments}, []
    for file in trials:
        for place, (speaker, utterance, kind) in _lines(file, "SPEAKER UTTERANCE target|nontarget"):
            clip = _clip(by_id, utterance, place)
            if speaker not in speakers:
                raise StreamSamError(f"{place}: {enrolls} enrols no utterance of the speaker {speaker}")
            if kind.lower() != (truth := "target" if clip.speaker == speaker else "nontarget"):
                raise StreamSamError(f"{place}: {utterance} is by {clip.speaker}, so this trial is {truth}")
            tried.append((speaker, clip))
    return TrialList(list(dict.fromkeys(enrolments)), list(dict.fromkeys(tried)))


def _lines(file: Path, form: str) -> Iterator[tuple[str, list[str]]]:
    lines = [(number, line.split()) for number, line in enumerate(read_lines(file), start=1)]
    if not any(words for _, words in lines):
        raise StreamSamError(f"{file} is empty; each line should be: {form}")
    for number, words in lines:
        if words and len(words) != len(form.split()):
            raise StreamSamError(f"{file}, line {number}: each line should be: {form}")
        if words:
            yield f"{file}, line {number}", words


def _clip(by_id: dict[str, list[Clip]], utterance: str, place: str) -> Clip:
    if len(found := by_id.get(utterance, [])) != 1:
        raise StreamSamError(f"{place}: the corpus has {len(found)} utterances named {utterance}, not one")
    if found[0].speaker is None:
        raise StreamSamError(f"{place}: the corpus does not say who speaks in {utterance}")
    if not may_be_recognised(found[0]):
        raise StreamSamError(f"{place}: Common Voice's terms forbid trying to recognise its speakers")
    return found[0]
