"""Folder runs: the tree, voices, names, and stopping and continuing."""

import hashlib
import json
import shutil
import unicodedata
from functools import partial
from pathlib import Path

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsam.calibration import Calibration
from streamsam.errors import SettingsError, StreamSamError
from streamsam.files import api
from streamsam.files.batch import jobs
from streamsam.files.batch.ledger import sole_writer
from streamsam.files.batch.naming import kept_names, output_suffix, voice_seed
from tests.files.helpers import (
    contents,
    likeness,
    listing,
    make_tree,
    outcomes,
    read,
    run_manifest,
    speech,
    write,
    write_container,
)

pytestmark = pytest.mark.usefixtures("engines")
mask_folder = partial(api.mask_folder, preset="strong")  # which takes one file after another

FIRST_RELEASE = Path(__file__).with_name("version_1")
NAMES = ["Jane Doe/one.wav", "Jane Doe/day 2/two.FLAC", "Zoë/one.mp3", "loose.wav"]


@pytest.fixture
def raw(tmp_path):
    return make_tree(tmp_path / "raw", NAMES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def stop_after(count, *args, error=KeyboardInterrupt, **options):
    mask, left = jobs.mask_recording, iter(range(count))

    def mask_or_stop(*args, **options):
        if next(left, None) is None:
            raise error
        mask(*args, **options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(error):
        patch.setattr(jobs, "mask_recording", mask_or_stop)
        mask_folder(*args, **options)


def stored_keys(state):
    return [key for path in state.rglob("ledger.json") if (key := json.loads(path.read_text())["key"])]


def seeds(engines):
    return [engine.settings.seed for engine in engines]


def test_the_tree_is_kept_and_nothing_unmasked_is_copied(raw, out):
    (raw / "Jane Doe/consent.txt").write_text("I, Jane Doe, agree")
    (raw / "._loose.wav").write_text("what macOS leaves")
    write(raw / "dictation.dat", format="WAV")
    write(raw / "loose.aiff")
    report = mask_folder(raw, out)
    sources = {name: name for name in NAMES} | {"dictation.flac": "dictation.dat", "loose.flac": "loose.aiff"}
    assert contents(out).keys() == sources.keys()
    assert all(likeness(read(out / a)[0], read(raw / b)[0]) < -0.95 for a, b in sources.items())
    assert (len(report.masked), report.skipped, report.failed) == (6, ("Jane Doe/consent.txt",), {})
    assert outcomes(out) == dict.fromkeys(sources, "masked")
    assert run_manifest(out).items() >= {"version": 1, "complete": True, "skipped": 1}.items()


def test_links_are_followed_but_not_in_circles(raw, out, tmp_path):
    (raw / "linked").symlink_to(make_tree(tmp_path / "elsewhere", ["a.wav"]))
    (raw / "Zoë/up").symlink_to(raw)
    (raw / "gone.wav").symlink_to(tmp_path / "nowhere")
    report = mask_folder(raw, out)
    assert set(report.masked) == {*NAMES, "linked/a.wav"}
    assert "No such file" in report.failed["gone.wav"]


def test_one_format_for_all_loses_no_file(raw, out):
    write(raw / "loose.flac")
    mask_folder(raw, out, format=".FLAC")
    expected = {
        "Jane Doe/one.flac",
        "Jane Doe/day 2/two.FLAC",
        "Zoë/one.flac",
        "loose.flac",
        "loose.wav.flac",
    }
    assert contents(out).keys() == expected
    assert all(data.startswith(b"fLaC") for data in contents(out).values())


@given(st.sets(st.from_regex(r"[ab](\.(wav|flac|mov)){1,2}", fullmatch=True)), st.sampled_from([None, "wav"]))
def test_no_two_inputs_share_an_output(names, form):
    try:
        assert len(set(kept_names({n: output_suffix(Path(n), form) for n in names}).values())) == len(names)
    except StreamSamError as error:
        assert "rename one of them" in str(error)


def test_a_bad_file_is_reported_and_tried_again_with_the_same_key(raw, out, state, engines):
    (raw / "Zoë/bad.wav").write_text("not sound")
    report = mask_folder(raw, out, speakers="folder")
    assert len(report.masked) == 4 and "not audio" in report.failed["Zoë/bad.wav"]
    assert outcomes(out)["Zoë/bad.wav"] == "failed" and not run_manifest(out)["complete"]
    assert contents(out).keys() == set(NAMES)
    write(raw / "Zoë/bad.wav")
    assert mask_folder(raw, out, speakers="folder").masked == ("Zoë/bad.wav",)
    assert seeds(engines)[-1] == seeds(engines)[2]
    assert run_manifest(out)["complete"] and not stored_keys(state)


def test_a_bug_on_one_file_does_not_stop_the_run_or_publish_its_path(raw, out, monkeypatch):
    monkeypatch.setattr(jobs, "mask_recording", lambda source, *_, **__: int(str(source)))
    assert len(mask_folder(raw, out, rename=True).failed) == 4
    assert "Jane" not in json.dumps(run_manifest(out))


def test_a_voice_comes_from_the_key_and_the_path(raw, tmp_path, engines):
    for index, seed in enumerate([1, 1, 2, None, None]):
        mask_folder(shutil.copytree(raw, tmp_path / f"copy{index}"), tmp_path / f"out{index}", seed=seed)
    assert seeds(engines)[:4] == seeds(engines)[4:8]
    assert len(set(seeds(engines))) == 16


def test_a_speaker_has_one_voice_by_folder(raw, out, engines, caplog):
    mask_folder(raw, out, speakers="folder")
    jane, jane_again, zoe, loose = seeds(engines)
    assert jane == jane_again and len({jane, zoe, loose}) == 3
    assert "no speaker for 1 of the files (first: loose.wav)" in caplog.text


def test_a_speaker_has_one_voice_by_manifest(raw, out, engines):
    rows = f"path,speaker\nraw/{unicodedata.normalize('NFD', 'Zoë')}/one.mp3,z\nraw/loose.wav,z\n"
    (manifest := raw.parent / "who.csv").write_text(rows, encoding="utf-8")
    mask_folder(raw, out, speakers=manifest, seed=3)
    assert seeds(engines)[2:] == [voice_seed(3, "any", "z")] * 2
    assert len(set(seeds(engines))) == 3


def test_a_manifest_of_other_files_is_refused(raw, out):
    (raw / "who.csv").write_text("path,speaker\nelsewhere/a.wav,z\n")
    with pytest.raises(SettingsError, match="a speaker for no file"):
        mask_folder(raw, out, speakers=raw / "who.csv")


def test_nothing_in_the_output_undoes_the_renaming_or_the_masking(raw, out, engines):
    (raw / "Jane Doe/broken.wav").touch()
    (raw / "Jane Doe.pdf").write_text("consent")
    seed, calibration = 123456789012345678901234567890, Calibration(123.456, (0.0,) * 64)
    mask_folder(raw, out, rename=True, speakers="folder", seed=seed, calibration=calibration)
    published = json.dumps(run_manifest(out), ensure_ascii=False) + " ".join(contents(out))
    keys = [spelling for key in [seed, *seeds(engines)] for spelling in (str(key), f"{key:x}")]
    for secret in ["Jane", "Zoë", "loose", "broken", "raw", "123.456", *keys]:
        assert secret not in published
    assert sorted(len(listing(folder)) for folder in out.iterdir() if folder.is_dir()) == [1, 2]
    times = [(out / name).stat().st_mtime_ns for name in sorted(contents(out))]
    assert len(times) == 4 and times == sorted(times)


def test_a_models_path_reaches_the_workers_but_not_the_output(raw, out, tmp_path, engines, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in ("folder", "jobs"):
        monkeypatch.setattr(f"streamsam.files.batch.{module}.check_engine", lambda settings: {})
    mask_folder(raw, out, preset="respeak", voice="jane/stock.onnx", recogniser="tiny")
    assert (engines[0].settings.voice, engines[0].settings.recogniser) == (
        str(tmp_path / "jane/stock.onnx"),
        "tiny",
    )
    assert "jane" not in json.dumps(run_manifest(out))
    with pytest.raises(StreamSamError, match="the voice differs"):
        mask_folder(raw, out, preset="respeak", voice="other/stock.onnx", recogniser="tiny")


@pytest.mark.parametrize("options", [{}, {"rename": True}, {"overwrite": True}])
def test_a_stopped_run_continues_with_its_drawn_key_and_then_forgets_it(raw, out, state, engines, options):
    stop_after(2, raw, out, **options)
    assert sorted(outcomes(out).values()) == ["masked", "masked", "pending", "pending"]
    [key] = stored_keys(state)
    assert key not in json.dumps(run_manifest(out))
    assert next(state.rglob("ledger.json")).stat().st_mode & 0o077 == 0
    report = mask_folder(raw, out, **options)
    assert (len(report.masked), len(report.already_done), len(contents(out))) == (2, 2, 4)
    assert sorted(seeds(engines)) == sorted(voice_seed(int(key, 16), name, None) for name in NAMES)
    assert not stored_keys(state)


def test_progress_counts_from_where_the_run_stopped(raw, out):
    stop_after(2, raw, out)
    calls = []
    mask_folder(raw, out, progress=lambda *x: calls.append(x))
    assert calls == [(2, 4), (3, 4), (4, 4)]


def test_a_corrected_speaker_does_not_double_a_renamed_file(raw, out):
    (manifest := raw / "who.csv").write_text("path,speaker\nloose.wav,ann\n")
    mask_folder(raw, out, speakers=manifest, rename=True, seed=1)
    manifest.write_text("path,speaker\nloose.wav,bob\n")
    with pytest.raises(StreamSamError, match="from an earlier run"):
        mask_folder(raw, out, speakers=manifest, rename=True, seed=1)
    assert len(contents(out).keys() - {"manifest.csv"}) == 4


def test_what_would_fail_every_file_ends_the_run(raw, out):
    stop_after(1, raw, out, error=StreamSamError)
    assert len(mask_folder(raw, out).masked) == 3


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"hide": "age"}, "hide was"),
        ({"preset": "subtle"}, "preset was 'strong', and is now 'subtle'"),
        ({"goal": {"gender": "male"}}, "goal was"),
        ({"rename": True}, "rename was"),
        ({"speakers": "folder"}, "voice_by was"),
        ({"format": "flac"}, "format was"),
        ({"seed": 2}, "the seed differs"),
        ({"seed": None}, "the seed differs"),
        ({"calibration": Calibration(100.0, (0.0,) * 64)}, "the calibration differs"),
    ],
)
def test_other_settings_are_not_mixed_in(raw, out, change, named):
    stop_after(2, raw, out, seed=1)
    before = contents(out), run_manifest(out)
    with pytest.raises(StreamSamError, match=named):
        mask_folder(raw, out, **{"seed": 1} | change)
    assert (contents(out), run_manifest(out)) == before


def test_another_model_input_or_machine_is_not_mixed_in(raw, out, state, tmp_path, monkeypatch):
    stop_after(2, raw, out)
    with pytest.raises(StreamSamError, match="the input folder differs"):
        mask_folder(shutil.copytree(raw, tmp_path / "other"), out)
    shutil.rmtree(state)
    with pytest.raises(StreamSamError, match="another user or machine"):
        mask_folder(raw, out)
    monkeypatch.setattr("streamsam.files.batch.folder.check_engine", lambda settings: {"model": "newer"})
    with pytest.raises(StreamSamError, match=r"model was .* now 'newer'"):
        mask_folder(raw, out)


def test_a_finished_run_is_left_alone(raw, out, engines):
    mask_folder(raw, out, rename=True)
    assert len(mask_folder(raw, out, rename=True).already_done) == len(engines) == 4
    write(raw / "new.wav")
    with pytest.raises(StreamSamError, match="key is gone"):
        mask_folder(raw, out, rename=True)


def test_with_a_seed_new_changed_and_lost_files_are_made_up(raw, out):
    mask_folder(raw, out, seed=1)
    write(raw / "new.wav")
    write(raw / "loose.wav", rate=8000)
    (out / "Zoë/one.mp3").unlink()
    assert mask_folder(raw, out, seed=1).masked == ("Zoë/one.mp3", "loose.wav", "new.wav")


def test_a_file_in_the_way_is_neither_replaced_nor_taken_for_masked(raw, out):
    out.mkdir()
    shutil.copy(raw / "loose.wav", out)
    with pytest.raises(StreamSamError, match=r"loose\.wav exists; --overwrite"):
        mask_folder(raw, out)
    assert listing(out) == ["loose.wav"]
    mask_folder(raw, out, overwrite=True)
    assert likeness(read(out / "loose.wav")[0], read(raw / "loose.wav")[0]) < -0.99


def test_overwrite_starts_again_unless_old_files_would_remain(raw, out):
    stop_after(2, raw, out)
    assert len(mask_folder(raw, out, hide="age", overwrite=True).masked) == 4
    with pytest.raises(StreamSamError, match="from an earlier run"):
        mask_folder(raw, out, rename=True, overwrite=True)
    assert contents(out).keys() == set(NAMES)


@pytest.mark.parametrize("target", ["raw", "raw/masked", ".", "raw/loose.wav", "behind a link"])
def test_the_output_lies_apart_from_the_input(raw, tmp_path, target):
    if target == "behind a link":
        (raw / "link.wav").symlink_to(write(tmp_path / target / "link.wav"))
    before = contents(raw)
    with pytest.raises(SettingsError):
        mask_folder(raw, tmp_path / target, overwrite=True)
    assert contents(raw) == before


def test_two_runs_do_not_share_an_output(raw, out):
    with sole_writer(out), pytest.raises(StreamSamError, match="another run is writing"):
        mask_folder(raw, out)


@pytest.mark.parametrize(("text", "message"), [('{"version": 2}', "its version is 2"), ("[", "cannot read")])
def test_an_unreadable_run_manifest_is_not_guessed_at(raw, out, text, message):
    out.mkdir()
    (out / "streamsam-run.json").write_text(text)
    with pytest.raises(StreamSamError, match=message):
        mask_folder(raw, out)


@pytest.mark.parametrize(
    "options", [{"jobs": 0}, {"jobs": 2, "cluster": "unused"}, {"format": "xyz"}, {"hide": "height"}]
)
def test_wrong_options_are_refused_before_anything_is_written(raw, out, options):
    with pytest.raises(SettingsError):
        mask_folder(raw, out, **options)
    assert not out.exists()


@pytest.mark.parametrize("name", ["IMG_1.MOV", "call.mkv", "tape.avi", "news.ts", "no extension"])
@pytest.mark.parametrize("share", [0.02, 0.6])
def test_a_video_that_is_cut_short_is_a_failure_whatever_its_name(raw, out, tmp_path, name, share):
    whole = tmp_path / f"whole{Path(name).suffix or '.mov'}"
    data = write_container(whole, speech(2, 48000), "aac", picture="video").read_bytes()
    (raw / name).write_bytes(data[: round(share * len(data)) | 1])
    report = mask_folder(raw, out)
    assert list(report.failed) == [name] and not run_manifest(out)["complete"]


def test_a_video_without_sound_and_a_photo_are_skipped(raw, out):
    with av.open(str(raw / "silent.mp4"), "w") as container:
        video = container.add_stream("mpeg4", rate=5, width=32, height=32)
        container.mux(video.encode(av.VideoFrame(32, 32, "yuv420p")) + video.encode(None))
    (raw / "IMG_2.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(500))
    report = mask_folder(raw, out)
    assert (report.skipped, report.failed) == (("IMG_2.HEIC", "silent.mp4"), {})


def test_surround_sound_becomes_flac_and_keeps_its_channels(raw, out):
    write(raw / "film.ogg", speech(0.5, channels=6))
    assert not mask_folder(raw, out).failed
    assert read(out / "film.flac")[0].shape[1] == 6


@pytest.mark.parametrize("name", ["ana.wav", ".old/ana.wav", "ana.bak"])
def test_other_recordings_in_the_output_are_named_on_every_run(raw, out, caplog, name):
    write(out / name, format="WAV")
    (out / "README.txt").write_text("our corpus")
    for _ in range(2):
        caplog.clear()
        assert mask_folder(raw, out, rename=True).not_masked == (name,)
        assert "may be raw" in caplog.text and name in caplog.text


def test_a_raw_file_under_a_masked_name_is_named_or_masked_again(raw, out):
    (raw / "bad.wav").write_text("not sound")
    write(out / "bad.wav")
    assert mask_folder(raw, out, overwrite=True, seed=1).not_masked == ("bad.wav",)
    shutil.copy(raw / "loose.wav", out)
    assert mask_folder(raw, out, seed=1).masked == ("loose.wav",)


def test_a_run_that_the_first_release_began_is_continued(tmp_path, out, state, engines, monkeypatch):
    raw = make_tree(tmp_path / "raw", ["a.wav", "b.wav"])
    run = json.loads((FIRST_RELEASE / "streamsam-run.json").read_text())
    ledger = json.loads((FIRST_RELEASE / "ledger.json").read_text())

    def digest(*values):  # these two depend on where and when the inputs were made
        return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]

    ledger["checks"]["input folder"] = digest(run["run"], str(raw.resolve()))
    (kept := state / "streamsam/runs" / run["run"]).mkdir(parents=True)
    (kept / "ledger.json").write_text(json.dumps(ledger))
    status = (raw / "a.wav").stat()
    (kept / "done").write_text("\n" + digest("a.wav", status.st_size, status.st_mtime_ns, None))
    write(out / run["files"][1]["path"], -speech())
    shutil.copy(FIRST_RELEASE / "streamsam-run.json", out)
    for module in ("folder", "jobs"):
        engine = {"streamsam": "9.9", "model": run["settings"]["model"]}
        monkeypatch.setattr(f"streamsam.files.batch.{module}.check_engine", lambda settings, e=engine: e)
    report = mask_folder(raw, out, preset="subtle", rename=True)
    assert (report.masked, report.already_done) == (("b.wav",), ("a.wav",))
    assert outcomes(out) == {row["path"]: "masked" for row in run["files"]}
