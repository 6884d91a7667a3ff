"""The microphone guard: which apps were kept from the real microphone, and which are allowed it."""

import html
from collections.abc import Sequence

from PyQt6.QtWidgets import QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.widgets.dialogs import Question
from streamsam_gui.widgets.parts import (
    MARGIN,
    Growing,
    button,
    column,
    frame,
    keeps_its_place,
    label,
    restyle,
    row,
    scrolled,
)

from streamsam.live.control.report import guard_lines
from streamsam.live.routing.records import GuardReport, GuardState, same_app
from streamsam.typed_text import listed

_STATES = {
    GuardState.ON: "Guarded",
    GuardState.HOLDING: "Still guarded",
    GuardState.UNTIL_CALL_ENDS: "Still guarded",
}


class AppRow(QWidget):
    def __init__(self, controller: Controller, app: str) -> None:
        super().__init__()
        self._app, self._allowed = app, False
        self.words = label(role="small", wrap=False)
        self.words.setMinimumWidth(1)
        name = label(app, wrap=False)
        name.setMinimumWidth(1)
        name.setToolTip(f"<qt>{html.escape(app)}</qt>")
        self.button = button("Guard again", lambda: controller.allow_app(app, not self._allowed), "slim")
        self.button.setFixedWidth(self.fontMetrics().horizontalAdvance("Allow raw voice") + 24)
        words = column(name, self.words, spacing=0)
        self.setLayout(row(self.button, Growing(words)))  # a scroll bar must not move the button

    def show_report(self, guard: GuardReport) -> None:
        def among(apps: Sequence[str]) -> bool:
            return any(same_app(app, other) for other in apps)

        app = self._app
        self._allowed = among(guard.allowed)
        states = (
            (guard.exposed, "Allowed, and hears it now", "danger"),
            (guard.allowed, "Allowed your raw voice", "warning"),
            (guard.muted, "Muted, since it cannot be moved", "warning"),
            (guard.moved, "Moved to StreamSAM", ""),
        )
        words, tone = next(((w, t) for apps, w, t in states if among(apps)), ("Not allowed it", ""))
        self.words.setText(words)
        restyle(self.words, tone=tone)
        self.button.setText("Guard again" if self._allowed else "Allow raw voice")
        self.button.setAccessibleName(
            f"Guard {app} again" if self._allowed else f"Allow {app} your raw voice"
        )
        self.button.setToolTip("" if self._allowed else "This app will hear your raw voice, now and later.")


class AppsPanel(QWidget):
    """A row keeps its place once it is there, so that no click can allow another app than the one meant."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.rows: dict[str, AppRow] = {}
        self.state, self.words = label(role="small", wrap=False), label(role="small")
        self.end = keeps_its_place(button("End the guard", self._end, "slim"))
        self._rows = column(spacing=4)
        heading = row(Growing(column(label("Real microphone", "heading"), self.state, spacing=0)), self.end)
        whole = column(
            heading, scrolled(frame("", column(self._rows, self.words, None, spacing=4))), spacing=6
        )
        whole.setContentsMargins(MARGIN, 10, MARGIN, 8)
        self.setLayout(whole)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _end(self) -> None:
        def ask(apps: Sequence[str]) -> None:
            words = f"{listed(apps)} will get the real microphone, and hear your raw voice."
            answers = {"End the guard": lambda: self._controller.end_guard(force=True)}
            Question(self, "End the guard during a call?", words, answers)

        self._controller.end_guard(refused=ask)

    def _refresh(self) -> None:
        now = self._controller.situation
        guard = now.guard
        for app in (*guard.allowed, *guard.muted, *guard.moved):
            if not any(same_app(app, known) for known in self.rows):
                self.rows[app] = AppRow(self._controller, app)
                self._rows.addWidget(self.rows[app])
        for app_row in self.rows.values():
            app_row.show_report(guard)
        counts = [
            f"{len(apps)} {how}" for how, apps in (("allowed", guard.allowed), ("muted", guard.muted)) if apps
        ]
        self.state.setText(", ".join([_STATES.get(guard.state, "Not guarded"), *counts]))
        lines = guard_lines(GuardReport(state=guard.state, feeders=guard.feeders))  # the rows tell the rest
        waits = now.will_guard and guard.state == GuardState.OFF and not now.running
        self.words.setText("The guard begins when you press Start." if waits else " ".join(lines))
        self.end.setVisible(now.guard_outlives_engine)
