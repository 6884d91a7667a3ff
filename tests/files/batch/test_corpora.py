"""A masked corpus keeps its labels, and a Kaldi data folder is masked wherever its recordings lie."""

import csv

import pytest

from streamsam import SettingsError, StreamSamError, mask_folder
from streamsam.cli.main import main
from streamsam.corpora.corpus import read_corpus
from tests.files.helpers import contents, likeness, make_tree, read

pytestmark = pytest.mark.usefixtures("engines")

MANIFEST = """path,speaker,gender,age,real name,text
ann/1.wav,ann,f,25,Ann Lee,"Yes, on Tuesday"
ann/2.wav,ann,f,25,Ann Lee,=1+1
bob/1.wav,bob,m,61,Bob Roe,No
"""


@pytest.fixture
def raw(tmp_path):
    (make_tree(tmp_path / "raw", ["ann/1.wav", "ann/2.wav", "bob/1.wav"]) / "manifest.csv").write_text(
        MANIFEST
    )
    return tmp_path / "raw"


@pytest.fixture
def kaldi(tmp_path):
    make_tree(tmp_path / "audio", ["a.wav", "b.flac", "c.wav"])
    lists = {
        "wav.scp": f"ann-1 audio/a.wav\nann-2 {tmp_path}/audio/b.flac\nbob/../1 audio/c.wav\n",
        "utt2spk": "ann-1 ann\nann-2 ann\nbob/../1 bob\n",
        "spk2gender": "ann f\nbob m\n",
        "text": "ann-1 ONE\nann-2 TWO\nbob/../1 THREE\n",
        "enrolls": "ann-1\n",
        "trials": "ann ann-2 target\nann bob/../1 nontarget\n",
    }
    (folder := tmp_path / "data/dev").mkdir(parents=True)
    for name, text in lists.items():
        (folder / name).write_text(text)
    return folder


def paired(source, output):
    """Each clip of `source` with the clip of `output` that has its words, which must be its sound, masked."""
    masked = {clip.text: clip for clip in read_corpus(output)}
    pairs = [(clip, masked.pop(clip.text)) for clip in read_corpus(source)]
    assert not masked and all(likeness(read(a.path)[0], read(b.path)[0]) < -0.99 for a, b in pairs)
    return pairs


def test_the_labels_follow_the_new_names_and_give_no_old_name_away(raw, tmp_path, caplog):
    mask_folder(raw, out := tmp_path / "out", speakers=raw, rename=True, keep_labels="Gender, age,text")
    clips = [new for _, new in paired(raw, out)]
    assert [clip.labels for clip in clips[1:]] == [
        {"gender": "female", "age": "young"},
        {"gender": "male", "age": "old"},
    ]
    assert clips[0].speaker == clips[1].speaker != clips[2].speaker == clips[2].path.parent.name
    text = (out / "manifest.csv").read_text()
    assert "ann" not in text.lower() and "real_name" in caplog.text
    rows = list(csv.reader(text.splitlines()))[1:]
    assert rows == sorted(rows) and "'=1+1" in [row[-1] for row in rows]


def test_renamed_files_with_a_voice_each_are_not_linked_by_their_speaker(raw, tmp_path):
    mask_folder(raw, tmp_path / "out", rename=True, keep_labels=["text"])
    assert [new.speaker for _, new in paired(raw, tmp_path / "out")] == [None] * 3


def test_the_manifest_lists_only_what_was_masked_and_spares_the_users_changes(raw, tmp_path, caplog):
    out, whole = tmp_path / "out", (raw / "bob/1.wav").read_bytes()
    (raw / "bob/1.wav").write_bytes(b"broken")
    mask_folder(raw, out, format="flac", seed=1, keep_labels="text")
    assert [clip.name for clip in read_corpus(out)] == ["ann/1.flac", "ann/2.flac"]
    (raw / "bob/1.wav").write_bytes(whole)
    mask_folder(raw, out, format="flac", seed=1, keep_labels="text")
    assert [new.speaker for _, new in paired(raw, out)] == ["ann", "ann", "bob"]
    (out / "manifest.csv").write_text("mine")
    mask_folder(raw, out, format="flac", seed=1, keep_labels="text")
    assert (out / "manifest.csv").read_text() == "mine" and "in the way" in caplog.text


def test_a_table_that_nobody_named_does_not_stop_the_run(raw, tmp_path, caplog):
    (raw / "manifest.csv").write_text("things,to,do\n")
    assert len(mask_folder(raw, tmp_path / "out").masked) == 3 and "get no labels" in caplog.text


def test_a_kaldi_folder_becomes_one_that_holds_its_recordings(kaldi, tmp_path, engines):
    out = tmp_path / "out"
    assert main(["mask", str(kaldi), str(out), "--speakers", "folder", "--keep-labels", "all"]) == 0
    for old, new in paired(kaldi, out / "wav.scp"):
        assert (old.utterance, old.speaker, old.labels) == (new.utterance, new.speaker, new.labels)
        assert new.path.parent == out / "wav"
    assert (out / "spk2utt").read_text() == "ann ann-1 ann-2\nbob bob/../1\n"
    assert (out / "trials").read_text() == (kaldi / "trials").read_text()
    assert len({engine.settings.seed for engine in engines}) == 2


def test_a_renamed_kaldi_folder_keeps_its_trials(kaldi, tmp_path):
    mask_folder(kaldi, out := tmp_path / "out", speakers=kaldi, rename=True, keep_labels="text")
    one, two, three = (new for _, new in paired(kaldi, out / "wav.scp"))
    assert (out / "enrolls").read_text() == f"{one.utterance}\n"
    assert set((out / "trials").read_text().splitlines()) == {
        f"{one.speaker} {two.utterance} target",
        f"{one.speaker} {three.utterance} nontarget",
    }
    assert not any(b"ann" in data for name, data in contents(out).items() if "/" not in name)


def test_a_listed_recording_that_is_missing_is_a_failure(kaldi, tmp_path):
    (tmp_path / "audio/a.wav").unlink()
    report = mask_folder(kaldi, tmp_path / "out")
    assert list(report.failed) == ["wav/ann-1.wav"] and len(read_corpus(tmp_path / "out/wav.scp")) == 2


def test_a_command_in_the_list_is_never_run(kaldi, tmp_path):
    (kaldi / "wav.scp").write_text(f"ann-1 audio/a.wav\nann-2 touch {tmp_path}/ran |\n")
    with pytest.raises(StreamSamError, match=r"line 2: .*never runs a command"):
        mask_folder(kaldi, tmp_path / "out")
    assert not (tmp_path / "ran").exists() and not (tmp_path / "out").exists()


def test_the_output_may_not_hold_the_listed_recordings(kaldi, tmp_path):
    with pytest.raises(StreamSamError, match="lies in the output folder"):
        mask_folder(kaldi, tmp_path / "audio")


def published(out):
    """The names of all files, and the text of those that are not recordings."""
    files = [path for path in out.rglob("*") if path.is_file() and path.name != "streamsam-run.json"]
    texts = [path.read_text() for path in files if path.suffix not in (".wav", ".flac")]
    return " ".join([*(str(path.relative_to(out)) for path in files), *texts]).lower()


@pytest.mark.parametrize("rename", [False, True])
def test_by_default_no_label_text_or_list_name_is_published(raw, kaldi, tmp_path, caplog, rename):
    (kaldi / "trials").rename(kaldi / "trials_jane")
    (kaldi / "utt2emo").write_text("ann-1 sad\n")
    for source in (raw, kaldi):
        mask_folder(source, out := tmp_path / f"out-{source.name}", speakers=source, rename=rename)
        assert not any(clip.labels or clip.text for clip in read_corpus(out))
        for word in ("gender", "male", "young", "lee", "tuesday", "three", "sad", "jane", *["ann"] * rename):
            assert word not in published(out)
    assert len((out / "trials").read_text().splitlines()) == 2 and "--keep-labels" in caplog.text


def test_what_is_not_hidden_keeps_its_label(raw, tmp_path):
    mask_folder(raw, tmp_path / "out", preset="strong", hide="age")
    assert {name for clip in read_corpus(tmp_path / "out") for name in clip.labels} == {"gender"}


def test_a_speakers_name_stays_out_unless_the_file_names_show_it(raw, tmp_path):
    (raw / "manifest.csv").write_text("path,speaker,corpus\nann/1.wav,Ann Lee,Lee's home\n")
    mask_folder(raw, tmp_path / "out", speakers=raw)
    assert "lee" not in published(tmp_path / "out") and read_corpus(tmp_path / "out")[0].speaker


def test_labels_that_an_earlier_run_wrote_do_not_outlive_it(kaldi, tmp_path):
    (kaldi / "trials").rename(kaldi / "trials_jane")
    mask_folder(kaldi, out := tmp_path / "out", keep_labels="all")
    assert all((out / name).exists() for name in ("trials_jane", "spk2gender", "text"))
    with pytest.raises(StreamSamError, match="keep_labels was"):
        mask_folder(kaldi, out)
    mask_folder(kaldi, out, overwrite=True)
    assert not any((out / name).exists() for name in ("trials_jane", "spk2gender", "text"))


def test_a_label_that_is_not_there_cannot_be_kept(raw, tmp_path):
    with pytest.raises(SettingsError, match=r"no 'accent' to keep; choose from age, gender"):
        mask_folder(raw, tmp_path / "out", keep_labels="accent")
    with pytest.raises(SettingsError, match="needs a corpus"):
        mask_folder(raw / "ann", tmp_path / "out", keep_labels="all")


def test_a_kaldi_path_that_fits_two_files_is_refused_unless_they_are_one(kaldi, tmp_path):
    (twin := tmp_path / "data/audio").symlink_to(tmp_path / "audio")
    assert len(read_corpus(kaldi)) == 3
    twin.unlink()
    make_tree(twin, ["a.wav"])
    with pytest.raises(StreamSamError, match=r"line 1: audio/a\.wav fits both"):
        mask_folder(kaldi, tmp_path / "out")
