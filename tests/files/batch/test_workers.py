"""The real engine in worker processes and on a real Dask cluster, on loopback alone."""

import json
import multiprocessing
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
import soundfile

from streamsam.errors import SettingsError, StreamSamError
from streamsam.files.api import mask_folder
from streamsam.files.batch.jobs import WORKER_DIED, Job, run_batch
from streamsam.settings import Settings
from tests.files.helpers import PATIENCE_SECONDS, contents, make_tree, outcomes, python, wait_until, write
from tests.voices import sample, whisper

pytestmark = pytest.mark.slow

NAMES = [f"speaker{n % 2}/{n}.{suffix}" for n, suffix in enumerate(["wav", "flac", "mp3"] * 2)]
REVOICE = {"preset": "revoice", "speakers": "folder", "seed": 7}
STRONG = {"preset": "strong", "seed": 7}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def raw(tmp_path):
    return make_tree(tmp_path / "raw", NAMES, seconds=3)


@pytest.fixture
def short(tmp_path):
    """The same words from two speakers, and twice from the first."""
    for name in ("ann/1.wav", "ann/2.wav", "bob/1.wav"):
        write(tmp_path / "short" / name, sample()[:24_000])
    return tmp_path / "short"


@pytest.fixture
def expected(raw, tmp_path):
    mask_folder(raw, tmp_path / "one job", **STRONG)
    return contents(tmp_path / "one job")


def kill_one_at_work(pids):
    """Stop it first, so that it is surely in the middle of a file when it dies."""

    def at_work(process):
        return any(file.path.endswith(".partial") for file in process.open_files())

    for process in filter(at_work, map(psutil.Process, pids)):
        process.suspend()
        if at_work(process):
            process.kill()
            return True
        process.resume()
    return False


def test_a_dead_worker_costs_one_file_and_the_rest_is_as_from_one_job(raw, expected, tmp_path):
    out = tmp_path / "out"
    others = set(multiprocessing.active_children())  # an evaluation's workers outlive it
    with ThreadPoolExecutor() as thread:
        run = thread.submit(mask_folder, raw, out, jobs=2, **STRONG)
        wait_until(lambda: kill_one_at_work(child.pid for child in multiprocessing.active_children()))
        [(lost, reason)] = run.result(PATIENCE_SECONDS).failed.items()
    assert reason == WORKER_DIED
    assert others.issuperset(multiprocessing.active_children())
    assert mask_folder(raw, out, **STRONG).masked == (lost,)
    assert contents(out) == expected


def test_the_clips_of_a_batch_that_loses_its_worker_are_tried_again(raw, tmp_path):
    with ThreadPoolExecutor() as thread:
        run = thread.submit(mask_folder, raw, tmp_path / "out", jobs=2)
        wait_until(lambda: kill_one_at_work(child.pid for child in multiprocessing.active_children()))
        assert run.result(PATIENCE_SECONDS).masked == tuple(sorted(NAMES))
    assert sorted(contents(tmp_path / "out")) == sorted(NAMES)


def test_revoice_gives_each_speaker_one_voice_in_any_process(short, tmp_path):
    mask_folder(short, tmp_path / "out", jobs=2, **REVOICE)
    masked = contents(tmp_path / "out")
    assert masked["ann/1.wav"] == masked["ann/2.wav"] != masked["bob/1.wav"]


def test_a_cluster_that_loses_a_worker_loses_and_doubles_nothing(raw, short, expected, tmp_path, caplog):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    out, card = tmp_path / "out", tmp_path / "scheduler.json"
    with ThreadPoolExecutor() as thread, ExitStack() as processes:

        def start(role, *flags):
            command = ["-m", f"distributed.cli.dask_{role}", *LOOPBACK, "--scheduler-file", card, *flags]
            return processes.enter_context(python(*command, stderr=subprocess.DEVNULL, cwd=tmp_path))

        start("scheduler", "--port", 0)
        flags = ["--no-nanny", "--nthreads", 1, "--local-directory", tmp_path]
        workers = [start("worker", *flags).pid for _ in range(2)]
        wait_until(lambda: card.exists() and card.read_text().strip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        run = thread.submit(mask_folder, raw, out, cluster=address, **STRONG)
        wait_until(lambda: kill_one_at_work(workers))
        report = run.result(PATIENCE_SECONDS)
        (hushed := tmp_path / "hushed").mkdir()
        soundfile.write(hushed / "a.wav", whisper(5), 16000)
        mask_folder(hushed, tmp_path / "hushed out", preset="strong", cluster=address)
        mask_folder(short, tmp_path / "revoiced", cluster=address, **REVOICE)
    mask_folder(short, tmp_path / "revoiced here", **REVOICE)
    assert contents(tmp_path / "revoiced") == contents(tmp_path / "revoiced here")
    assert "a.wav: No voice with a pitch" in caplog.text  # a worker's warning reaches the user
    assert report.masked == tuple(sorted(NAMES))
    assert outcomes(out) == dict.fromkeys(NAMES, "masked")
    assert contents(out) == expected


def test_an_absent_scheduler_is_named(raw, tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr("streamsam.files.batch.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(StreamSamError, match=f"no Dask scheduler answers at {address}"):
            mask_folder(raw, tmp_path / "out", cluster=address)


@pytest.mark.parametrize("address", ["", "127.0.0.1", "nonsense://"])
def test_a_malformed_address_is_refused(raw, tmp_path, address):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    with pytest.raises(SettingsError, match="not a scheduler's address"):
        mask_folder(raw, tmp_path / "out", cluster=address)


def test_a_worker_without_the_folders_or_with_another_model_ends_the_run(raw, tmp_path):
    job = Job(raw, NAMES[0], raw / NAMES[0], tmp_path, "out.wav", Settings(), {"model": "older"})
    with pytest.raises(StreamSamError, match="a worker cannot see"):
        run_batch([job])
    (tmp_path / "streamsam-run.json").touch()
    with pytest.raises(StreamSamError, match=r"began with .*older"):
        run_batch([job])
