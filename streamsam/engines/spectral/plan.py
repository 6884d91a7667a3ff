"""Works out, from the settings and the model, what the engine must run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from streamsam.engines.preset import IDENTITY, check_hide
from streamsam.errors import SettingsError
from streamsam.runtime.model import Model, load_model

if TYPE_CHECKING:
    from streamsam.settings import Settings

PRESETS = ("subtle", "strong", "none")
TUNING = {
    "subtle": {"steps": 2, "limit_db": 10.0, "hold_weight": 0.5},
    "strong": {"steps": 2, "limit_db": 3.0, "hold_weight": 0.5},
}


@dataclass(frozen=True, eq=False)
class Plan:
    model: Model
    bundled: Model  # the shift and the filter come from this one, whichever profiler is attacked
    goals: dict[str, str]  # each hidden attribute -> "neutral", "flip" or "as"
    classes: dict[str, str]  # the class asked for, where the goal is "as"
    reshaped: tuple[str, ...]  # the hidden attributes that the shift and the filter know; others get PGD
    steps: int
    limit_db: float
    hold_weight: float
    keeps_phase: bool
    attacks: bool  # False where noise is all that was asked for

    @property
    def shifts(self) -> bool:
        return "gender" in self.reshaped or IDENTITY in self.reshaped


def make_plan(settings: Settings) -> Plan:
    if settings.preset not in PRESETS:
        raise SettingsError(f"the spectral engine cannot run the {settings.preset} preset")
    model, bundled = load_model(settings.model), load_model()
    classes = {} if isinstance(settings.goal, str) else dict(settings.goal)
    _check_names(settings, model, classes)
    known = [IDENTITY, *(name for name, head in model.heads.items() if bundled.heads.get(name) == head)]
    reshaped = tuple(name for name in settings.hide if name in known and settings.preset == "strong")
    shifts = "gender" in reshaped or IDENTITY in reshaped
    if shifts and settings.phase == "input":
        raise SettingsError("the input's phase carries the old pitch, so it cannot go with a voice shift")
    # An attribute that has only PGD needs PGD's full strength.
    defaults = TUNING["strong" if reshaped == settings.hide else "subtle"]
    tuning = {k: v if (given := getattr(settings, k)) is None else given for k, v in defaults.items()}
    rest = settings.goal if isinstance(settings.goal, str) else "neutral"
    return Plan(
        model=model,
        bundled=bundled,
        goals={name: "as" if name in classes else rest for name in settings.hide},
        classes=classes,
        reshaped=reshaped,
        steps=int(tuning["steps"]),
        limit_db=tuning["limit_db"],
        hold_weight=tuning["hold_weight"],
        keeps_phase=not shifts and settings.phase != "pghi",
        attacks=settings.preset != "none",
    )


def _check_names(settings: Settings, model: Model, classes: dict[str, str]) -> None:
    check_hide(settings, [*model.heads, IDENTITY])
    if IDENTITY in settings.hide and settings.preset == "subtle":
        raise SettingsError("the subtle preset still sounds like you; hiding identity needs another preset")
    for name, wanted in classes.items():
        if name == IDENTITY:
            raise SettingsError("identity has no classes; a seed picks the pseudo-voice")
        if wanted not in model.heads[name]:
            raise SettingsError(f"{name} has no class {wanted!r}; choose from {', '.join(model.heads[name])}")
