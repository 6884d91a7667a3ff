"""Small videos for the tests, and ways to spoil them as cameras and editors do."""

import struct
from fractions import Fraction

import av
import numpy as np

from streamsam.media.decode import open_container
from tests.files.helpers import SOUND_OPTIONS

RATE, SECRET = 48_000, "Ann Lee"
FRAMES, WIDTH, HEIGHT = 20, 128, 64
_OPTIONS = {
    "libx264": {"g": "10", "sc_threshold": "0"},
    "libx265": {"x265-params": "log-level=none:pools=none", "preset": "ultrafast"},
    "libvpx": {"qmin": "2", "qmax": "2", "crf": "2", "b": "1M"},
    "mpeg4": {"qmin": "1", "qmax": "1", "bf": "2"},
    "libvpx-vp9": {"deadline": "realtime"},
}


def colour(number):
    return np.array([10 * number + 20, 120, 220 - 10 * number], np.uint8)


def write_video(path, codec="libx264", sound_codec="aac", *, start_s=0.0, sound_late_s=0.0, **look):
    """Two seconds of picture, a colour for each frame, and a burst of sound one second after its start."""
    with av.open(str(path), "w") as container:
        options = _OPTIONS.get(codec, {}) | look.pop("options", {})
        video = container.add_stream(codec, rate=10, options=options, width=WIDTH, height=HEIGHT)
        sound = container.add_stream(sound_codec, RATE, SOUND_OPTIONS.get(sound_codec), layout="mono")
        for metadata in (container.metadata, video.metadata, sound.metadata):
            metadata.update(title=SECRET, handler_name=SECRET)
        video.set_display_rotation(90)
        for name, value in look.items():
            setattr(video.codec_context, name, value)
        for number in range(FRAMES):
            frame = av.VideoFrame.from_ndarray(np.tile(colour(number), (HEIGHT, WIDTH, 1)))
            frame.pts, frame.time_base = number + round(10 * start_s), Fraction(1, 10)
            container.mux(video.encode(frame))
        samples = np.zeros((1, round((2 - sound_late_s) * RATE)), np.float32)
        samples[0, -RATE : -RATE + 4800] = 0.5 * np.sin(np.arange(4800) / 8)
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.rate, frame.time_base = RATE, Fraction(1, RATE)
        frame.pts = round((start_s + sound_late_s) * RATE)
        container.mux([*video.encode(None), *sound.encode(frame), *sound.encode(None)])
    return path


def remux(source, target, *, trim_s=0.0, edit=lambda number, packet: packet):
    """Without encoding. In an MP4, an edit list hides the first `trim_s`. `edit` gets each coded frame."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        streams, number = [new.add_stream_from_template(stream, opaque=True) for stream in old.streams], 0
        for packet in old.demux():
            if packet.size:
                stream, shift = streams[packet.stream.index], round(trim_s / float(packet.time_base))
                packet.pts, packet.dts = (
                    packet.pts - shift,
                    None if packet.dts is None else packet.dts - shift,
                )
                if stream.type == "video":
                    packet, number = edit(number, packet), number + 1
                packet.stream = stream
                new.mux(packet)
    return target


def with_data(packet, data):
    new = av.Packet(data)
    for name in ("pts", "dts", "duration", "time_base", "is_keyframe"):
        setattr(new, name, getattr(packet, name))
    return new


def with_box(path, parents, name, content):
    """Adds a box at the end of the first of the nested `parents`. The MP4's index must come last."""
    data, box = bytearray(path.read_bytes()), struct.pack(">I4s", 8 + len(content), name) + content
    place, end = data.rindex(b"moov"), len(data)
    for parent in parents:
        place = data.index(parent, place)
        end = place - 4 + (size := int.from_bytes(data[place - 4 : place]))
        data[place - 4 : place] = (size + len(box)).to_bytes(4)
    path.write_bytes(data[:end] + box + data[end:])
    return path


def cropped(path, width):
    """Tells players to show only the middle `width` pixels of an H.264 MP4."""
    aperture = struct.pack(">8i", width, 1, HEIGHT, 1, 0, 1, 0, 1)
    return with_box(path, b"moov trak mdia minf stbl stsd avc1".split(), b"clap", aperture)


def frames(path, *, hidden_too=False):
    options = {"ignore_editlist": "1"} if hidden_too and path.suffix == ".mp4" else {}
    with open_container(path, **options) as container:
        return list(container.decode(video=0))


def numbers(path, **options):
    """Which of `write_video`'s frames are shown, by their colours."""
    seen = [frame.to_ndarray(format="rgb24").mean(axis=(0, 1)) for frame in frames(path, **options)]
    gaps = np.abs(np.array(seen)[:, None] - [colour(number) for number in range(FRAMES)]).max(axis=2)
    assert gaps.min(axis=1).max() < 5
    return gaps.argmin(axis=1).tolist()
