"""The output has what a viewer saw of a video's picture, in step with the masked sound, and nothing else."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import StreamSamError, mask_file
from streamsam.media.leftovers import find_leftovers
from streamsam.media.picture.cleaning import CLEANABLE, Cleaner, MalformedError
from streamsam.media.picture.timing import schedule
from tests.files.helpers import listing, read, speech, write
from tests.media.videos import (
    FRAMES,
    HEIGHT,
    SECRET,
    WIDTH,
    cropped,
    frames,
    numbers,
    remux,
    with_data,
    write_video,
)

pytestmark = pytest.mark.usefixtures("engines")
ALL = list(range(FRAMES))


def burst_after_first_frame_s(path):
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0]
            if (is_loud := np.abs(samples) > (0.2 if samples.dtype.kind == "f" else 6500)).any():
                return frame.time + is_loud.argmax() / frame.rate - frames(path)[0].time


def kept(source, suffix):
    mask_file(source, target := source.with_name(f"out.{suffix}"), picture="keep")
    assert SECRET.encode() not in target.read_bytes() and find_leftovers(target) == []
    return target


def assert_in_step(target, source):
    assert burst_after_first_frame_s(target) == pytest.approx(burst_after_first_frame_s(source), abs=0.005)
    assert np.diff([frame.time for frame in frames(target)]) == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize(
    ("name", "codecs", "timing", "suffix"),
    [
        ("in.mp4", ("libx264", "aac"), {}, "mp4"),
        ("in.mp4", ("libx264", "aac"), {"sound_late_s": 0.5}, "mov"),
        ("in.mov", ("libx265", "aac"), {}, "mkv"),
        ("in.mkv", ("libx264", "libopus"), {"start_s": 3.0}, "mp4"),
        ("in.webm", ("libvpx-vp9", "libopus"), {"sound_late_s": 0.3}, "webm"),
        ("in.ts", ("libx264", "aac"), {"start_s": 5.0}, "mp4"),
        ("in.ts", ("libx265", "aac"), {}, "mov"),
    ],
)
def test_a_copied_picture_is_the_same_and_in_step(tmp_path, caplog, name, codecs, timing, suffix):
    target = kept(source := write_video(tmp_path / name, *codecs, **timing), suffix)
    for before, after in zip(frames(source), frames(target), strict=True):
        np.testing.assert_array_equal(before.to_ndarray(), after.to_ndarray())
        assert before.rotation == after.rotation
    assert name != "in.mp4" or after.rotation == 90
    assert_in_step(target, source)
    assert "faces" in caplog.text and "encoded again" not in caplog.text


@pytest.mark.parametrize(
    ("name", "codecs", "look", "suffix", "reason"),
    [
        ("in.avi", ("mpeg4", "pcm_s16le"), {}, "mkv", "mpeg4 frames can carry"),
        ("in.mov", ("mjpeg", "aac"), {"pix_fmt": "yuvj422p"}, "mov", "mjpeg frames can carry"),
        ("in.mov", ("png", "aac"), {"pix_fmt": "rgb24"}, "mp4", "png frames can carry"),
        ("in.webm", ("libvpx-vp9", "libopus"), {"sound_late_s": 0.3}, "mov", "cannot hold vp9"),
        ("in.mp4", ("libx264", "aac"), {"start_s": 1.0}, "webm", "cannot hold h264"),
    ],
)
def test_any_other_picture_is_encoded_again(tmp_path, caplog, name, codecs, look, suffix, reason):
    target = kept(source := write_video(tmp_path / name, *codecs, **look), suffix)
    assert numbers(target) == ALL and reason in caplog.text
    assert frames(target)[0].rotation == frames(source)[0].rotation
    assert_in_step(target, source)


def test_the_sound_inside_dv_frames_stays_behind(tmp_path):
    samples = (speech(0.2, 48000, channels=2) * 32767).astype(np.int16)
    with av.open(str(tmp_path / "tape.dv"), "w") as tape:
        video = tape.add_stream("dvvideo", rate=25, width=720, height=576)
        sound = tape.add_stream("pcm_s16le", rate=48000, layout="stereo")
        for number, part in enumerate(np.split(samples, 5)):
            frame = av.AudioFrame.from_ndarray(part.reshape(1, -1), "s16", "stereo")
            frame.rate, frame.pts = 48000, number * len(part)
            tape.mux(video.encode(av.VideoFrame(720, 576, "yuv420p")) + sound.encode(frame))
    source = remux(tmp_path / "tape.dv", tmp_path / "in.mov")
    assert "dvvideo frames, which can carry sound or notes unseen" in find_leftovers(source)
    with av.open(str(kept(source, "mov"))) as container:
        assert container.streams.video[0].codec_context.name == "h264"


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("trim_s", "is_copied"), [(0.6, False), (1.0, True)])
def test_what_was_trimmed_away_is_gone(tmp_path, caplog, suffix, trim_s, is_copied):
    source = remux(write_video(tmp_path / "whole.mp4"), tmp_path / "in.mp4", trim_s=trim_s)
    assert numbers(source, hidden_too=True) == ALL
    assert "frames that were trimmed away" in find_leftovers(source)
    target = kept(source, suffix)
    assert numbers(target, hidden_too=True) == ALL[round(10 * trim_s) :]
    assert ("trimmed away" not in caplog.text) == is_copied
    assert_in_step(target, source)


@pytest.mark.parametrize("shown", [7, 10, 12])
def test_an_end_that_was_trimmed_away_is_gone(tmp_path, shown):
    data = bytearray((source := write_video(tmp_path / "in.mp4")).read_bytes())
    scale = struct.unpack_from(">I", data, data.rindex(b"mvhd") + 16)[0]
    struct.pack_into(">I", data, data.index(b"elst", data.rindex(b"moov")) + 12, shown * scale // 10)
    source.write_bytes(data)
    assert numbers(kept(source, "mp4"), hidden_too=True) == numbers(source) == ALL[:shown]


@pytest.mark.parametrize("by_container", [False, True])
def test_edges_that_were_cropped_away_are_gone(tmp_path, by_container):
    options = {} if by_container else {"x264-params": "crop-rect=32,0,32,0"}
    source = write_video(tmp_path / "in.mp4", options=options)
    source = cropped(source, WIDTH - 64) if by_container else source
    assert "edges of the picture that were cropped away" in find_leftovers(source)
    with av.open(str(kept(source, "mp4"))) as container:
        next(container.decode(video=0))
        assert container.streams.video[0].codec_context.coded_width == WIDTH - 64


def nal(head, content):
    return (len(head + content)).to_bytes(4) + head + content


NOTE = bytes(range(1, 17)) + SECRET.encode()
CAPTION = b"\xb5\x00\x31GA94\x03\x44\xff\xfcAn\xfcn \xfcLe\xfce \xff"


@pytest.mark.parametrize(
    ("codec", "extra", "suffix"),
    [
        ("libx264", nal(b"\x06", bytes([5, len(NOTE)]) + NOTE + b"\x80"), "mp4"),
        ("libx264", nal(b"\x06", bytes([5, 200]) + NOTE + b"\x80"), "mkv"),
        ("libx264", nal(b"\x0c", NOTE), "mov"),
        ("libx264", nal(b"\x06", bytes([4, len(CAPTION)]) + CAPTION + b"\x80"), "mp4"),
        ("libx265", nal(b"\x4e\x01", bytes([5, len(NOTE)]) + NOTE + b"\x80"), "mp4"),
        ("libx265", nal(b"\x02\x09", NOTE), "mov"),
    ],
    ids=["note", "wrong size", "filler", "captions", "hevc note", "second layer"],
)
def test_notes_inside_the_frames_stay_behind(tmp_path, codec, extra, suffix):
    def add(number, packet):
        return with_data(packet, extra + bytes(packet)) if number == 3 else packet

    clean = kept(write_video(tmp_path / "whole.mp4", codec), "mp4").rename(tmp_path / "clean.mp4")
    source = remux(clean, tmp_path / "in.mp4", edit=add)
    assert find_leftovers(source) == ["captions, clocks or notes inside the picture's frames"]
    target = kept(source, suffix)
    assert numbers(target) == ALL and b"GA94" not in target.read_bytes()


def test_captions_are_not_passed_on_by_the_encoder(tmp_path):
    def add(number, packet):
        return with_data(packet, nal(b"\x06", bytes([4, len(CAPTION)]) + CAPTION + b"\x80") + bytes(packet))

    source = remux(write_video(tmp_path / "whole.mp4"), tmp_path / "in.mp4", trim_s=0.5, edit=add)
    assert frames(source)[0].side_data.get("A53_CC") is not None
    assert b"GA94" not in kept(source, "mp4").read_bytes()


def test_av1_keeps_its_frames_and_brightness_and_nothing_else():
    frame, light, last = b"\x32\x02ab", b"\x2a\x05\x01cdef", b"\x30rest"
    note, padding = b"\x2a\x81\x01\x04" + bytes(128), b"\x7e\x00\x03Ann"
    cleaner = Cleaner("av1", b"\x81abc" + b"\x0a\x01s" + note)
    assert cleaner.header == b"\x81abc\x0a\x01s" and cleaner.found_extras
    assert cleaner.clean(padding + frame + note + light + last) == frame + light + last


@pytest.mark.parametrize("trim_s", [0, 0.5])
def test_hdr_stays_hdr(tmp_path, trim_s):
    look = {"pix_fmt": "yuv420p10le", "color_trc": 18, "color_primaries": 9}
    source = remux(write_video(tmp_path / "whole.mov", "libx265", **look), tmp_path / "in.mov", trim_s=trim_s)
    first = frames(kept(source, "mp4"))[0]
    assert (first.format.name, first.color_trc, first.color_primaries) == tuple(look.values())


def test_a_message_on_brightness_survives_with_its_escapes():
    light, note = b"\x90\x04\x00\x00\x03\x00\x01", bytes([5, len(NOTE)]) + NOTE
    cleaned = Cleaner("h264", b"").clean(b"\0\0\1\x06" + note + light + b"\x80\0\0\1\x65slice")
    assert cleaned == b"\0\0\0\1\x06" + light + b"\x80\0\0\0\1\x65slice"


@given(st.sampled_from(CLEANABLE), st.sampled_from([b"", b"\1\0\0\0\xff\xe0\0"]) | st.binary(), st.binary())
def test_any_bytes_are_refused_or_cleaned_once_and_for_all(codec, header, frame):
    try:
        first = Cleaner(codec, header)
        cleaned = first.clean(frame)
    except MalformedError:
        return
    assert (second := Cleaner(codec, first.header)).clean(cleaned) == cleaned and not second.found_extras


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "webm"])
@pytest.mark.parametrize("codec", ["libx264", "libvpx-vp9"])
def test_the_shape_of_the_pixels_is_kept(tmp_path, codec, suffix):
    source = write_video(tmp_path / "in.mp4", codec, sample_aspect_ratio=Fraction(4, 5))
    with av.open(str(kept(source, suffix))) as container:
        video = container.streams.video[0]
        shown = video.codec_context.width * float(video.sample_aspect_ratio or 1) / video.codec_context.height
    assert shown == pytest.approx(0.8 * WIDTH / HEIGHT, rel=0.01)


@pytest.mark.parametrize(
    ("codec", "suffix"), [("libvpx-vp9", "mp4"), ("libvpx-vp9", "mov"), ("libvpx", "webm")]
)
def test_two_frames_may_share_a_time(tmp_path, codec, suffix):
    def repeat(number, packet):
        packet.pts = packet.dts = packet.pts - 100 * (number in (8, FRAMES - 1))
        return packet

    source = remux(write_video(tmp_path / "even.webm", codec, "libopus"), tmp_path / "in.webm", edit=repeat)
    assert numbers(kept(source, suffix)) == ALL


@given(st.lists(st.integers(-50, 500), min_size=1, max_size=30), st.integers(1, 5), st.booleans())
def test_any_times_are_made_fit_for_every_container(times, step, reorders):
    shown, decoded, lengths = schedule(times, step, 40, reorders=reorders).T
    assert (np.diff(decoded) >= step).all() and (np.diff(np.sort(shown)) >= step).all()
    assert (decoded <= shown).all() and (lengths >= step).all() and (shown >= times).all()
    if np.diff(sorted(times) if reorders else times).min(initial=step) >= step:
        assert shown.tolist() == times


def test_a_broadcast_may_begin_anywhere_and_start_its_clock_again(tmp_path):
    data = (source := write_video(tmp_path / "in.ts", start_s=5)).read_bytes()
    source.write_bytes(data[188 * 12 :] + data)
    assert numbers(target := kept(source, "mp4")) == ALL[10:] + ALL
    assert np.diff([frame.time for frame in frames(target)]) == pytest.approx(0.1, abs=0.002)


def test_by_default_the_picture_is_dropped_and_that_is_said(tmp_path, caplog):
    mask_file(write_video(tmp_path / "in.mp4"), tmp_path / "out.mp4")
    with av.open(str(tmp_path / "out.mp4")) as container:
        assert not container.streams.video and "the picture is left out" in caplog.text


def test_a_picture_that_cannot_be_decoded_is_refused_before_any_work(tmp_path, engines):
    source = write_video(tmp_path / "in.mkv", "libvpx-vp9")
    source.write_bytes(source.read_bytes().replace(b"V_VP9", b"V_WHO"))
    with pytest.raises(StreamSamError, match="its picture cannot be decoded; leave out --picture keep"):
        mask_file(source, tmp_path / "out.mkv", picture="keep")
    assert not engines and listing(tmp_path) == ["in.mkv"]
    assert "a picture that cannot be decoded" in find_leftovers(source)


def test_a_recording_without_a_picture_is_still_masked(tmp_path, caplog):
    mask_file(write(tmp_path / "in.wav", speech()), tmp_path / "out.mkv", picture="keep")
    assert len(read(tmp_path / "out.mkv")[0]) == 16_000 and "no picture to keep" in caplog.text
