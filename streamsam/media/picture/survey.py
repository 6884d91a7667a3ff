"""Reads a picture once without showing it, to learn what it holds and what a viewer sees of that."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import cast

import av
import av.logging

from streamsam.media.decode import Place, open_container
from streamsam.media.picture.cleaning import CLEANABLE, Cleaner, MalformedError
from streamsam.media.picture.timing import Clock, ratio
from streamsam.media.track import find_picture

PADDING_PIXELS = {"hevc": 64}  # an encoder fills its blocks by less than this, or else by less than 32


@dataclass
class Survey:
    codec: str
    first: av.VideoFrame  # that is shown
    start_s: float  # its time
    pixel_shape: Fraction  # width over height, as it is shown
    coded_pixel_shape: Fraction  # as the frames themselves say
    crop: tuple[int, int, int, int]  # left, right, top and bottom, that the container tells players to cut
    has_hidden_edges: bool

    # Only for a codec that can be cleaned:
    has_extras: bool = False  # in its frames or beside them
    has_hidden_frames: bool = False
    is_irregular: bool = False  # frames lack times or are malformed, or their parameters change
    needs_hidden_frames: bool = False  # the shown ones are coded from them
    skipped: int = 0  # packets before the first key frame that is shown
    times: array = field(default_factory=lambda: array("q"))  # of those up to the last, in the Clock's unit


def survey(path: Place) -> Survey | None:
    """None if no frame can be decoded. Its errors are FFmpeg's own."""
    with open_container(path) as container:
        stream = find_picture(container)
        if stream is None or not stream.codec_context or not (first := next(shown_frames(stream), None)):
            return None
        decoder, index, crop = stream.codec_context, stream.index, _crop(container, stream)
        codec, coded_shape = decoder.codec.canonical_name, ratio(decoder.sample_aspect_ratio)
        cut = [
            decoder.coded_width - first.width + sum(crop[:2]),
            decoder.coded_height - first.height + sum(crop[2:]),
        ]
        start = next((time for time in (first.pts, first.dts, stream.start_time) if time is not None), 0)
        found = Survey(
            codec,
            first,
            float(start * ratio(stream.time_base)),
            ratio(stream.sample_aspect_ratio or coded_shape),
            coded_shape,
            crop,
            has_hidden_edges=max(cut) >= PADDING_PIXELS.get(codec, 32),
        )
    if codec in CLEANABLE:
        with open_container(path) as container:
            try:
                _follow_packets(cast(av.VideoStream, container.streams[index]), found)
            except MalformedError:
                found.is_irregular = found.has_extras = True
    return found


def coded_frames(stream: av.VideoStream) -> Iterator[av.Packet]:
    assert isinstance(stream.container, av.container.InputContainer)
    return (packet for packet in stream.container.demux(stream) if packet.size)


def shown_frames(stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """The decoder leaves out what an edit list hides. A damaged frame is passed over, as players do."""
    assert isinstance(stream.container, av.container.InputContainer)
    stream.codec_context.flags |= av.codec.context.Flags.unaligned.value  # or it crops too little on the left
    for packet in stream.container.demux(stream):
        with suppress(av.FFmpegError):
            yield from stream.decode(packet)


def _follow_packets(stream: av.VideoStream, found: Survey) -> None:
    cleaner, clock = Cleaner(found.codec, stream.codec_context.extradata), Clock(stream)
    start, hidden = clock.ticks(found.start_s), 0  # the hidden ones since the last that is shown
    for packet in coded_frames(stream):
        cleaner.clean(bytes(packet))
        beside = {side.data_type for side in packet.iter_sidedata()} - {"mpegts_stream_id"}
        found.has_extras |= bool(beside)
        found.is_irregular |= "new_extradata" in beside or packet.pts is None
        time = clock.read(packet.pts, packet.dts)
        is_hidden = packet.is_discard or (time < start and packet.pts is not None)
        if not found.times and (is_hidden or not packet.is_keyframe):
            found.skipped, found.has_hidden_frames = found.skipped + 1, True
            found.needs_hidden_frames |= not is_hidden
            continue
        found.times.append(time)
        if is_hidden:
            hidden, found.has_hidden_frames = hidden + 1, True
        elif hidden:
            found.needs_hidden_frames, hidden = True, 0
    del found.times[len(found.times) - hidden :]
    found.has_extras |= cleaner.found_extras
    found.is_irregular |= not found.times


def _crop(container: av.container.InputContainer, stream: av.VideoStream) -> tuple[int, int, int, int]:
    """Before release 19, PyAV gives this only in FFmpeg's description of the file, which is a log message."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        description = container.dumps_format()  # type: ignore[attr-defined]
    finally:
        av.logging.set_level(level)
    own = re.search(rf"^  Stream #0:{stream.index}\b.*(\n    .*)*", description, re.MULTILINE)
    found = re.search(r"^ {6}Frame [Cc]ropping: (\d+)/(\d+)/(\d+)/(\d+)", own[0] if own else "", re.MULTILINE)
    return (int(found[1]), int(found[2]), int(found[3]), int(found[4])) if found else (0, 0, 0, 0)
