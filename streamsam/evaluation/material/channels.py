"""What a call does to the sound between the masker and the listener. Each keeps the length and timing."""

import av
import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.media.opus import through_opus

OPUS_BITS_PER_SECOND = 24_000
DENOISER_DB = 20
FLOOR_MARGIN_DB = 10
DENOISER_DELAY = 400  # afftdn's window less its hop, at 16 kHz


def transmit(channel: str, samples: Samples) -> Samples:
    if channel == "plain":
        return samples
    if channel == "opus":
        return through_opus(samples, SPEECH_RATE, OPUS_BITS_PER_SECOND)
    out = _denoise(samples)
    return np.pad(out, (0, max(0, len(samples) - len(out))))[: len(samples)]


def _frame(samples: Samples) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), format="flt", layout="mono")
    frame.sample_rate, frame.pts = SPEECH_RATE, 0
    return frame


def _noise_floor_db(samples: Samples) -> float:
    """Just above the quiet frames, within afftdn's range. Its own tracker barely follows a louder noise."""
    frames = np.array_split(np.square(samples), max(1, len(samples) // (SPEECH_RATE // 50)))
    quiet = np.percentile([frame.mean() for frame in frames], 10)
    return float(np.clip(10 * np.log10(quiet + 1e-12) + FLOOR_MARGIN_DB, -80, -20))


def _denoise(samples: Samples) -> Samples:
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=SPEECH_RATE, format="flt", layout="mono")
    denoiser = graph.add("afftdn", f"noise_reduction={DENOISER_DB}:noise_floor={_noise_floor_db(samples)}")
    graph.link_nodes(source, denoiser, graph.add("abuffersink")).configure()
    graph.push(_frame(np.pad(samples, (0, DENOISER_DELAY))))
    graph.push(None)
    blocks: list[Samples] = []
    while True:
        try:
            frame = graph.pull()
        except av.EOFError:
            return np.concatenate(blocks)[DENOISER_DELAY:]
        assert isinstance(frame, av.AudioFrame)
        blocks.append(frame.to_ndarray()[0].astype(np.float32))
