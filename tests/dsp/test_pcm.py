"""Raw sample formats, against libsndfile's."""

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from streamsam import SettingsError
from streamsam.dsp import pcm

SUBTYPES = {"s16le": "PCM_16", "f32le": "FLOAT", "mulaw": "ULAW", "alaw": "ALAW"}
EVERY_INT16 = np.arange(-32768, 32768).astype(np.int16)


def raw(sample_format):
    return {"samplerate": 8000, "format": "RAW", "subtype": SUBTYPES[sample_format], "endian": "LITTLE"}


@pytest.mark.parametrize("law", ["mulaw", "alaw"])
def test_every_byte_means_what_it_does_to_libsndfile(law):
    data = bytes(range(256))
    expected, _ = soundfile.read(io.BytesIO(data), dtype="float32", channels=1, **raw(law))
    assert np.array_equal(pcm.decode(data, law), expected)


@pytest.mark.parametrize("sample_format", ["s16le", "mulaw", "alaw"])
def test_every_sample_is_written_as_libsndfile_does(sample_format):
    soundfile.write(file := io.BytesIO(), EVERY_INT16[1:], **raw(sample_format))
    assert pcm.encode(pcm.from_int16(EVERY_INT16[1:]), sample_format) == file.getvalue()


@given(st.sampled_from(list(SUBTYPES)), st.lists(st.floats(-1, 1, width=32), max_size=50))
def test_a_second_pass_through_a_format_changes_nothing(sample_format, values):
    once = pcm.decode(pcm.encode(np.array(values, np.float32), sample_format), sample_format)
    assert once == pytest.approx(values, abs=0.021)
    assert np.array_equal(pcm.decode(pcm.encode(once, sample_format), sample_format), once)


@pytest.mark.parametrize("sample_format", ["s16le", "mulaw", "alaw"])
def test_what_is_too_loud_is_clipped_and_does_not_wrap(sample_format):
    data = pcm.encode(np.array([-3, 3], np.float32), sample_format)
    assert pcm.decode(data, sample_format) == pytest.approx([-1, 1], abs=0.021)


def test_part_of_a_sample_and_an_unknown_format_are_refused():
    with pytest.raises(SettingsError, match="3 bytes"):
        pcm.decode(b"abc", "s16le")
    with pytest.raises(SettingsError, match="mulaw"):
        pcm.check_format("ulaw")
