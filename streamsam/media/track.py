"""Decodes one sound track of one container, so that each sound keeps its time."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from streamsam.errors import FileError
from streamsam.media.amr import decode_amr, is_amr
from streamsam.media.framing import begins_a_chunk

NOT_AUDIO = "it is not audio in a format that StreamSAM reads, or it is damaged or truncated"
LENGTH_SLACK_S = 0.3  # a header may count the codec's padding: 2,112 samples at 8 kHz for AAC
JITTER_S = 0.04  # timestamps that are late by less than this show no gap
CLOCK_JUMP_S = 10.0  # a broadcast's clock may start again; FFmpeg's own limit for telling that from a gap
MAX_GAP_S = 3600.0
MAX_BAD_FRAMES, MAX_BAD_SHARE = 2, 0.01  # this many may be unreadable, and this share more

_INDEX_LAST = "this M4A or MP4 has its index at the end, or is damaged; give its file name, not a pipe"
_COUNTED_FORMATS = ("flac", "mov", "aiff", "caf", "w64", "wav", "wv")
BROADCAST_FORMATS = ("mpeg", "mpegts")
_TIMED_FORMATS = ("asf", "avi", "flv", "matroska", "mov", *BROADCAST_FORMATS)
# The decoder alone can tell that one of these was cut short, by its last frame.
_BARE_FORMATS = ("aac", "ape", "flac", "wv")
_OPUS_RATES = (8_000, 12_000, 16_000, 24_000)
_SILENCE_FRAMES = 8192


class Track:
    """`frames` can be read once.

    A pipe's tracks share its container, so each is given its `packets`. `stated_bytes` is the length of a
    piped WAV's sound by its header.
    """

    def __init__(
        self,
        stream: av.AudioStream,
        name: str,
        packets: Iterable[av.Packet] | None = None,
        stated_bytes: int | None = None,
    ) -> None:
        container = stream.container
        assert isinstance(container, av.container.InputContainer)
        self.container, self.stream, self.decoder = container, stream, stream.codec_context
        self._name, self._given_packets = name, packets
        self.bad_frames = 0  # that could not be read, and became silence
        self.picture = find_picture(container)
        self.origin_s: float | None = None  # the container's time at the first sample, once that is read
        self._kind = container.format.name.partition(",")[0]
        self._is_pipe = (container.size or 0) <= 0  # an unknown size is None or negative, by PyAV's release
        self._promised_s = self._stated_seconds()
        self._stated_bytes = stated_bytes or 0
        self.seconds = container.duration / av.time_base if container.duration else None
        if stated_bytes and self.decoder.bit_rate:
            self.seconds = self._promised_s = 8 * stated_bytes / self.decoder.bit_rate

    @property
    def sample_rate(self) -> int:
        """Opus always decodes at 48 kHz, and keeps the original rate in its header (RFC 7845, 5.1)."""
        header = self.decoder.extradata or b""
        original = int.from_bytes(header[12:16], "little") if header.startswith(b"OpusHead") else None
        return original if original in _OPUS_RATES else self.decoder.rate

    def frames(self) -> Iterator[av.AudioFrame]:
        """The sound, with silence where its timestamps leave a gap. Damage raises FileError."""
        try:
            yield from self._on_time()
        except av.FFmpegError as error:
            if self._kind == "mov" and self._is_pipe:
                raise FileError(self._name, _INDEX_LAST) from error
            raise FileError(self._name, f"it is damaged or truncated ({error.strerror})") from error

    def _on_time(self) -> Iterator[av.AudioFrame]:
        is_timed = self._kind in _TIMED_FORMATS or (self._kind == "ogg" and "opus" in self.decoder.name)
        seconds = reached_s = shift_s = 0.0
        bad_frames = 0
        for frame, pictures in self._decoded():
            follows_damage, bad_frames = self.bad_frames > bad_frames, self.bad_frames
            if self.origin_s is None:
                shift_s = self.origin_s = self._origin(frame.time or 0.0)
            time_s = frame.time if is_timed or follows_damage else None
            gap_s = 0.0 if time_s is None else time_s - shift_s - seconds
            # Sound that drops out while the picture goes on is a gap, however long.
            jumped = self._kind in BROADCAST_FORMATS and gap_s > CLOCK_JUMP_S and pictures < gap_s and seconds
            if jumped or gap_s < -CLOCK_JUMP_S / 10:
                shift_s += gap_s
            elif gap_s > MAX_GAP_S:
                raise FileError(self._name, f"its timestamps jump by over an hour at {seconds:.1f} s")
            elif gap_s > (0 if follows_damage else JITTER_S):
                yield from silence(frame, round(gap_s * frame.rate))
                seconds += round(gap_s * frame.rate) / frame.rate
            seconds += frame.samples / frame.rate
            reached_s = max(seconds, (frame.time or 0) + frame.samples / frame.rate)
            frame.pts = None  # so that the resampler neither fills nor minds gaps
            yield frame
        if self._promised_s and reached_s < self._promised_s - LENGTH_SLACK_S:
            reason = f"it is truncated: the sound ends at {reached_s:.1f} s of {self._promised_s:.1f} s"
            raise FileError(self._name, reason)

    def _origin(self, sound_s: float) -> float:
        """A video begins with its picture, if that comes before its sound."""
        picture = self.picture
        if picture is None or picture.start_time is None or not picture.time_base:
            return sound_s
        picture_s = float(picture.start_time * picture.time_base)
        return picture_s if sound_s - picture_s > JITTER_S else sound_s

    def _decoded(self) -> Iterator[tuple[av.AudioFrame, int]]:
        """Each frame, and how many packets of the picture came since the one before."""
        packets = bad_packets = pictures = 0
        has_pauses, failure = is_amr(self.stream), None
        for packet in self._packets():
            if packet.stream.index != self.stream.index:
                pictures += packet.stream.type == "video"
                continue
            packets += 1
            try:
                frames = list(decode_amr(self.stream, packet)) if has_pauses else self.stream.decode(packet)
                failure = None if packet.size else failure
            except av.FFmpegError as error:
                bad_packets, failure = bad_packets + 1, error
                self.bad_frames += self._kind != "mp3"  # whose tags may lie between or after the frames
                continue
            for frame in frames:
                yield self._without_padding(frame), pictures
                pictures = 0
        if failure and (self._kind in _BARE_FORMATS or self._is_pipe) and self._kind != "mp3":
            raise failure
        if bad_packets > MAX_BAD_FRAMES + MAX_BAD_SHARE * packets:
            raise FileError(self._name, f"it is damaged ({bad_packets} of {packets} frames are unreadable)")

    def _packets(self) -> Iterable[av.Packet]:
        if (packets := self._given_packets) is None:
            is_paced = self.picture and self._kind in BROADCAST_FORMATS
            wanted = [self.stream, self.picture] if is_paced else [self.stream]
            for stream in self.container.streams:
                if stream not in wanted:
                    stream.discard = av.stream.Discard.all  # so that its bytes are not even read
            packets = self.container.demux(wanted)
        return self._before_tags(packets) if self._stated_bytes else packets

    def _before_tags(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        """A piped WAV is read past its stated length, which may be wrong, unless a chunk begins there."""
        left = self._stated_bytes
        for packet in packets:
            if 0 <= left < packet.size:
                data = bytes(packet)
                after = data[left + self._stated_bytes % 2 :]
                if after.startswith(b"RIFF"):
                    raise FileError(self._name, "it holds several WAV files; give a file's name, not a pipe")
                if begins_a_chunk(after) or len(after) < 8:
                    last = av.Packet(data[:left])
                    last.stream = self.stream
                    yield from [last] if left else []
                    return
            left -= packet.size
            yield packet

    def _without_padding(self, frame: av.AudioFrame) -> av.AudioFrame:
        """AAC fills its last frame; MP4 says where the sound ends, and FFmpeg does not act on it."""
        stream = self.stream
        if not (self._promised_s and self.decoder.name == "aac" and self._kind == "mov"):
            return frame
        start = float((stream.start_time or 0) * (stream.time_base or 0))
        wanted = round((start + self._promised_s - (frame.time or 0)) * frame.rate)
        if not 0 < wanted < frame.samples:
            return frame
        samples = np.ascontiguousarray(frame.to_ndarray()[:, :wanted], np.float32)
        cut = av.AudioFrame.from_ndarray(samples, frame.format.name, frame.layout.name)
        cut.rate, cut.pts, cut.time_base = frame.rate, frame.pts, frame.time_base
        return cut

    def _stated_seconds(self) -> float | None:
        """The length that the header states, or None where there is only an estimate."""
        container, stream = self.container, self.stream
        if self._kind == "matroska":
            if len(container.streams) == 1:
                return container.duration / av.time_base if container.duration else None
            return _clock_seconds(stream.metadata.get("DURATION", ""))
        counted = self._kind in _COUNTED_FORMATS or (self._kind == "mp3" and self._is_pipe)
        if not (counted and stream.duration and stream.time_base):
            return None
        return float(stream.duration * stream.time_base)


def find_sounds(container: av.container.InputContainer) -> list[av.AudioStream]:
    """The sound tracks that can be decoded."""
    return [s for s in container.streams.audio if (codec := s.codec_context) and codec.rate and codec.format]


def find_picture(container: av.container.InputContainer) -> av.VideoStream | None:
    """The video stream that a player would show. Cover art is none."""
    flags = av.stream.Disposition
    videos = [stream for stream in container.streams.video if flags.attached_pic not in stream.disposition]
    return max(videos, key=lambda stream: flags.default in stream.disposition, default=None)


def silence(like: av.AudioFrame, samples: int) -> Iterator[av.AudioFrame]:
    value = 0x80 if like.format.name.startswith("u8") else 0
    for start in range(0, samples, _SILENCE_FRAMES):
        frame = av.AudioFrame(like.format, like.layout, min(_SILENCE_FRAMES, samples - start))
        for plane in frame.planes:
            plane.update(bytes([value]) * plane.buffer_size)
        frame.rate = like.rate
        yield frame


def _clock_seconds(clock: str) -> float | None:
    try:
        hours, minutes, seconds = map(float, clock.split(":"))
    except ValueError:
        return None
    return 3600 * hours + 60 * minutes + seconds
