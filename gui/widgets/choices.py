"""What is always in view beside the pages: the voice, the microphone, and how well each trait is hidden."""

from collections.abc import Callable

from PyQt6.QtWidgets import QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.voices import VoicePicker
from streamsam_gui.presets import preset_of, title
from streamsam_gui.widgets.inputs import Choice, Switch
from streamsam_gui.widgets.parts import MARGIN, column, label, row
from streamsam_gui.widgets.verdict_view import VerdictTable


class Choices(QWidget):
    def __init__(self, controller: Controller, choose_by_ear: Callable[[], None]) -> None:
        super().__init__()
        self._controller = controller
        self.voice = VoicePicker(controller, choose_by_ear)
        self.microphone = Choice("Microphone")
        self.microphone.chosen.connect(controller.set_microphone)
        self.monitor = Switch("Hear myself live")
        self.monitor.setToolTip("Once started, plays your masked voice as you speak. Wear headphones.")
        self.monitor.toggled.connect(lambda on: controller.ask(lambda client: client.set_monitoring(on)))
        self.measured, self.verdicts = label(role="small", wrap=False), VerdictTable()
        page = column(
            self.voice,
            row(label("Microphone", "heading"), None, self.monitor),
            self.microphone,
            8,
            row(label("What is hidden", "heading", wrap=False), None, self.measured),
            self.verdicts,
            None,
        )
        page.setContentsMargins(MARGIN, 14, MARGIN, 8)
        self.setLayout(page)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._show_microphones()
        status, settings = self._controller.situation.running, self._controller.settings
        self.monitor.setEnabled(status is not None)
        self.monitor.select(bool(status and status.monitoring))
        self.measured.setText(f"{title(preset_of(settings))}, as measured")
        self.verdicts.show_settings(settings)

    def _show_microphones(self) -> None:
        now, chosen = self._controller.situation, self._controller.config.microphone
        options: dict[str | None, str] = {device.name: device.label for device in now.survey.microphones}
        default = next((device for device in now.survey.microphones if device.default), None)
        in_use = now.running.microphone if now.running else None
        if in_use:  # the engine stays with it, whatever the default becomes
            chosen = in_use.name
        else:
            options = {None: f"Default: {default.label}" if default else "Default"} | options
        if chosen not in options:
            name = in_use.label if in_use else str(chosen)
            surveyed = bool(now.survey.microphones or now.trouble)
            works = now.running.fault is None if now.running else not surveyed
            options[chosen] = name if works else f"{name} (not found)"
        self.microphone.offer(options)
        self.microphone.select(chosen)
