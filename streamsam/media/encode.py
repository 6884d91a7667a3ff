"""Writes blocks of samples in the format that an extension names. It is given no metadata, and adds none."""

import errno
import logging
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import soundfile

from streamsam.dsp.samples import Samples
from streamsam.errors import FileError, SettingsError
from streamsam.media.decode import MAX_CHANNELS, AudioReader
from streamsam.media.picture import Picture
from streamsam.media.pipes import for_ffmpeg
from streamsam.media.tracks import mix_tracks, mono_tracks, split_tracks


@dataclass(frozen=True)
class Format:
    container: str
    codec: str
    deep_codec: str | None = None  # for more than 16 bits; only lossless formats have one
    bit_rate: int = 0  # per channel

    @property
    def max_channels(self) -> int:
        # Lossy codecs take further channels for surround sound, and would keep only the bass of one.
        return MAX_CHANNELS if self.deep_codec else 2

    @property
    def holds_tracks(self) -> bool:
        return self in VIDEO_FORMATS.values()


FORMATS = {
    "wav": Format("wav", "pcm_s16le", "pcm_s24le"),
    "flac": Format("flac", "flac", "flac"),
    "mp3": Format("mp3", "libmp3lame", bit_rate=96_000),
    "ogg": Format("ogg", "vorbis"),
    "opus": Format("opus", "libopus", bit_rate=64_000),
    "m4a": Format("ipod", "aac", bit_rate=96_000),
    "mp4": Format("mp4", "aac", bit_rate=96_000),
    "webm": Format("webm", "libopus", bit_rate=64_000),
}
VIDEO_FORMATS = {
    "mp4": FORMATS["mp4"],
    "mov": Format("mov", "aac", bit_rate=96_000),
    "mkv": Format("matroska", "flac", "flac"),
    "webm": FORMATS["webm"],
}
_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
_MAX_BITS_PER_SAMPLE = 4  # the codecs refuse much more at low sample rates
# In FFmpeg 9, the other coders can search for ever: "nmr" on speech, and "twoloop" on a tone after silence.
_CODEC_OPTIONS = {"aac": {"aac_coder": "fast"}}

log = logging.getLogger(__name__)


def extension(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower().removeprefix(".")


def find_format(name: str, *, with_picture: bool = False) -> Format:
    formats = VIDEO_FORMATS if with_picture else FORMATS | VIDEO_FORMATS
    if name not in formats:
        kind = f".{name} files" + " with a picture" * with_picture
        problem = f"cannot write {kind}" if name else "the output has no extension"
        raise SettingsError(f"{problem}; choose from {', '.join(f'.{known}' for known in formats)}")
    return formats[name]


def encode(
    blocks: Iterable[Samples],
    target: Path | int,
    form: Format,
    like: AudioReader,
    picture: Picture | None = None,
) -> None:
    """Write (frames, channels) blocks to a file, or WAV to a descriptor, at the rate and depth of `like`."""
    blocks, widths = _fitted(blocks, form, like)
    if form.codec == "vorbis":
        assert isinstance(target, Path)
        _encode_vorbis(blocks, target, like.sample_rate, widths[0])
    else:
        _encode_ffmpeg(blocks, widths, target, form, like, picture)


def _fitted(
    blocks: Iterable[Samples], form: Format, like: AudioReader
) -> tuple[Iterable[Samples], list[int]]:
    """The sound in as many tracks and channels as the format holds, and the channels of each track."""
    widths, most = list(like.track_channels), form.max_channels
    if max(widths) > most:
        problem = f"it has {max(widths)} channels, and lossy formats take {most} here"
        if len(widths) == 1 and not like.has_picture:
            raise FileError(like.name, f"{problem}; write WAV, FLAC or MKV")
        log.warning("%s: %s, so they are mixed into one; MKV keeps them", like.name, problem)
        blocks, widths = mono_tracks(blocks, widths, wider_than=most), [w if w <= most else 1 for w in widths]
    if len(widths) > 1 and not form.holds_tracks:
        advice = "MKV, MOV, MP4 and WebM keep them apart"
        log.warning("%s: its %d sound tracks are mixed into one; %s", like.name, len(widths), advice)
        blocks, widths = mix_tracks(blocks, widths), [max(widths)]
    return blocks, widths


def _encode_ffmpeg(
    blocks: Iterable[Samples],
    widths: Sequence[int],
    target: Path | int,
    form: Format,
    like: AudioReader,
    picture: Picture | None,
) -> None:
    codec = (like.is_deep and form.deep_codec) or form.codec
    rates = av.Codec(codec, "w").audio_rates or [like.sample_rate]
    rate = min((rate for rate in rates if rate >= like.sample_rate), default=max(rates))
    place = for_ffmpeg(target, "w") if isinstance(target, int) else f"file:{target}"
    options = {"fflags": "+bitexact"}  # no encoder version, no random stream ids
    if form.container == "wav" and isinstance(target, Path):
        options["rf64"] = "auto"  # past 4 GB
    if form.codec == "aac":
        options["movie_timescale"] = str(rate)  # or the length is rounded to milliseconds
    with av.open(place, "w", format=form.container, container_options=options) as container:
        if picture:
            picture.add_to(container)
        streams = [_add_track(container, form, codec, rate, width, like.is_deep) for width in widths]
        written = round(picture.sound_start_s * like.sample_rate) if picture else 0
        for block in filter(len, blocks):
            for stream, samples in zip(streams, split_tracks(block, widths), strict=True):
                container.mux(list(_encoded(stream, _frame(samples, like.sample_rate, written))))
            written += len(block)
            if picture:
                picture.write_until(written / like.sample_rate)
        for stream in streams:
            container.mux(list(_encoded(stream, None)))
        if picture:
            picture.write_until(math.inf)


def _add_track(
    container: av.container.OutputContainer, form: Format, codec: str, rate: int, channels: int, is_deep: bool
) -> av.AudioStream:
    stream = container.add_stream(codec, rate=rate)
    assert isinstance(stream, av.AudioStream)
    encoder = stream.codec_context
    encoder.layout = av.AudioLayout(_LAYOUTS[channels - 1])
    encoder.options = dict(_CODEC_OPTIONS.get(codec, {}))
    encoder.flags |= av.codec.context.Flags.bitexact.value
    if form.deep_codec:
        encoder.format = av.AudioFormat("s32" if is_deep else "s16")
    else:
        encoder.bit_rate = channels * min(form.bit_rate, _MAX_BITS_PER_SAMPLE * rate)
    return stream


def _frame(samples: Samples, sample_rate: int, start: int) -> av.AudioFrame:
    layout = _LAYOUTS[samples.shape[1] - 1]
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples).reshape(1, -1), "flt", layout)
    frame.rate, frame.time_base, frame.pts = sample_rate, Fraction(1, sample_rate), start
    return frame


def _encoded(stream: av.AudioStream, frame: av.AudioFrame | None) -> Iterator[av.Packet]:
    """FFmpeg 9 spreads MP3's delay over two short frames, but writes only the first part into the header."""
    for packet in stream.encode(frame):
        if stream.codec_context.name == "libmp3lame" and (skip := packet.get_sidedata("skip_samples")):
            skip.update(max(0, -(packet.pts or 0)).to_bytes(4, "little") + bytes(skip)[4:])
            packet.set_sidedata(skip)
        yield packet


def _encode_vorbis(blocks: Iterable[Samples], target: Path, sample_rate: int, channels: int) -> None:
    """PyAV's wheels have no libvorbis, and libsndfile's have."""
    # Windows reads a path in bytes by its old code page. Elsewhere, a name need not be valid text.
    path, written = str(target) if sys.platform == "win32" else os.fsencode(target), 0
    try:
        with soundfile.SoundFile(path, "w", sample_rate, channels, "VORBIS", format="OGG") as file:
            for block in blocks:
                file.write(block)
                written += len(block)
        whole = soundfile.info(path).frames == written  # closing reports no errors
    except soundfile.LibsndfileError:
        whole = False
    if not whole:
        with target.open("ab") as raw:  # libsndfile keeps the cause to itself, so meet it again
            raw.write(bytes(1 << 16))
        raise OSError(errno.EIO, os.strerror(errno.EIO))
