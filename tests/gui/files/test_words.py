"""Confirming turns and editing by the words, in the window."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication, QFileDialog
from streamsam_gui.files import tasks

from streamsam.live.devices.system import DEVICE_RATE
from streamsam.speech.text.transcript import Phrase
from tests.files.interview.scenes import RATE
from tests.gui.files.journalist import SOUND, TURNS, WORDS, journalist, known, opened, talk

__all__ = ["journalist", "known", "talk"]  # fixtures

pytest.importorskip("piper", reason="needs the respeak extra")


@pytest.fixture
def user(journalist):
    return journalist


@pytest.fixture
def editor(user, talk, known):
    return opened(user, talk)


@pytest.fixture
def words(editor):
    editor.tabs.setCurrentWidget(editor.words)
    return editor.words


def press(user, key):
    user.qtbot.keyClick(user.window.focusWidget(), key)


def select(words, first, count=1):
    words.view.setTextCursor(words.view.cursor_over(range(first, first + count)))
    words.view.setFocus()


def bleeped(words):
    return [mark.cursor.selectedText() for mark in words.view.extraSelections()]


def test_everyone_is_masked_at_first_and_introduced_by_their_longest_sure_turn(editor):
    assert editor.people.isVisible() and "Everyone is masked" in editor.people.summary.text()
    assert editor.people.cards[2].words.text() == "“I am Adam Diggard.”"
    assert editor.order().edit.only is None


def test_a_preset_that_hides_nobody_is_not_called_safe(user, editor):
    user.controller.change(preset="subtle")
    user.until(lambda: "can be recognised" in editor.people.summary.text())
    assert editor.people.summary.property("tone") == "danger"


def test_nothing_stays_raw_until_it_is_heard_and_kept_the_most_doubtful_first(user, editor):
    interview, confirm = editor.interview, editor.confirm
    interview.change(interview.edit.found_anew([*TURNS[:2], replace(TURNS[2], doubt=0.4), TURNS[3]]))
    user.click(editor.people.cards[1].switch)
    assert not interview.edit.raw and "until you confirm: 2 stretches" in editor.status.text()
    user.click(editor.people.cards[1].confirm)
    assert confirm.words.text() == "Thanks, Diggard. Tell Maj."
    press(user, Qt.Key.Key_K)
    for _ in range(3):
        held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_K, Qt.KeyboardModifier.NoModifier, "k", True)
        QApplication.sendEvent(confirm, held)
    assert not interview.edit.raw
    user.until(lambda: interview.edit.raw)
    assert confirm.current == TURNS[0]
    press(user, Qt.Key.Key_M)
    assert interview.edit.raw == [(10.0, 13.5)] and confirm.summary.text().startswith("Done.")
    for _ in range(2):
        press(user, Qt.Key.Key_Backspace)
    assert not interview.edit.raw and confirm.current.start_s == 10.0


def test_a_stretch_that_could_not_be_played_is_not_kept(user, editor, system):
    system._state["output_listeners"] = ("Zoom",)
    user.click(editor.people.cards[1].switch)
    user.click(editor.people.cards[1].confirm)
    for _ in range(2):
        user.until(lambda: not editor.transport.playing)
        press(user, Qt.Key.Key_K)
    assert "Zoom records" in user.notice() and not editor.interview.edit.raw


def test_words_are_shown_by_person_and_a_click_plays_one(user, editor, words, system):
    assert (
        "Person 1  0:00\nGood morning, 😀<b>guest</b>.\n\n■ Person 2  0:05\nI am" in words.view.toPlainText()
    )
    user.controller.remember(play_on="headphones")
    cursor = words.view.cursor_over(range(5, 6))
    cursor.setPosition(cursor.position() - 2)
    spot = words.view.cursorRect(cursor).center()
    user.qtbot.mouseClick(words.view.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    assert editor.transport.playing == pytest.approx((6.5, 7.5))
    user.until(lambda: not editor.transport.playing)
    said = SOUND[round(6.5 * RATE) : round(7.5 * RATE)]
    assert np.sum(system.take("headphones") ** 2) / DEVICE_RATE == pytest.approx(
        np.sum(said**2) / RATE, rel=0.1
    )


def test_selected_words_are_bleeped_here_or_everywhere_and_can_be_freed(user, editor, words):
    select(words, 5, 2)
    press(user, Qt.Key.Key_B)
    assert bleeped(words) == ["Adam Diggard."] and editor.interview.edit.bleeps == ((6.35, 8.45),)
    press(user, Qt.Key.Key_E)
    assert bleeped(words) == ["Adam Diggard.", "Diggard."]
    select(words, 5)
    assert words.here.text() == "Remove bleep"
    press(user, Qt.Key.Key_B)
    assert bleeped(words) == ["Diggard.", "Diggard."]
    assert editor.interview.edit.is_bleeped((WORDS[6].start_s, WORDS[6].end_s))


def test_a_typed_name_that_is_not_found_stops_the_masking(user, editor, words):
    words.names.setText("Madge, Tamsin")
    editor.tabs.setCurrentWidget(editor.people)
    user.click(editor.go)
    assert not editor.interview.step and words.isVisible() and words.names.text() == "Tamsin"
    assert words.note.text().startswith("“Tamsin” was not found. The nearest: ") and "Maj." in bleeped(words)


def test_subtitles_are_saved_with_pseudonyms_and_without_typed_names(
    user, editor, words, monkeypatch, tmp_path
):
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out"), "WebVTT subtitles (*.vtt)")
    )
    user.qtbot.keyClicks(editor.people.cards[2].name, "Anna\r")
    words.names.setText("Adam Duguid")
    user.click(words.save)
    text = (tmp_path / "out.vtt").read_text(encoding="utf-8")
    assert "<v Anna>I am [bleep]." in text and "Diggard" not in text and "■ Anna" in words.view.toPlainText()


def test_words_bleeped_later_leave_a_corrected_script():
    script = [Phrase(1, "Ask Madge."), Phrase(5, "Madge knows.")]
    assert [p.text for p in tasks.without_bleeped_words(script, [(9.2, "Maj")])] == [
        "Ask Madge.",
        "[bleep] knows.",
    ]
