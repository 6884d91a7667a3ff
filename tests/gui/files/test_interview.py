"""An interview from the drop to the check, through the real child process and with the toy presets."""

import av
import numpy as np
import pytest
import soundfile
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtWidgets import QFileDialog, QLineEdit

from streamsam.files.interview.turns.turn_files import read_turns_file, write_turns
from streamsam.live.control.voices import load_voices
from streamsam.live.devices.system import DEVICE_RATE
from streamsam.speech.turns import Turn
from tests.files.interview.scenes import RATE, during, pitch_hz
from tests.gui.files.journalist import SOUND, TURNS, finished, journalist, known, masked, opened, talk
from tests.toy_preset import toy_pitch_hz

__all__ = ["journalist", "known", "talk"]  # fixtures

LEFT = Qt.MouseButton.LeftButton


def point(timeline, seconds, lane):
    return QPoint(round(timeline.x_of(seconds)), timeline.lane_top(lane) + 8)


def drag(user, timeline, start_s, end_s):
    user.qtbot.mousePress(timeline, LEFT, pos=point(timeline, start_s, -1))
    user.qtbot.mouseMove(timeline, point(timeline, end_s, -1))
    user.qtbot.mouseRelease(timeline, LEFT, pos=point(timeline, end_s, -1))
    assert timeline.selection == pytest.approx((start_s, end_s), abs=0.05)


@pytest.mark.slow
def test_the_host_is_kept_the_guest_masked_a_name_bleeped_and_the_result_checked(
    journalist, talk, monkeypatch
):
    # The check takes some of the toy's hums for the synthetic guest, so the voice is not left to chance.
    monkeypatch.setattr("streamsam.live.control.voices.seed_for", lambda name: 7)
    editor = opened(journalist, talk)
    assert editor.people.count.text() == "2 people…"
    journalist.until(lambda: not editor.interview.transcript.busy)
    assert "downloaded once" in editor.words.invitation.text()
    journalist.pick(editor.people.cards[2].voice, "A new named voice…")
    journalist.dialog().findChild(QLineEdit).setText("Source")
    journalist.click(journalist.dialog().buttons["Save"])
    journalist.until(lambda: editor.people.cards[2].voice.currentText() == "Source")
    journalist.click(editor.people.cards[1].switch)
    journalist.click(editor.people.cards[1].confirm)
    while editor.confirm.current:
        journalist.click(editor.confirm.keep)
        journalist.qtbot.wait(10)
    editor.tabs.setCurrentWidget(editor.panel)
    drag(journalist, editor.panel.timeline, 2.0, 3.0)
    journalist.click(editor.panel.bleep)
    masked(journalist)
    out = soundfile.read(talk.with_name("talk-masked.wav"))[0]
    assert during(out, TURNS[2], margin_s=1) == pytest.approx(during(SOUND, TURNS[2], margin_s=1), abs=1e-3)
    named_hz = toy_pitch_hz(load_voices().seeds["Source"])
    assert pitch_hz(during(out, TURNS[1])) == pytest.approx(named_hz, abs=3)
    assert abs(np.corrcoef(*(during(sound, Turn(2.1, 2.9, 1)) for sound in (out, SOUND)))[0, 1]) < 0.1
    assert editor.status.property("tone") == "good"
    assert "Person 2: not recognised" in editor.report.toPlainText()
    assert "evidence, not proof" in editor.report.toPlainText()
    assert not journalist.window.files.unfinished

    editor.tabs.setCurrentWidget(editor.people)
    journalist.click(editor.people.cards[1].switch)
    assert "lacks your latest changes" in editor.status.text()
    masked(journalist)
    assert [path.name for path in talk.parent.glob("talk-*")] == ["talk-masked.wav"]
    assert "No raw stretch" in editor.report.toPlainText()


def test_turns_are_selected_reassigned_and_undone_by_mouse_and_keyboard(journalist, talk, known):
    editor = opened(journalist, talk)
    panel, timeline = editor.panel, editor.panel.timeline
    editor.tabs.setCurrentWidget(panel)
    journalist.qtbot.mouseClick(timeline, LEFT, pos=point(timeline, 7.0, lane=1))
    assert [field.text() for field in panel.ends] == ["0:05.00", "0:09.50"]
    journalist.qtbot.keyClick(timeline, Qt.Key.Key_Right)
    journalist.qtbot.keyClick(timeline, Qt.Key.Key_2)
    assert editor.interview.edit.turns[2] == Turn(10.0, 13.5, 2).confirm()
    next(entry for entry in panel.people_menu().actions() if "else" in entry.text()).trigger()
    assert list(editor.people.cards) == [1, 2, 3]
    journalist.window.quit.trigger()
    assert "talk.wav is not saved" in journalist.dialog().words.text()
    journalist.dialog().reject()
    for _ in range(2):
        journalist.click(editor.undo)
    assert editor.interview.edit.turns == tuple(TURNS)

    for typed, expected in (("11,25", (11.25, 13.5)), ("soon", (11.25, 13.5))):
        panel.ends[0].selectAll()
        journalist.qtbot.keyClicks(panel.ends[0], typed)
        journalist.qtbot.keyClick(panel.ends[0], Qt.Key.Key_Return)
        assert timeline.selection == expected
    assert "is not a time" in journalist.notice()


def test_the_last_masked_person_stays_masked(journalist, talk, known):
    editor = opened(journalist, talk)
    for person in (1, 2):
        journalist.click(editor.people.cards[person].switch)
    assert "stays masked" in journalist.notice()
    assert [card.switch.isChecked() for card in editor.people.cards.values()] == [False, True]


def test_the_selection_is_played_but_not_into_a_screen_share(journalist, talk, known, system):
    editor = opened(journalist, talk)
    transport = editor.transport
    editor.panel.timeline.select(5.0, 6.0)
    journalist.controller.remember(play_on="headphones")
    journalist.click(transport.before)
    journalist.until(lambda: transport.player.sound is None)
    played, said = system.take("headphones"), SOUND[5 * RATE : 6 * RATE]
    assert np.sum(played**2) / DEVICE_RATE == pytest.approx(np.sum(said**2) / RATE, rel=0.1)
    assert not played[DEVICE_RATE + 999 :].any()

    system._state["output_listeners"] = ("Zoom",)
    journalist.click(transport.before)
    assert journalist.notice().startswith("Zoom records what is played")
    assert not len(system.take("headphones"))


def test_turns_are_saved_and_loaded_and_a_wrong_line_is_named(journalist, talk, known, monkeypatch):
    editor, file = opened(journalist, talk), talk.with_suffix(".txt")
    for dialog in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(file), ""))
    editor.people.count.save.trigger()
    finished(journalist)
    assert read_turns_file(file).turns == TURNS
    file.write_text("0 4\tR&D <b>\n5 9\tGuest\n")
    editor.people.count.load.trigger()
    assert finished(journalist).people.cards[1].about.text().startswith("“R&D <b>” in the file of turns")
    assert not editor.interview.edit.raw
    write_turns(file, [*TURNS, Turn(50, 60, 1)], overwrite=True)
    editor.people.count.load.trigger()
    assert "line 6" in finished(journalist).status.text()


def test_a_file_that_is_no_recording_is_named(journalist, tmp_path):
    (notes := tmp_path / "notes.mp3").write_text("not sound")
    editor = opened(journalist, notes)
    assert "not audio" in editor.status.text()
    assert not editor.go.isEnabled()


@pytest.mark.slow
def test_a_corrected_transcript_is_spoken_and_a_wrong_line_is_named(journalist, talk, known):
    editor = opened(journalist, talk)
    place = editor.tabs.indexOf(editor.script)
    assert not editor.tabs.isTabVisible(place)
    journalist.controller.change(preset="scribe")
    journalist.until(lambda: editor.tabs.isTabVisible(place))
    heard = masked(journalist).script.toPlainText()
    assert "0:01.00  Good morning." in heard
    editor.script.setPlainText(f"{heard}no time\n")
    assert masked(journalist).status.text().startswith("The transcript, line ")
    editor.script.setPlainText(heard.replace("morning", "hush"))
    out = soundfile.read(masked(journalist).interview.result.target)[0]
    assert not during(out, TURNS[0], margin_s=0.5).any()


@pytest.mark.slow
def test_the_picture_is_kept_on_request_with_its_warning(journalist, tmp_path, known):
    with av.open(path := tmp_path / "talk.mov", "w") as video:
        picture, sound = video.add_stream("mpeg4", 1, width=32, height=32), video.add_stream("aac", RATE)
        for _ in range(len(SOUND) // RATE):
            video.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
        frame = av.AudioFrame.from_ndarray(SOUND[None], "flt", "mono")
        frame.rate = RATE
        video.mux([*sound.encode(frame), *sound.encode(None), *picture.encode(None)])
    journalist.click(opened(journalist, path).picture)
    editor = masked(journalist)
    with av.open(tmp_path / "talk-masked.mov") as out:
        assert out.streams.video
    assert "tick the box" in editor.report.toPlainText() and editor.status.property("tone") == "danger"
    journalist.qtbot.mouseClick(editor.watched, LEFT, pos=QPoint(8, editor.watched.height() // 2))
    assert "tick the box" not in finished(journalist).report.toPlainText()
    assert editor.status.property("tone") != "good"
