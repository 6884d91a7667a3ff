"""Masks one file or pipe into another."""

import logging
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from streamsam.drafts import drafting, explaining_write_errors
from streamsam.driver import Driver
from streamsam.dsp.samples import Samples
from streamsam.errors import SettingsError
from streamsam.files.channels import Preview, add_channels, mask_channels
from streamsam.files.interview.choices import Choices
from streamsam.files.interview.masking import Interview
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import FileReport
from streamsam.files.offset import without_offset
from streamsam.files.progress import Progress, reporting
from streamsam.files.transcripts import Transcripts
from streamsam.media.decode import BLOCK_FRAMES, PIPE, AudioReader, Place, open_audio
from streamsam.media.encode import encode, extension, find_format
from streamsam.media.picture import open_picture
from streamsam.settings import Settings

PIPE_PREVIEW_SECONDS = 20  # kept in memory: a pipe cannot be read twice, and raw sound never goes to disk
_BAR = "{percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} s of sound [{elapsed}<{remaining}]"
_COUNTER = "{n:.0f} s of sound [{elapsed}]"

log = logging.getLogger(__name__)


def mask_recording(
    source: Place,
    target: Place,
    settings: Settings,
    *,
    overwrite: bool,
    progress: Progress = False,
    transcripts: Transcripts | None = None,
    choices: Choices | None = None,
    keep_picture: bool = False,
    open_driver: Callable[[Settings, int], Driver] = Driver,
) -> FileReport:
    """`open_driver` gets the sample rate too. Its driver is closed at the end."""
    form = find_format("wav" if target == PIPE else extension(target), with_picture=keep_picture)
    _refuse_same_file(source, target)
    with ExitStack() as stack:
        recording = Passes(source, mono_tracks=choices.by_track) if choices else None
        picture = stack.enter_context(open_picture(source, form.container)) if keep_picture else None
        audio = stack.enter_context(open_audio(source, mono_tracks=bool(choices and choices.by_track)))
        output = stack.enter_context(_output(target, overwrite))
        if transcripts:
            stack.enter_context(transcripts.saving(overwrite=overwrite))
        _warn_of_losses(audio, keep_picture)
        if recording and choices:
            stack.enter_context(recording.reporting(progress, 1 + choices.finds_turns + choices.hears_words))
            interview = Interview(recording, settings, choices, transcripts)
            mixed = interview.mix().blocks(recording.blocks(counted=False), audio.name)
            report, masked = interview.report, recording.counting(mixed)
        else:
            layout = _BAR if audio.seconds else _COUNTER
            advance = stack.enter_context(reporting(progress, 0, audio.seconds, bar_format=layout))
            driver = stack.enter_context(open_driver(settings, audio.sample_rate))
            report, masked = FileReport(), _masked(source, audio, driver, settings, transcripts, advance)
        encode(masked, output, form, audio, picture)
        audio.warn_of_damage()
    return report


def _masked(
    source: Place,
    audio: AudioReader,
    driver: Driver,
    settings: Settings,
    transcripts: Transcripts | None,
    advance: Callable[[float], None],
) -> Iterator[Samples]:
    preview, blocks = _read_twice(source, audio)
    if transcripts:
        engine = transcripts.engine(settings, audio.sample_rate, transcripts.script())
        streams = {driver.adopt(engine): slice(0, audio.channels)}
    else:
        streams = add_channels(driver, settings, audio.track_channels, preview)
    return mask_channels(_counted(blocks, audio.sample_rate, advance), driver, streams, audio.name)


def _warn_of_losses(audio: AudioReader, keep_picture: bool) -> None:
    if count := audio.unreadable_tracks:
        log.warning("%s: %d of its sound tracks cannot be decoded, and stay out", audio.name, count)
    if audio.has_picture and not keep_picture:
        log.warning("%s: the picture is left out; for one file, --picture keep copies it", audio.name)


def _refuse_same_file(source: Place, target: Place) -> None:
    with suppress(OSError):  # one that is not there is not the other
        read = os.fstat(sys.stdin.fileno()) if source == PIPE else Path(source).stat()
        written = os.fstat(sys.stdout.fileno()) if target == PIPE else Path(target).stat()
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise SettingsError("the output is the input, which is never replaced; choose another name")


def _output(target: Place, overwrite: bool) -> AbstractContextManager[Path | int]:
    return _standard_output() if target == PIPE else drafting(Path(target), overwrite=overwrite)


@contextmanager
def _standard_output() -> Iterator[int]:
    if sys.stdout.isatty():
        raise SettingsError("standard output is a terminal; pipe it into a program, or name a file")
    with explaining_write_errors("standard output"):
        yield sys.stdout.fileno()


def _read_twice(source: Place, audio: AudioReader) -> tuple[Preview, Iterator[Samples]]:
    def again() -> Iterator[Samples]:
        with open_audio(source) as second:
            yield from without_offset(second.blocks())

    blocks = without_offset(audio.blocks())
    if source != PIPE and Path(source).is_file():
        return again, blocks
    start = list(islice(blocks, PIPE_PREVIEW_SECONDS * audio.sample_rate // BLOCK_FRAMES))
    return lambda: start, chain(start, blocks)


def _counted(
    blocks: Iterator[Samples], sample_rate: int, advance: Callable[[float], None]
) -> Iterator[Samples]:
    for block in blocks:
        yield block
        advance(len(block) / sample_rate)
