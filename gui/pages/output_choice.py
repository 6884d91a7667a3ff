"""The choice of where previews are played."""

from streamsam_gui.controller import Controller
from streamsam_gui.widgets.inputs import Choice


class OutputChoice(Choice):
    """An output that is gone stays chosen, so what is meant for headphones never goes to loudspeakers."""

    def __init__(self, controller: Controller) -> None:
        super().__init__("Play on")
        self._controller = controller
        self.chosen.connect(lambda name: controller.remember(play_on=name))
        controller.changed.connect(self._refresh)
        self._refresh()

    @property
    def name(self) -> str | None:
        """A `Device.name`, or None for the system's default."""
        stored = self._controller.config.window.get("play_on")
        return stored if isinstance(stored, str) else None

    def _refresh(self) -> None:
        outputs = self._controller.situation.survey.outputs
        default = next((f"Default: {device.label}" for device in outputs if device.default), "Default")
        options = {None: default} | {device.name: device.label for device in outputs}
        self.offer(options if self.name in options else options | {self.name: f"{self.name} (not found)"})
        self.select(self.name)
