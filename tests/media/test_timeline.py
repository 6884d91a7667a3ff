"""What is read lasts as long as the file plays, with each sound at its time, or the file is refused."""

import struct
import sys

import av
import numpy as np
import pytest

from streamsam.errors import StreamSamError
from streamsam.media.decode import read_mono
from tests.files.helpers import likeness, speech, write, write_container

SOUND = speech(1.5, 48000)
CONTAINERS = [
    ("a.wav", "pcm_s16le", None),
    ("rf64.wav", "pcm_s16le", {"rf64": "always"}),
    ("a.w64", "pcm_s16le", None),
    ("a.aiff", "pcm_s16be", None),
    ("a.caf", "pcm_s16be", None),
    ("a.au", "pcm_s16be", None),
    ("a.flac", "flac", None),
    ("a.mp3", "libmp3lame", None),
    ("a.aac", "aac", None),
    ("a.ac3", "ac3", None),
    ("a.opus", "libopus", None),
    ("a.webm", "libopus", None),
    ("live.webm", "libopus", {"live": "1"}),
    ("a.m4a", "aac", None),
    ("index first.m4a", "aac", {"movflags": "faststart"}),
    ("fragments.mp4", "aac", {"movflags": "empty_moov", "frag_duration": "300000"}),
    ("a.avi", "libmp3lame", None),
    ("a.ts", "aac", None),
    ("a.mpg", "mp2", None),
    ("a.flv", "aac", None),
    ("a.asf", "libmp3lame", None),
]


def seconds(path):
    return len(read_mono(path)) / 16000


def onsets(samples):
    """The times at which sound begins after at least 0.4 s without."""
    loud = np.flatnonzero(np.abs(samples) > 0.02) / 16000
    return loud[np.diff(loud, prepend=-1) > 0.4]


def claiming(data, size):
    return data[:4] + struct.pack("<I", size + 36) + data[8:40] + struct.pack("<I", size) + data[44:]


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_a_file_is_read_whole_also_when_joined_and_refused_when_cut(tmp_path, name, codec, options):
    data = (path := write_container(tmp_path / name, SOUND, codec, options=options)).read_bytes()
    assert seconds(path) == pytest.approx(1.5, abs=0.05)
    path.write_bytes(data + data)
    assert seconds(path) == pytest.approx(3, abs=0.1)
    for share in (0.6, 0.93):
        path.write_bytes(data[: round(share * len(data)) | 1])
        with pytest.raises(StreamSamError, match=r": it is .*truncated"):
            read_mono(path)


@pytest.mark.parametrize("suffix", ["wav", "ogg", "flac"])
def test_joined_files_may_differ_in_rate_and_channels(tmp_path, suffix):
    first = write(tmp_path / f"a.{suffix}", speech(2)).read_bytes()
    second = write(tmp_path / f"b.{suffix}", speech(2, 44100, channels=2), 44100).read_bytes()
    (tmp_path / "joined").write_bytes(first + second + first)
    assert seconds(tmp_path / "joined") == pytest.approx(6, abs=0.05)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("claimed", "after"),
    [
        (16000, b""),
        (2, b""),
        (31000, b""),
        (32000, b"LIST\x10\0\0\0INFOINAM\x04\0\0\0Jane"),
        (32000, b"TAG" + bytes(125)),
    ],
)
def test_a_wav_is_read_past_a_wrong_length_but_not_into_its_tags(
    tmp_path, monkeypatch, claimed, after, piped
):
    path = write(tmp_path / "a.wav", speech())
    path.write_bytes(claiming(path.read_bytes(), claimed) + after)
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        np.testing.assert_allclose(read_mono("-" if piped else path), speech()[:, 0], atol=1e-4)


def test_another_format_with_too_small_a_length_is_refused(tmp_path):
    data = write(tmp_path / "a.aiff", speech()).read_bytes()
    size = data.index(b"SSND") + 4
    (tmp_path / "a.aiff").write_bytes(data[:size] + struct.pack(">I", 8008) + data[size + 4 :])
    with pytest.raises(StreamSamError, match="runs past the length in its header"):
        read_mono(tmp_path / "a.aiff")


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "pcm_u8"), ("a.mkv", "aac"), ("a.mp4", "aac"), ("a.ts", "aac"), ("a.flv", "aac")],
)
def test_a_late_start_and_a_gap_become_silence(tmp_path, name, codec):
    picture = None if name == "a.flv" else "video"
    heard = read_mono(write_container(tmp_path / name, SOUND, codec, picture=picture, starts=(0.5, 3)))
    lead = 0.5 if picture else 0
    assert onsets(heard) == pytest.approx([lead + 0.03, lead + 2.53], abs=0.05)


def test_a_broadcasts_clock_may_jump_but_a_gap_of_hours_is_refused(tmp_path):
    assert seconds(write_container(tmp_path / "a.ts", SOUND, "aac", starts=(0, 9000))) < 3.2
    with pytest.raises(StreamSamError, match=r"jump by over an hour at 1\.5 s"):
        read_mono(write_container(tmp_path / "a.mkv", SOUND, "aac", starts=(0, 9000)))


@pytest.mark.parametrize(
    ("magic", "spoken", "noise"),
    [(b"#!AMR\n", b"\x3c" + bytes(31), b"\x44"), (b"#!AMR-WB\n", b"\x44" + bytes(60), b"\x4c")],
)
def test_the_pauses_of_a_phone_recording_keep_their_length(tmp_path, magic, spoken, noise):
    pause = noise + bytes(5) + b"\x7c" * 24  # one frame of comfort noise, and then frames without data
    (path := tmp_path / "a.amr").write_bytes(data := magic + pause + spoken * 25 + pause + spoken * 25)
    with av.open(str(path)) as source, av.open(str(tmp_path / "a.3gp"), "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0], opaque=True)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    assert seconds(path) == seconds(tmp_path / "a.3gp") == 2
    path.write_bytes(data + data)
    assert seconds(path) == 4
    path.write_bytes(data[:-9])
    with pytest.raises(StreamSamError, match="truncated"):
        read_mono(path)


def test_notes_that_a_phone_appends_to_a_video_are_no_damage(tmp_path):
    path = write_container(tmp_path / "a.mp4", SOUND, "aac")
    whole = read_mono(path)
    path.write_bytes(path.read_bytes() + b"Image_UTC_Data1700000000000SEFH")
    assert likeness(read_mono(path), whole) == pytest.approx(1)
