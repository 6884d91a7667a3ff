"""PESQ and STOI of one clip against its original."""

import math
import warnings
from importlib.util import find_spec

from pystoi import stoi

from streamsam.dsp.samples import SPEECH_RATE, Samples

WORST_PESQ, WORST_STOI = 1.0, 0.0


def pesq_and_stoi(original: Samples, heard: Samples) -> tuple[float, float]:
    """Wide-band PESQ and STOI; NaN where the original has too little speech for one."""
    length = min(len(original), len(heard))
    original, heard = original[:length], heard[:length]
    if not original.any():
        return math.nan, math.nan
    return _pesq(original, heard), _stoi(original, heard)


def _pesq(original: Samples, heard: Samples) -> float:
    if find_spec("pesq") is None:  # it has no wheels, so no other extra asks for it
        return math.nan
    from pesq import PesqError, pesq

    try:
        return float(pesq(SPEECH_RATE, original, heard, "wb")) if heard.any() else WORST_PESQ
    except PesqError:
        return math.nan


def _stoi(original: Samples, heard: Samples) -> float:
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):  # its way to say "too short"
            return float(stoi(original, heard, SPEECH_RATE)) if heard.any() else WORST_STOI
    except RuntimeWarning:
        return math.nan
