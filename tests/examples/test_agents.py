"""The examples for voice agents, against the real packages, and with no use of the network."""

import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from streamsam import Masker
from tests.tracing import Trace, needs_strace
from tests.voices import sample

pytestmark = [pytest.mark.slow, needs_strace]

ROOT = Path(__file__).parents[2]
# Pipecat pins older versions of some of our libraries, so scripts/test gives it an environment of its own.
PIPECAT_PYTHON = Path(sys.executable) if find_spec("pipecat") else ROOT / "build/pipecat/bin/python"
# The example as it is run, and then its processor among callers and frames that it must not let through.
PIPECAT_CHECKS = """
import asyncio, runpy, sys
from pipecat.frames.frames import ErrorFrame, InputAudioRawFrame, TextFrame, UserAudioRawFrame
from pipecat.tests.utils import run_test
import soundfile
from streamsam import Masker

sys.argv.pop(0)
MaskCallers = runpy.run_path(sys.argv[0], run_name="__main__")["MaskCallers"]
sound = soundfile.read(sys.argv[1], dtype="int16")[0][:8000].tobytes()
frames = [UserAudioRawFrame(sound, 16000, 1, user_id=name) for name in "ab"]
frames += [InputAudioRawFrame(sound, 16000, 2), TextFrame("words")]
down, up = asyncio.run(run_test(MaskCallers(seed=1), frames_to_send=frames, start_timeout=60))
masker = Masker(seed=1)
expected = masker.process(sound) + masker.flush()
for name in "ab":
    assert b"".join(frame.audio for frame in down if getattr(frame, "user_id", "") == name) == expected
assert [type(frame) for frame in down if not hasattr(frame, "user_id")] == [TextFrame]
assert [type(frame) for frame in up] == [ErrorFrame]
"""


def is_another_voice(heard, said):
    """About as loud, and unlike it at every offset."""
    sizes = np.linalg.norm(heard), np.linalg.norm(said)
    return sizes[0] > 0.2 * sizes[1] and np.abs(correlate(heard, said)).max() < 0.5 * sizes[0] * sizes[1]


@pytest.mark.skipif(not PIPECAT_PYTHON.exists(), reason="needs Pipecat, which scripts/test installs")
def test_the_pipecat_processor_masks_each_caller_to_the_end_and_passes_nothing_raw(tmp_path):
    speech, trace = sample()[:24000], Trace(tmp_path)
    soundfile.write(said := tmp_path / "said.wav", speech, 16000)
    trace.run(
        PIPECAT_PYTHON,
        "-c",
        PIPECAT_CHECKS,
        ROOT / "examples/pipecat_processor.py",
        said,
        tmp_path / "heard.wav",
    )
    heard, _ = soundfile.read(tmp_path / "heard.wav")
    assert len(heard) == len(speech) + Masker().latency_samples
    assert is_another_voice(heard, speech)
    assert trace.contacts == []


@pytest.mark.skipif(not find_spec("livekit"), reason="needs the dev extra")
def test_the_livekit_track_carries_the_masked_voice(tmp_path):
    speech, trace = sample(48000)[:72000], Trace(tmp_path)
    soundfile.write(said := tmp_path / "said.wav", speech, 48000)
    trace.run(sys.executable, ROOT / "examples/livekit_track.py", said, tmp_path / "heard.wav")
    assert is_another_voice(soundfile.read(tmp_path / "heard.wav")[0], speech)
    assert trace.contacts == []
