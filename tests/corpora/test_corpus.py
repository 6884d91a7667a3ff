"""Corpora as they ship, and manifests as spreadsheets save them."""

import csv
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus, with_splits
from streamsam.corpora.labels import clean_labels
from streamsam.errors import StreamSamError
from tests.files.helpers import write

INDIA = "India and South Asia (India, Pakistan, Sri Lanka)"
LATER_COLUMNS = "up_votes down_votes age gender accents variant locale segment"  # of Common Voice
HEADER = "path,speaker,split,age,home town,seconds,text"
ROW = 'clips/é 1.wav,Zoë,valid,34.5,Leeds,1.5,"Well; ""yes"", then"'


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROW}\n",
        f"\ufeff{HEADER}\r\n{ROW}",
        f"{HEADER}\r{ROW}\r",
        f"Our interviews,,,\n\n{HEADER},,\n,,,,\n{ROW},,\n\n{HEADER},,\n{ROW}\n",
        "sep=;\nPath;SPEAKER;Split;Age;Home Town;Seconds;Text\n"
        '.\\clips\\é 1.wav;Zoë;Dev;34,5;LEEDS;1,5;"Well; ""yes"", then"\n',
        HEADER.replace(",", "\t") + '\nclips/é 1.wav\t Zoë \tval\t3.45E+01\tleeds.\t\tWell; "yes", then\n',
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    put(tmp_path / "manifest.csv", text)
    labels = {"age": "adult", "home_town": "leeds"}
    clip = Clip(
        tmp_path / "clips/é 1.wav", "clips/é 1.wav", "Zoë", "valid", None, 'Well; "yes", then', labels
    )
    assert read_corpus(tmp_path) == read_corpus(tmp_path / "manifest.csv") == [clip]


def test_other_names_for_speaker_and_text_are_not_labels(tmp_path):
    [clip] = read_corpus(put(tmp_path / "m.csv", "path,Speaker ID,sentence,text\na.wav,7,first,second"))
    assert (clip.speaker, clip.text, clip.labels) == ("7", "second", {})


def test_any_text_that_a_csv_writer_saves_comes_back(tmp_path):
    @given(st.text('ab ,;\t"\né=|', min_size=1).map(str.strip), st.sampled_from(",;\t"))
    def check(text, separator):
        with (tmp_path / "m.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([["text", "path"], [text, "a.wav"]])
        assert [(clip.name, clip.text) for clip in read_corpus(tmp_path / "m.csv")] == [
            ("a.wav", text or None)
        ]

    check()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named 'path'"),
        ("path,age\n", "lists no clips"),
        ("path,age,Age\n", "line 1: two columns are named 'age'"),
        ("path,age\na.wav,20\n,30\n", "line 3: the row has no path"),
        ("path,age\na.wav,20\nTotal,20\n", "line 3: 'Total' is not a file"),
        ("path,age\na.wav,1987\n", "line 2: '1987' is not an age"),
        ("path,age\na.wav,about 25\n", "line 2: 'about 25' is not an age"),
        ("path,split\na.wav,holdout\n", "line 2: the split is 'holdout'"),
        ("path,text\na.wav,well, yes\n", "line 2: more cells than columns"),
        ('path,text\na.wav,"never closed\nb.wav,x\n', "line 2: unexpected end"),
        ("path,age\na.wav,20\n./a.wav,60\n", "line 3: a.wav is also on line 2"),
    ],
)
def test_a_wrong_manifest_names_its_line(tmp_path, text, message):
    with pytest.raises(StreamSamError, match=message):
        read_corpus(put(tmp_path / "m.csv", text))


def test_what_is_not_a_corpus_says_what_was_expected(tmp_path):
    with pytest.raises(StreamSamError, match=r"no manifest\.csv"):
        read_corpus(tmp_path)
    (tmp_path / "manifest.csv").write_bytes("path\né.wav".encode("utf-16"))
    with pytest.raises(StreamSamError, match="save it as 'CSV UTF-8'"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("cell", "label"),
    [
        *[(cell, "young") for cell in ("29", "29.9", "20s", "Teens", "２５ years")],
        *[(cell, "adult") for cell in ("30", "49", "fourties", "forties")],
        *[(cell, "old") for cell in ("50", "nineties", "OLD")],
        *[(cell, cell) for cell in ("child", "18-25", "65+")],
        *[(cell, None) for cell in ("", "N/A", "#DIV/0!", "unknown")],
    ],
)
def test_ages_become_bands(cell, label):
    assert clean_labels({"age": cell}).get("age") == label


@pytest.mark.parametrize("start", ["", "en", "en/validated.tsv"])
@pytest.mark.parametrize(
    ("columns", "female", "india"),
    [
        ("sentence up_votes down_votes age gender accent", "female", "indian"),
        (f"sentence {LATER_COLUMNS}", "female", INDIA),
        (f"sentence_id sentence sentence_domain {LATER_COLUMNS}", "female_feminine", INDIA),
    ],
    ids=["early", "2023", "18"],
)
def test_common_voice_of_any_release(tmp_path, start, columns, female, india):
    header = ["client_id", "path", *columns.split()]
    named = ["client_id", "path", "sentence", "age", "gender", "accent" if "accent" in header else "accents"]
    rows = [
        ["c1", "1.mp3", '"Half a quotation, she said', "fourties", female, f"Lisp,{india}"],
        ["c2", "2.mp3", 'A "word" too', "", "other", "England English,Canadian English"],
    ]
    filled = [[row[named.index(name)] if name in named else "" for name in header] for row in rows]
    put(tmp_path / "en/validated.tsv", "".join("\t".join(row) + "\n" for row in [header, *filled]))
    (tmp_path / "en/clips").mkdir()
    first, second = read_corpus(tmp_path / start)
    assert (first.path, first.speaker, first.text) == (tmp_path / "en/clips/1.mp3", "c1", rows[0][2])
    assert first.labels == {"gender": "female", "age": "adult", "accent": "india"}
    assert (second.text, second.labels) == ('A "word" too', {})


@pytest.mark.parametrize("start", ["", "LibriSpeech", "LibriSpeech/dev-clean"])
def test_librispeech(tmp_path, start):
    put(tmp_path / "LibriSpeech/SPEAKERS.TXT", ";ID |SEX| SUBSET |MINUTES| NAME\n7  | M | dev | 1.0 | |X|Y\n")
    chapter = put(tmp_path / "LibriSpeech/dev-clean/7/9/7-9.trans.txt", "7-9-0001 GOOD DAY\n").parent
    [clip] = read_corpus(tmp_path / start)
    assert (clip.path, clip.speaker, clip.text) == (chapter / "7-9-0001.flac", "7", "GOOD DAY")
    assert clip.labels == {"gender": "male"}


@given(st.integers(3, 60), st.integers(0, 99))
def test_splits_go_by_speaker_and_none_is_empty(speakers, seed):
    clips = [Clip(Path(f"{n}.wav"), f"{n}.wav", f"s{n % speakers}") for n in range(3 * speakers)]
    split = with_splits(clips, seed)
    assert len({(clip.speaker, clip.split) for clip in split}) == speakers
    assert {clip.split for clip in split} == {"train", "valid", "test"}
    assert with_splits(clips[::-1], seed) == split[::-1]


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 99))
def test_no_class_leaves_the_training_split(women, men, seed):
    clips = [Clip(Path("x"), f"{n}.wav", labels={"gender": g}) for n, g in enumerate("f" * women + "m" * men)]
    assert {clip.labels["gender"] for clip in with_splits(clips, seed) if clip.split == "train"} == {"f", "m"}


def test_given_splits_stand_and_each_class_is_held_out():
    clips = [Clip(Path("x"), f"{n}.wav", f"s{n}", labels={"mood": "ab"[n % 2]}) for n in range(20)]
    held_out = {(clip.split, clip.labels["mood"]) for clip in with_splits(clips, 0) if clip.split != "train"}
    assert len(held_out) == 4
    split = with_splits([*clips, Clip(Path("x"), "given.wav", "s0", "test")], 0)
    assert [clip.name for clip in split if clip.split == "test"] == ["0.wav", "given.wav"]


@pytest.mark.parametrize("name", ["validated.tsv", "validated.csv"])
@given(
    st.permutations(range(5)), st.sampled_from("\t,;"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
)
def test_common_voice_reads_the_same_after_it_was_saved_again(
    tmp_path_factory, name, order, separator, quoting
):
    folder = tmp_path_factory.mktemp("en")
    rows = [
        ["client_id", "path", "sentence", "gender", "accents"],
        ["c1", "1.mp3", '"Well, yes," she said', "female_feminine", "Lisp|England English"],
        ["c2", "2.mp3", '"Hello; you"', "", "India and South Asia (India, Pakistan, Sri Lanka)|Slow"],
    ]
    put(folder / "clips/2.mp3", "")
    clean = read_corpus(put(folder / "validated.tsv", "".join("\t".join(row) + "\n" for row in rows)))
    assert [clip.labels["accent"] for clip in clean] == ["england", "india"]
    (folder / "validated.tsv").unlink()
    with (folder / name).open("w", newline="", encoding="utf-8-sig") as file:
        saved = [[row[column] for column in order] for row in rows]
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([["Our clips"], *saved, [""] * 5])
    assert read_corpus(folder) == read_corpus(folder / name) == clean


def test_a_manifest_with_a_client_id_keeps_its_own_paths(tmp_path):
    put(tmp_path / "clips/a.wav", "")
    [clip] = read_corpus(put(tmp_path / "m.csv", "client_id,path,mood\n7,clips/a.wav,calm"))
    assert (clip.name, clip.speaker, clip.labels) == ("clips/a.wav", "7", {"mood": "calm"})


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_a_recording_is_called_one(tmp_path, suffix):
    with pytest.raises(StreamSamError, match="is a recording, not a corpus"):
        read_corpus(write(tmp_path / f"talk.{suffix}"))


@pytest.mark.parametrize(("size", "message"), [(10**9, "is not a table"), (3 * 10**9, "over 2 GB")])
@pytest.mark.parametrize("start", [b"", b"path,speaker\n"])
def test_a_huge_file_is_refused_without_being_read(tmp_path, start, size, message):
    with (tmp_path / "big.csv").open("wb") as file:
        file.write(start)
        file.truncate(size)
    tracemalloc.start()
    with pytest.raises(StreamSamError, match=message):
        read_corpus(tmp_path / "big.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_a_kaldi_folder_with_paths_from_the_top_of_its_recipe(tmp_path):
    data, sound = tmp_path / "data/dev", put(tmp_path / "wav/a b.wav", "")
    put(data / "wav.scp", f"7-1 wav/a b.wav\r\n\n8-1\t{tmp_path}/b.flac\n")
    for name, text in {"utt2spk": "7-1 7\n8-1 8", "spk2gender": "7 f", "text": "7-1 GOOD DAY\n8-1"}.items():
        put(data / name, text)
    first, second = read_corpus(data)
    assert first == Clip(sound, "../../wav/a b.wav", "7", None, None, "GOOD DAY", {"gender": "female"}, "7-1")
    assert (second.path, second.speaker, second.text, second.labels) == (tmp_path / "b.flac", "8", None, {})
    assert read_corpus(data / "wav.scp") == [first, second]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a a.wav\nb flac -c -d -s b.flac |", "line 2: .* never runs a command"),
        ("a sounds.ark:17", "line 1: .* not the path"),
        ("a a.wav\na b.wav", "line 2: a is also on line 1"),
    ],
)
def test_a_kaldi_list_of_anything_but_paths_is_refused(tmp_path, text, message):
    with pytest.raises(StreamSamError, match=message):
        read_corpus(put(tmp_path / "wav.scp", text))
