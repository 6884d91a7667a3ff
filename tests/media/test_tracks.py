"""Every sound track of a recording is masked, by itself and in step with the others."""

import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam import StreamSamError, mask_file
from streamsam.media.decode import MAX_TRACKS, open_audio
from streamsam.media.tracks import side_by_side, split_tracks
from tests.files.helpers import likeness, read, speech

RATE = 48_000
ANN, BOB = speech(1, RATE, channels=2).T[:, :, None]


def write_tracks(path, tracks, codec="flac", *, rates=None, starts_s=None):
    with av.open(str(path), "w") as container:
        rates, starts_s = rates or [RATE] * len(tracks), starts_s or [0] * len(tracks)
        layouts = [{1: "mono", 2: "stereo", 6: "5.1"}[track.shape[1]] for track in tracks]
        streams = [
            container.add_stream(codec, r, layout=kind) for r, kind in zip(rates, layouts, strict=True)
        ]
        for stream, samples, layout, start_s in zip(streams, tracks, layouts, starts_s, strict=True):
            if len(samples):
                frame = av.AudioFrame.from_ndarray(
                    np.ascontiguousarray(samples).reshape(1, -1), "flt", layout
                )
                frame.rate, frame.pts, frame.time_base = RATE, round(start_s * RATE), Fraction(1, RATE)
                container.mux(stream.encode(frame) + stream.encode(None))
    return path


def widths(path):
    with open_audio(path) as audio:
        return audio.track_channels


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 9), max_size=5), st.integers(1, 3)), min_size=1, max_size=4)
)
def test_tracks_come_apart_as_they_went_together(shapes):
    rng, channels = np.random.default_rng(0), [width for _, width in shapes]
    tracks = [rng.random((sum(sizes), width), np.float32) for sizes, width in shapes]
    blocks = [np.split(t, np.cumsum(sizes, dtype=int)) for t, (sizes, _) in zip(tracks, shapes, strict=True)]
    joined = np.concatenate([np.zeros((0, sum(channels))), *side_by_side(blocks, channels)])
    assert len(joined) == max(map(len, tracks))
    for track, again in zip(tracks, split_tracks(joined, channels), strict=True):
        np.testing.assert_array_equal(again, np.pad(track, [(0, len(joined) - len(track)), (0, 0)]))


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "mov", "webm"])
def test_each_track_is_masked_by_itself_in_one_voice(tmp_path, engines, caplog, suffix):
    source = write_tracks(tmp_path / "in.mkv", [np.hstack([ANN, ANN]), BOB])
    mask_file(source, target := tmp_path / f"out.{suffix}")
    assert widths(target) == (2, 1) and not caplog.text
    for channel, voice in zip(read(target)[0].T, [ANN, ANN, BOB], strict=True):
        assert likeness(channel, voice) < -0.95
    assert len(engines) == 2 and engines[0].settings.seed == engines[1].settings.seed
    assert likeness(np.concatenate(list(engines[1].preview)), BOB) > 0.99


@pytest.mark.parametrize("piped", [False, True])
def test_tracks_may_differ_in_start_length_and_rate(tmp_path, monkeypatch, piped):
    tracks = [ANN[:24_000], BOB, BOB[:0]]
    path = write_tracks(tmp_path / "in.mkv", tracks, rates=[16_000, RATE, RATE], starts_s=[0.02, 0, 0])
    with path.open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        samples, rate = read("-" if piped else path)
    assert (rate, len(samples)) == (RATE, RATE)
    assert likeness(samples[960:24_960, 0], ANN) > 0.99 and not samples[25_100:, 0].any()
    assert likeness(samples[:, 1], BOB) > 0.99 and not samples[:, 2:].any()


@pytest.mark.parametrize("suffix", ["wav", "ogg"])
def test_a_format_with_one_track_gets_them_all_mixed(tmp_path, engines, caplog, suffix):
    source = write_tracks(tmp_path / "in.mkv", [np.hstack([ANN, ANN]), BOB], starts_s=[0, 1])
    mask_file(source, tmp_path / f"out.{suffix}")
    masked = read(tmp_path / f"out.{suffix}")[0]
    assert masked.shape[1] == 2 and "2 sound tracks are mixed into one" in caplog.text
    assert likeness(masked[:RATE, 1], ANN) < -0.95 and likeness(masked[RATE:, 1], BOB) < -0.9


def test_copies_of_one_track_do_not_add_up(tmp_path, engines):
    mask_file(write_tracks(tmp_path / "in.mkv", [ANN] * 6), tmp_path / "out.wav")
    assert read(tmp_path / "out.wav")[0].std() == pytest.approx(ANN.std(), rel=0.1)


def test_a_surround_track_is_mixed_for_a_lossy_format(tmp_path, engines, caplog):
    mask_file(write_tracks(tmp_path / "in.mkv", [ANN, np.tile(BOB, 6)]), tmp_path / "out.mp4")
    assert widths(tmp_path / "out.mp4") == (1, 1) and "6 channels" in caplog.text
    assert likeness(read(tmp_path / "out.mp4")[0][:, 1], BOB) < -0.95


def test_as_people_tracks_are_a_channel_each(tmp_path):
    path = write_tracks(tmp_path / "in.mkv", [np.hstack([ANN, -ANN]), np.hstack([0 * BOB, BOB])])
    with open_audio(path, mono_tracks=True) as audio:
        samples = np.concatenate(list(audio.blocks()))
    assert audio.track_channels == (1, 1)
    assert abs(likeness(samples[:, 0], ANN)) > 0.99 and likeness(samples[:, 1], BOB) > 0.99


def test_a_track_that_cannot_be_decoded_is_left_out_with_a_warning(tmp_path, engines, caplog):
    source = write_tracks(tmp_path / "in.mkv", [ANN, BOB])
    source.write_bytes(source.read_bytes().replace(b"A_FLAC", b"A_WHAT", 1))
    mask_file(source, tmp_path / "out.mkv")
    assert widths(tmp_path / "out.mkv") == (1,) and "1 of its sound tracks cannot be decoded" in caplog.text
    assert likeness(read(tmp_path / "out.mkv")[0], BOB) < -0.99


def test_too_many_tracks_and_joined_ones_are_refused(tmp_path):
    with pytest.raises(StreamSamError, match=f"{MAX_TRACKS + 1} sound tracks; StreamSAM takes 1 to"):
        read(write_tracks(tmp_path / "many.mkv", [ANN[:4800]] * (MAX_TRACKS + 1)))
    one, two = (write_tracks(tmp_path / "a.mkv", [ANN] * count).read_bytes() for count in (1, 2))
    for data in (one + two, two + one):
        (tmp_path / "joined.mkv").write_bytes(data)
        with pytest.raises(StreamSamError, match="joined end to end, with several sound tracks"):
            read(tmp_path / "joined.mkv")
