"""The judges' features that need torch: MFCC statistics, Resemblyzer's encoder and wav2vec2."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torchaudio import transforms

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import StreamSamError
from streamsam.training.precision import fastest_type

LEVEL = 10 ** (-30 / 20)  # RMS; no judge goes by how loud a clip is
PARTIAL_FRAMES = 160  # the length that Resemblyzer's encoder was trained on
WAV2VEC2_DEPTH = 6  # later layers know the words, and less of the speaker
WAV2VEC2_WINDOW = 10 * SPEECH_RATE
BATCH_SECONDS = {"cpu": 20, "cuda": 300}

_MEL = {"n_fft": 400, "hop_length": 160, "n_mels": 40, "norm": "slaney", "mel_scale": "slaney"}
_mel_power = transforms.MelSpectrogram(SPEECH_RATE, **_MEL)
_mfcc = transforms.MFCC(SPEECH_RATE, n_mfcc=20, melkwargs=_MEL)


def _levelled(samples: Samples) -> torch.Tensor:
    return torch.from_numpy(samples * np.float32(LEVEL / (samples.std() + 1e-7)))


def mfcc_statistics(samples: Samples) -> np.ndarray:
    """Shape (60,): the mean, the deviation and the steps' deviation, over the louder frames."""
    frames = _mfcc(_levelled(samples)).T.numpy()
    loud = frames[frames[:, 0] >= np.percentile(frames[:, 0], 30)]
    return np.concatenate([loud.mean(axis=0), loud.std(axis=0), np.diff(frames, axis=0).std(axis=0)])


class SpeakerEncoder(torch.nn.Module):
    """The network that Resemblyzer's weights belong to (Wan et al., 2018)."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(40, 256, num_layers=3, batch_first=True)
        self.linear = torch.nn.Linear(256, 256)

    def forward(self, mels: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self.linear(self.lstm(mels)[0][:, -1]).relu())


def speaker_embeddings(segments: Sequence[Samples], weights: Path, device: str) -> np.ndarray:
    """Shape (segments, 256), of unit length."""
    partials = []
    for segment in segments:
        mels = _mel_power(_levelled(segment)).T
        slack = max(0, len(mels) - PARTIAL_FRAMES)
        starts = np.linspace(0, slack, 1 + -(-slack // (3 * PARTIAL_FRAMES // 4))).astype(int)
        partials.append([mels[start : start + PARTIAL_FRAMES] for start in starts])
    encoded = _in_batches(_speaker_encoder(weights, device), partials, 100, device)
    means = np.stack([parts.mean(axis=0) for parts in encoded])
    return means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-9)


def wav2vec2_statistics(segments: Sequence[Samples], folder: Path, device: str) -> np.ndarray:
    """Shape (segments, layers, 2 × width): the mean and deviation over time, from layer 1 on."""
    model = _wav2vec2(folder, device)

    def moments(batch: torch.Tensor) -> torch.Tensor:
        centred = (batch - batch.mean(dim=1, keepdim=True)) / LEVEL
        states = model(centred.to(model.dtype), output_hidden_states=True).hidden_states
        layers = torch.stack(states[1:], dim=1).float()
        return torch.stack([layers.mean(dim=2), layers.square().mean(dim=2)], dim=1)

    windows = [_levelled(segment).tensor_split(-(-len(segment) // WAV2VEC2_WINDOW)) for segment in segments]
    pooled = np.stack([parts.mean(axis=0) for parts in _in_batches(moments, windows, SPEECH_RATE, device)])
    mean, square = pooled[:, 0], pooled[:, 1]
    return np.concatenate([mean, np.sqrt(np.maximum(square - mean**2, 0))], axis=2)


def _in_batches(
    network: Callable[[torch.Tensor], torch.Tensor],
    groups: Sequence[Sequence[torch.Tensor]],
    steps_per_second: int,
    device: str,
) -> list[np.ndarray]:
    """Each group's outputs. Only inputs of one length share a batch, since padding would change them."""
    inputs = [piece for group in groups for piece in group]
    by_length = defaultdict(list)
    for index, piece in enumerate(inputs):
        by_length[len(piece)].append(index)
    outputs: dict[int, np.ndarray] = {}
    with torch.inference_mode():
        for length, indices in by_length.items():
            size = BATCH_SECONDS[device] * steps_per_second // length
            for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
                out = network(torch.stack([inputs[index] for index in batch]).to(device))
                outputs.update(zip(batch, out.cpu().numpy(), strict=True))
    stacked = np.stack([outputs[index] for index in range(len(inputs))])
    return np.split(stacked, np.cumsum([len(group) for group in groups])[:-1])


@cache
def _speaker_encoder(weights: Path, device: str) -> SpeakerEncoder:
    encoder = SpeakerEncoder()
    try:
        state = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        encoder.load_state_dict({name: state[name] for name in encoder.state_dict()})
    except (pickle.UnpicklingError, RuntimeError, KeyError, EOFError) as error:
        raise StreamSamError(f"{weights} does not hold Resemblyzer's weights") from error
    return encoder.eval().to(device)


@cache
def _wav2vec2(folder: Path, device: str) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()  # it would list the layers that are left out
    transformers.logging.disable_progress_bar()
    try:
        loaded: Any = transformers.Wav2Vec2Model.from_pretrained(
            folder,
            num_hidden_layers=WAV2VEC2_DEPTH,
            dtype=torch.float32,
            local_files_only=True,
            use_safetensors=True,
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise StreamSamError(f"cannot load wav2vec2 from {folder}: {error}") from error
    model, report = loaded
    if missing := sorted(set(report["missing_keys"]) - {"masked_spec_embed"}):  # that one is for training
        raise StreamSamError(f"wav2vec2 in {folder} lacks weights, such as {missing[0]}")
    return model.eval().to(device, fastest_type(device))
