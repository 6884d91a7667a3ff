"""The VoicePrivacy protocol on a Kaldi folder, with a verifier of the user's own."""

import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from streamsam.cli.main import main
from streamsam.corpora.corpus import read_corpus

FLAGS = ["--measures", "identity", "--judges", "pitch", "--out", "report"]


@pytest.fixture
def kaldi(corpus, cache, tmp_path, monkeypatch):
    """The test speakers enrol one clip, and their other clip is tried against all of their gender."""
    monkeypatch.setenv("STREAMSAM_CACHE", str(cache))
    monkeypatch.chdir(tmp_path)
    clips = {f"u{clip.path.stem}": clip for clip in read_corpus(corpus)}
    genders = {clip.speaker: clip.labels["gender"] for clip in clips.values()}
    tried = sorted({clip.speaker for clip in clips.values() if clip.split == "test"})
    lists = {
        "wav.scp": [f"{name} {clip.path}" for name, clip in clips.items()],
        "utt2spk": [f"{name} {clip.speaker}" for name, clip in clips.items()],
        "spk2gender": [f"{speaker} {gender[0]}" for speaker, gender in genders.items()],
        "enrolls": [f"u{speaker}-0" for speaker in tried],
        "trials": [
            f"{a} u{b}-1 {'target' if a == b else 'nontarget'}"
            for a in tried
            for b in tried
            if genders[a] == genders[b]
        ],
    }
    (tmp_path / "masked" / "wav").mkdir(parents=True)
    for name, clip in clips.items():
        shutil.copy(clip.path, tmp_path / "masked" / "wav" / f"{name}.wav")
    (folder := tmp_path / "data").mkdir()
    for name, lines in lists.items():
        (folder / name).write_text("\r\n".join(lines) + "\r\n\r\n")
    return folder


def save_verifier(file, *, pooled=True):
    """The log power of a long-term spectrum, or of each frame's."""
    onnx = pytest.importorskip("onnx")
    waves = np.cos(np.outer(np.linspace(80, 400, 64) * 2 * np.pi / 16000, np.arange(800))) * np.hanning(800)
    graph = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 12]>
        verifier (float[1, N] sound) => (float[1, 64, M] embedding) {{
            one = Unsqueeze<axes=[1]>(sound)
            bands = Conv<strides=[37]>(one, waves)
            embedding = {"ReduceL2<axes=[2]>" if pooled else "Abs"}(bands)
        }}""")
    graph.graph.initializer.append(onnx.numpy_helper.from_array(waves[:, None].astype("f"), "waves"))
    onnx.save(graph, file)
    return str(file)


@pytest.mark.slow
def test_the_report_has_each_gender_and_attacker_and_every_score(kaldi, tmp_path, capsys):
    verifier = save_verifier(tmp_path / "own.onnx")
    assert main(["evaluate", str(kaldi), "--masked", "masked", "--verifier", verifier, *FLAGS]) == 0
    assert "semi-informed" in capsys.readouterr().out
    women, men = json.loads((tmp_path / "report" / "result.json").read_text())["trials"]
    assert [(row["gender"], row["target_trials"], row["impostor_trials"]) for row in (women, men)] == [
        ("female", 6, 30),
        ("male", 6, 30),
    ]
    assert men["clean"] == men["unaware"] == men["masked_enrolment"]
    assert max(men["clean"]["eer"], men["retrained"]["eer"]) < 0.25
    lines = [line.split() for line in (tmp_path / "report" / "trial-scores.txt").read_text().splitlines()[1:]]
    assert len(lines) == 4 * 72
    own = [line for line in lines if line[5] == "ignorant" and int(line[0]) % 2 == 0]
    truth, scores = [x[2] == "target" for x in own], [float(x[6]) for x in own]
    alarms, hits, _ = roc_curve(truth, scores, drop_intermediate=False)
    crossing = np.abs(1 - hits - alarms).argmin()
    assert men["unaware"]["eer"] == pytest.approx((1 - hits + alarms)[crossing] / 2, abs=0.02)


@pytest.fixture
def challenge(kaldi, tmp_path):
    """The same speakers in the challenge's folders, whose paths start from the folder above `data`."""
    lists = {file.name: list(filter(None, file.read_text().splitlines())) for file in kaldi.iterdir()}
    tried = {line.split()[1] for line in lists["trials"]}
    parts = {
        "libri_dev_enrolls": set(lists["enrolls"]),
        "libri_dev_trials_f": {name for name in tried if int(name[1:-2]) % 2},
        "libri_dev_trials_m": {name for name in tried if not int(name[1:-2]) % 2},
    }
    parts["train"] = {line.split()[0] for line in lists["utt2spk"]}.difference(*parts.values())
    for part, names in parts.items():
        (kaldi / part).mkdir()
        (kaldi / f"{part}_anon" / "wav").mkdir(parents=True)
        own = {
            "wav.scp": [f"{name} masked/wav/{name}.wav" for name in sorted(names)],
            "utt2spk": [line for line in lists["utt2spk"] if line.split()[0] in names],
            "spk2gender": lists["spk2gender"],
            "trials": [line for line in lists["trials"] if line.split()[1] in names],
        }
        for name, lines in own.items():
            if lines:
                (kaldi / part / name).write_text("\n".join(lines))
        for name in names:
            shutil.copy(tmp_path / "masked" / "wav" / f"{name}.wav", kaldi / f"{part}_anon" / "wav")
    return kaldi


@pytest.mark.slow
@pytest.mark.parametrize("name", ["libri_dev", "libri_dev_enrolls", "libri_dev_trials_m/"])
def test_the_challenges_three_folders_give_the_figures_of_one(challenge, tmp_path, name):
    def trials(*arguments):
        assert main(["evaluate", *arguments, *FLAGS, "--judges", "mfcc"]) == 0
        return json.loads((tmp_path / "report" / "result.json").read_text())["trials"]

    one = trials("data", "--masked", "masked")
    three = trials(f"data/{name}", "--masked", "data/libri_dev_enrolls_anon", "--fit-on", "data/train")
    assert [(row["gender"], row["target_trials"], row["clean"]) for row in three] == [
        (row["gender"], 6, row["clean"]) for row in one
    ]
    assert len(three) == 2 and all(row["retrained"] for row in three)


def test_a_data_set_without_its_enrolments_is_refused(challenge, capsys):
    shutil.rmtree(challenge / "libri_dev_enrolls")
    assert main(["evaluate", "data/libri_dev", *FLAGS]) == 1
    assert "needs libri_dev_enrolls" in capsys.readouterr().err


@pytest.mark.slow
def test_a_file_that_is_no_verifier_is_refused_with_what_is_needed(kaldi, tmp_path, capsys):
    for file in (kaldi / "trials", save_verifier(tmp_path / "frames.onnx", pooled=False)):
        assert main(["evaluate", str(kaldi), "--masked", "masked", "--verifier", str(file), *FLAGS]) == 1
        assert "speaker embedding of a fixed size" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("trials", "2 u2-1", "trials, line 1: each line should be: SPEAKER"),
        ("trials", "\n2 u6-1 target", "line 2: u6-1 is by 6, so this trial is nontarget"),
        ("trials", "2 nothing target", "0 utterances named nothing"),
        ("trials", "0 u0-1 target", "enrols no utterance of the speaker 0"),
        ("enrolls", "", "enrolls is empty"),
        ("utt2spk", "", "does not say who speaks"),
    ],
)
def test_a_wrong_list_names_its_line(kaldi, capsys, name, text, words):
    (kaldi / name).write_text(text)
    assert main(["evaluate", str(kaldi), "--masked", "masked", *FLAGS]) == 1
    assert words in capsys.readouterr().err
