"""One pass over a recording, which keeps what tells its voices apart (65 MB an hour), and no sound."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.speech.diarisation.segmentation import STEP, Segmenter
from streamsam.speech.voiceprint import SIZE, mel_power, voiceprints

STEP_S = STEP / SPEECH_RATE
BANDS, FRAME = 96, 640  # fine enough to show the harmonics of a low voice
WINDOW_STEPS, WINDOW_HOP_STEPS = 80, 25  # of a voiceprint: 1.6 s, every 0.5 s
SHORT_STEPS, SHORT_HOP_STEPS = 20, 5  # of a short one, which is rougher but shows a single word
LEAST_SPEECH_SHARE = 0.5  # of a window, for it to get a voiceprint

_PASSAGE_STEPS = 32 * WINDOW_HOP_STEPS
_FLOOR = 1e-9


@dataclass(frozen=True)
class Heard:
    spectra: Floats  # (steps, BANDS): the logarithm of the power, in half precision
    speech: Floats  # (steps,): the probability that someone speaks
    overlap: Floats  # and that two people do
    prints: Floats  # (windows, SIZE), of the windows that are mostly speech
    starts: np.ndarray  # (windows,): the first step of each
    short_prints: Floats  # one around every SHORT_HOP_STEPS-th step, in half precision
    voices: Floats  # as `Segmenter.finish` gives them


def listen(blocks: Iterable[Samples]) -> Heard:
    """`blocks` are mono, at 16 kHz. What is kept takes about 60 MB an hour."""
    segmenter, lead = Segmenter(), SHORT_STEPS // 2 * STEP
    spectra, short_prints = [np.zeros((0, BANDS), np.float16)], [np.zeros((0, SIZE), np.float16)]
    prints = [np.zeros((0, SIZE), np.float32)]
    with ThreadPoolExecutor(1) as helper:
        for sound, steps in _passages(blocks, lead, WINDOW_STEPS * STEP):
            segmented = helper.submit(segmenter.add, sound[lead:][: steps * STEP])
            windows = sliding_window_view(sound[lead:], WINDOW_STEPS * STEP)
            printed = helper.submit(voiceprints, windows[: steps * STEP : WINDOW_HOP_STEPS * STEP])
            frames = sliding_window_view(sound[lead - (FRAME - STEP) // 2 :], FRAME)[: steps * STEP : STEP]
            power = mel_power(frames - frames.mean(axis=1, keepdims=True), BANDS)
            spectra.append(np.log(power + _FLOOR).astype(np.float16))
            short = sliding_window_view(sound, SHORT_STEPS * STEP)[: steps * STEP : SHORT_HOP_STEPS * STEP]
            short_prints.append(voiceprints(short).astype(np.float16))
            segmented.result()
            prints.append(printed.result())
    speech, overlap, voices = segmenter.finish()
    starts = np.arange(0, len(speech), WINDOW_HOP_STEPS)
    is_used = starts + WINDOW_STEPS <= max(len(speech), WINDOW_STEPS)
    is_used &= np.array([(speech[n : n + WINDOW_STEPS] > 0.5).mean() for n in starts]) >= LEAST_SPEECH_SHARE
    used = np.concatenate(prints)[is_used]
    return Heard(
        np.concatenate(spectra), speech, overlap, used, starts[is_used], np.concatenate(short_prints), voices
    )


def _passages(blocks: Iterable[Samples], lead: int, trail: int) -> Iterator[tuple[Samples, int]]:
    """Each passage between `lead` and `trail` samples of its neighbours, and the number of its own steps."""
    length, waiting = _PASSAGE_STEPS * STEP, np.zeros(lead, np.float32)
    whole = lead + length + trail
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= whole:
            yield waiting[:whole], _PASSAGE_STEPS
            waiting = waiting[length:]
    while len(waiting) > lead:
        yield np.pad(waiting, (0, whole))[:whole], min(_PASSAGE_STEPS, -((lead - len(waiting)) // STEP))
        waiting = waiting[length:]
