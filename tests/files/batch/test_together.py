"""Short clips are masked side by side, and each comes out as it would alone."""

import threading

import numpy as np
import pytest

from streamsam import StreamSamError, mask_file, mask_folder
from streamsam.engines.revoice.engine import RevoiceRows
from streamsam.files.batch import jobs
from streamsam.files.batch.naming import voice_seed
from tests.files.helpers import contents, likeness, make_tree, read, write
from tests.voices import sample

NAMES = [f"{n}.wav" for n in range(5)]


@pytest.fixture
def widths(monkeypatch):
    """How many streams each step had."""
    seen, process = [], RevoiceRows.process
    monkeypatch.setattr(RevoiceRows, "process", lambda rows, x: seen.append(len(x)) or process(rows, x))
    return seen


def test_clips_of_any_length_and_rate_come_out_as_they_would_alone(tmp_path, widths):
    clips = {"a.wav": (16000, 1.5), "b.wav": (16000, 0.6), "c.wav": (8000, 1.0), "d.wav": (16000, 1.0)}
    for name, (rate, seconds) in clips.items():
        write(tmp_path / "raw" / name, sample(rate)[: round(rate * seconds)], rate)
    (tmp_path / "raw/broken.wav").write_text("not sound")
    assert list(mask_folder(tmp_path / "raw", tmp_path / "out", seed=3).failed) == ["broken.wav"]
    assert max(widths) == 3
    for name in clips:
        mask_file(tmp_path / "raw" / name, tmp_path / name, seed=voice_seed(3, name, None))
        together, alone = read(tmp_path / "out" / name)[0], read(tmp_path / name)[0]
        assert together.shape == alone.shape and np.abs(alone).max() > 0.01
        assert likeness(together, alone) > 0.99


def test_a_large_file_goes_alone(tmp_path, widths, monkeypatch):
    monkeypatch.setattr(jobs, "CLIP_BYTES", 100)
    assert len(mask_folder(make_tree(tmp_path / "raw", NAMES), tmp_path / "out").masked) == len(NAMES)
    assert max(widths) == 1


@pytest.mark.parametrize("error", [KeyboardInterrupt, StreamSamError])
def test_a_stopped_batch_leaves_no_thread_or_draft_and_is_continued(tmp_path, engines, monkeypatch, error):
    raw, out, mask = make_tree(tmp_path / "raw", NAMES), tmp_path / "out", jobs.mask_recording
    threads = set(threading.enumerate())

    def mask_or_stop(source, *args, **options):
        if source.name == NAMES[3]:
            raise error
        mask(source, *args, **options)

    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(jobs, "mask_recording", mask_or_stop)
        mask_folder(raw, out)
    assert not contents(out) and set(threading.enumerate()) <= threads
    assert mask_folder(raw, out).masked == tuple(NAMES)
    assert all(likeness(read(raw / name)[0], read(out / name)[0]) < -0.99 for name in NAMES)
