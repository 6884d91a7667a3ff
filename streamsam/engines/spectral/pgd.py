"""The paper's attack, made causal: a few steps on the newest frame, starting from the last frame's gains."""

import numpy as np

from streamsam.dsp import bands
from streamsam.dsp.samples import Floats
from streamsam.dsp.stft import BINS, FREQUENCIES, NEPERS_PER_DB
from streamsam.engines.spectral.aim import Aim
from streamsam.engines.spectral.plan import Plan
from streamsam.runtime.graph import Graph
from streamsam.speech.analysis import Analysis
from streamsam.speech.profiler import listen_graph, remember

BELIEF_KEEP = 1 - 1 / (4.0 * bands.LISTEN_RATE)  # a call has no labels, so the last 4 s stand in for them


class Pgd:
    """Two profiler states run side by side: one hears the clean voice, and one what the other end will."""

    def __init__(self, plan: Plan, step: Graph) -> None:
        self._step, self._ears = step, listen_graph(plan.model, 2)
        self._clean_db, self._masked_db = self._ears["bands"]
        self._clean_logits, self._masked_logits = self._ears["logits"]
        self._heard = self._ears["context"][1]
        self._bands, self._context, self._gains, self._offset, self._target, self._weight, self._bounds = (
            step[name][0] for name in ("bands", "context", "gains", "offset", "target", "weight", "bounds")
        )
        self._gains[:] = 0
        self._points = bands.gain_points(len(self._gains))
        self._factors = np.ones(BINS)
        self.belief = np.zeros(plan.model.classes, np.float32)  # the clean voice's mean logits
        self._evidence = self._share = 0.0
        bands.measure(np.zeros(BINS), self._masked_db)

    def configure(self, plan: Plan, aim: Aim) -> None:
        self._aim, self._steps = aim, plan.steps
        self._weight[:] = aim.weights
        self._bounds[:] = plan.limit_db / plan.steps, plan.limit_db, aim.effort.softness
        self._gains.clip(-plan.limit_db, plan.limit_db, out=self._gains)
        self._share = 0.0

    def listen(self, frame: Analysis) -> None:
        """Hear this clean frame and, in the same run, the last masked one."""
        level_db = bands.measure(frame.power, self._clean_db)
        self._ears.run()
        self._evidence = remember(self.belief, self._evidence * BELIEF_KEEP, self._clean_logits, level_db)

    def attack(self, power: Floats, frame: Analysis) -> None:
        """Find new gains, and apply them to `power`."""
        self._aim.turn(
            self._masked_logits, self._share, self._clean_logits, self.belief, self._offset, self._target
        )
        if frame.presence:
            bands.measure(power, self._bands)
            self._context[:] = self._heard
            self._gains *= self._aim.effort.gains_keep
            self._step.run(self._steps)
        gains_db = np.interp(FREQUENCIES, self._points, self._gains)
        self._factors = np.exp(2 * NEPERS_PER_DB * frame.presence * gains_db)
        self.hold(power)
        below_peak_db = bands.measure(power, self._masked_db) - frame.peak_db
        self._share = 10 ** (bands.LOUDNESS_EXPONENT * below_peak_db / 10) if frame.presence else 0.0

    def hold(self, power: Floats) -> None:
        """Apply the last gains again."""
        power *= self._factors
