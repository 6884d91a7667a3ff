"""No message is more reassuring than the status."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamsam.engines import registry
from streamsam.live.audio.figures import Fault
from streamsam.live.control import report
from streamsam.live.control.status import State, Status
from streamsam.live.routing.records import GuardReport
from streamsam.settings import Settings


@st.composite
def statuses(draw):
    state = draw(st.sampled_from(State))
    either = state in (State.STARTING, State.FAULT) and draw(st.booleans())
    return Status(
        state=state,
        fault=Fault("No output", "it has gone", "Wait.") if state == State.FAULT else None,
        muted=state == State.MUTED or either,
        bypassed=state == State.BYPASSED or (state != State.MASKING and draw(st.booleans())),
        finishing=state == State.MUTED and draw(st.booleans()),
        settings=Settings(preset=draw(st.sampled_from([preset.name for preset in registry.offered()]))),
        listeners=draw(st.sampled_from([None, (), ("Zoom",)])),
        raw_listeners=draw(st.sampled_from([(), ("Meet",)])),
        warnings=draw(st.sampled_from([(), ("Too slow.",)])),
    )


@settings(max_examples=150)
@given(statuses())
def test_every_message_carries_the_dangers_and_promises_only_what_is_known(status):
    summary = report.summarise(status)
    exposed = bool(status.raw_listeners or status.bypassed)
    assert (summary.tone == "danger") == exposed
    protects = status.state == State.MASKING and status.settings.preset in ("revoice", "respeak")
    assert (summary.tone == "good") == (protects and not exposed and not status.warnings)
    assert summary.warnings == status.warnings
    texts = [f"{summary.title} {summary.detail} {summary.note}", report.headline(status)]
    for lines in (report.state_lines(status), report.notices(status)):
        texts.append(text := " ".join(lines))
        assert all(line in text for line in (*status.warnings, *status.raw_listeners))
    for text in texts:
        if status.raw_listeners:
            assert "raw voice" in text.lower()
            assert "No app is listening" not in text
        if status.state != State.BYPASSED and (status.raw_listeners or not status.listeners):
            assert "call hears" not in text
        if status.bypassed:
            assert "raw voice" in text.lower() or "bypass is on" in text
    assert ("raw voice" in report.farewell(status, GuardReport())) == bool(status.raw_listeners)


def test_weak_protection_points_to_the_recommended_preset():
    best = registry.recommended().name

    def advised(preset):
        status = Status(state=State.MASKING, settings=Settings(preset=preset))
        return f"--preset {best}" in " ".join(report.notices(status))

    assert advised("strong") and advised("subtle")
    assert not (advised(best) or advised("respeak"))


@pytest.mark.parametrize(
    ("before", "now", "new"), [("", "ab", "ab"), ("ab", "ab", ""), ("aba", "baa", "a"), ("ab", "", "")]
)
def test_each_phrase_is_printed_once(before, now, new):
    assert report.new_phrases(tuple(before), tuple(now)) == tuple(new)
