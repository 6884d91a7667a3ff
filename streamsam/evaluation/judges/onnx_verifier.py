"""Runs a speaker verifier that the user brings as an ONNX file."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.cache import file_digest

CONTRACT = (
    "it must take one input, float32 samples at 16 kHz of shape (1, any length), "
    "and its first output must be a speaker embedding of a fixed size"
)


def embedding(samples: Samples, file: Path) -> np.ndarray:
    content = file_digest(file)
    try:
        session, size = _session(file, content)
        found = _run(session, samples)
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        reason = " ".join(str(error).split())
        raise StreamSamError(f"cannot use {file} as a verifier ({reason}); {CONTRACT}") from error
    if len(found) != size or size < 2:
        raise StreamSamError(f"cannot use {file} as a verifier; {CONTRACT}")
    return np.nan_to_num(found, nan=0, posinf=0, neginf=0)  # silence makes some networks divide by zero


def _run(session: onnxruntime.InferenceSession, samples: Samples) -> np.ndarray:
    return np.ravel(session.run(None, {session.get_inputs()[0].name: samples[None]})[0]).astype(np.float32)


@lru_cache(maxsize=1)
def _session(file: Path, _content: str) -> tuple[onnxruntime.InferenceSession, int]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return session, len(_run(session, np.zeros(24_000, np.float32)))
