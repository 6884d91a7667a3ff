"""What the filter trains on: crops, some in a shifted voice, and random requests of what to hide."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from streamsam.dsp.draws import VOICE_CODE
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.dsp.stft import BINS, WINDOW
from streamsam.engines.spectral.disguise import wanted_gender
from streamsam.engines.spectral.shift import Shift
from streamsam.engines.spectral.stream import Stream
from streamsam.engines.spectral.target_voice import TargetVoice, draw_voice
from streamsam.speech.analysis import Analysis
from streamsam.speech.speaker import Speaker, calibrate
from streamsam.training.augment import augment
from streamsam.training.bank import CROP, Bank, prepare
from streamsam.training.teachers import Teachers

# (gender, pseudo) of the crops' shifts, in turn; None is no shift
KINDS = [None] * 9 + [(None, False)] * 5 + [(None, True)] * 5 + [("female", False), ("male", False)]
HEARD = slice(77, CROP - WINDOW)  # a listener's frames do not line up with the engine's
CHUNK = 32


def voice_of(number: int) -> TargetVoice | None:
    kind = KINDS[number % len(KINDS)]
    return draw_voice(np.random.default_rng(number), gender=kind[0], pseudo=kind[1]) if kind else None


def shifted(average_db: Floats, sound: Floats, number: int) -> Floats:
    """A crop in its drawn voice. One in four starts without a calibration."""
    if (voice := voice_of(number)) is None:
        return sound
    speaker = Speaker(calibrate([sound], SPEECH_RATE) if number % 4 else None)
    shift, power = Shift(average_db), np.zeros(BINS)

    def mask(frame: Analysis) -> Floats:
        speaker.hear(frame)
        shift.process(power, frame, speaker.habits, voice)
        return power

    stream = Stream(SPEECH_RATE)
    return stream.process(np.pad(sound, (0, stream.latency_samples)), mask, keep_phase=False)[-len(sound) :]


class Crops(NamedTuple):
    """Fixed crops, so that the teachers hear the clean side only once."""

    picks: Tensor  # their clips
    sound: Tensor  # what the filter gets: shifted or not
    pooled: Tensor  # what the teachers heard before the shift
    words: Tensor


def make_crops(bank: Bank, teachers: Teachers, count: int) -> Crops:
    parts = []
    for _ in tqdm(range(0, count, CHUNK), "listening", disable=None):
        picks, sound = bank.draw(CHUNK, coded_share=0.15)
        sound = augment(sound, 0.25)
        pooled, words = teachers.listen(sound[:, HEARD])
        parts.append((picks, sound, pooled, words.half()))
    return Crops(*map(torch.cat, zip(*parts, strict=True)))


def in_drawn_voices(crops: Crops, average_db: Floats, jobs: int) -> Crops:
    voices = prepare(partial(shifted, average_db), list(crops.sound.cpu().numpy()), jobs, "shifting")
    return crops._replace(sound=torch.from_numpy(np.stack(voices)).to(crops.sound.device))


class Request(NamedTuple):
    wanted: dict[str, Tensor]  # head -> (batch, classes), zeros where it is held
    voice: Tensor  # (batch, VOICE_CODE), zeros unless identity is hidden
    strength: Tensor  # (batch,), from 0 to 1

    def code(self) -> Tensor:
        return torch.cat([*self.wanted.values(), self.voice, self.strength[:, None]], dim=1)


class Requests:
    def __init__(self, bank: Bank, count: int) -> None:
        self._bank = bank
        genders = [wanted_gender(voice) if voice else np.zeros(2) for voice in map(voice_of, range(count))]
        self._genders = torch.tensor(np.array(genders), device=bank.device).float()
        pseudo = [bool(kind and kind[1]) for kind in KINDS]
        self._pseudo = torch.tensor(np.resize(pseudo, count), device=bank.device)

    def draw(self, picks: Tensor) -> Request:
        """For these crops. No part depends on the true class, since its direction would give that away."""

        def chance(*shape: int) -> Tensor:
            return torch.rand(len(picks), *shape, device=picks.device)

        heads = self._bank.heads
        others = [name for name in heads if name != "gender"]
        shifted = self._genders[picks].any(1)
        odds = chance(len(others)) * torch.tensor(
            [1.6 if n == "age" else 1 for n in others], device=picks.device
        )
        hidden = (chance(len(others)) < 0.12) | (shifted & (chance() < 0.2))[:, None]
        hidden |= ~shifted[:, None] & (odds == odds.amax(1, keepdim=True))
        wanted = {"gender": self._genders[picks]}
        for column, name in enumerate(others):
            wanted[name] = (
                F.one_hot(chance(len(heads[name])).argmax(1), len(heads[name])) * hidden[:, [column]].float()
            )
        voice = F.normalize(torch.randn(len(picks), VOICE_CODE, device=picks.device))
        voice *= self._pseudo[picks, None]
        return Request({name: wanted[name] for name in heads}, voice, chance())
