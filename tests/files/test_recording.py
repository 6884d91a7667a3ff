"""One file into another: formats, channels, metadata, and what may be replaced."""

import os
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile

from streamsam.drafts import explaining_write_errors
from streamsam.errors import SettingsError, StreamSamError
from streamsam.files import recording
from streamsam.files.api import mask_file
from streamsam.media.decode import open_audio
from streamsam.media.encode import FORMATS, encode
from tests.files.helpers import Inverter, likeness, listing, read, speech, write, write_container

pytestmark = pytest.mark.usefixtures("engines")
BY_CHANNEL = {"preset": "strong"}  # it does not mix the channels


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (48000, 2)])
def test_rate_length_and_timing_are_kept(tmp_path, suffix, rate, channels):
    samples = speech(1.0137, rate, channels)
    mask_file(
        write(tmp_path / "in.wav", samples, rate), tmp_path / f"Ünï code.{suffix.upper()}", **BY_CHANNEL
    )
    reader = partial(soundfile.read, always_2d=True) if suffix == "ogg" else read  # exact for a short Vorbis
    masked, masked_rate = reader(tmp_path / f"Ünï code.{suffix.upper()}")
    assert (masked_rate, masked.shape[1]) == (rate, channels)
    assert 0 <= len(masked) - len(samples) <= (46 if suffix == "mp3" else 0)  # the least last frame of MP3
    assert likeness(masked, samples) < -0.95


@pytest.mark.parametrize("frames", [1, 300, 576, 8110])
def test_a_short_mp3_with_short_frames_keeps_its_length(tmp_path, frames):
    mask_file(write(tmp_path / "in.wav", speech(2, 8000)[-frames:], 8000), tmp_path / "out.mp3")
    assert 0 <= len(read(tmp_path / "out.mp3")[0]) - frames <= 46


@pytest.mark.parametrize(
    ("suffix", "rate", "written"), [("opus", 44100, 48000), ("mp3", 96000, 48000), ("flac", 192000, 192000)]
)
def test_a_codec_gets_the_nearest_rate_that_it_has(tmp_path, suffix, rate, written):
    mask_file(write(tmp_path / "in.wav", rate=rate), tmp_path / f"out.{suffix}")
    masked, masked_rate = read(tmp_path / f"out.{suffix}")
    assert (masked_rate, len(masked)) == (written, written // 2)


@pytest.mark.parametrize(
    ("subtype", "written"), [("ULAW", "PCM_16"), ("PCM_24", "PCM_24"), ("FLOAT", "PCM_24")]
)
@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_deep_recording_stays_deep(tmp_path, suffix, subtype, written):
    mask_file(write(tmp_path / "in.wav", subtype=subtype), tmp_path / f"out.{suffix}")
    assert soundfile.info(tmp_path / f"out.{suffix}").subtype == written


@pytest.mark.parametrize("channels", range(1, 9))
def test_each_channel_has_its_own_engine_and_first_pass(tmp_path, engines, channels):
    samples = speech(0.6, channels=channels)
    mask_file(write(tmp_path / "in.wav", samples), tmp_path / "out.flac", **BY_CHANNEL)
    np.testing.assert_allclose(soundfile.read(tmp_path / "out.flac", always_2d=True)[0], -samples, atol=1e-4)
    previews = np.column_stack([np.concatenate(list(engine.preview)) for engine in engines])
    np.testing.assert_allclose(previews, samples, atol=1e-4)
    assert len({engine.settings.seed for engine in engines} - {None}) == 1


def test_a_function_follows_the_progress(tmp_path, capsys):
    calls = []
    mask_file(
        write(tmp_path / "in.wav", speech(2)), tmp_path / "out.wav", progress=lambda *x: calls.append(x)
    )
    assert calls == sorted(calls) and len(calls) > 3
    assert (calls[0], calls[-1]) == ((0, 2), pytest.approx((2, 2)))
    assert not capsys.readouterr().err


def test_many_channels_do_not_go_into_a_lossy_format(tmp_path):
    with pytest.raises(StreamSamError, match=r"6 channels.*WAV, FLAC or MKV"):
        mask_file(write(tmp_path / "in.wav", speech(channels=6)), tmp_path / "out.m4a")


@pytest.mark.parametrize("suffix", FORMATS)
def test_tags_and_cover_art_stay_behind(tmp_path, suffix):
    source = write_container(
        tmp_path / "in.mp3", speech(1, 48000), "libmp3lame", tag="Jane Doe", picture="cover"
    )
    assert b"Jane Doe" in source.read_bytes() and b"PNG" in source.read_bytes()
    mask_file(source, tmp_path / f"out.{suffix}")
    assert b"Jane Doe" not in (tmp_path / f"out.{suffix}").read_bytes()
    with av.open(str(tmp_path / f"out.{suffix}")) as container:
        assert [stream.type for stream in container.streams] == ["audio"]


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_replaced(tmp_path, link):
    source = target = write(tmp_path / "in.wav")
    before = source.read_bytes()
    if link:
        link(source, target := tmp_path / "alias.wav")
    with pytest.raises(SettingsError, match="never replaced"):
        mask_file(source, target, overwrite=True)
    assert source.read_bytes() == before


def test_another_file_is_replaced_only_on_request(tmp_path, engines):
    source, target = write(tmp_path / "in.wav"), tmp_path / "out.wav"
    target.write_text("precious")
    with pytest.raises(StreamSamError, match="--overwrite"):
        mask_file(source, target)
    assert target.read_text() == "precious" and not engines
    mask_file(source, target, overwrite=True)
    assert likeness(read(target)[0], read(source)[0]) < -0.99


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path, monkeypatch):
    target = tmp_path / "out.wav"
    monkeypatch.setattr(Inverter, "flush", lambda self: target.write_text("precious") and self.inside)
    with pytest.raises(StreamSamError, match="--overwrite"):
        mask_file(write(tmp_path / "in.wav"), target)
    assert target.read_text() == "precious"


@pytest.mark.parametrize("error", [KeyboardInterrupt, StreamSamError])
def test_a_failure_midway_leaves_things_as_they_were(tmp_path, monkeypatch, error):
    def fail(self):
        raise error

    monkeypatch.setattr(Inverter, "flush", fail)
    source = write(tmp_path / "in.wav", speech(2))
    (tmp_path / "out.wav").write_text("precious")
    with pytest.raises(error):
        mask_file(source, tmp_path / "out.wav", overwrite=True)
    assert listing(tmp_path) == ["in.wav", "out.wav"]
    assert (tmp_path / "out.wav").read_text() == "precious"


@pytest.mark.parametrize("suffix", FORMATS)
def test_running_out_of_room_at_the_last_bytes_leaves_no_file(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    source, target = write(tmp_path / "in.wav", speech(3)), tmp_path / f"out.{suffix}"
    mask_file(source, target)
    room, limits = target.stat().st_size - 10, resource.getrlimit(resource.RLIMIT_FSIZE)
    target.unlink()
    with pytest.raises(StreamSamError, match="cannot write it: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            mask_file(source, target)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert listing(tmp_path) == ["in.wav"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_full_disk_is_called_one(tmp_path, suffix):
    with (
        pytest.raises(StreamSamError, match="cannot write out: the disk is full"),
        explaining_write_errors("out"),
        open_audio(write(tmp_path / "in.wav")) as audio,
    ):
        encode(audio.blocks(), Path("/dev/full"), FORMATS[suffix], audio)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.xyz", r"cannot write \.xyz files; choose from \.wav"),
        ("out", "no extension"),
        ("no/a.wav", "No such"),
    ],
)
def test_an_impossible_output_is_refused_before_any_work(tmp_path, engines, name, message):
    with pytest.raises(StreamSamError, match=message):
        mask_file(write(tmp_path / "in.wav"), tmp_path / name)
    assert not engines


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_previewed_only_as_far_as_the_bound(tmp_path, engines, monkeypatch):
    monkeypatch.setattr(recording, "PIPE_PREVIEW_SECONDS", 2)
    samples = speech(5)
    os.mkfifo(pipe := tmp_path / "pipe")
    data = write(tmp_path / "in.flac", samples).read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    mask_file(pipe, tmp_path / "out.wav")
    np.testing.assert_allclose(read(tmp_path / "out.wav")[0], -samples, atol=1e-4)
    assert 16000 < sum(map(len, engines[0].preview)) <= 32000


@pytest.mark.parametrize("offset", [0.2, -0.01])
def test_an_offset_never_reaches_the_engine(tmp_path, engines, offset):
    samples = 0.2 * speech(1.1, channels=2)
    mask_file(
        write(tmp_path / "in.wav", samples + np.array([offset, 0]), subtype="FLOAT"),
        tmp_path / "out.wav",
        **BY_CHANNEL,
    )
    np.testing.assert_allclose(read(tmp_path / "out.wav")[0], -samples, atol=3e-4)
    np.testing.assert_allclose(np.concatenate(list(engines[0].preview)), samples[:, 0], atol=3e-4)


def test_on_windows_libsndfile_gets_the_path_as_text(tmp_path, monkeypatch):
    source, paths, opened = write(tmp_path / "in.wav"), [], soundfile.SoundFile.__init__
    monkeypatch.setattr("streamsam.media.encode.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(
        soundfile.SoundFile,
        "__init__",
        lambda self, path, *a, **k: opened(self, paths.append(path) or path, *a, **k),
    )
    (tmp_path / "Zoë").mkdir()
    mask_file(source, tmp_path / "Zoë/out.ogg")
    assert paths and all(isinstance(path, str) and "Zoë" in path for path in paths)


def test_on_windows_ffmpeg_gets_no_descriptor_and_pipes_still_work(tmp_path, monkeypatch):
    monkeypatch.setattr("streamsam.media.pipes.sys", SimpleNamespace(platform="win32"))
    given, opened = [], av.open
    monkeypatch.setattr(av, "open", lambda file, *a, **k: opened(given.append(file) or file, *a, **k))
    with write(tmp_path / "in.flac", speech()).open() as stdin, (tmp_path / "out").open("w") as stdout:
        monkeypatch.setattr("sys.stdin", stdin)
        monkeypatch.setattr("sys.stdout", stdout)
        mask_file("-", "-")
    assert len(given) == 2 and not any(isinstance(file, str) for file in given)
    np.testing.assert_allclose(read(tmp_path / "out")[0], -speech(), atol=1e-4)
