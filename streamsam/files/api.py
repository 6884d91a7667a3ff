"""The functions for recordings. Further keyword arguments are those of `Masker`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from streamsam.driver import Driver
from streamsam.dsp.samples import Samples, check_sample_rate
from streamsam.errors import SettingsError, require_extra
from streamsam.files.batch.folder import FolderReport, FolderRun, Runner
from streamsam.files.batch.jobs import Job, Outcomes, run_here
from streamsam.files.batch.pool import run_in_processes
from streamsam.files.channels import add_channels, mask_channels
from streamsam.files.engines import check_engine
from streamsam.files.interview.checking.check import check_recording
from streamsam.files.interview.checking.check_report import CheckReport
from streamsam.files.interview.choices import (
    AUTO,
    Choices,
    OnlyOption,
    PeopleOption,
    TimesOption,
    TurnsOption,
    VoicesOption,
    WordsOption,
)
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import FileReport
from streamsam.files.interview.turns.people import find_people
from streamsam.files.interview.words.captions import read_pseudonyms
from streamsam.files.offset import without_offset
from streamsam.files.progress import Progress
from streamsam.files.recording import mask_recording
from streamsam.files.transcripts import Transcripts
from streamsam.media.decode import BLOCK_FRAMES, MAX_CHANNELS, Place
from streamsam.media.encode import find_format
from streamsam.media.picture import DROP, KEEP, PICTURE_CHOICES
from streamsam.settings import Settings
from streamsam.speech.turns import Turn

MAX_JOBS = 256


def mask_array(samples: ArrayLike, sample_rate: int, **options: Any) -> Samples:
    """Mask floats of shape (frames,) or (frames, channels). Returns that shape, with no delay."""
    settings, sample_rate = Settings().chosen(**options), check_sample_rate(sample_rate)
    array = np.asarray(samples)
    if array.dtype.kind != "f":
        raise SettingsError(f"samples must be floats from -1 to 1, not {array.dtype}")
    frames = array[:, None] if array.ndim == 1 else array
    if frames.ndim != 2 or not 1 <= frames.shape[1] <= MAX_CHANNELS:
        raise SettingsError(
            f"samples must be (frames,) or (frames, 1 to {MAX_CHANNELS} channels), not {array.shape}"
        )

    def blocks() -> Iterator[Samples]:
        starts = range(0, len(frames), BLOCK_FRAMES)
        return without_offset(frames[start : start + BLOCK_FRAMES].astype(np.float32) for start in starts)

    channels = frames.shape[1]
    with Driver(settings, sample_rate) as driver:
        outputs = mask_channels(
            blocks(), driver, add_channels(driver, settings, [channels], blocks), "the array"
        )
        masked = np.concatenate([np.zeros((0, channels), np.float32), *outputs])
    return masked[:, 0] if array.ndim == 1 else masked


def mask_file(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    progress: Progress = False,
    transcript: str | os.PathLike[str] | None = None,
    save_transcript: str | os.PathLike[str] | None = None,
    people: PeopleOption = None,
    turns: TurnsOption = None,
    only: OnlyOption = None,
    trust_turns: bool = False,
    voices: VoicesOption = None,
    bleep: WordsOption = None,
    bleep_at: TimesOption = None,
    language: str | None = None,
    pseudonyms: Mapping[int, str] | Iterable[str] | str | None = None,
    picture: str = DROP,
    **options: Any,
) -> FileReport:
    """Mask a recording into the format that `target`'s extension names. "-" is standard input or output.

    `progress` is True for a bar, or a function of the seconds done and their total, which may be None.
    `save_transcript` keeps the words in a file: subtitles if it ends in .srt or .vtt, with `pseudonyms` such
    as {2: "Anna"}. A preset that goes through text speaks those of `transcript`.

    `people` (a number, "auto", "channels" or "tracks") or `turns` (a file, or what `find_turns` gave) gives
    each person a voice, and `voices` gives some a voice that you choose, such as {2: {"seed": 7}}.
    With `only`, the confirmed turns of everyone else stay as recorded; `trust_turns` counts every sure
    proposal as confirmed. `bleep` takes names, each of which must be found unless it ends in "?", and
    `bleep_at` pairs of seconds. `language`, such as "de", is that of the words; without it, it is heard.
    `picture` is "drop" or "keep". The report says who was found, and what was bleeped.
    """
    choices = Choices.of(people, turns, only, bleep, bleep_at, trust_turns=trust_turns, voices=voices)
    settings = _settings(options, also_used=["recogniser"] * bool(choices.names or save_transcript))
    if picture not in PICTURE_CHOICES:
        raise SettingsError(f"unknown picture {picture!r}; choose from {', '.join(PICTURE_CHOICES)}")
    if pseudonyms and save_transcript is None:
        raise SettingsError("--pseudonym goes with --save-transcript")
    transcripts = None
    if transcript is not None or save_transcript is not None:
        transcripts = Transcripts(transcript, save_transcript, read_pseudonyms(pseudonyms))
        transcripts.check(settings, source, target)
    if not (transcripts and transcripts.by_engine(settings)):
        check_engine(settings)
        choices = replace(choices, saves_words=transcripts is not None)
    if language is not None and not choices.hears_words:
        raise SettingsError("--language goes with --bleep, or with a transcript that is saved as subtitles")
    choices = replace(choices, language=None if language is None else language.strip().lower())
    return mask_recording(
        source,
        target,
        settings,
        overwrite=overwrite,
        progress=progress,
        transcripts=transcripts,
        choices=None if choices == Choices() else choices,
        keep_picture=picture == KEEP,
    )


def find_turns(source: Place, *, people: int | str = AUTO, progress: Progress = False) -> list[Turn]:
    """Proposals of who speaks when. `people` is their number, "auto", "channels" or "tracks".

    Once you have listened to a turn, `turn.confirm()` gives one that `mask_file` may leave as recorded.
    """
    choices = Choices.of(people)
    recording = Passes(source, mono_tracks=choices.by_track)
    with recording.reporting(progress, 1):
        return find_people(recording, choices).turns


def check_file(
    original: Place,
    masked: Place,
    *,
    people: PeopleOption = None,
    turns: TurnsOption = None,
    only: OnlyOption = None,
    picture_watched: bool = False,
    progress: Progress = False,
) -> CheckReport:
    """Whether a speaker verifier links the voices in `masked` to those in `original`, and what else is left.

    Without `people` or `turns`, the people are found. `only` names those who must be masked; the confirmed
    turns of the others may be raw. A picture fails the check until `picture_watched` says that you saw it.
    """
    choices = Choices.of(AUTO if people is None and turns is None else people, turns, only)
    recordings = Passes(original, mono_tracks=choices.by_track), Passes(masked)
    return check_recording(*recordings, choices, progress, picture_watched=picture_watched)


def mask_folder(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    speakers: str | os.PathLike[str] | None = None,
    rename: bool = False,
    keep_labels: str | Iterable[str] = (),
    format: str | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: Progress = False,
    **options: Any,
) -> FolderReport:
    """Mask every recording under `source`, or continue doing so. A bad file is reported, not raised.

    `speakers` is "folder" or a corpus with speakers, each of whom then gets one pseudo-voice.
    `keep_labels` names columns of a corpus to copy although they tell what is hidden, or is "all".
    `progress` is True for a bar, or a function of the files done and their total.
    """
    settings = _settings(options, also_used=["seed"] * bool(rename))  # it keys the new names
    runner = _runner(jobs, cluster)
    form = None if format is None else format.lower().removeprefix(".")
    if form is not None:
        find_format(form)
    return FolderRun(
        Path(source),
        Path(target),
        settings,
        speakers=speakers,
        rename=rename,
        form=form,
        keep_labels=keep_labels,
        runner=runner,
        overwrite=overwrite,
        progress=progress,
    ).run()


def _settings(options: dict[str, Any], *, also_used: list[str]) -> Settings:
    """Refuses an option that the preset has no use for, unless the job has."""
    carried = {name: options.pop(name) for name in also_used if name in options}
    return Settings().chosen(**options).changed(**carried)


def _runner(processes: int, cluster: str | None) -> Runner:
    if not (isinstance(processes, int) and 1 <= processes <= MAX_JOBS):
        raise SettingsError(f"jobs must be a whole number from 1 to {MAX_JOBS}, not {processes!r}")
    if cluster is not None and processes > 1:
        raise SettingsError("--jobs and --cluster do not go together; a cluster's workers set its size")
    if cluster is not None:
        require_extra("cluster", "distributed")

    def run(jobs: Iterable[Job], count: int) -> Outcomes:
        if cluster is not None and count:
            from streamsam.files.batch.cluster import run_on_cluster

            return run_on_cluster(jobs, cluster)
        return run_in_processes(jobs, min(processes, count)) if min(processes, count) > 1 else run_here(jobs)

    return run
