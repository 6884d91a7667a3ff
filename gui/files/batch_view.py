"""The list of recordings and folders that are masked whole."""

from collections.abc import Iterable
from pathlib import Path

from PyQt6.QtCore import QSize, Qt, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFileDialog, QListWidget, QListWidgetItem, QProgressBar, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.files.drop_zone import drop_zone
from streamsam_gui.files.queue import FileQueue, Job, Stage, chosen_folder
from streamsam_gui.glance import Tone
from streamsam_gui.widgets.icons import badge
from streamsam_gui.widgets.inputs import Choice
from streamsam_gui.widgets.parts import Growing, button, column, frame, label, row

BROWSE = object()
_LOOKS: dict[Stage, tuple[str, Tone, str]] = {
    "waiting": ("wait", "plain", "Waiting"),
    "working": ("wait", "calm", "Masking"),
    "done": ("done", "good", ""),
    "failed": ("fault", "danger", ""),
    "cancelled": ("cancelled", "plain", "Cancelled"),
}


class BatchView(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.queue = FileQueue(self)
        self._items: dict[Job, QListWidgetItem] = {}
        promise = "The preset on the left applies, and you need not press Start. Nothing is overwritten."
        buttons = button("Choose files…", self.browse), button("Choose a folder…", self._browse_folder)
        self._drop = drop_zone("Drop recordings or a folder here", promise, *buttons)
        self.destination = Choice("Save")
        self.destination.chosen.connect(self._choose_destination)
        self.list = QListWidget()
        self.list.setAccessibleName("Recordings")
        self.list.setWordWrap(True)
        self.list.setIconSize(QSize(22, 22))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemActivated.connect(self._show_folder)
        self.progress = QProgressBar()
        self.progress.setAccessibleName("Progress")
        self.progress.setTextVisible(False)
        self.cancel, self.retry = button("Cancel", self.queue.cancel), button("Try again", self.queue.retry)
        self.reveal = button("Open folder", lambda: self._show_folder(self.list.currentItem()))

        saving = row(label("Save", "dim", wrap=False), Growing(self.destination))
        controls = row(Growing(self.progress, 100), None, self.retry, self.reveal, self.cancel)
        self._work = frame("", column(self.list, controls, spacing=10))
        self._work.hide()
        self.setLayout(column(Growing(self._drop), saving, Growing(self._work, 100), spacing=12))
        self.queue.changed.connect(self._show_job)
        controller.changed.connect(self._show_destination)
        self._show_destination()

    def add(self, paths: Iterable[str]) -> None:
        self.queue.add(map(Path, paths), self._controller.settings, chosen_folder(self._controller.config))

    def browse(self) -> None:
        self.add(QFileDialog.getOpenFileNames(self, "Recordings to mask")[0])

    def _browse_folder(self) -> None:
        self.add(filter(None, [QFileDialog.getExistingDirectory(self, "A folder to mask")]))

    def _folder(self) -> str | None:
        return str(folder) if (folder := chosen_folder(self._controller.config)) else None

    def _choose_destination(self, choice: object) -> None:
        if choice is BROWSE:
            choice = QFileDialog.getExistingDirectory(self, "Where masked recordings go") or self._folder()
        self._controller.remember(save_to=choice)

    def _show_destination(self) -> None:
        own = {folder: f"In {folder}"} if (folder := self._folder()) else {}
        self.destination.offer({None: "Beside the original", **own, BROWSE: "In another folder…"})
        self.destination.select(folder)

    def _show_job(self, job: Job) -> None:
        if job not in self._items:
            self._items[job] = QListWidgetItem(self.list)
        symbol, tone, words = _LOOKS[job.stage]
        if job.stage == "working":
            words += "…" if job.share is None else f": {job.share:.0%}"
            self.progress.setRange(0, 0 if job.share is None else 100)
            self.progress.setValue(round(100 * (job.share or 0)))
        self._items[job].setIcon(badge(symbol, tone))
        self._items[job].setText("\n".join([job.source.name, job.words or words, *job.warnings]))
        stages = {other.stage for other in self.queue.jobs}
        self._work.show()
        self.progress.setVisible(self.queue.busy)
        self.cancel.setVisible(self.queue.busy)
        self.retry.setVisible(not self.queue.busy and bool(stages & {"failed", "cancelled"}))
        self.reveal.setVisible("done" in stages)

    def _show_folder(self, item: QListWidgetItem | None) -> None:
        job = self.queue.jobs[self.list.row(item)]  # without a selection, the last
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(job.target.parent)))
