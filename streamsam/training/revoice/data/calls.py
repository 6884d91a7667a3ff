"""The head's tape: clips joined into calls, and Mimi's encoding of those, made once since it is slow."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from streamsam.corpora.clip import Clip
from streamsam.dsp.draws import generator
from streamsam.dsp.samples import Samples
from streamsam.engines.revoice.features import FEATURES, SAMPLE_RATE_HZ
from streamsam.engines.revoice.graphs import ENCODED
from streamsam.engines.revoice.weights import read_description
from streamsam.runtime.graph import open_session
from streamsam.runtime.rows import RowGraph
from streamsam.training.revoice.data.labels import CLIPS_PER_REEL, labelled
from streamsam.training.revoice.data.streams import NO_CLIP, make_stream
from streamsam.training.revoice.data.tape import Reel, Tape, make_reels
from streamsam.training.revoice.networks.teacher_and_head import Teacher
from streamsam.training.revoice.spectra import LEVEL, STEP
from streamsam.training.revoice.work import read_sound

CLIPS_PER_CALL = 6


class CallMaker:
    def __init__(self, step_file: Path, backgrounds: Sequence[Samples], seed: int) -> None:
        """The step is one with Mimi's encoder. It runs here as it does in a call, in 8 bits."""
        self._description, self._backgrounds, self._seed = read_description(step_file), backgrounds, seed
        step = onnx.load(step_file)
        step.graph.output.append(onnx.helper.make_tensor_value_info(ENCODED, onnx.TensorProto.FLOAT, None))
        self._graph = RowGraph(open_session(step_file, step.SerializeToString()))

    def tape(self, folder: Path, clips: Sequence[Clip], copies: int, device: str) -> Tape:
        """Its arrays: the `encoded` call, what the step `said`, the clean `sound`, its `clip` and `place`."""
        makers = {}
        for copy in range(copies):
            order = generator(self._seed, f"calls {copy}").permutation(len(clips))
            for first in range(0, len(clips), CLIPS_PER_CALL):
                name = f"{copy}-{first}"
                makers[name] = partial(self._reel, clips, order[first : first + CLIPS_PER_CALL], name)
        return Tape([[file] for file in make_reels(folder, makers)], device)

    def _reel(self, clips: Sequence[Clip], numbers: np.ndarray, name: str) -> Reel:
        sounds = [read_sound(clips[number].path, SAMPLE_RATE_HZ) for number in numbers]
        stream = make_stream(sounds, generator(self._seed, f"calls {name}"), self._backgrounds)
        said, encoded = self._hear(stream.heard)
        said = said[np.arange(len(said)).clip(max=len(said) - 1 - (late := self._look_ahead)) + late]
        return {
            "encoded": torch.from_numpy(encoded).reshape(len(stream.clips), -1).half(),
            "said": torch.from_numpy(said).reshape(-1, 2, FEATURES).half(),
            "sound": torch.from_numpy(LEVEL * stream.clean).reshape(-1, STEP).half(),
            "clip": torch.from_numpy(np.append(numbers, NO_CLIP)[stream.clips]),
            "place": torch.from_numpy(stream.places).float(),
        }

    @property
    def _look_ahead(self) -> int:
        return self._description.look_aheads["normal"]

    def _hear(self, sound: Samples) -> list[np.ndarray]:
        self._graph.clear([0])
        size, zero = self._description.most_hops * self._description.hop, np.zeros(1, np.int64)
        runs = [
            self._graph.run({"sound": part[None], "rows": zero, "lateness": zero}, "features", ENCODED)
            for part in np.split(sound, range(size, len(sound), size))
        ]
        return [np.concatenate(parts, 1)[0] for parts in zip(*runs, strict=True)]


def own_labels(teacher: Teacher, reel: Reel) -> Reel:
    """What the step said itself. It teaches nothing new, but holds the voice while the listeners do."""
    return labelled(teacher, reel["clip"], lambda steps: teacher.as_output(reel["said"][steps].flatten(0, 1)))


def copied_labels(teacher: Teacher, clean: Tape, reel: Reel) -> Reel:
    """The labels of the clean tape, at the pace of the call."""

    def output(steps: Tensor) -> Tensor:
        clip, places = int(reel["clip"][steps[0]]), 2 * reel["place"][steps]
        frames = clean.of_clip(clip // CLIPS_PER_REEL, clip, "labels").flatten(0, 1).to(places)
        places = torch.stack([places, places + 1], 1).flatten().clamp(max=len(frames) - 1.001)
        return torch.lerp(frames[places.long()], frames[places.long() + 1], (places % 1)[:, None])

    return labelled(teacher, reel["clip"], output)
