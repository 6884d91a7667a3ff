"""Reads the sound of any ordinary file or pipe, block by block."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby, tee
from pathlib import Path
from typing import Any

import av
import numpy as np

from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import RATE_RANGE_HZ, Samples
from streamsam.errors import FileError
from streamsam.media.framing import Piece, find_pieces, stated_wav_bytes
from streamsam.media.pipes import for_ffmpeg, peeking
from streamsam.media.track import MAX_GAP_S, NOT_AUDIO, Track, find_sounds, silence
from streamsam.media.tracks import mono_tracks, side_by_side

Place = str | os.PathLike[str]

PIPE = "-"
BLOCK_FRAMES = 8192
MAX_CHANNELS = 8  # of one track
MAX_TRACKS = 16

# Only formats that hold their own sound. A playlist would make FFmpeg open other files, or the network.
_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,"
    "nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "file,pipe,subfile",
}
_PAST_THE_STATED_LENGTH = {"ignore_length": "1"}
# A tag need not be UTF-8. Later releases know that, and refuse the argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
_JOINED_TRACKS = "it is several files joined end to end, with several sound tracks; mask each by itself"

log = logging.getLogger(__name__)


class AudioReader:
    """Every sound track of an open file, side by side as channels, and then any files joined to it.

    `blocks` can be read once. `track_channels` says how many of the channels each track has.
    """

    def __init__(
        self, tracks: Sequence[Track], path: Place, name: str, pieces: Sequence[Piece], *, as_mono: bool
    ) -> None:
        first, decoders = tracks[0], [track.decoder for track in tracks]
        self.name, self._tracks = name, list(tracks)
        self.is_joined = len(pieces) > 1
        self.has_picture = first.picture is not None
        self.unreadable_tracks = len(first.container.streams.audio) - len(tracks)
        self.sample_rate = max(track.sample_rate for track in tracks)
        self._widths = tuple(decoder.channels for decoder in decoders)
        self.track_channels = (1,) * len(tracks) if as_mono else self._widths
        self.channels = sum(self.track_channels)
        self.is_deep = any(decoder.format.bits > 16 and decoder.codec.lossless for decoder in decoders)
        is_known = not (self.is_joined or any(piece.overruns for piece in pieces))
        self.seconds = first.seconds if is_known else None
        self.origin_s = 0.0  # the container's time at the first sample, once that is read
        self._path, self._later_pieces, self._later_bad_frames = path, pieces[1:], 0
        check_limits(name, self.sample_rate, max(self._widths))
        if self.is_joined and len(tracks) > 1:
            raise FileError(name, _JOINED_TRACKS)

    def blocks(self, sample_rate: int | None = None) -> Iterator[Samples]:
        """float32 (frames, channels), resampled if `sample_rate` is given. Damage raises FileError."""
        rate = sample_rate or self.sample_rate
        try:
            tracks = zip(self._in_step(), self._widths, strict=True)
            blocks = side_by_side([_convert(frames, width, rate) for frames, width in tracks], self._widths)
            yield from blocks if self.track_channels == self._widths else mono_tracks(blocks, self._widths)
        except av.FFmpegError as error:
            raise FileError(self.name, f"it is damaged or truncated ({error.strerror})") from error

    def mono_blocks(self, sample_rate: int | None = None) -> Iterator[Samples]:
        """float32 (frames,): the channels mixed so that none cancels another."""
        return map(Downmix().process, self.blocks(sample_rate))

    def warn_of_damage(self) -> None:
        """Of what `blocks` has passed over. Whoever reads a file several times calls this once."""
        if count := self._later_bad_frames + sum(track.bad_frames for track in self._tracks):
            log.warning("%s: %d of its frames of sound could not be read, and stay silent", self.name, count)

    def _in_step(self) -> list[Iterator[av.AudioFrame]]:
        """Each track's frames, from the moment at which the first one starts."""
        sources = [track.frames() for track in self._tracks]
        firsts = [next(source, None) for source in sources]
        if not (origins := [track.origin_s for track in self._tracks if track.origin_s is not None]):
            raise FileError(self.name, "it is empty: a header and no sound")
        self.origin_s = min(origins)
        if max(origins) - self.origin_s > MAX_GAP_S:
            raise FileError(self.name, "its sound tracks start over an hour apart")
        for n, (track, first) in enumerate(zip(self._tracks, firsts, strict=True)):
            if first is not None and track.origin_s is not None:
                lead = silence(first, round((track.origin_s - self.origin_s) * first.rate))
                sources[n] = chain(lead, [first], sources[n], self._joined_frames())
        return sources

    def _joined_frames(self) -> Iterator[av.AudioFrame]:
        for piece in self._later_pieces:
            with _open_piece(self._path, piece, is_joined=True) as container:
                stream, *others = _sounds(container, self.name)
                if others:
                    raise FileError(self.name, _JOINED_TRACKS)
                yield from (track := Track(stream, self.name)).frames()
                self._later_bad_frames += track.bad_frames


@contextmanager
def open_audio(path: Place, *, mono_tracks: bool = False) -> Iterator[AudioReader]:
    """Open a file by its content, whatever its extension. The string "-" is standard input.

    `mono_tracks` mixes each track to one channel, so that its number is that channel's.
    """
    name = "standard input" if path == PIPE else os.fspath(path)
    with ExitStack() as stack:
        try:
            pieces = _pieces(path, name)
            tracks = _file_tracks(path, name, pieces, stack) if pieces else _pipe_tracks(path, name, stack)
        except (av.FFmpegError, OSError) as error:
            reason = f"cannot read it: {error.strerror}" if isinstance(error, OSError) else NOT_AUDIO
            raise FileError(name, reason) from error
        yield AudioReader(tracks, path, name, pieces, as_mono=mono_tracks)


def open_container(path: Place, **options: str) -> av.container.InputContainer:
    """For a look at a file's streams and tags. Its errors are FFmpeg's own."""
    return _open(f"file:{Path(path)}", options)


def read_mono(path: Place, sample_rate: int = 16000) -> Samples:
    """The whole file at `sample_rate`, its channels mixed."""
    with open_audio(path) as audio:
        return np.concatenate([np.zeros(0, np.float32), *audio.mono_blocks(sample_rate)])


def count_channels(path: Path) -> int | None:
    """Of the widest sound track: 0 if the file has none, and None if it cannot be opened."""
    try:
        with open_container(path) as container:
            widths = [stream.codec_context.channels for stream in find_sounds(container)]
            return max(widths, default=None if container.streams.audio else 0)
    except (av.FFmpegError, OSError):
        return None


def check_limits(name: str, sample_rate: int, channels: int) -> None:
    low, high = RATE_RANGE_HZ
    if not low <= sample_rate <= high:
        raise FileError(name, f"its sample rate is {sample_rate} Hz; StreamSAM takes {low} to {high} Hz")
    if not 1 <= channels <= MAX_CHANNELS:
        raise FileError(name, f"it has {channels} channels; StreamSAM takes 1 to {MAX_CHANNELS}")


def _convert(source: Iterator[av.AudioFrame], channels: int, sample_rate: int) -> Iterator[Samples]:
    # Joined files and broadcasts change their rate or channels midway.
    for _, frames in groupby(source, lambda frame: (frame.rate, frame.format.name, frame.layout.name)):
        first = next(frames)
        layout = first.layout if first.layout.nb_channels == channels else av.AudioLayout(f"{channels}c")
        resampler = av.AudioResampler("flt", layout, sample_rate, frame_size=BLOCK_FRAMES)
        for frame in chain([first], frames, [None]):
            for converted in resampler.resample(frame):
                block = converted.to_ndarray().reshape(-1, channels).astype(np.float32)
                yield np.nan_to_num(block, copy=False, posinf=0, neginf=0)


def _sounds(container: av.container.InputContainer, name: str) -> list[av.AudioStream]:
    if not (sounds := find_sounds(container)):
        raise FileError(name, NOT_AUDIO if container.streams.audio else "it has no sound track")
    if len(sounds) > MAX_TRACKS:
        raise FileError(name, f"it has {len(sounds)} sound tracks; StreamSAM takes 1 to {MAX_TRACKS}")
    return sounds


def _file_tracks(path: Place, name: str, pieces: Sequence[Piece], stack: ExitStack) -> list[Track]:
    """Each track opens the file for itself, so that none is held in memory while another is looked for."""

    def sounds() -> list[av.AudioStream]:
        return _sounds(stack.enter_context(_open_piece(path, pieces[0], is_joined=len(pieces) > 1)), name)

    return [Track(sounds()[n] if n else stream, name) for n, stream in enumerate(sounds())]


def _pipe_tracks(path: Place, name: str, stack: ExitStack) -> list[Track]:
    pipe = sys.stdin if path == PIPE else stack.enter_context(Path(path).open("rb", buffering=0))  # noqa: SIM115
    head, descriptor = stack.enter_context(peeking(pipe.fileno()))
    stated_bytes = stated_wav_bytes(head)
    options = {} if stated_bytes is None else _PAST_THE_STATED_LENGTH
    container = stack.enter_context(_open(for_ffmpeg(descriptor, "r"), options))
    if len(sounds := _sounds(container, name)) == 1:
        return [Track(sounds[0], name, stated_bytes=stated_bytes)]
    copies = tee(container.demux(sounds), len(sounds))
    return [Track(stream, name, packets) for stream, packets in zip(sounds, copies, strict=True)]


def _open(source: Any, options: dict[str, str]) -> av.container.InputContainer:
    return av.open(source, "r", container_options=_OPTIONS | options, **_ANY_TAGS)


def _open_piece(path: Place, piece: Piece, *, is_joined: bool) -> av.container.InputContainer:
    within = f"subfile,,start,{piece.start},end,{piece.end},,:" if is_joined else ""
    return _open(f"{within}file:{Path(path)}", _PAST_THE_STATED_LENGTH if piece.overruns else {})


def _pieces(path: Place, name: str) -> list[Piece]:
    """The containers in an ordinary file. A pipe cannot be looked through, and has none."""
    if path == PIPE:
        if sys.stdin.isatty():
            raise FileError(name, "it is a terminal; pipe audio into it, or name a file")
        return []
    path = Path(path)
    if path.is_dir():
        os.scandir(path).close()  # if it cannot be read, that is the better message
        raise FileError(name, "it is a folder, not a file")
    if path.is_file() and not path.stat().st_size:
        raise FileError(name, "it is empty")
    return find_pieces(path, name) if path.is_file() else []
