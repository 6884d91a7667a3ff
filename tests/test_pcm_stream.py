import io
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from streamsam import Masker, SettingsError, StreamSamError
from streamsam.dsp.pcm import SAMPLE_BYTES, decode, encode
from streamsam.pcm_stream import CUT_FRAME, WRONG_FORMAT, PcmStream
from streamsam.settings import Settings
from tests.toy_preset import toy_preset
from tests.voices import sample, vowels


def masked_channels(frames, settings, **options):
    stream = PcmStream(settings, 16000, "f32le", frames.shape[1], **options)
    return (
        decode(stream.process(encode(frames, "f32le")) + stream.finish(), "f32le")
        .reshape(-1, frames.shape[1])
        .T
    )


@given(st.sampled_from(list(SAMPLE_BYTES)), st.integers(1, 3), st.lists(st.integers(0, 6000), max_size=8))
def test_each_channel_comes_out_whole_as_from_a_masker_wherever_the_bytes_are_cut(
    sample_format, channels, cuts
):
    data = encode(np.column_stack([vowels(0.2, seed=n) for n in range(channels)]), sample_format)
    edges, expected = [0, *sorted(cuts), None], []
    with toy_preset():
        stream = PcmStream(Settings(preset="toy", seed=2), 16000, sample_format, channels)
        out = b"".join(stream.process(data[start:end]) for start, end in pairwise(edges)) + stream.finish()
        for channel in decode(data, sample_format).reshape(-1, channels).T:
            masker = Masker(preset="toy", seed=2)
            expected.append(np.concatenate([masker.process(channel), masker.flush()]))
        assert out == encode(np.column_stack(expected), sample_format)
        assert stream.warnings == ()


def test_by_default_channels_are_one_person_in_one_voice_and_no_chorus():
    speech = sample()[:16000]
    left, right = masked_channels(np.column_stack([speech, -0.5 * speech]), Settings())
    assert left.std() > 0.01 and np.array_equal(left, right)


def test_channels_that_are_not_mixed_get_one_voice_without_a_seed():
    with toy_preset():
        left, right = masked_channels(np.column_stack([vowels(0.3)] * 2), Settings(preset="toy"))
    assert left.any() and np.array_equal(left, right)


def test_separate_channels_each_have_their_own_voice_and_hear_no_other():
    speech = sample()[:16000]
    frames = np.column_stack([speech, speech, 0 * speech])
    first, second, silent = masked_channels(frames, Settings(seed=1), separate=True)
    assert min(first.std(), second.std()) > 0.01
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.3
    assert np.abs(silent).max() < 1e-3


def test_without_flushing_as_many_bytes_come_out_as_went_in():
    with toy_preset():
        stream = PcmStream(Settings(preset="toy"), 8000, "alaw", 2)
        assert len(stream.process(bytes(1001)) + stream.finish(flush=False)) == 1001


@pytest.mark.parametrize(
    ("sample_format", "silence"), [("s16le", b"\0"), ("mulaw", b"\xff"), ("alaw", b"\xd5")]
)
def test_a_cut_frame_becomes_silence_and_is_warned_of(sample_format, silence):
    stream = PcmStream(Settings(), 16000, sample_format, 4)
    assert stream.process(b"\1\2\3") + stream.finish() == 3 * silence
    assert stream.warnings == (CUT_FRAME,)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("channels", [1, 2])
def test_integers_given_as_floats_are_warned_of(channels):
    stream = PcmStream(Settings(), 16000, "f32le", channels)
    out = stream.process(encode(3 * vowels(0.8), "s16le")) + stream.finish()
    assert np.abs(decode(out, "f32le")).max() <= 1
    assert WRONG_FORMAT in stream.warnings


@pytest.mark.parametrize("kind", ["WAV", "AIFF", "AU", "MP3"])
@pytest.mark.parametrize("piece", [3, 100_000])
def test_a_file_is_refused_however_its_start_is_cut(kind, piece):
    soundfile.write(file := io.BytesIO(), vowels(0.5), 16000, format=kind)
    data = file.getvalue()
    with toy_preset(), pytest.raises(StreamSamError, match=f"a file .{kind}.*streamsam mask"):
        stream = PcmStream(Settings(preset="toy"), 16000, "s16le")
        for start in range(0, len(data), piece):
            stream.process(data[start : start + piece])


@pytest.mark.parametrize(
    ("preset", "rate", "channels", "cause"),
    [
        ("respeak", 16000, 1, "whole phrases"),
        ("strong", 48, 1, "from 8000"),
        ("strong", 16000, 0, "channels"),
        ("strong", 16000, 257, "to 256"),
    ],
)
def test_what_cannot_be_streamed_is_refused(preset, rate, channels, cause):
    with pytest.raises(SettingsError, match=cause):
        PcmStream(Settings(preset=preset), rate, "s16le", channels)
