"""Puts a video's picture beside the masked sound: what a viewer sees of it, and nothing else."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from streamsam.errors import FileError, SettingsError
from streamsam.media.decode import PIPE, Place, open_audio, open_container
from streamsam.media.picture.copying import Copy, why_not_copied
from streamsam.media.picture.encoding import Encoding
from streamsam.media.picture.survey import survey
from streamsam.media.track import find_picture

DROP, KEEP = PICTURE_CHOICES = ("drop", "keep")

log = logging.getLogger(__name__)


class Picture:
    """Writes the frames in step with the sound, whose first sample lay at `origin_s` in the input."""

    def __init__(self, frames: Copy | Encoding, start_s: float, origin_s: float, name: str) -> None:
        self._frames, self._name = frames, name
        self._zero_s = min(start_s, origin_s)  # a frame before time zero would not be shown
        self.sound_start_s = origin_s - self._zero_s

    def add_to(self, output: av.container.OutputContainer) -> None:
        self._output, self._stream = output, self._frames.add_to(output)
        if self._stream.codec_context.codec.canonical_name == "hevc" and output.format.name in ("mp4", "mov"):
            self._stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default
        self._packets, self._written_s = self._read(), -1.0

    def write_until(self, seconds: float) -> None:
        while self._written_s <= seconds and (packet := next(self._packets, None)) is not None:
            self._written_s, packet.stream = float((packet.dts or 0) * packet.time_base), self._stream
            self._output.mux(packet)

    def _read(self) -> Iterator[av.Packet]:
        with _explaining_damage(self._name):
            yield from self._frames.packets(self._zero_s)


@contextmanager
def open_picture(source: Place, output_format: str) -> Iterator[Picture | None]:
    """None, with a warning, if the recording has no picture."""
    if source == PIPE or Path(source).is_fifo():
        raise SettingsError("--picture keep needs a file, since a pipe can be read only once")
    with open_audio(source) as audio:
        next(audio.blocks(), None)
    name = audio.name
    if not audio.has_picture:
        log.warning("%s has no picture to keep", name)
        yield None
        return
    if audio.is_joined:
        raise FileError(name, "it is several videos joined end to end; mask each by itself")
    with _explaining_damage(name):
        found = survey(source)
    if found is None:
        raise FileError(name, "its picture cannot be decoded; leave out --picture keep to mask its sound")
    with open_container(source) as container:
        stream = find_picture(container)
        assert stream is not None
        if reason := why_not_copied(found, output_format):
            log.warning("%s: the picture is encoded again, which takes time, since %s", name, reason)
        log.warning("The picture is kept: faces, and all else in it, are not hidden.")
        frames = Encoding(stream, found) if reason else Copy(stream, found)
        yield Picture(frames, found.start_s, audio.origin_s, name)


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise FileError(name, f"its picture is damaged ({error.strerror})") from error
