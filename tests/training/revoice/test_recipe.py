"""`streamsam train revoice` at toy size. Small random networks stand in for the pretrained ones."""

import csv
import shutil

import numpy as np
import pytest
import soundfile

torch = pytest.importorskip("torch", reason="needs the train extra")
transformers = pytest.importorskip("transformers", reason="needs the train extra")
for module in ("piper", "pyworld"):
    pytest.importorskip(module, reason="needs the train-voice extra")

from safetensors.torch import load_file, save_file

from streamsam import Masker
from streamsam.cli.main import main
from streamsam.runtime.model import BUNDLED
from streamsam.training.revoice import lessons, recipe, stage
from streamsam.training.revoice.data import material
from streamsam.training.revoice.networks.compact import Compact
from streamsam.training.revoice.networks.teacher_and_head import Head, Teacher
from tests.voices import sample

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("train revoice")]
TOY = ["--label-steps", "2", "--steps", "2", "--batch", "4", "--device", "cpu"]
ONCE = ["--copies", "1"]


class Reader:
    def speak(self, text, sample_rate, stretch):
        return sample(sample_rate)[: 2 * sample_rate]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    with (folder / "manifest.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "speaker", "split", "gender", "text"])
        for n in range(6):
            soundfile.write(folder / f"{n}.wav", sample(16000 + 400 * n)[: 32000 if n < 5 else 100], 16000)
            rows.writerow([f"{n}.wav", n, "train" if n else "valid", ("female", "male")[n % 2], "Some words"])

    sizes = {
        "num_hidden_layers": 9,
        "intermediate_size": 8,
        "conv_dim": [8] * 7,
        "num_conv_pos_embeddings": 2,
    }
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**sizes)).save_pretrained(folder / "wav2vec")
    config = transformers.WhisperConfig(
        d_model=512, encoder_layers=1, encoder_attention_heads=8, encoder_ffn_dim=8
    )
    encoder = transformers.models.whisper.modeling_whisper.WhisperEncoder(config)
    weights = {
        name.replace("layers.0.", f"layers.{n}."): x
        for name, x in encoder.state_dict().items()
        for n in range(6)
    }
    save_file({f"model.encoder.{name}": x.clone() for name, x in weights.items()}, folder / "whisper")
    files = {recipe.WAV2VEC: folder / "wav2vec" / "model.safetensors"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "pretrained", lambda name: files.get(name, folder / "whisper"))
        patch.setattr("streamsam.engines.respeak.stock_voice.load_voice", lambda _: Reader())
        patch.setattr(lessons, "FITTED_BATCHES", 1)
        patch.setattr(lessons, "FITTED_CROPS", 2)
        patch.setattr(stage, "SCORED_BATCHES", 1)
        patch.setattr(material, "MADE_UP_NOISES", 2)
        yield folder


def train(corpus, out, *flags):
    return main(["train", "revoice", str(corpus), "--out", str(out), *TOY, *flags])


def spoken(model):
    return Masker(model=model, seed=0).process(sample()[:16000])


@pytest.fixture
def unexported(monkeypatch):
    """Exporting takes seconds, and test_streaming.py covers it."""
    for name in ("head_step", "compact_step"):
        monkeypatch.setattr(f"streamsam.training.revoice.folder.{name}", lambda _: b"")


def test_it_makes_a_teacher_and_weights_that_mask(corpus, tmp_path, capsys):
    flags = ["--voice", "reader.onnx", "--teacher-steps", "3", "--tune-steps", "1", *ONCE]
    assert train(corpus, tmp_path, *flags) == 0
    printed = capsys.readouterr()
    assert "Leaving out 5.wav" in printed.err
    assert "critic" in printed.err
    assert "protection is unknown" in printed.out
    assert spoken(tmp_path).any()
    assert not np.array_equal(spoken(tmp_path), spoken(None))

    assert train(corpus, tmp_path, *flags, "--seed", "1") != 0
    assert "from other data or options" in capsys.readouterr().err


def test_a_stopped_run_ends_as_one_that_never_stopped(corpus, tmp_path, monkeypatch, unexported):
    flags, whole, stopped = ["--start", str(BUNDLED), "--own-labels", *ONCE], tmp_path / "a", tmp_path / "b"
    monkeypatch.setattr(stage, "SAVE_EVERY_S", 0)
    with monkeypatch.context() as patch:

        def stopping(self, step, rate_at=stage.Stage.rate_at):
            if self.shares and step == 1:
                raise KeyboardInterrupt
            return rate_at(self, step)

        patch.setattr(stage.Stage, "rate_at", stopping)
        assert train(corpus, stopped, *flags) != 0
    shutil.copytree(stopped, whole, ignore=shutil.ignore_patterns("stages"))
    made = {file: file.stat().st_mtime_ns for file in stopped.rglob("*.safetensors")}

    assert train(corpus, stopped, *flags) == train(corpus, whole, *flags) == 0
    assert made == {file: file.stat().st_mtime_ns for file in made}
    heads = [(folder / "revoice" / Head.FILE).read_bytes() for folder in (whole, stopped, BUNDLED)]
    assert heads[0] == heads[1] != heads[2]


def test_the_compact_network_learns_from_the_bundled_teacher(corpus, tmp_path, unexported):
    soundfile.write(tmp_path / "room.wav", 0.5 ** np.arange(4000.0), 16000)
    flags = ["--network", "compact", "--tune-steps", "0", "--label-steps", "0", "--rooms", str(tmp_path)]
    assert train(corpus, tmp_path / "out", "--start", str(BUNDLED), *flags) == 0
    network = Compact().load(tmp_path / "out" / "revoice")
    assert network.blocks[0].down.weight.any()  # it starts as zeros
    assert torch.equal(network.feature_mean, Teacher().load(BUNDLED / "revoice").feature_mean)


def test_a_head_of_version_1_is_trained_further(corpus, tmp_path, unexported):
    """As a run of that version left it, with one look-ahead."""
    weights = load_file(BUNDLED / "revoice" / Head.FILE)
    old = {name: x for name, x in weights.items() if not name.startswith(("outs", "guess", "lateness"))}
    old |= {"out.weight": torch.zeros(336, 384), "out.bias": torch.arange(336.0)}
    old |= {"content.weight": torch.zeros(256, 384), "content.bias": torch.zeros(256)}
    (work := tmp_path / "checkpoints" / "revoice").mkdir(parents=True)
    torch.save({"version": 1, "net": old}, work / "head-2-10000-12.pt")
    flags = ["--start", str(BUNDLED), "--own-labels", "--label-steps", "0", "--steps", "1", *ONCE]
    assert train(corpus, tmp_path, *flags) == 0
    assert Head().load(tmp_path / "revoice").outs[0].bias[:252].tolist() == pytest.approx(
        range(84, 336), abs=0.01
    )


def test_it_overwrites_no_weights_that_it_did_not_make(corpus, tmp_path, capsys):
    (tmp_path / "revoice").mkdir()
    shutil.copy(BUNDLED / "revoice" / "revoice.json", tmp_path / "revoice")
    assert train(corpus, tmp_path) != 0
    assert "already holds" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--epochs", "2"], "only for training a profiler"),
        (["--steps", "0"], "must be 1 or more"),
        (["--start", "nowhere"], "cannot use the weights"),
        (["--start", "x", "--pairs", "2"], "is for a new teacher"),
        (["--own-labels"], "the head of --start"),
        (["--rooms", "x"], "only for --network compact"),
        (["--network", "compact", "--copies", "1"], "only for --network mimi"),
        (["--backgrounds", "nowhere"], "holds no WAV"),
    ],
)
def test_wrong_flags_are_named(corpus, tmp_path, capsys, flags, message):
    assert train(corpus, tmp_path, *flags) != 0
    assert message in capsys.readouterr().err
