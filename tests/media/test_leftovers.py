"""Whatever a file holds beside its sound is found, and what we write holds nothing."""

import struct

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import StreamSamError, mask_file
from streamsam.media.encode import FORMATS, VIDEO_FORMATS
from streamsam.media.leftovers import find_leftovers
from tests.files.helpers import speech, write, write_container
from tests.media.videos import remux, with_box

pytestmark = pytest.mark.usefixtures("engines")
NOTE = b"Recorded by Ann Lee in Leeds"
CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "opus": "libopus",
    "m4a": "aac",
    "mkv": "flac",
}


def masked(folder, suffix):
    mask_file(write(folder / "in.wav", speech(1.0137)), folder / f"out.{suffix}")
    return folder / f"out.{suffix}"


def found(path):
    return "\n".join(find_leftovers(path))


@pytest.mark.parametrize("suffix", FORMATS | VIDEO_FORMATS)
def test_what_we_write_is_clean_until_something_is_appended(tmp_path, suffix):
    path = masked(tmp_path, suffix)
    assert find_leftovers(path) == []
    path.write_bytes(path.read_bytes() + NOTE)
    assert find_leftovers(path)


@pytest.mark.parametrize(("suffix", "codec"), CODECS.items())
def test_ffmpegs_own_marks_pass_and_tags_do_not(tmp_path, suffix, codec):
    assert find_leftovers(write_container(tmp_path / f"a.{suffix}", speech(1, 48000), codec)) == []
    tagged = write_container(tmp_path / f"b.{suffix}", speech(1, 48000), codec, tag="Ann\x1b[2J Lee")
    assert "title: Ann [2J Lee" in find_leftovers(tagged)


def test_cover_art_attachments_and_chapters_are_found(tmp_path):
    assert "cover art" in found(write_container(tmp_path / "a.mp3", speech(), "libmp3lame", picture="cover"))
    with av.open(str(masked(tmp_path, "mkv"))) as old, av.open(str(tmp_path / "b.mkv"), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        new.add_attachment("raw.wav", "audio/wav", NOTE)
        times = {"start": 0, "end": 1, "time_base": old.streams.audio[0].time_base}
        new.set_chapters([{"id": 1, "metadata": {"title": "Ann"}} | times])
        packet = next(old.demux())
        packet.stream = stream
        new.mux(packet)
    assert {"an attached file", "chapter: Ann"} <= set(find_leftovers(tmp_path / "b.mkv"))


def test_a_recorders_own_chunk_is_found(tmp_path):
    data = (path := masked(tmp_path, "wav")).read_bytes()
    chunk = struct.pack("<4sI", b"iXML", len(NOTE)) + NOTE
    path.write_bytes(b"RIFF" + struct.pack("<I", len(data + chunk) - 8) + data[8:12] + chunk + data[12:])
    assert "'iXML'" in found(path)


def test_a_block_in_flac_and_a_frame_in_id3_are_found(tmp_path):
    data = (flac := masked(tmp_path, "flac")).read_bytes()
    flac.write_bytes(data[:42] + b"\x02" + len(NOTE).to_bytes(3) + NOTE + data[42:])
    assert "a block of type 2" in found(flac)
    frame = struct.pack(">4sIH", b"GEOB", len(NOTE), 0) + NOTE
    data = (mp3 := masked(tmp_path, "mp3")).read_bytes()
    mp3.write_bytes(b"ID3\3\0\0" + len(frame).to_bytes(4) + frame + data)
    assert "'GEOB'" in found(mp3)


@pytest.mark.parametrize(
    ("parents", "name"), [([], b"uuid"), ([b"moov"], b"free"), ([b"moov", b"trak"], b"XMP_")]
)
def test_a_box_in_mp4_is_found(tmp_path, parents, name):
    assert repr(name.decode()) in found(with_box(masked(tmp_path, "m4a"), parents, name, NOTE))


def test_sound_that_no_player_plays_is_found(tmp_path):
    trimmed = remux(whole := masked(tmp_path, "m4a"), tmp_path / "trimmed.m4a", trim_s=0.7)
    assert "s of sound that was trimmed away" in found(trimmed)
    assert f"{len(NOTE)} bytes that no track plays" in found(with_box(whole, [], b"mdat", NOTE))


def test_a_voided_element_is_found(tmp_path):
    data = (path := masked(tmp_path, "mkv")).read_bytes()
    path.write_bytes(data.replace(bytes(2 * len(NOTE)), bytes(len(NOTE)) + NOTE, 1))
    assert "data in its padding" in found(path)


def test_a_format_that_we_do_not_write_is_not_called_clean(tmp_path):
    assert "aiff format holds, which was not searched" in found(write(tmp_path / "a.aiff"))


@pytest.mark.parametrize("suffix", CODECS)
def test_damage_gives_lines_or_our_own_error(tmp_path, suffix):
    whole = masked(tmp_path, suffix).read_bytes()

    @given(st.integers(-900, 200), st.binary(min_size=1, max_size=8))
    def check(offset, junk):
        offset %= len(whole)
        (tmp_path / "damaged").write_bytes(whole[:offset] + junk + whole[offset + len(junk) :])
        try:
            assert all(line.isprintable() for line in find_leftovers(tmp_path / "damaged"))
        except StreamSamError as error:
            assert "damaged: " in str(error)

    check()
