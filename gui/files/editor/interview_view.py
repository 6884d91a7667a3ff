"""The editor of one interview, from its people to the check of the result."""

from pathlib import Path

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QCheckBox, QPlainTextEdit, QProgressBar, QSizePolicy, QTabWidget, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.files.editor.confirm_panel import ConfirmPanel, counted
from streamsam_gui.files.editor.interview import Interview, Order, Result
from streamsam_gui.files.editor.people_panel import PeoplePanel
from streamsam_gui.files.editor.timeline_panel import TimelinePanel
from streamsam_gui.files.editor.transport import Transport
from streamsam_gui.files.editor.words_panel import WordsPanel
from streamsam_gui.files.queue import chosen_folder
from streamsam_gui.glance import Tone, explain
from streamsam_gui.presets import preset_of, takes_transcripts, title
from streamsam_gui.widgets.inputs import Switch
from streamsam_gui.widgets.parts import Growing, button, column, copyable, frame, label, restyle, row

from streamsam.errors import StreamSamError
from streamsam.settings import Settings

NO_SCRIPT = "Mask once to get what the stock voice says. Then proofread it here, and mask again."


def headline(result: Result, order: Order) -> tuple[str, Tone]:
    """Green only for a result that was checked, passed, and is of the edit that is shown."""
    saved = f"Saved as {result.target.name}"
    if result.order != order:
        return f"{result.target.name} lacks your latest changes. Mask again.", "warning"
    if result.passed is None:
        return f"{saved}, but not checked.", "warning"
    if not result.passed:
        return f"{saved}, but the check did not pass. Do not publish it yet.", "danger"
    if order.keep_picture:
        return f"{saved}. The check recognised no masked voice, but faces are not hidden.", "warning"
    return f"{saved}. The check recognised no masked voice.", "good"


class InterviewView(QWidget):
    def __init__(self, controller: Controller, source: Path) -> None:
        super().__init__()
        self._controller = controller
        self.interview = interview = Interview(self, source, controller.settings.recogniser)
        self.transport = transport = Transport(controller, interview)
        self.people = PeoplePanel(controller, interview, transport, self._confirm)
        self.confirm = ConfirmPanel(interview, transport)
        self.words = WordsPanel(controller, interview, transport)
        self.panel = TimelinePanel(controller, interview, transport)
        self.undo, self.picture = button("Undo", interview.undo, "slim"), Switch("Keep the picture")
        self.picture.setToolTip("Faces are not hidden.")
        self.watched = QCheckBox("I have watched the whole picture, and it gives nobody away")
        self.status, self.progress = copyable(label()), QProgressBar()
        self.progress.setAccessibleName("Progress")
        self.progress.setTextVisible(False)
        self.go = button("Mask and check", self._mask, "primary")
        self.cancel = button("Cancel", interview.cancel)
        self.reveal = button("Open folder", self._show_folder, "slim")
        self.report, self.script = QPlainTextEdit(), QPlainTextEdit()
        self.report.setReadOnly(True)
        self.report.setPlaceholderText("The check of the result appears here.")
        self.script.setPlaceholderText(NO_SCRIPT)
        self.script.setToolTip("Delete all of it to have the words recognised again.")
        for text, name in ((self.report, "Check"), (self.script, "Script")):
            text.setAccessibleName(name)
            text.setTabChangesFocus(True)
        self._heard = ""
        self._transcribed: Result | None = None  # where `_heard` comes from
        self._lay_out()
        for signal in (interview.changed, controller.changed, self.script.textChanged, self.picture.toggled):
            signal.connect(self._refresh)
        self.words.names.textChanged.connect(self._refresh)
        self.words.selected.connect(self.panel.timeline.select)
        self.watched.clicked.connect(lambda on: interview.check(picture_watched=on))
        self._refresh()

    @property
    def has_unsaved_work(self) -> bool:
        result = self.interview.result
        return bool(self.interview.step) or (
            result.order != self.order() if result else bool(self.interview.history)
        )

    def order(self) -> Order:
        settings, script = self._controller.settings, self.script.toPlainText()
        is_corrected = takes_transcripts(settings) and script.strip() and script != self._heard
        return Order(
            self.interview.edit, settings, self.picture.isChecked(), script if is_corrected else None
        )

    def shut_down(self) -> None:
        self._controller.changed.disconnect(self._refresh)
        self.transport.player.close()
        self.interview.close()

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.outcome = frame("", column(self.report, row(self.watched, None, self.reveal)))
        self.tabs.setObjectName("texts")
        self.tabs.setAccessibleName("Steps")
        pages = {"People": self.people, "Confirm": self.confirm, "Words": self.words, "Timeline": self.panel}
        for name, page in (pages | {"Script": self.script, "Check": self.outcome}).items():
            self.tabs.addTab(page, name)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        recording = label(self.interview.source.name, "heading")
        heading = row(Growing(recording), Growing(self.transport, 2), self.undo, spacing=6)
        state = column(self.status, self.progress, spacing=4)
        footer = row(Growing(state), self.picture, self.cancel, self.go)
        self.setLayout(column(heading, self.tabs, footer, spacing=6))

    def _confirm(self) -> None:
        self.tabs.setCurrentWidget(self.confirm)
        self.confirm.ask_next()

    def _mask(self) -> None:
        def start(settings: Settings) -> None:
            if settings != controller.settings:  # other models were picked
                controller.use(settings)
            self.transport.player.stop()
            try:
                self.interview.mask(
                    self.order(), chosen_folder(controller.config) or self.interview.source.parent
                )
                self.tabs.setCurrentWidget(self.outcome)
            except StreamSamError as error:  # a named voice is gone
                controller.noticed.emit(explain(error))

        controller = self._controller
        if self.words.bleep_typed_names():
            controller.when_ready(controller.settings, start)
        else:
            self.tabs.setCurrentWidget(self.words)

    def _show_folder(self) -> None:
        if result := self.interview.result:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(result.target.parent)))

    def _state(self) -> tuple[str, Tone]:
        interview = self.interview
        if interview.step:
            return interview.step + ("…" if interview.share is None else f": {interview.share:.0%}"), "plain"
        if interview.problem:
            return interview.problem, "danger"
        if typed := self.words.names.text().strip(" ,;"):
            return f"Not yet bleeped: {typed}", "warning"
        if interview.result:
            return headline(interview.result, self.order())
        if left := interview.unconfirmed():
            return f"Masked until you confirm: {counted(left)}.", "warning"
        if interview.sound and not interview.edit.turns:
            return "No people were found, so all of it gets one voice.", "plain"
        preset = title(preset_of(self._controller.settings))
        return f"The preset is {preset}. The original is never changed.", "plain"

    def _refresh(self) -> None:
        interview, result, busy = self.interview, self.interview.result, bool(self.interview.step)
        if result is not self._transcribed and result and result.transcript:
            self._transcribed, self._heard = result, result.transcript
            self.script.setPlainText(self._heard)
        self.people.refresh()
        words, tone = self._state()
        self.status.setText(words)
        restyle(self.status, tone=tone)
        self.progress.setRange(0, 0 if interview.share is None and busy else 100)
        self.progress.setValue(round(100 * (interview.share or 0)))
        for control in (self.progress, self.cancel):
            control.setVisible(busy)
        self.go.setVisible(not busy)
        self.go.setEnabled(interview.sound is not None)
        self.reveal.setVisible(result is not None and not busy)
        self.picture.setVisible(bool(interview.sound and interview.sound.has_picture))
        self.undo.setEnabled(bool(interview.history))
        self.watched.setVisible(bool(result and result.order.keep_picture))
        self.watched.setEnabled(not busy)
        self.watched.setChecked(bool(result and result.picture_watched))
        left = len(interview.unconfirmed())
        self.tabs.setTabText(self.tabs.indexOf(self.confirm), f"Confirm ({left})" if left else "Confirm")
        has_script, place = takes_transcripts(self._controller.settings), self.tabs.indexOf(self.script)
        if self.tabs.isTabVisible(place) != has_script:
            self.tabs.setTabVisible(place, has_script)
        self.script.setReadOnly(busy or not self._heard)
        report = "\n".join(
            [*interview.warnings, *result.check, *result.lines] if result else interview.warnings
        )
        if report != self.report.toPlainText():
            self.report.setPlainText(report)
