"""Decides, frame by frame, what the PGD step should make each head say.

A profiler averages its logits over whatever stretch it hears. So each head is given logits to match at
every moment, and what it has recently missed them by is added to the loss, to be made up at once.
"""

from typing import NamedTuple

import numpy as np

from streamsam.dsp.bands import LISTEN_RATE
from streamsam.dsp.draws import leaning
from streamsam.dsp.samples import Floats
from streamsam.engines.spectral.plan import Plan

MARGIN = 3.0  # logits by which a chosen class should lead
LEANING = 1.5  # how far, in logits, a neutral head leans to classes drawn from the seed
FLIP_MARGIN = 0.6  # logits taken from a flipped head's label
FLIP_MIRROR = 0.6  # the share of a flipped head's clean logits that is turned upside down
MOST_OFFSET = 6.0  # logits that a miss may add to the loss


class Effort(NamedTuple):
    hold_bonus: float  # logits added to a held head's label, or it would change at every near tie
    memory_s: float  # how long a miss is remembered
    catch_up: float  # logits added to the loss per logit missed
    softness: float  # gradients smaller than about this take less than a full step
    gains_keep: float  # per frame: gains that the gradient no longer asks for fade away


STEADY = Effort(hold_bonus=0.8, memory_s=1.5, catch_up=10.0, softness=0.02, gains_keep=0.85)
# A flip needs more. Full steps that are soon forgotten give it that at the least cost to the sound.
FLIPPING = Effort(hold_bonus=0.4, memory_s=3.0, catch_up=20.0, softness=0.005, gains_keep=0.5)


class Aim:
    def __init__(self, plan: Plan, seed: int) -> None:
        spans = plan.model.spans
        self.effort = FLIPPING if any(plan.goals.get(name) == "flip" for name in spans) else STEADY
        self._spans = list(spans.values())
        # Each logit is wanted at: fixed + follow × its clean value + bonus, if it is its head's label.
        self.weights, self._fixed, self._follow, self._bonus = np.zeros((4, plan.model.classes))
        self._wanted, self._missed = np.zeros((2, plan.model.classes))
        self._same_head = np.zeros((plan.model.classes, plan.model.classes))
        for name, span in spans.items():
            classes, goal = plan.model.heads[name], plan.goals.get(name)
            self.weights[span] = 1.0 if goal else plan.hold_weight
            self._same_head[span, span] = 1.0
            if not goal:
                self._follow[span], self._bonus[span] = 1.0, self.effort.hold_bonus
            elif goal == "flip":
                self._follow[span], self._bonus[span] = -FLIP_MIRROR, -FLIP_MARGIN
            elif goal == "as":
                self._fixed[span.start + classes.index(plan.classes[name])] = MARGIN
            elif goal == "neutral":
                self._fixed[span] = LEANING * leaning(seed, name, len(classes))
        self._head_sizes = self._same_head.sum(axis=1)

    def turn(
        self, masked: Floats, share: float, clean: Floats, belief: Floats, offset: Floats, target: Floats
    ) -> None:
        """Note the last `masked` frame's logits, and write the next step's `offset` and `target`.

        `share` is that frame's weight against the loudest ones; `belief` is the running mean of `clean`.
        """
        miss = masked - self._wanted
        miss -= self._same_head @ miss / self._head_sizes  # what a head's logits share does not count
        self._missed += share / (self.effort.memory_s * LISTEN_RATE) * (miss - self._missed)
        self._wanted = self._fixed + self._follow * clean
        for span in self._spans:
            label = span.start + belief[span].argmax()
            self._wanted[label] += self._bonus[label]
        odds = np.exp(self._wanted)
        target[:] = odds / (self._same_head @ odds)
        offset[:] = np.minimum(np.maximum(self.effort.catch_up * self._missed, -MOST_OFFSET), MOST_OFFSET)
