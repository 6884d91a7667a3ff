"""Encodes the frames that a viewer sees again, which leaves all else behind."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby

import av

from streamsam.media.picture.cleaning import Cleaner
from streamsam.media.picture.copying import fresh_packet
from streamsam.media.picture.survey import Survey, shown_frames
from streamsam.media.picture.timing import Clock

# Fast, and at a quality where the loss is hard to see.
_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast"},
    "libx265": {"crf": "20", "preset": "superfast", "x265-params": "log-level=none:info=0"},
    "libvpx-vp9": {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
}
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, in H.273's numbers
_BT_709, _LIMITED_RANGE = 1, 1


class Encoding:
    """H.264, or HEVC for HDR, or VP9 for WebM. Interlaced frames become whole ones."""

    def __init__(self, stream: av.VideoStream, found: Survey) -> None:
        self._stream, self._found, self._clock = stream, found, Clock(stream)
        stream.codec_context.thread_type = "AUTO"

    def add_to(self, output: av.container.OutputContainer) -> av.VideoStream:
        first, shape = self._found.first, self._found.pixel_shape
        left, right, top, bottom = self._found.crop
        is_hdr, is_webm = first.color_trc in _HDR_TRANSFERS, output.format.name == "webm"
        codec = "libvpx-vp9" if is_webm else "libx265" if is_hdr else "libx264"
        # Colour is kept for every other pixel, so the sizes must be even.
        self._cut = width, height = _even(first.width - left - right), _even(first.height - top - bottom)
        if is_webm:  # VP9 cannot say its pixels' shape, so they are stretched until they are square
            width, height = (_even(width * shape), height) if shape > 1 else (width, _even(height / shape))
            shape = Fraction(1)
        stream = output.add_stream(codec, self._clock.rate, width=width, height=height)
        assert isinstance(stream, av.VideoStream)
        self._encoder = encoder = stream.codec_context
        encoder.options, encoder.thread_type = dict(_OPTIONS[codec]), "AUTO"
        stream.time_base = encoder.time_base = self._clock.unit
        encoder.sample_aspect_ratio = shape
        encoder.pix_fmt = "yuv420p10le" if codec == "libx265" else "yuv420p"
        encoder.color_range = _LIMITED_RANGE
        self._is_rgb = first.format.is_rgb or first.format.has_palette
        encoder.colorspace = _BT_709 if self._is_rgb else first.colorspace
        encoder.color_primaries, encoder.color_trc = first.color_primaries, first.color_trc
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            stream.set_display_matrix(struct.unpack("9i", bytes(matrix)))
        encoder.open()
        # An encoder passes on the captions of the frames that it is given, and adds its own settings.
        self._cleaner = Cleaner(encoder.codec.canonical_name, encoder.extradata)
        return stream

    def packets(self, zero_s: float) -> Iterator[av.Packet]:
        clock = self._clock
        for frame in chain(self._fitted(self._timed(clock.ticks(zero_s))), [None]):
            for packet in self._encoder.encode(frame):
                data, times = self._cleaner.clean(bytes(packet)), (packet.pts or 0, packet.dts or 0)
                yield fresh_packet(data, *times, clock.usual_step, clock.unit, packet.is_keyframe)

    def _timed(self, zero: int) -> Iterator[av.VideoFrame]:
        clock, earliest = self._clock, 0
        for frame in shown_frames(self._stream):
            frame.pts = max(earliest, clock.read(frame.dts if frame.pts is None else frame.pts) - zero)
            frame.time_base, earliest = clock.unit, frame.pts + clock.least_step
            yield frame

    def _fitted(self, source: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        """In the encoder's size and colours. A recorded call changes its size midway."""
        for (width, height, pixels), frames in groupby(source, lambda f: (f.width, f.height, f.format.name)):
            graph = self._graph(width, height, pixels)
            for frame in chain(frames, [None]):
                graph.vpush(frame)
                with suppress(av.BlockingIOError, av.EOFError):
                    while fitted := graph.vpull():
                        fitted.pict_type = av.video.frame.PictureType.NONE  # or it would bind the encoder
                        yield fitted

    def _graph(self, width: int, height: int, pixels: str) -> av.filter.Graph:
        first, encoder, (left, _, top, _) = self._found.first, self._encoder, self._found.crop
        size, colours = f"{encoder.width}:{encoder.height}", ":out_color_matrix=bt709" * self._is_rgb
        across, down = f"*iw/{first.width}", f"*ih/{first.height}"
        steps = [("yadif", "deint=interlaced")] * bool(first.interlaced_frame) + [
            ("crop", f"{self._cut[0]}{across}:{self._cut[1]}{down}:{left}{across}:{top}{down}:exact=1"),
            ("scale", f"{size}:out_range=tv{colours}"),
            ("format", encoder.pix_fmt),
            ("settb", str(self._clock.unit)),
            ("buffersink", None),
        ]
        graph = av.filter.Graph()
        start = graph.add_buffer(width=width, height=height, format=pixels, time_base=self._clock.unit)
        graph.link_nodes(start, *(graph.add(*step) for step in steps)).configure()
        return graph


def _even(size: int | Fraction) -> int:
    return max(2, size // 2 * 2)
