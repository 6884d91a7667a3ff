"""Files are told from raw samples, and raw samples are never taken for a file."""

import io

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from streamsam.dsp.containers import START_BYTES, container
from streamsam.dsp.pcm import SAMPLE_BYTES, encode
from tests.voices import vowels

LIBSNDFILE = "AIFF AU AVR CAF FLAC HTK IRCAM MAT4 MAT5 NIST OGG PAF PVF RF64 SDS SVX VOC W64 WAV WAVEX WVE XI"
FFMPEG = (
    "ac3:ac3 adts:aac asf:wmav2 avi:mp2 eac3:eac3 flv:aac latm:aac matroska:flac mov:alac mp2:mp2 mp3:mp3 "
    "mp4:aac mpeg:mp2 mpegts:aac nut:flac sox:pcm_s32le tta:tta wv:wavpack"
)


@pytest.mark.parametrize("kind", LIBSNDFILE.split())
def test_what_libsndfile_writes_is_a_file(kind):
    soundfile.write(file := io.BytesIO(), vowels(0.1), 8000, format=kind)
    assert container(file.getvalue())


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 32000, 44100, 48000])
def test_an_mp3_without_a_tag_is_a_file(rate):
    soundfile.write(file := io.BytesIO(), vowels(0.5, sample_rate=rate), rate, format="MP3")
    assert container(file.getvalue()) == "MP3"


@pytest.mark.parametrize("kind", FFMPEG.split())
def test_what_ffmpeg_writes_is_a_file(kind):
    muxer, codec = kind.split(":")
    frame = av.AudioFrame.from_ndarray(vowels(0.3, sample_rate=48000)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = 48000, 0
    with av.open(file := io.BytesIO(), "w", format=muxer) as output:
        track = output.add_stream(codec, rate=48000, layout="mono")
        track.bit_rate = 96000
        output.mux(track.encode(frame) + track.encode(None))
    assert container(file.getvalue()[:START_BYTES])


@given(st.sampled_from(list(SAMPLE_BYTES)), st.floats(-4.5, 0), st.integers(0, 99), st.booleans())
def test_raw_sound_is_no_file_wherever_it_starts(sample_format, log_level, seed, is_noise):
    sound = np.random.default_rng(seed).standard_normal(16000) if is_noise else vowels(1.0, seed=seed)
    data = encode(10**log_level * sound, sample_format)
    assert not any(container(data[start : start + START_BYTES]) for start in range(0, 800, 4))


def test_a_steady_level_is_no_file():
    assert not any(container(bytes([low, high]) * 8192) for low in range(256) for high in (0, 1, 255, low))
