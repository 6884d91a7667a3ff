"""What the teacher hears in a whole clip: two layers of wav2vec 2.0, and two of Whisper's encoder."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import Wav2Vec2Model, logging

from streamsam.dsp.samples import Samples
from streamsam.training.precision import fastest_type
from streamsam.training.revoice.spectra import LEVEL, STEP
from streamsam.training.whisper import WhisperEncoder

WAV2VEC_LAYERS, WHISPER_LAYERS = (6, 9), (6, 4)


class OfflineEncoders:
    def __init__(self, wav2vec_folder: Path, whisper_file: Path, device: str) -> None:
        self._device, self._type = device, fastest_type(device)
        logging.set_verbosity_error()  # it would report that the weights also hold a recogniser's last layer
        logging.disable_progress_bar()
        self._wav2vec = Wav2Vec2Model.from_pretrained(wav2vec_folder, attn_implementation="eager").eval()
        self._wav2vec.encoder.layers = self._wav2vec.encoder.layers[: WAV2VEC_LAYERS[-1]]
        torch.nn.Module.to(self._wav2vec, device, self._type)
        self._whisper = WhisperEncoder(whisper_file, device)

    @torch.no_grad()
    def __call__(self, sound: Samples) -> Tensor:
        """Sound at 16 kHz -> (steps of 20 ms, HEARD)."""
        scaled = torch.from_numpy(sound / (sound.std() + 1e-6))[None].to(self._device)
        layers = self._wav2vec(
            F.pad(scaled, (120, 120)).to(self._type), output_hidden_states=True
        ).hidden_states
        whisper = self._whisper(LEVEL * scaled)
        parts = [*(layers[n] for n in WAV2VEC_LAYERS), *(whisper[n] for n in WHISPER_LAYERS)]
        return torch.cat([part[0, : len(sound) // STEP] for part in parts], 1).float()
