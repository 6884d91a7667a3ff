"""Rebuilds exported_models/voiceprint. It needs the `train` extra, and Resemblyzer for its weights alone:

pip install --no-deps resemblyzer==0.1.4
python scripts/build_voiceprint.py CORPUS
"""

import argparse
import shutil
from collections import defaultdict
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from tqdm import tqdm

from streamsam.corpora.corpus import read_corpus
from streamsam.dsp.samples import SPEECH_RATE, Floats
from streamsam.media.decode import read_mono
from streamsam.speech.voiceprint import BANDS, FOLDER, SIZE, unit, voiceprints, windows_of, without_pauses

SEGMENTATION = ("onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx")
SEGMENTATION_REVISION = "733a93b6473d019a773298e08cefa686894b1854"
LAYERS = 3
SPEECH_RANGE_S = (5, 20)  # a speaker with less is left out, and no more is heard
SHRINKAGE = 0.5  # of the mean variance, added to each, so that no rare direction is blown up


def export_encoder(weights: Path) -> onnx.ModelProto:
    """Mels (frames, windows, BANDS) to prints (windows, SIZE): three LSTM layers, a linear one and a ReLU."""
    state = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]

    def gates(name: str) -> Floats:
        entry, forget, cell, output = np.split(state[f"lstm.{name}"].numpy(), 4)
        return np.concatenate([entry, output, forget, cell])[None]  # in ONNX's order

    constants = {"axis0": np.array([0]), "axis1": np.array([1])}
    constants |= {name: state[f"linear.{name}"].numpy() for name in ("weight", "bias")}
    nodes, sequence = [], "mels"
    for n in range(LAYERS):
        biases = np.concatenate([gates(f"bias_ih_l{n}"), gates(f"bias_hh_l{n}")], axis=1)
        constants |= {f"W{n}": gates(f"weight_ih_l{n}"), f"R{n}": gates(f"weight_hh_l{n}"), f"B{n}": biases}
        inputs = [sequence, f"W{n}", f"R{n}", f"B{n}"]
        nodes.append(helper.make_node("LSTM", inputs, [f"all{n}", f"last{n}"], hidden_size=SIZE))
        if n < LAYERS - 1:
            nodes.append(helper.make_node("Squeeze", [f"all{n}", "axis1"], [sequence := f"sequence{n}"]))
    nodes += [
        helper.make_node("Squeeze", [f"last{LAYERS - 1}", "axis0"], ["last"]),
        helper.make_node("Gemm", ["last", "weight", "bias"], ["projected"], transB=1),
        helper.make_node("Relu", ["projected"], ["prints"]),
    ]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info("mels", TensorProto.FLOAT, ["frames", "windows", BANDS])],
        [helper.make_tensor_value_info("prints", TensorProto.FLOAT, ["windows", SIZE])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def speech_by_speaker(corpus: Path) -> list[Floats]:
    """Of LibriSpeech's readers in the train split alone: Common Voice's terms forbid identifying speakers."""
    paths = defaultdict(list)
    for clip in read_corpus(corpus):
        if clip.corpus == "librispeech" and clip.split == "train":
            paths[clip.speaker].append(clip.path)
    least, most = (seconds * SPEECH_RATE for seconds in SPEECH_RANGE_S)
    heard = [np.concatenate([without_pauses(read_mono(path)) for path in own[:3]]) for own in paths.values()]
    return [speech[:most] for speech in heard if len(speech) >= least]


def in_noise(speech: Floats, rng: np.random.Generator) -> Floats:
    """With noise of any colour from white to brown, 5 to 25 dB down."""
    slope = (np.fft.rfftfreq(2**19, 1 / SPEECH_RATE) + 50) ** -rng.uniform(0, 1)
    noise = np.fft.irfft(slope * np.fft.rfft(rng.standard_normal(2**19)))[: len(speech)]
    return speech + noise * speech.std() / noise.std() * 10 ** (-rng.uniform(5, 25) / 20)


def whitening(speakers: list[Floats]) -> Floats:
    """Within-class covariance normalisation: the inverse square root of how one speaker's prints vary."""
    deviations = np.concatenate([prints - prints.mean(axis=0) for prints in speakers])
    variances, axes = np.linalg.eigh(np.cov(deviations.T))
    return axes / np.sqrt(variances + SHRINKAGE * variances.mean()) @ axes.T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a manifest with corpus, split and speaker columns")
    corpus = parser.parse_args().corpus
    weights = Path(str(distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")))
    onnx.save(export_encoder(weights), FOLDER / "encoder.onnx")
    shutil.copyfile(
        hf_hub_download(*SEGMENTATION, revision=SEGMENTATION_REVISION), FOLDER / "segmentation.onnx"
    )
    rng, speeches = np.random.default_rng(0), speech_by_speaker(corpus)
    clean = [voiceprints(windows_of(speech)) for speech in tqdm(speeches, "clean")]
    noisy = [voiceprints(windows_of(in_noise(speech, rng), 1.6)) for speech in tqdm(speeches, "in noise")]
    speakers = [np.concatenate(both) for both in zip(clean, noisy, strict=True)]
    cohort = unit(np.stack([prints.mean(axis=0) for prints in clean]))
    # Sorted by value, so that a row's place does not say whose it is.
    np.save(FOLDER / "cohort.npy", cohort[cohort.sum(axis=1).argsort()].astype(np.float16))
    np.save(FOLDER / "whitening.npy", whitening(speakers).astype(np.float16))
    print(f"The cohort has {len(cohort)} speakers.")


if __name__ == "__main__":
    main()
