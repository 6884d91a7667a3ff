"""Sends sound through the codec of most calls and back, in memory."""

import io

import av
import numpy as np
import soundfile

from streamsam.dsp.samples import Samples


def through_opus(samples: Samples, sample_rate: int, bits_per_second: int) -> Samples:
    """Mono `samples` as the other end hears them, with the same length and timing."""
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), format="flt", layout="mono")
    frame.sample_rate, frame.pts = sample_rate, 0
    with av.open(file := io.BytesIO(), "w", format="ogg") as container:
        stream = container.add_stream("libopus", sample_rate, {"application": "voip"}, layout="mono")
        stream.codec_context.bit_rate = bits_per_second
        container.mux(stream.encode(frame) + stream.encode(None))
    file.seek(0)
    heard = soundfile.read(file, dtype="float32")[0][: len(samples)]
    return np.pad(heard, (0, len(samples) - len(heard)))
