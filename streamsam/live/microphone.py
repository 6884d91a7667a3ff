"""Records a few seconds from the microphone into memory, outside a session."""

import sys
from contextlib import closing

import numpy as np

from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from streamsam.live.control.config import load_config
from streamsam.live.devices.connect import open_system
from streamsam.live.devices.system import DEVICE_RATE, DIGITAL_SILENCE, digital_silence_warning

PATIENCE_S = 3.0


def record(name: str | None, seconds: float) -> Samples:
    """Mono sound at DEVICE_RATE. With no `name`, it comes from the microphone that `live` would use."""
    blocks: list[Samples] = []
    with open_system() as system:
        microphone = system.survey().microphone(load_config().microphone if name is None else name)
        with closing(system.open_capture(microphone)) as capture:
            print(
                f"Talk into {microphone.label} in your usual voice for {seconds:g} seconds.", file=sys.stderr
            )
            while sum(map(len, blocks)) < seconds * DEVICE_RATE:
                blocks.append(capture.read(PATIENCE_S))
                if not len(blocks[-1]):
                    raise StreamSamError("the microphone delivers no sound; run: streamsam doctor")
    sound = np.nan_to_num(np.concatenate(blocks), posinf=0, neginf=0)
    if np.abs(sound).max() < DIGITAL_SILENCE:
        raise StreamSamError(digital_silence_warning(microphone))
    return sound
