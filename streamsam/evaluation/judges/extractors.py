"""Everything that turns a stretch of sound into numbers or words. Each imports its libraries on first use."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import SettingsError, StreamSamError, require_extra
from streamsam.evaluation.judges import models
from streamsam.evaluation.material.cache import digest, file_digest, source_digest
from streamsam.evaluation.options import Options
from streamsam.runtime.model import load_model
from streamsam.runtime.sample import read_sample
from streamsam.speech.profiler import Profiler


@dataclass(frozen=True)
class Extractor:
    name: str
    identity: str  # a digest of its code and weights
    path: Path | None = None
    device: str = "cpu"
    language: str = "en"  # for Whisper

    def hear(self, segments: Sequence[Samples], originals: Sequence[Samples]) -> np.ndarray:
        """One row per segment. `originals` are the same stretches before any treatment or channel."""
        if self.name == "fidelity":
            from streamsam.evaluation.judges.pesq_stoi import pesq_and_stoi

            return np.array([pesq_and_stoi(*pair) for pair in zip(originals, segments, strict=True)])
        if self.name in ("ecapa", "durations"):
            from streamsam.evaluation.judges.trained.training import embeddings

            return embeddings(segments, self.name, self._weights, self.device)
        if self.name in ("resemblyzer", "unshifted", "wav2vec2"):
            return self._hear_in_batches(segments)
        return np.stack([self._hear_one(segment) for segment in segments])

    def _hear_in_batches(self, segments: Sequence[Samples]) -> np.ndarray:
        from streamsam.evaluation.judges import encoders, unshift

        encode = {
            "resemblyzer": encoders.speaker_embeddings,
            "unshifted": unshift.candidate_embeddings,
            "wav2vec2": encoders.wav2vec2_statistics,
        }
        return encode[self.name](segments, self._weights, self.device)

    def _hear_one(self, segment: Samples) -> np.ndarray:
        if self.name == "pitch":
            from streamsam.evaluation.judges.pitch import log_median_pitch

            return log_median_pitch(segment)
        if self.name == "prosody":
            from streamsam.evaluation.judges.prosody import prosody_features

            return prosody_features(segment)
        if self.name == "spectrogram":
            from streamsam.evaluation.judges.trained.spectrogram import padded_spectrogram

            return padded_spectrogram(segment)
        if self.name == "mfcc":
            from streamsam.evaluation.judges.encoders import mfcc_statistics

            return mfcc_statistics(segment)
        if self.name == "whisper":
            from streamsam.evaluation.judges.recogniser import transcribe

            return np.array(transcribe(segment, self._weights, self.language))
        if self.name == "dnsmos":
            from streamsam.evaluation.judges.dnsmos import opinion_score

            return np.array(opinion_score(segment, self._weights))
        if self.name == "verifier":
            from streamsam.evaluation.judges.onnx_verifier import embedding

            return embedding(segment, self._weights)
        return _profile(segment, self.path)

    @property
    def _weights(self) -> Path:
        assert self.path is not None
        return self.path


def feature_extractor(name: str, options: Options) -> Extractor:
    """One of those that the judges listen through."""
    if name in ("pitch", "prosody"):
        return Extractor(name, source_digest("evaluation/judges/pitch.py", f"evaluation/judges/{name}.py"))
    if name == "verifier":
        from streamsam.evaluation.judges.onnx_verifier import embedding

        assert options.verifier is not None
        identity = digest(
            source_digest("evaluation/judges/onnx_verifier.py"), file_digest(Path(options.verifier))
        )
        embedding(
            read_sample()[:SPEECH_RATE], Path(options.verifier)
        )  # refuse a wrong file before the long part
        return Extractor(name, identity, Path(options.verifier))
    require_extra("evaluate", "torch", "torchaudio")
    source = source_digest("evaluation/judges/encoders.py")
    if name == "mfcc":
        return Extractor(name, source)
    if options.judge_device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise StreamSamError("the judges were asked to run on CUDA, but torch finds no GPU")
    if name == "wav2vec2":
        require_extra("evaluate", "transformers")
        folder = models.wav2vec2_folder(options)
        identity = digest(source, file_digest(folder / "model.safetensors"))
        return Extractor(name, identity, folder, options.judge_device)
    if name == "unshifted":
        source += source_digest("evaluation/judges/unshift.py", "evaluation/judges/pitch.py")
    weights = models.resemblyzer_weights(options)
    return Extractor(name, digest(source, file_digest(weights)), weights, options.judge_device)


def profiler_extractor(model: str | None) -> Extractor:
    path = None if model is None else Path(model)
    reading = _profile(read_sample()[: 2 * SPEECH_RATE], path).round(3)  # changes with the code that runs it
    return Extractor("profiler", digest(load_model(model).digest, reading), path)


def fidelity_extractor() -> Extractor:
    require_extra("evaluate", "pystoi")
    libraries = [version(name) for name in ("pesq", "pystoi") if find_spec(name)]
    return Extractor("fidelity", digest(source_digest("evaluation/judges/pesq_stoi.py"), libraries))


def dnsmos_extractor() -> Extractor | None:
    """None without the `speechmos` package."""
    if (weights := models.dnsmos_weights()) is None:
        return None
    require_extra("evaluate", "torch", "torchaudio")
    return Extractor(
        "dnsmos", digest(source_digest("evaluation/judges/dnsmos.py"), file_digest(weights)), weights
    )


def whisper_extractor(options: Options) -> Extractor:
    require_extra("evaluate", "faster_whisper", "jiwer", "transformers")
    if options.language != "en":
        from transformers.models.whisper.tokenization_whisper import LANGUAGES

        if options.language not in LANGUAGES:
            known = ", ".join(sorted(LANGUAGES))
            raise SettingsError(f"unknown language {options.language!r}; choose from {known}")
    folder = models.whisper_folder(options)
    code = source_digest("evaluation/judges/recogniser.py"), version("faster-whisper")
    identity = digest(code, file_digest(folder / "model.bin"), options.language)
    return Extractor("whisper", identity, folder, language=options.language)


def _profile(segment: Samples, model: Path | None) -> np.ndarray:
    """The probabilities of all heads' classes in a row; NaN where the profiler heard nothing."""
    reader = Profiler(model)
    reading = reader.read([segment], SPEECH_RATE)
    classes = [(head, name) for head, names in reader.heads.items() for name in names]
    return np.array([reading[head][name] if reading else np.nan for head, name in classes])
