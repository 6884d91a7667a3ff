"""The window's side of the microphone guard."""

import pytest

from streamsam.live.control import guarding
from streamsam.live.control.config import load_config, update_config
from streamsam.live.routing.records import GuardReport, GuardState


def test_one_button_allows_an_app_and_it_stays_in_view(caller, engine, open_window):
    rows = caller.window.apps.rows
    engine.set(guard=GuardReport(state=GuardState.ON, moved=("Zoom",), muted=("<b>OBS</b>",)))
    caller.until(lambda: len(rows) == 2)
    assert rows["<b>OBS</b>"].words.text().startswith("Muted")
    caller.click(rows["<b>OBS</b>"].button)
    caller.settle()
    assert load_config().allowed_apps == ("<b>OBS</b>",)
    engine.end()
    later = open_window()
    later.open("files")
    later.until(lambda: later.window.apps.rows)
    (row,) = later.window.apps.rows.values()
    assert row.words.text().startswith("Allowed")
    later.click(row.button)
    later.until(lambda: row.button.text() == "Allow raw voice")
    assert not load_config().allowed_apps


def test_a_guard_that_holds_after_a_crash_is_shown_and_ends_under_a_call_only_by_consent(user, monkeypatch):
    def end_guard(force):
        if not force:
            raise guarding.CallRunning(["Zoom"])
        standing.clear()

    standing = [GuardReport(state=GuardState.HOLDING)]
    monkeypatch.setattr(guarding, "standing_report", lambda: next(iter(standing), None))
    monkeypatch.setattr(guarding, "end_guard", end_guard)
    user.click(user.window.apps.end)
    user.until(user.dialog)
    assert "still guarded" in user.window.banner.detail.text()
    assert "Zoom will get the real microphone" in user.dialog().words.text()
    user.click(user.dialog().buttons["End the guard"])
    user.until(lambda: user.window.banner.detail.text() == "Nothing is masked.")


@pytest.mark.parametrize("state", [GuardState.OFF, GuardState.UNAVAILABLE, GuardState.LAPSED])
def test_without_a_guard_the_window_promises_none(caller, engine, state):
    engine.set(guard=GuardReport(state=GuardState.ON))
    caller.until(lambda: caller.window.apps.state.text() == "Guarded")
    engine.set(guard=GuardReport(state=state))
    caller.until(lambda: caller.window.apps.state.text() == "Not guarded")
    assert caller.window.trial.steps[2].title.text().startswith("Choose StreamSAM Microphone")


def test_the_guard_can_be_switched_off_and_on(user):
    update_config(guard=False)
    user.until(lambda: "then choose" in user.window.banner.note.text())
    user.click(user.open("controls").guard)
    user.settle()
    assert load_config().guard and "apps get" in user.window.banner.note.text()


def test_our_microphone_muted_in_the_mixer_is_shown_and_unmute_ends_it(caller, engine):
    engine.set(mixer_muted=True)
    caller.until(lambda: "mixer" in caller.window.banner.title.text())
    assert caller.window.banner.title.property("tone") == "warning"
    assert caller.window.banner.mute.text() == "Unmute"
    caller.click(caller.window.banner.mute)
    caller.sees("Masking")
