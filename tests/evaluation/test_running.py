"""Takes are masked side by side, as a call would mask each, and none is made to sound like a bystander."""

import numpy as np
import pytest
import soundfile

from streamsam import Masker
from streamsam.corpora.clip import Clip
from streamsam.evaluation.material.assembly import TURN_SAMPLES, stage
from streamsam.evaluation.material.masking import Stream, run_streams
from streamsam.evaluation.material.planning import Take
from streamsam.settings import Settings
from tests.files.helpers import likeness
from tests.voices import sample, vowels


def test_each_stream_comes_out_as_from_a_call():
    sounds = [sample()[:length] for length in (20_000, 9_000, 14_001)]
    outputs = run_streams([Stream(Settings(seed=seed), x, [x]) for seed, x in enumerate(sounds)])
    for seed, (sound, output) in enumerate(zip(sounds, outputs, strict=True)):
        masker = Masker(seed=seed)
        in_a_call = np.concatenate([masker.process(sound), masker.flush()])[masker.latency_samples :]
        assert len(output) == len(sound) and likeness(output[:, None], in_a_call[:, None]) > 0.99


def test_a_quiet_speaker_is_raised_to_take_turns_with_a_loud_one(tmp_path):
    clips = []
    for name, gain in (("loud", 1), ("quiet", 0.02)):
        soundfile.write(path := tmp_path / f"{name}.wav", gain * vowels(), 16000)
        clips.append(Clip(path, path.name, name))
    loud, quiet = stage(Take("turns", tuple(clips)), 0).samples[: 2 * TURN_SAMPLES].reshape(2, -1).std(axis=1)
    assert 20 * np.log10(loud / quiet) == pytest.approx(12, abs=1)
