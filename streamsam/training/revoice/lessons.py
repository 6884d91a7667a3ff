"""Gives each kind of network its crops, and sets its output beside the truth."""

from dataclasses import dataclass

import torch
from torch import Tensor

from streamsam.training.features import power_of
from streamsam.training.precision import mixed_precision
from streamsam.training.revoice.content import CROP_STEPS, Content, listen
from streamsam.training.revoice.data.labels import HEARD_SCALE, silence
from streamsam.training.revoice.data.spoiling import Spoiler
from streamsam.training.revoice.data.tape import Reel, Tape
from streamsam.training.revoice.losses import Answer
from streamsam.training.revoice.networks.compact import Compact
from streamsam.training.revoice.networks.teacher_and_head import Head, Student, Teacher
from streamsam.training.revoice.spectra import FRAME, STEP, Draws, spectra, speech_share
from streamsam.training.whisper import WhisperEncoder

CROP_FRAMES = 2 * CROP_STEPS
SETTLING_STEPS = 4  # before a crop, since a network that has heard nothing cannot be judged
LATE_STEPS = 4  # after it, for the longest look-ahead
LOW_LATENCY_SHARE = 0.3  # of the crops
HOPS = (FRAME, FRAME, *range(140, 181, 5))  # another hop is another pace
FITTED_BATCHES, FITTED_CROPS = 24, 8  # for the content


def fit_content(whisper: WhisperEncoder, teacher: Teacher, tape: Tape) -> Content:
    def example() -> tuple[Tensor, Tensor, Tensor]:
        sound, labels = tape.crops(FITTED_CROPS, CROP_STEPS, "sound", "labels")
        features = teacher.features(labels.flatten(1, 2))
        return _powers(sound), features, speech_share(features[:, ::2])

    return Content.fit(whisper, (example() for _ in range(FITTED_BATCHES)))


@dataclass(frozen=True)
class Lessons:
    teacher: Teacher
    whisper: WhisperEncoder
    content: Content
    voiceprints: Tensor  # of each clip

    def for_teacher(self, tape: Tape, count: int) -> Answer:
        heard, sound, labels, clips = tape.crops(count, CROP_STEPS, "heard", "sound", "labels", "clip")
        with mixed_precision(tape.device):
            output = self.teacher(heard / HEARD_SCALE)
        labels = labels.flatten(1, 2).float()
        speech = self._speech(labels)
        return Answer(output, labels, speech, self._said(_powers(sound), speech), self.voiceprints[clips])

    def for_head(self, head: Head, tape: Tape, count: int) -> Answer:
        """The tape has the `content_track`."""
        steps = SETTLING_STEPS + CROP_STEPS + LATE_STEPS
        encoded, *truths = tape.crops(count, steps, "encoded", "labels", "content", "clip")
        labels, content, clips = (truth[:, SETTLING_STEPS:-LATE_STEPS] for truth in truths)
        output, guess = _aligned(head, encoded.reshape(count, steps // 2, -1).float(), SETTLING_STEPS)
        labels = labels.flatten(1, 2).float()
        return Answer(output, labels, self._speech(labels), content.float(), self.voiceprints[clips], guess)

    def content_track(self, reel: Reel) -> Reel:
        """What is said at each step, for a tape that is gone through many times."""
        steps = len(reel["sound"])
        places = torch.arange(-(-steps // CROP_STEPS) * CROP_STEPS).reshape(-1, CROP_STEPS) % steps
        speech = self._speech(reel["labels"][places].flatten(1, 2))
        return {"content": self._said(_powers(reel["sound"][places]), speech).flatten(0, 1)[:steps].half()}

    def for_compact(self, network: Compact, spoil: Spoiler, tape: Tape, count: int) -> Answer:
        frames, hop = 2 * (CROP_STEPS + LATE_STEPS), HOPS[int(torch.randint(len(HOPS), ()))]
        sound, labels, clips = tape.crops(count, frames * max(HOPS) // STEP + 2, "sound", "labels", "clip")
        sound, labels, draw = sound.flatten(1).float(), labels.flatten(1, 2).float(), Draws(sound)
        times = torch.arange(frames, device=sound.device)
        places = (times[:CROP_FRAMES] * hop + hop - FRAME).clamp(min=0) / FRAME
        labels = torch.lerp(labels[:, places.long()], labels[:, places.long() + 1], (places % 1)[:, None])

        start, length = frames * draw.uniform(-0.3, 0.9), frames * draw.uniform(0.05, 0.7)
        in_gap = (times[:, None] > start) & (times[:, None] < start + length)
        absent = (draw.chance(0.2) & in_gap) | draw.chance(0.04)  # so that noise alone gives silence
        output, guess = _aligned(network, spoil(sound, hop, (~absent).float()), 0)
        labels = torch.where(absent[:, :CROP_FRAMES], silence(self.teacher), labels)
        speech = self._speech(labels)
        clean = (power_of(spectra(sound, hop))[:, :frames] * ~absent)[:, :CROP_FRAMES]
        voiceprints = self.voiceprints[clips[:, (places[::2] / 2).long()]]
        return Answer(output, labels, speech, self._said(clean, speech), voiceprints, guess)

    def _speech(self, labels: Tensor) -> Tensor:
        return speech_share(self.teacher.features(labels[:, ::2]))

    @torch.no_grad()
    def _said(self, powers: Tensor, speech: Tensor) -> Tensor:
        return self.content(listen(self.whisper, powers), speech)


def _powers(steps: Tensor) -> Tensor:
    return power_of(spectra(steps.flatten(1).float()))


def _aligned(student: Student, inputs: Tensor, first_step: int) -> tuple[Tensor, Tensor]:
    """Its output and its guess for a crop, each with a random look-ahead that is then taken out."""
    lateness = (torch.rand(len(inputs)) < LOW_LATENCY_SHARE).long()
    with mixed_precision(inputs.device.type):
        output, guess = student(inputs, lateness.to(inputs.device))
    starts = 2 * first_step + torch.tensor(list(student.LOOK_AHEADS.values()))[lateness, None]
    crops = torch.arange(len(inputs))[:, None]
    return output[crops, starts + torch.arange(CROP_FRAMES)], guess[
        crops, starts // 2 + torch.arange(CROP_STEPS)
    ]
