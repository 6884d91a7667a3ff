"""The options of the preset in use, and no others."""

from functools import partial
from typing import Any

from PyQt6.QtWidgets import QGridLayout, QWidget
from streamsam_gui.controller import Controller
from streamsam_gui.pages.downloads import ModelPickers
from streamsam_gui.pages.scopes import class_name
from streamsam_gui.presets import attributes, can_run, preset_of
from streamsam_gui.widgets.inputs import Choice, Number
from streamsam_gui.widgets.parts import Growing, button, column, label, refill, row

from streamsam.engines import options
from streamsam.settings import Settings

GOALS = {"neutral": "An unsure guess", "flip": "A wrong guess"}
CLASSES = "classes"  # the goal, while any class is asked for
_NAMES = {"auto": "Automatic", "pghi": "Rebuilt", "input": "As spoken", "cpu": "CPU", "cuda": "CUDA"}
_FIELDS = {  # each option's label and tooltip
    "steps": ("Optimisation steps", "More steps take more of the processor."),
    "limit_db": ("Largest change", "How far those steps may raise or lower any part of the sound."),
    "hold_weight": ("Hold weight", "How firmly the attributes that are not hidden are kept as they are."),
    "phase": ("Phase", "How the changed spectrum becomes sound."),
    "device": ("Device", "Where the optimisation runs."),
    "latency": ("Delay", "Low delay makes words less clear."),
    "noise": ("Noise", "Noise added on top."),
    "noise_level": ("Noise level", "Each kind of noise has its own scale."),
}
_NUMBERS: dict[str, dict[str, Any]] = {
    "steps": {"step": 1, "decimals": 0},
    "limit_db": {"step": 0.5, "decimals": 1, "unit": " dB"},
    "hold_weight": {"step": 0.5, "decimals": 2},
    "noise_level": {"step": 0.05, "decimals": 3},
}


def _control(option: options.Option) -> Choice | Number:
    name, _ = _FIELDS[option.name]
    if isinstance(option, options.Number):
        return Number(name, *option.range, **_NUMBERS[option.name])
    assert isinstance(option, options.OneOf)
    values = dict.fromkeys([option.default, *option.choices])
    return Choice(name, {value: _NAMES.get(value, str(value).capitalize()) for value in values})


def _grid(columns: int, *controls: QWidget) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(10)
    for index, control in enumerate(controls):
        grid.addLayout(
            column(label(control.accessibleName(), "small"), control, None, spacing=3),
            *divmod(index, columns),
        )
    for index in range(columns):
        grid.setColumnStretch(index, 1)
    return grid


class Tuning(QWidget):
    """The controls for the options that one preset uses."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        settings = controller.settings
        preset, classes = preset_of(settings), _classes_on_offer(settings)
        self._controller = controller
        self.goal = Choice("Goal") if "goal" in preset.options else None
        self.fields = {name: _control(preset.options[name]) for name in _FIELDS if name in preset.options}
        if not all(can_run(settings, latency=latency) for latency in options.LATENCY.choices):
            self.fields.pop("latency", None)  # not every model has a low delay
        self.read_as = {name: Choice(name.capitalize()) for name in classes}
        self.pickers = ModelPickers(preset)
        self.pickers.picked.connect(self._set)
        if self.goal is not None:
            self.goal.setToolTip("An unsure guess says nothing. An always wrong one can be turned round.")
            self.goal.chosen.connect(lambda goal: None if goal == CLASSES else controller.change(goal=goal))
        for name, field in self.fields.items():
            field.setToolTip(_FIELDS[name][1])
            field.chosen.connect(partial(self._set, name))
        for name, choice in self.read_as.items():
            choice.offer({None: "Any"} | {value: class_name(value) for value in classes[name]})
            choice.chosen.connect(partial(self._ask_for_class, name))
        goal = [] if self.goal is None else [self.goal]
        parts = column(_grid(3, *goal, *self.fields.values()), self.pickers)
        if classes:
            parts.addLayout(column(label("Pass as", "heading"), _grid(4, *self.read_as.values())))
        self.setLayout(parts)

    def show_settings(self, settings: Settings) -> None:
        classes = _classes(settings)
        if self.goal is not None:
            self.goal.offer(GOALS | ({CLASSES: "As chosen below"} if classes else {}))
            self.goal.select(CLASSES if classes else settings.goal)
            self.goal.setEnabled(
                settings.goal != "neutral" or any(name in settings.hide for name in self.read_as)
            )
        for name, field in self.fields.items():
            field.select(getattr(settings, name))
            field.setEnabled(name != "noise_level" or settings.noise is not None)
        for name, choice in self.read_as.items():
            choice.select(classes.get(name))
        self.pickers.show_settings(settings)

    def _set(self, name: str, value: object) -> None:
        also = {"noise_level": None} if name == "noise" else {}  # each noise has its own scale
        self._controller.change(**{name: value}, **also)

    def _ask_for_class(self, attribute: str, wanted: str | None) -> None:
        classes = _classes(self._controller.settings) | {attribute: wanted}
        self._controller.change(goal={name: value for name, value in classes.items() if value})


class TuningPanel(QWidget):
    controls: Tuning

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._built_for: tuple[str, str | None] | None = None
        self.reset = button("Restore defaults", lambda: controller.change(**self._defaults()))
        self._holder = column()

        note = label("The verdicts were measured with the defaults.", "small")
        heading = row(Growing(column(label("Tuning", "heading"), note, spacing=0)), self.reset)
        self.setLayout(column(heading, self._holder, spacing=8))
        controller.changed.connect(self._refresh)
        self._refresh()

    def _defaults(self) -> dict[str, Any]:
        usual = Settings().options()
        return {name: usual[name] for name in ("goal", *_FIELDS, *self.controls.pickers.choices)}

    def _refresh(self) -> None:
        settings = self._controller.settings
        if (settings.preset, settings.model) != self._built_for:
            self._built_for = (settings.preset, settings.model)
            self.controls = Tuning(self._controller)
            refill(self._holder, self.controls)
        self.controls.show_settings(settings)
        self.setVisible(bool(self.controls.findChildren((Choice, Number))))
        self.reset.setEnabled(any(settings.options()[name] != v for name, v in self._defaults().items()))


def _classes_on_offer(settings: Settings) -> dict[str, tuple[str, ...]]:
    return {
        name: values
        for name, values in attributes(settings).items()
        if values and can_run(settings, goal={name: values[0]})
    }


def _classes(settings: Settings) -> dict[str, Any]:
    return {} if isinstance(settings.goal, str) else dict(settings.goal)
