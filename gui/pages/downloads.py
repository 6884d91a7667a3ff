"""Choosing a preset's models, and downloading them once the user has agreed."""

import sys
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QProcess, pyqtSignal
from PyQt6.QtWidgets import QDialog, QFileDialog, QProgressBar, QWidget
from streamsam_gui.glance import explain, sentence
from streamsam_gui.presets import missing, preset_of, title
from streamsam_gui.widgets.inputs import Choice
from streamsam_gui.widgets.parts import MARGIN, button, column, copyable, label, restyle, row

from streamsam.engines import registry
from streamsam.engines.preset import Preset
from streamsam.errors import StreamSamError
from streamsam.runtime.download import store
from streamsam.settings import Settings

BROWSE = object()


class ModelPickers(QWidget):
    picked = pyqtSignal(str, object)  # a field of Settings, and its value

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self._models = registry.model_options(preset)
        self.choices = {field: Choice(field.capitalize()) for field in self._models}
        for field, choice in self.choices.items():
            choice.chosen.connect(partial(self._pick, field))
        parts = (column(label(c.accessibleName(), "small"), c, spacing=3) for c in self.choices.values())
        self.setLayout(row(*parts, spacing=10))

    def show_settings(self, settings: Settings) -> None:
        self._settings = settings
        for field, choice in self.choices.items():
            model = self._models[field]
            value = settings.options()[field] or model.usual
            own = {} if value in model.offered else {value: Path(value).name}
            choice.offer({**model.offered, **own, BROWSE: "From this computer…"})
            choice.select(value)

    def _pick(self, field: str, value: object) -> None:
        model = self._models[field]
        if value is BROWSE and model.is_folder:
            value = QFileDialog.getExistingDirectory(self, f"The folder of the {field}")
        elif value is BROWSE:
            value = QFileDialog.getOpenFileName(self, f"The file of the {field}")[0]
        if value:
            self.picked.emit(field, None if value == model.usual else value)  # verdicts go by None
        self.show_settings(self._settings)


class DownloadDialog(QDialog):
    """Accepted once `settings` can run. The network is not touched before the button is pressed."""

    def __init__(self, parent: QWidget, settings: Settings) -> None:
        super().__init__(parent)
        preset = preset_of(settings)
        self.setWindowTitle(f"Models for {title(preset)}")
        self.setMinimumWidth(580)
        self.settings = settings
        self.pickers = ModelPickers(preset)
        self.needs, self.problem = copyable(label()), copyable(label())
        self.pickers.picked.connect(self._pick)
        restyle(self.problem, tone="danger")
        self._busy = QProgressBar()
        self._busy.setAccessibleName("Downloading")
        self._busy.setRange(0, 0)
        self._busy.hide()
        self.agree, cancel = button("", self._agree, "primary"), button("Cancel", self.reject)
        self._child = QProcess(self)
        self._child.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._child.finished.connect(self._ended)
        about = "Once downloaded, they run on this computer. Your speech is never sent anywhere."
        heading = label(f"{title(preset)} needs models that are not here yet", "figure")
        parts = (heading, label(about, "dim"), self.pickers, self.needs, self.problem, self._busy)
        self.setLayout(column(*parts, None, row(None, cancel, self.agree), spacing=12, margin=MARGIN))
        cancel.setFocus()  # a stray Enter is not consent
        self._show()

    def reject(self) -> None:
        self._child.blockSignals(True)
        self._child.kill()
        self._child.waitForFinished(1000)
        super().reject()

    def _pick(self, field: str, value: object) -> None:
        try:
            missing(settings := self.settings.changed(**{field: value}))
        except StreamSamError as error:
            self._show(explain(error))
        else:
            self.settings = settings
            self._show()

    def _show(self, problem: str = "") -> None:
        lacking = missing(self.settings)
        lines = [f"The {m.kind}: about {m.megabytes} MB from {m.source}" for m in lacking]
        self.needs.setText("\n".join([*lines, f"They are kept in {store()}"] if lacking else []))
        self.agree.setText(f"Download {sum(m.megabytes for m in lacking)} MB" if lacking else "Use these")
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.pickers.show_settings(self.settings)
        self._set_busy(False)
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _set_busy(self, busy: bool) -> None:
        self._busy.setVisible(busy)
        self.agree.setEnabled(not busy)
        self.pickers.setEnabled(not busy)

    def _agree(self) -> None:
        if not missing(self.settings):
            self.accept()
            return
        self.problem.hide()
        self._set_busy(True)
        program, *arguments = download_command(self.settings)
        self._child.start(program, arguments)

    def _ended(self, code: int, how: QProcess.ExitStatus) -> None:
        if code == 0 and how == QProcess.ExitStatus.NormalExit:
            self.accept()
            return
        _, said, message = self._child.readAll().data().decode(errors="replace").rpartition("streamsam: ")
        self._show(sentence(message) if said else "The download ended early. Try again.")


def download_command(settings: Settings) -> list[str]:
    options, models = settings.options(), registry.model_options(preset_of(settings))
    flags = [f"--{field}={options[field]}" for field in models if options[field]]
    return [sys.executable, "-P", "-X", "utf8", "-m", "streamsam", "download", "--yes", *flags]
