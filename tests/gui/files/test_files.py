"""Dropped recordings go through the real child process."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent
from streamsam_gui.files.queue import free_name

from streamsam.settings import Settings
from tests import voices


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    event = QDropEvent(
        QPointF(9, 9), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    )
    user.window.turn_to(user.window.files)
    user.window.dropEvent(event)
    assert event.dropAction() == Qt.DropAction.CopyAction
    return user.window.files.batch.queue.jobs


def wait_until_idle(user):
    user.qtbot.waitUntil(
        lambda: not user.window.files.batch.queue.busy, timeout=300_000
    )  # it may have to compile


@pytest.mark.slow
def test_files_and_folders_are_masked_and_a_bad_one_stops_nothing(user, tmp_path):
    speech, folder = voices.vowels(1.0), tmp_path / "calls"
    folder.mkdir()
    for path in (tmp_path / "-é <b>.wav", folder / "one.flac"):
        soundfile.write(path, speech, 16000)
    (tmp_path / "notes.mp3").write_text("not sound")
    (tmp_path / "-é <b>-masked.wav").write_text("precious")
    user.controller.change(preset="strong", hide=["gender", "age"])
    user.settle()
    jobs = drop(user, tmp_path / "notes.mp3", tmp_path / "-é <b>.wav", folder, tmp_path / "gone.wav")
    wait_until_idle(user)
    assert [job.stage for job in jobs] == ["failed", "done", "done", "failed"]
    assert jobs[1].settings == Settings(preset="strong", hide=["gender", "age"])
    assert "not audio" in user.window.files.batch.list.item(0).text()
    assert (tmp_path / "-é <b>-masked.wav").read_text() == "precious"
    for path in (tmp_path / "-é <b>-masked-2.wav", tmp_path / "calls-masked/one.flac"):
        masked = soundfile.read(path)[0]
        assert len(masked) == len(speech)
        assert np.std(masked) > 0.005
        assert abs(np.corrcoef(masked, speech)[0, 1]) < 0.5


@pytest.mark.slow
def test_cancel_leaves_nothing_behind_and_a_dead_worker_is_reported(user, tmp_path):
    (folder := tmp_path / "in").mkdir()
    soundfile.write(folder / "long.wav", np.tile(voices.vowels(2.0), 300), 16000)
    jobs, page = drop(user, folder / "long.wav", folder / "long.wav"), user.window.files.batch
    user.qtbot.waitUntil(lambda: bool(jobs[0].share), timeout=300_000)
    assert "%" in page.list.item(0).text()
    user.click(page.cancel)
    wait_until_idle(user)
    assert [job.stage for job in jobs] == ["cancelled", "cancelled"]
    assert [path.name for path in folder.iterdir()] == ["long.wav"]

    user.click(page.retry)
    user.window.quit.trigger()
    assert "will be cancelled" in user.dialog().words.text()
    user.dialog().reject()
    psutil.Process(page.queue.worker.process.processId()).kill()
    user.until(lambda: jobs[0].stage == "failed")
    assert "died" in page.list.item(0).text()
    assert jobs[1].stage == "working"


WATCHED_CHILD = """
import os, stat, sys, threading

def watch(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        print("threads as NumPy loads:", threading.active_count(), file=sys.stderr)

sys.addaudithook(watch)
from streamsam_gui.files import child

child.TASKS["look"] = lambda progress: {"input_is_a_pipe": stat.S_ISFIFO(os.fstat(0).st_mode)}
child.main()
"""


def test_no_library_can_meet_a_pending_read_on_standard_input():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", WATCHED_CHILD], text=True, **pipes) as child:
        print('{"task": "look"}', file=child.stdin, flush=True)
        assert json.loads(child.stdout.readline()) == {"ok": True, "input_is_a_pipe": False}
        assert child.communicate(timeout=60)[1].splitlines()[0] == "threads as NumPy loads: 1"


def test_an_output_name_is_free_and_writable(tmp_path):
    taken = {tmp_path / "talk-masked.flac"}
    assert free_name(Path("/in/talk.mov"), tmp_path, taken) == tmp_path / "talk-masked-2.flac"
    assert free_name(Path("/in/a.b.MP3"), tmp_path, taken) == tmp_path / "a.b-masked.MP3"
