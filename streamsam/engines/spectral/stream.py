"""The path of the sound around the stages: hops to frames, and frames back to hops."""

from collections.abc import Callable

from streamsam.dsp.pghi import Phaser
from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.dsp.stft import HOP, SHORT, WINDOW, OverlapAdd
from streamsam.dsp.streaming.fixed_delay import FixedDelay
from streamsam.engines.spectral.noise import Noise
from streamsam.speech.analysis import Analysis

# Overlap-add holds back all but a hop of what it takes from a frame. PGHI looks a hop ahead, if it may.
FRAME_DELAYS = {"normal": WINDOW, "low": SHORT - HOP}


class Stream:
    def __init__(self, sample_rate: int, latency: str = "normal") -> None:
        self._path = FixedDelay(sample_rate, rate=SPEECH_RATE, hop=HOP, delay=FRAME_DELAYS[latency])
        self.latency_samples, self.rest = self._path.latency_samples, self._path.rest
        low = latency == "low"
        self._frame, self._phaser, self._overlap = Analysis(low), Phaser(not low), OverlapAdd(low)
        self._own = self._frame.spectrum, self._frame.power

    def process(
        self,
        block: Floats,
        mask: Callable[[Analysis], Floats],
        *,
        keep_phase: bool,
        noise: Noise | None = None,
    ) -> Samples:
        """`mask` gives the power that replaces each frame's."""
        frame, phaser = self._frame, self._phaser

        def transform(hops: Floats) -> Floats:
            for hop in hops:
                frame.push(hop)
                phaser.push(mask(frame), self._own if keep_phase else None)
                self._overlap.push(phaser.spectrum, hop, rebuilt=phaser.rebuilt)
                if noise:
                    noise.process(hop)
            return hops

        return self._path.process(block, transform)
