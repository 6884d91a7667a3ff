"""Copies a picture's coded frames, cleaned, where that leaves nothing but what a viewer sees."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import av

from streamsam.media.picture.cleaning import CLEANABLE, Cleaner
from streamsam.media.picture.survey import Survey, coded_frames
from streamsam.media.picture.timing import Clock, schedule

_HELD = {
    "mp4": ("h264", "hevc", "av1", "vp9"),
    "mov": ("h264", "hevc"),
    "matroska": CLEANABLE,
    "webm": ("av1", "vp8", "vp9"),
}
_STATE_PIXEL_SHAPE = ("mp4", "mov")  # PyAV cannot write it into Matroska, where the frames must say it


def why_not_copied(found: Survey, output_format: str) -> str | None:
    """A clause for the user, or None if a copy will do."""
    loses_shape = found.pixel_shape != found.coded_pixel_shape and output_format not in _STATE_PIXEL_SHAPE
    has_profile = found.first.side_data.get("ICC_PROFILE") is not None
    reasons = {
        f"{found.codec} frames can carry sound or notes": found.codec not in CLEANABLE,
        f"this format cannot hold {found.codec}": found.codec not in _HELD[output_format],
        "it holds frames that were trimmed away": found.needs_hidden_frames,
        "its frames are irregular": found.is_irregular,
        "it holds edges that were cropped away": found.has_hidden_edges,
        "its colour profile can name a device": has_profile,
        "a copy would lose the shape of its pixels": loses_shape,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def fresh_packet(
    data: bytes, shown: int, decoded: int, duration: int, unit: Fraction, key: bool
) -> av.Packet:
    """A packet with none of the side data that FFmpeg carries along."""
    packet = av.Packet(data)
    packet.pts, packet.dts, packet.duration = shown, decoded, duration
    packet.time_base, packet.is_keyframe = unit, key
    return packet


class Copy:
    def __init__(self, stream: av.VideoStream, found: Survey) -> None:
        self._stream, self._found, self._clock = stream, found, Clock(stream)
        self._cleaner = Cleaner(found.codec, stream.codec_context.extradata)

    def add_to(self, output: av.container.OutputContainer) -> av.VideoStream:
        # Opaque, or PyAV looks for an encoder, which it lacks for some codecs.
        copy = output.add_stream_from_template(self._stream, opaque=True)
        copy.metadata.clear()
        copy.time_base, copy.codec_context.extradata = self._clock.unit, self._cleaner.header or None
        copy.codec_context.sample_aspect_ratio = self._found.pixel_shape
        return copy

    def packets(self, zero_s: float) -> Iterator[av.Packet]:
        clock, found, zero = self._clock, self._found, self._clock.ticks(zero_s)
        reorders = found.codec in ("h264", "hevc")
        rows = schedule(found.times, clock.least_step, clock.usual_step, reorders=reorders)
        for row, packet in zip(rows, islice(coded_frames(self._stream), found.skipped, None), strict=False):
            shown, decoded, duration = row.tolist()
            if data := self._cleaner.clean(bytes(packet)):
                yield fresh_packet(
                    data, shown - zero, decoded - zero, duration, clock.unit, packet.is_keyframe
                )
