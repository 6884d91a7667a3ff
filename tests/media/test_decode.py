"""Any ordinary file is read, and a broken one is named as such."""

import struct
import sys

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.errors import StreamSamError
from streamsam.files.api import mask_file
from streamsam.media.decode import open_audio, read_mono
from tests.files.helpers import likeness, read, speech, write, write_container


@pytest.mark.parametrize(
    "subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"]
)
def test_every_kind_of_wav_gives_its_samples(tmp_path, subtype):
    samples = speech(0.7, 8000, channels=2)
    decoded, rate = read(write(tmp_path / "a.wav", samples, 8000, subtype=subtype))
    assert (rate, decoded.dtype) == (8000, np.float32)
    np.testing.assert_allclose(decoded, samples, atol=0.01)


@pytest.mark.parametrize("name", ["LOUD.WAV", "really a flac.mp3", "no extension", "Zoë: été 100%d.txt"])
def test_content_decides_the_format(tmp_path, name):
    decoded, _ = read(write(tmp_path / name, speech(), format="FLAC"))
    np.testing.assert_allclose(decoded, speech(), atol=1e-4)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "alac"), ("a.mkv", "libopus")])
def test_a_video_gives_its_sound_track(tmp_path, name, codec):
    samples = speech(1, 48000)
    decoded, rate = read(write_container(tmp_path / name, samples, codec, picture="video"))
    assert (rate, len(decoded)) == (48000, len(samples))
    assert likeness(decoded, samples) > 0.95


@pytest.mark.parametrize("gain", [0, 1, -1])
def test_read_mono_mixes_without_loss_and_resamples(tmp_path, gain):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    mono = read_mono(write(tmp_path / "a.wav", np.column_stack([tone(44100), gain * tone(44100)]), 44100))
    assert mono.shape == (16000,)
    np.testing.assert_allclose(mono[50:-50], tone(16000)[50:-50], atol=1e-3)


def test_joined_mp3s_of_two_rates_are_read_to_the_end(tmp_path):
    first = write(tmp_path / "a.mp3", speech(2, 16000), 16000).read_bytes()
    second = write(tmp_path / "b.mp3", speech(2, 22050, channels=2), 22050).read_bytes()
    (tmp_path / "joined.mp3").write_bytes(first + second + b"TAG" + bytes(125))
    decoded, rate = read(tmp_path / "joined.mp3")
    assert len(decoded) / rate == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("claimed", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_that_was_written_into_a_pipe_is_whole(tmp_path, claimed):
    data = write(tmp_path / "a.wav", speech()).read_bytes()
    (tmp_path / "a.wav").write_bytes(data[:40] + struct.pack("<I", claimed) + data[44:])
    assert len(read_mono(tmp_path / "a.wav")) == 16000


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    path = write(tmp_path / "a.wav", np.array([0.5, np.nan, np.inf, -0.5]), subtype="FLOAT")
    assert read_mono(path).tolist() == [0.5, 0, 0, -0.5]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "it is empty"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.write_text("Dear diary,\n" * 99), "not audio"),
        (lambda path: write(path, np.zeros(0)), "no sound"),
        (lambda path: write(path, np.zeros(99), 4000), "4000 Hz; StreamSAM takes 8000 to 192000"),
        (lambda path: write(path, np.zeros(99), 384000), "384000 Hz"),
        (lambda path: write(path, np.zeros((99, 9))), "9 channels; StreamSAM takes 1 to 8"),
    ],
)
def test_the_message_names_the_file_and_the_cause(tmp_path, make, message):
    make(tmp_path / "bad.wav")
    with pytest.raises(StreamSamError, match=f"bad.wav: .*{message}"):
        read_mono(tmp_path / "bad.wav")


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s24le"),
        ("a.flac", "flac"),
        ("a.mp3", "libmp3lame"),
        ("a.opus", "libopus"),
        ("a.webm", "libopus"),
    ],
)
def test_standard_input_gives_the_files_sound(tmp_path, monkeypatch, name, codec):
    path = write_container(tmp_path / name, speech(2, 48000), codec)
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        piped = read_mono("-")
    assert len(piped) == pytest.approx(32000, abs=400)  # an MP3's padding stays
    assert likeness(piped, read_mono(path)) > 0.999


def test_an_m4a_that_needs_seeking_asks_for_its_name(tmp_path, monkeypatch):
    path = write_container(tmp_path / "a.m4a", np.tile(speech(1, 48000), (20, 1)), "aac")
    with path.open() as stdin, pytest.raises(StreamSamError, match="give its file name, not a pipe"):
        monkeypatch.setattr(sys, "stdin", stdin)
        read_mono("-")


def test_a_playlist_is_not_followed(tmp_path):
    write(tmp_path / "private.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(StreamSamError, match="not audio"):
        read_mono(tmp_path / "list.wav")


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_damage_gives_samples_or_our_own_error(tmp_path, suffix):
    whole = write(tmp_path / f"whole.{suffix}").read_bytes()

    @given(st.one_of(st.integers(0, 80), st.integers(0, len(whole))), st.binary(min_size=1, max_size=8))
    def check(offset, junk):
        (tmp_path / "damaged").write_bytes(whole[:offset] + junk + whole[offset + len(junk) :])
        try:
            with open_audio(tmp_path / "damaged") as audio:
                assert all(np.isfinite(b).all() and b.shape[1] == audio.channels for b in audio.blocks())
        except StreamSamError as error:
            assert "damaged: " in str(error)

    check()


def with_bad_frames(path, source, places):
    """`source` again, with the packets at `places` cut off in the middle."""
    with av.open(str(source)) as whole, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(whole.streams.audio[0])
        packets = [packet for packet in whole.demux() if packet.size]
        for place in places:
            good, packets[place] = packets[place], av.Packet(bytes(packets[20])[:40])
            for name in ("pts", "dts", "duration", "time_base"):
                setattr(packets[place], name, getattr(good, name))
        for packet in packets:
            packet.stream = stream
            container.mux(packet)
    return path


@pytest.mark.parametrize("place", [1, 30, -1])
@pytest.mark.parametrize("name", ["a.m4a", "a.mkv"])
def test_one_bad_frame_is_passed_over_with_a_warning(tmp_path, engines, caplog, name, place):
    whole = write_container(tmp_path / f"whole {name}", speech(1.5, 48000), "aac")
    mask_file(with_bad_frames(tmp_path / name, whole, [place]), tmp_path / "out.wav")
    masked, samples = read(tmp_path / "out.wav")[0], read(whole)[0]
    assert len(masked) == pytest.approx(len(samples), abs=1024)
    assert caplog.text.count("1 of its frames of sound could not be read") == 1
    if (name, place) == ("a.m4a", 30):
        assert likeness(masked[40_000:], samples[40_000:]) < -0.99  # what follows keeps its time


def test_many_bad_frames_are_refused(tmp_path):
    whole = write_container(tmp_path / "whole.m4a", speech(1.5, 48000), "aac")
    with pytest.raises(StreamSamError, match=r"damaged \(10 of \d+ frames are unreadable"):
        read_mono(with_bad_frames(tmp_path / "a.m4a", whole, range(30, 60, 3)))


def test_a_tag_need_not_be_utf_8(tmp_path):
    path = write_container(tmp_path / "a.wav", speech(1, 48000), "pcm_s16le", tag="Zo?")
    path.write_bytes(path.read_bytes().replace(b"Zo?", "Zoë".encode("latin-1")))
    assert len(read_mono(path)) == 16000
