"""Whom the strong preset should sound like: the shift's voice and the filter's code."""

from dataclasses import replace

import numpy as np

from streamsam.dsp import draws
from streamsam.dsp.samples import Floats
from streamsam.engines.preset import IDENTITY
from streamsam.engines.spectral.clearance import Clearance
from streamsam.engines.spectral.plan import Plan
from streamsam.engines.spectral.target_voice import NEUTRAL_HZ, TargetVoice, draw_voice, middle_hz, stray
from streamsam.runtime.model import head_spans

# The filter's. It is shared out among the hidden attributes, since each of them, and the shift, costs words.
STRENGTH, STRENGTH_AFTER_SHIFT = 1.0, 0.6
FLIP_LEAD = 0.5  # logits by which another class must lead before a flip changes sides


def code_size(heads: dict[str, tuple[str, ...]]) -> int:
    """The code is: each head's wanted probabilities (zeros to hold it), the voice code, and the strength."""
    return sum(map(len, heads.values())) + draws.VOICE_CODE + 1


def wanted_gender(voice: TargetVoice) -> Floats:
    """The probabilities of female and male that suit `voice`."""
    female = 1 / (1 + np.exp(-2.5 * voice.register))
    return np.array([female, 1 - female])


def drawn_voice(plan: Plan, seed: int, gender: str | None) -> TargetVoice:
    return draw_voice(draws.generator(seed, "voice"), gender=gender, pseudo=IDENTITY in plan.reshaped)


class Disguise:
    def __init__(self, plan: Plan, seed: int, clearance: Clearance) -> None:
        self._plan, self._seed, self._clearance = plan, seed, clearance
        self._heads = plan.bundled.heads
        self._spans = head_spans(self._heads)
        self._flips = [name for name in plan.reshaped if plan.goals[name] == "flip" and name != IDENTITY]
        self._labels: dict[str, int] = {}
        self.code = np.zeros(code_size(self._heads), np.float32)
        self.code[-1] = (STRENGTH_AFTER_SHIFT if plan.shifts else STRENGTH) / max(1, len(plan.reshaped))
        if IDENTITY in plan.reshaped:
            self.code[-1 - draws.VOICE_CODE : -1] = draws.voice_code(draws.generator(seed, "voice code"))
        self._choose_voice(plan.classes.get("gender") if "gender" in plan.reshaped else None)
        for name in set(plan.reshaped) - {IDENTITY, "gender"}:
            classes = self._heads[name]
            if name in plan.classes:
                self._ask(name, classes.index(plan.classes[name]))
            else:
                self._ask(name, int(draws.leaning(seed, name, len(classes)).argmax()))

    def _ask(self, name: str, index: int) -> None:
        self.code[self._spans[name]] = np.arange(len(self._heads[name])) == index

    def _choose_voice(self, gender: str | None) -> None:
        pseudo = IDENTITY in self._plan.reshaped
        self.voice = drawn_voice(self._plan, self._seed, gender)
        self._drawn_among = self.voice.pitch_hz, middle_hz(gender), stray(gender, pseudo)[0]
        if self._plan.shifts:
            self.code[self._spans["gender"]] = wanted_gender(self.voice)

    def follow(self, belief: Floats, pitch_hz: float) -> None:
        """Keep the voice apart from the speaker's, whose usual pitch is `pitch_hz`, or 0 if unknown."""
        self._flip(belief, pitch_hz)
        if pitch_hz and IDENTITY in self._plan.reshaped:
            drawn_hz, *spread = self._drawn_among
            self.voice = replace(self.voice, pitch_hz=self._clearance.pitch_hz(drawn_hz, pitch_hz, *spread))

    def _flip(self, belief: Floats, pitch_hz: float) -> None:
        """Under `flip`, turn away from what the clean voice seems to be."""
        for name in self._flips:
            if name == "gender":
                if not pitch_hz:
                    continue
                logits = 5 * np.log(pitch_hz / NEUTRAL_HZ) * np.array([1.0, -1.0])
            else:
                logits = belief[self._plan.model.spans[name]]
            label = int(logits.argmax())
            if name in self._labels and logits[label] < logits[self._labels[name]] + FLIP_LEAD:
                continue
            self._labels[name] = label
            if name == "gender":
                self._choose_voice(self._heads[name][1 - label])
            else:
                self._ask(name, int(logits.argmin()))
