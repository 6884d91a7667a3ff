"""The tape of clean speech, and labels: the stock voice's features for it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.revoice.features import ENVELOPE, FEATURES, LOG_PITCH, SILENCE, VOICING
from streamsam.training.precision import mixed_precision
from streamsam.training.revoice.data.streams import NO_CLIP
from streamsam.training.revoice.data.tape import Reel, Tape, make_reels
from streamsam.training.revoice.networks.teacher_and_head import Teacher
from streamsam.training.revoice.spectra import LEVEL, STEP, speech_share
from streamsam.training.revoice.work import read_sound

CLIPS_PER_REEL = 24
HEARD_SCALE = 20  # what the teacher hears is stored in 8 bits, in these parts of a deviation


def clean_tape(
    folder: Path, clips: Sequence[Clip], hear: Callable[[Samples], Tensor], teacher: Teacher, device: str
) -> Tape:
    """Its arrays: the `sound`, what the teacher has `heard` in it, and the number of each step's `clip`."""

    def reel(first: int) -> Reel:
        sounds = [read_sound(clip.path, SPEECH_RATE) for clip in clips[first : first + CLIPS_PER_REEL]]
        heard = HEARD_SCALE * teacher.standardised(torch.cat([hear(sound) for sound in sounds]))
        steps = [torch.from_numpy(LEVEL * sound / sound.std()).reshape(-1, STEP) for sound in sounds]
        return {
            "sound": torch.cat(steps).half(),
            "heard": heard.round().clamp(-127, 127).char(),
            "clip": first + torch.repeat_interleave(torch.tensor([len(own) for own in steps])),
        }

    makers = {str(first): partial(reel, first) for first in range(0, len(clips), CLIPS_PER_REEL)}
    return Tape([[file] for file in make_reels(folder, makers)], device)


def teachers_labels(teacher: Teacher, reel: Reel) -> Reel:
    def output(steps: Tensor) -> Tensor:
        with mixed_precision(steps.device.type):
            return teacher.eval()(reel["heard"][steps][None] / HEARD_SCALE)[0]

    return labelled(teacher, reel["clip"], output)


def labelled(teacher: Teacher, clips: Tensor, output: Callable[[Tensor], Tensor]) -> Reel:
    """`labels`, (steps, 2, FEATURES), from the `output` for each clip's steps. Between clips is silence."""
    labels = silence(teacher).repeat(len(clips), 2, 1)
    for steps in steps_of_each(clips):
        labels[steps] = _without_offset(teacher, output(steps)).reshape(-1, 2, FEATURES)
    return {"labels": labels.half()}


def silence(teacher: Teacher) -> Tensor:
    return teacher.as_output(torch.from_numpy(SILENCE).to(teacher.usual))


def steps_of_each(clips: Tensor) -> Iterator[Tensor]:
    return ((clips == number).nonzero()[:, 0] for number in clips.unique() if number != NO_CLIP)


def _without_offset(teacher: Teacher, output: Tensor) -> Tensor:
    """A clip's mean timbre and pitch tell of its speaker. A short clip is moved less."""
    features = teacher.features(output)
    voiced = features[:, VOICING, None].clamp(0, 1)
    offset = ((output - teacher.usual) * voiced).sum(0) / (voiced.sum() + 100)
    output[:, ENVELOPE] -= speech_share(features)[:, None] * offset[ENVELOPE]
    output[:, LOG_PITCH] -= offset[LOG_PITCH]
    return output
