"""What an evaluation measures, and on how much speech."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import platformdirs

from streamsam.errors import SettingsError

MEASURES = ("attributes", "identity", "profiler", "wer", "quality")
VIEWS = ("clips", "start", "call", "turns", "hard")
CHANNELS = ("plain", "opus", "denoiser")
SPLITS = ("test", "valid", "tuning")
WHISPER_SIZES = ("small", "base", "tiny")
DEVELOPMENT_JUDGES = ("resemblyzer", "mfcc", "pitch", "prosody", "unshifted")
FINAL_JUDGES = ("wav2vec2-2", "wav2vec2-4", "wav2vec2-6", "combined")
JUDGES = DEVELOPMENT_JUDGES + FINAL_JUDGES
JUDGE_SETS = {"development": DEVELOPMENT_JUDGES, "final": FINAL_JUDGES, "all": JUDGES}

# Each sample size's least value.
CAPS = {
    "speakers": 2,
    "fit_speakers": 2,
    "verifier_speakers": 2,
    "clips_per_speaker": 1,
    "voices_per_speaker": 1,
    "clip_seconds": 1,
    "call_speakers": 2,
    "call_seconds": 6,
    "wer_minutes": 0.1,
    "quality_clips": 1,
    "attacker_hours": 0.001,
    "attacker_steps": 1,
    "attacker_channels": 4,
}


def default_cache() -> str:
    return os.environ.get("STREAMSAM_CACHE") or str(platformdirs.user_cache_path("streamsam") / "evaluation")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Lists of names may also be one string with commas, and `judges` takes the names of `JUDGE_SETS`."""

    measures: tuple[str, ...] = MEASURES
    views: tuple[str, ...] = ("clips",)
    channels: tuple[str, ...] = ("plain",)
    judges: tuple[str, ...] = JUDGES
    split: str = "test"  # "tuning" fits on half of train's speakers, and scores the rest and valid
    aware: bool = True  # False saves masking the clips that judges are fitted on
    seed: int = 0

    speakers: int = 200  # scored in the clips, start and hard views
    fit_speakers: int = 600
    verifier_speakers: int = 300  # whose masked speech the retrained verifiers learn from
    clips_per_speaker: int = 6
    voices_per_speaker: int = 3  # a scored speaker with fewer clips has some masked again, in a new voice
    clip_seconds: float = 6.0
    call_speakers: int = 80  # scored in the call and turns views
    call_seconds: float = 60.0
    wer_minutes: float = 15.0
    quality_clips: int = 100
    whisper: str = "small"
    language: str = "en"  # Whisper's code for the language of the clips
    verifier: str | None = None  # the ONNX file of a speaker verifier, which joins the judges
    attacker: str | None = None  # a folder, in which speaker networks are trained to join the judges
    attacker_hours: float = 20.0
    attacker_steps: int = 3000
    attacker_channels: int = 256

    jobs: int = 1
    judge_device: str = "cpu"
    cache: str = field(default_factory=default_cache)
    models: str | None = field(default_factory=lambda: os.environ.get("STREAMSAM_JUDGES") or None)
    download: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        judges = _names("judge", self.judges, (*JUDGE_SETS, *JUDGES))
        checked = {
            "measures": _names("measure", self.measures, MEASURES),
            "views": _names("view", self.views, VIEWS),
            "channels": _names("channel", self.channels, CHANNELS),
            "judges": _names("judge", [x for name in judges for x in JUDGE_SETS.get(name, [name])], JUDGES),
            "language": str(self.language).strip().lower(),
            "cache": os.fspath(self.cache),
            "models": self.models and os.fspath(self.models),
            "verifier": None if self.verifier is None else os.fspath(self.verifier),
            "attacker": None if self.attacker is None else os.fspath(self.attacker),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        _names("split", [self.split], SPLITS)
        _names("Whisper size", [self.whisper], WHISPER_SIZES)
        _names("judge device", [self.judge_device], ("cpu", "cuda"))
        for name, low in (CAPS | {"seed": 0, "jobs": 1}).items():
            value, whole = getattr(self, name), not name.endswith(("seconds", "minutes", "hours"))
            if not (isinstance(value, int if whole else int | float) and low <= value < float("inf")):
                raise SettingsError(
                    f"{name} must be a {'whole ' * whole}number of {low} or more, not {value!r}"
                )

    @property
    def scored_split(self) -> str:
        return "test" if self.split == "test" else "valid"


def _names(kind: str, given: Iterable[str], choices: tuple[str, ...]) -> tuple[str, ...]:
    """The given names, in the order of `choices`."""
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else list(given)
    for name in names or [""]:
        if name not in choices:
            raise SettingsError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return tuple(choice for choice in choices if choice in names)
