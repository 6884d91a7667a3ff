"""How well each attribute was measured to be hidden. A verdict belongs to one model and its settings."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from streamsam.engines import registry
from streamsam.engines.preset import EVERYTHING, IDENTITY
from streamsam.runtime.model import BUNDLED
from streamsam.settings import Settings
from streamsam.typed_text import listed

FILE = BUNDLED / "verdicts.json"
LEVELS = ("weak", "partial", "good")
UNSURE = "unsure"  # it was measured, on too few speakers to tell
UNMEASURED = "unmeasured"
ADVERBS = {"good": "well", "partial": "partly", "weak": "barely"}
_RANKS = ("weak", UNSURE, "partial", "good")
# The first three choose a voice, and know nothing of the speaker. The model goes by its digest.
_HARMLESS = ("seed", "pitch", "timbre", "device", "calibration", "model")


@dataclass(frozen=True)
class Verdict:
    level: str  # the worst over all listeners: one of LEVELS, UNSURE or UNMEASURED
    text: str  # a few words
    detail: str = ""
    measured: bool = False  # otherwise `level` is inferred, or UNMEASURED


@dataclass(frozen=True)
class Summary:
    """One preset, hiding all that it can."""

    level: str  # the lower of gender's and identity's
    text: str
    delay_ms: float | None


@dataclass(frozen=True)
class Finding:
    """One attribute's level against each listener."""

    unaware: str
    aware: str | None  # against one who knows StreamSAM; None if none was tried
    lacks_network: bool = False  # of identity: no attacker has trained a network on the masked speech

    @property
    def level(self) -> str:
        """What an untried listener would learn must not be taken on trust."""
        level = _lowest(self.unaware, self.aware or LEVELS[0])
        if self.aware is None and self.unaware == UNSURE:
            return UNSURE
        return _one_lower(level) if self.lacks_network else level


@dataclass(frozen=True)
class Measurements:
    findings: dict[str, dict[str, Finding]]  # by `measurement_key`, then by attribute
    delays_ms: dict[str, float]  # by preset
    word_costs: dict[str, dict[str, float]]  # by preset, then by kind of speech: the rise in WER, in points


@cache
def _measurements() -> Measurements:
    stored = json.loads(FILE.read_bytes())
    findings = {
        key: {attribute: Finding(**levels) for attribute, levels in found.items()}
        for key, found in stored["findings"].items()
    }
    return Measurements(findings, stored["delays_ms"], stored["word_costs"])


def _lowest(*levels: str) -> str:
    return min(levels, key=_RANKS.index)


def _one_lower(level: str) -> str:
    return LEVELS[max(0, LEVELS.index(level) - 1)] if level in LEVELS else level


def measurement_key(settings: Settings) -> str:
    """Names the settings and weights of a measurement. A test ties it to the engine's sound as well."""
    preset, usual = registry.get(settings.preset), Settings().options()
    used = preset.options.keys() - _HARMLESS
    changed = {
        name: value for name, value in settings.options().items() if name in used and value != usual[name]
    }
    return json.dumps({"preset": preset.name} | changed | preset.verdict_key(settings), sort_keys=True)


def verdict(settings: Settings, attribute: str) -> Verdict:
    """For `attribute`, if it were hidden beside what `settings` hide."""
    settings = settings.changed(hide=(*settings.hide, attribute))
    key = measurement_key(settings)
    if found := _measurements().findings.get(key, {}).get(attribute):
        return worded(found, attribute)
    if caveat := registry.get(settings.preset).caveat(settings, attribute):
        return Verdict(UNMEASURED, "Not measured.", f"This attribute {caveat}.")
    return _from_other_mixes(json.loads(key), attribute) or Verdict(
        UNMEASURED, "Not measured with these settings."
    )


def worded(found: Finding, attribute: str) -> Verdict:
    if found.level == UNSURE:
        return Verdict(
            UNSURE, "Not enough data.", "The speakers measured are too few to tell. Assume that it leaks."
        )
    kind = "speaker verifiers" if attribute == IDENTITY else "classifiers"
    listeners = {
        f"ordinary {kind}": found.unaware,
        f"{kind} that were retrained on masked speech": found.aware,
    }
    details = [f"{ADVERBS[x].capitalize()} hidden from {who}." for who, x in listeners.items() if x in LEVELS]
    if found.aware is None:
        details.append("None that was retrained on masked speech has been tried.")
    elif found.lacks_network:
        details.append("No attacker has trained a whole network on it, and one may recognise far more.")
    if found.level != _lowest(found.unaware, found.aware or found.unaware):
        return _assumed(found.level, " ".join(details))
    text = f"{ADVERBS[found.level].capitalize()} hidden."
    return Verdict(found.level, text, " ".join(details), measured=True)


def _from_other_mixes(key: dict[str, Any], attribute: str) -> Verdict | None:
    """The lowest level among the measurements that differ only in what else is hidden."""
    others = [
        (set(other["hide"] or ()), found[attribute].level)
        for other, found in ((json.loads(text), found) for text, found in _measurements().findings.items())
        if attribute in found and other | {"hide": None} == key | {"hide": None}
    ]
    if not others:
        return None
    lowest = _lowest(*(level for _, level in others))
    if lowest == UNSURE:
        return worded(Finding(UNSURE, UNSURE), attribute)
    detail = "This mix was not measured. The level is the lowest of the mixes that were"
    if any(hidden <= set(key["hide"] or ()) for hidden, _ in others):
        return _assumed(lowest, f"{detail}.")
    return _assumed(_one_lower(lowest), f"{detail}, less one step, since it keeps more of your voice.")


def _assumed(level: str, detail: str) -> Verdict:
    return Verdict(level, f"Assume {ADVERBS[level]} hidden.", detail)


def summary(preset: str) -> Summary:
    cannot_hide = registry.get(preset).cannot_hide
    settings = Settings(preset=preset, hide=tuple(name for name in EVERYTHING if name not in cannot_hide))
    levels = {attribute: verdict(settings, attribute).level for attribute in settings.hide}
    delay_ms = _measurements().delays_ms.get(preset)
    if UNMEASURED in levels.values():
        return Summary(UNMEASURED, "Its protection has not been measured.", delay_ms)
    groups = {level: [name for name in levels if levels[name] == level] for level in reversed(_RANKS)}
    unsure = groups.pop(UNSURE)
    parts = [f"{listed(names)} {ADVERBS[level]}" for level, names in groups.items() if names]
    costs = [
        f"{rise:.0f} for {speech}" for speech, rise in _measurements().word_costs.get(preset, {}).items()
    ]
    sentences = [
        parts and f"Hides {'; '.join(parts)}.",
        unsure and f"Not enough data on {listed(unsure)}.",
        cannot_hide and f"Does not hide {listed(list(cannot_hide))}.",
        costs and f"Extra errors in 100 words: {listed(costs)}.",
    ]
    lowest = _lowest(*(levels.get(name, LEVELS[0]) for name in ("gender", IDENTITY)))
    return Summary(lowest, " ".join(str(sentence) for sentence in sentences if sentence), delay_ms)


def exposure(settings: Settings) -> str | None:
    """What a user must hear before all else, if `settings` leave the speaker's identity open."""
    if IDENTITY in registry.get(settings.preset).hidden(settings):
        return None
    return (
        "Identity is not hidden, so this voice can be recognised; "
        f"the {registry.recommended().name} preset makes that harder."
    )


def caution(settings: Settings) -> str | None:
    """One line on all that is not well hidden, with identity first, or None."""
    exposed, (clauses, levels) = exposure(settings), _shortfalls(settings)
    if not exposed and (better := _better_preset(settings, levels)):
        clauses.append(f"{better} hides more")
    rest = "; ".join(clauses)
    sentences = [exposed, rest and f"{rest[0].upper()}{rest[1:]}."]
    return " ".join(["Note:", *filter(None, sentences)]) if any(sentences) else None


def _shortfalls(settings: Settings) -> tuple[list[str], dict[str, str]]:
    """Clauses on what is left in or not well hidden, and the level of each attribute that has one."""
    preset, caveats, assumed = registry.get(settings.preset), [], set()
    hidden = sorted(preset.hidden(settings), key=lambda name: name != IDENTITY)
    groups: dict[str, list[str]] = {}
    for attribute in hidden:
        if caveat := preset.caveat(settings, attribute):
            caveats.append(f"{attribute} {caveat}, and is not measured")
        elif (found := verdict(settings, attribute)).level != LEVELS[-1]:
            groups.setdefault(found.level, []).append(attribute)
            if not found.measured:
                assumed.add(found.level)
    clauses = []
    for level, names in groups.items():
        if level == UNMEASURED:
            clauses.append(f"protection of {listed(names)} is not measured with these settings")
        elif level == UNSURE:
            clauses.append(f"not enough data on {listed(names)}")
        else:
            verb = "may be only" if level in assumed else _verb(names)
            clauses.append(f"{listed(names)} {verb} {ADVERBS[level]} hidden")
    if left_in := [name for name in preset.default_hide if name not in hidden and IDENTITY in hidden]:
        clauses.append(f"{listed(left_in)} {_verb(left_in)} not hidden")
    levels = {name: level for level, names in groups.items() if level in LEVELS for name in names}
    return clauses + caveats, levels


def _verb(names: list[str]) -> str:
    return "are" if names[1:] else "is"


def _better_preset(settings: Settings, levels: dict[str, str]) -> str | None:
    """The first that was measured to do better on one of `levels`, among those that protect more."""
    names = registry.names()
    later = [registry.get(name) for name in names[names.index(settings.preset) + 1 :]]
    for preset in (preset for preset in later if preset in registry.offered()):
        for attribute, level in levels.items():
            found = verdict(Settings(preset=preset.name), attribute)
            if found.measured and found.level in LEVELS[LEVELS.index(level) + 1 :]:
                return preset.name
    return None
