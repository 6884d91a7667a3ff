"""Decodes AMR, the codec of phones' voice recorders, whose pauses FFmpeg's own decoder refuses."""

from collections.abc import Iterator

import av
import numpy as np

FRAMES_PER_SECOND = 50
# By frame type, header included (RFC 4867, section 5.3). The types after these hold no data.
_NARROW_BYTES = (13, 14, 16, 18, 20, 21, 27, 32, 6)
_WIDE_BYTES = (18, 24, 33, 37, 41, 47, 51, 59, 61, 6)
_PAUSE_BYTES = 6  # a frame this short describes comfort noise, or nothing


def frame_bytes(header: int, *, wide: bool) -> int:
    sizes, kind = _WIDE_BYTES if wide else _NARROW_BYTES, header >> 3 & 15
    return sizes[kind] if kind < len(sizes) else 1


def is_amr(stream: av.AudioStream) -> bool:
    return stream.codec_context.name in ("amrnb", "amrwb") and stream.codec_context.channels == 1


def decode_amr(stream: av.AudioStream, packet: av.Packet) -> Iterator[av.AudioFrame]:
    """The frames of `packet`, with silence for those of a pause."""
    decoder, data, place = stream.codec_context, bytes(packet), 0
    while place < len(data):
        size = frame_bytes(data[place], wide=decoder.name == "amrwb")
        if size > _PAUSE_BYTES:
            frames = decoder.decode(av.Packet(data[place : place + size]))
        else:
            silence = np.zeros((1, decoder.rate // FRAMES_PER_SECOND), np.float32)
            frames = [av.AudioFrame.from_ndarray(silence, "fltp", "mono")]
            frames[0].rate = decoder.rate
        for frame in frames:
            if place == 0 and packet.time_base:
                frame.pts, frame.time_base = packet.pts, packet.time_base
            yield frame
        place += size
