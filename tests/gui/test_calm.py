"""Nothing moves under the pointer, and green promises nothing that was not measured."""

import pytest
from PyQt6.QtCore import QPoint, QRect
from PyQt6.QtWidgets import QAbstractButton, QApplication, QComboBox, QSlider, QTabBar
from streamsam_gui.glance import Situation, glance
from streamsam_gui.presets import slight

from streamsam.engines import registry
from streamsam.engines.preset import EVERYTHING
from streamsam.engines.verdicts import LEVELS, verdict
from streamsam.live.audio.figures import Fault, Trial
from streamsam.live.control.status import State, Status
from streamsam.live.routing.records import GuardReport, GuardState
from streamsam.settings import Settings

LONG = "A message that goes on and on. " * 20
EVENTS = (
    {"muted": True, "trial": Trial.RECORDING},
    {"trial": Trial.READY, "calibrated": True, "warnings": (LONG, LONG)},
    {"raw_listeners": ("OBS", LONG), "bypassed": True, "voice": "Work"},
    {"fault": Fault(LONG[:60], LONG, LONG), "trial": Trial.PLAYING},
    {"guard": GuardReport(state=GuardState.ON, moved=tuple("BCDEFG"))},
    {"guard": GuardReport(state=GuardState.ON, moved=("G",), allowed=("A", LONG))},
)


def places(window):
    for _ in range(3):  # a layout passes a change on one step at a time
        QApplication.processEvents()
    controls = window.findChildren((QAbstractButton, QComboBox, QSlider, QTabBar))
    return {c: QRect(c.mapTo(window, QPoint()), c.size()) for c in controls if c.isVisible()}


@pytest.mark.parametrize("page", ["trial", "controls", "files", "protection", "panel"])
def test_no_message_or_state_moves_a_control(user, engine, page):
    window = user.window.panel if page == "panel" else user.window
    user.window.show_panel() if page == "panel" else user.open(page)
    user.settle()
    seen = places(window)

    def check():
        for control, place in places(window).items():
            assert seen.setdefault(control, place) == place, control.accessibleName() or control.text()

    engine.start(listeners=("Zoom",))
    for event in ({}, *EVENTS):
        engine.set(**event)
        user.until(lambda: user.controller.situation.status == engine.status)
        check()
        user.controller.noticed.emit(LONG)
        check()
    engine.end()
    user.sees("Engine stopped")
    check()


@pytest.mark.parametrize("preset", registry.offered(), ids=lambda preset: preset.name)
def test_a_green_banner_never_lists_what_is_barely_hidden(preset):
    settings = Settings(preset=preset.name)
    seen = glance(Situation(status=Status(state=State.MASKING, settings=settings, listeners=("Zoom",))))
    barely = [name for name in EVERYTHING if verdict(settings, name).level == LEVELS[0]]
    assert (seen.tone == "good") == (preset not in slight())
    assert seen.tone != "good" or not any(name in seen.detail + seen.note for name in barely)
