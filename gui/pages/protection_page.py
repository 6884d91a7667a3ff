"""The page that chooses the preset, what it hides, and its tuning. Most people never need it."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QAbstractButton, QButtonGroup, QLayout, QPushButton, QRadioButton, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.tuning import TuningPanel
from streamsam_gui.presets import delay, preset_of, protecting, slight, switchable, title, with_preset
from streamsam_gui.widgets.inputs import Choice, Switch
from streamsam_gui.widgets.parts import (
    MARGIN,
    Growing,
    button,
    column,
    frame,
    keeps_its_place,
    label,
    literal,
    refill,
    row,
)

from streamsam.engines import registry
from streamsam.engines.preset import Preset
from streamsam.settings import Settings

OWN_SOUND = "Keep my own sound. This barely protects"
ABOUT_OWN_SOUND = "Small changes to your real voice, with the least delay. You can still be recognised."
_INDENT = 24  # the width of a radio button's dot


class ProtectionPage(QWidget):
    def __init__(self, controller: Controller, play: Callable[[Settings], None]) -> None:
        super().__init__()
        self._controller, self._play = controller, play
        self._shown: Settings | None = None
        self.presets = {p.name: QRadioButton(literal(p.about.need or title(p))) for p in protecting()}
        self.own_sound = QRadioButton(OWN_SOUND)
        self.slight = keeps_its_place(Choice("Preset that keeps your own sound"))
        self.slight.chosen.connect(lambda name: self._use(registry.get(name)))
        self.hear: dict[QAbstractButton, QPushButton] = {}
        self._group = QButtonGroup(self)
        self._group.buttonToggled.connect(self._choose)  # arrow keys send no click
        self.switches: dict[str, Switch] = {}
        self._switches = row(spacing=12)
        self._hide = frame("", column(label("Hide", "heading"), row(self._switches, None)))
        self.tuning = TuningPanel(controller)

        page = column(spacing=10, margin=MARGIN)
        for preset in protecting():
            mark = ", recommended" if preset is registry.recommended() else ""
            words = f"{title(preset)}{mark}. {preset.about.summary}"
            page.addLayout(self._option(self.presets[preset.name], f"{words} Delay: {delay(preset)}."))
        page.addLayout(self._option(self.own_sound, ABOUT_OWN_SOUND, self.slight))
        page.addLayout(column(4, self._hide, self.tuning, None, spacing=10))
        self.setLayout(page)
        controller.changed.connect(self._refresh)
        self._refresh()

    def _option(self, radio: QRadioButton, about: str, *extras: QWidget) -> QLayout:
        self._group.addButton(radio)
        radio.setAccessibleDescription(about)
        words = label(about, "small")
        words.setContentsMargins(_INDENT, 0, 0, 0)
        hear = self.hear[radio] = button("▶ Hear", partial(self._hear, radio), "slim")
        hear.setAccessibleName(f"Hear: {radio.text()}")
        hear.setToolTip("Plays the recording that you made on the Voice page.")
        return row(Growing(column(radio, words, spacing=0)), *extras, hear)

    def _preset_for(self, radio: QAbstractButton) -> Preset:
        if radio is not self.own_sound:
            return registry.get(next(name for name, each in self.presets.items() if each is radio))
        in_use = preset_of(self._controller.settings)
        return slight()[-1] if in_use.name in self.presets else in_use

    def _hear(self, radio: QAbstractButton) -> None:
        self._play(with_preset(self._controller.settings, self._preset_for(radio)))

    def _choose(self, radio: QAbstractButton, on: bool) -> None:
        if on:
            self._use(self._preset_for(radio))

    def _use(self, preset: Preset) -> None:
        self._shown = None  # the buttons go back if nothing comes of it
        self._controller.use_preset(preset)

    def _switch(self, attribute: str, on: bool) -> None:
        self._shown, settings = None, self._controller.settings
        others = [name for name in preset_of(settings).hidden(settings) if name != attribute]
        if hide := others + [attribute] * on:
            self._controller.change(hide=hide)
        else:
            self._controller.noticed.emit("Turn another switch on first, or your voice would pass unmasked.")
            self._refresh()

    def _refresh(self) -> None:
        for hear in self.hear.values():
            hear.setEnabled(self._controller.situation.has_recording)
        if self._controller.settings != self._shown:
            self._shown = self._controller.settings
            self._show_settings(self._shown)

    def _show_settings(self, settings: Settings) -> None:
        preset = preset_of(settings)
        with QSignalBlocker(self._group):
            self.presets.get(preset.name, self.own_sound).setChecked(True)
        self.slight.setVisible(self.own_sound.isChecked())
        self.slight.offer({each.name: title(each) for each in (*slight(), self._preset_for(self.own_sound))})
        self.slight.select(preset.name)
        if (names := switchable(settings)) != list(self.switches):
            self.switches = {name: Switch(name.capitalize()) for name in names}
            refill(self._switches, *self.switches.values())
            for name, switch in self.switches.items():
                switch.toggled.connect(partial(self._switch, name))
        for name, switch in self.switches.items():
            switch.select(name in preset.hidden(settings))
        self._hide.setVisible(bool(self.switches))
