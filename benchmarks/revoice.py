"""What revoice hides from the judges and what it costs.

python -m benchmarks.revoice --corpus PATH --out DIR [--jobs 2] [--more-speech MANIFEST] [--model DIR]
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.support.evaluated import chosen, evaluated, evaluation_parser, filed
from benchmarks.support.harness import Result, Run, at_least, main, printed
from benchmarks.support.revoice_report import tables
from benchmarks.support.samples import (
    CLIPS,
    EMOTION,
    HARD,
    HARD_IDENTITY,
    IDENTITY,
    readers,
    scoring_only,
    with_emotion,
)
from streamsam import Masker
from streamsam.corpora.clip import Clip
from streamsam.corpora.corpus import read_corpus, with_splits
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines import registry
from streamsam.engines.preset import EVERYTHING
from streamsam.evaluation.api import Masking
from streamsam.evaluation.judges.pitch import log_median_pitch
from streamsam.evaluation.material.fingerprint import run_engine
from streamsam.evaluation.material.sampling import draw_voices, voice
from streamsam.evaluation.options import DEVELOPMENT_JUDGES, JUDGES
from streamsam.runtime.sample import read_sample
from streamsam.settings import Settings

JUDGES_USED = [judge for judge in JUDGES if judge != "unshifted"]  # there is no shift to undo
CALL_READERS, CALLERS_OF_AN_AGE = 40, 12
SAMPLE_IDENTITY = IDENTITY | {"clips_per_speaker": 6, "verifier_speakers": 30, "attacker_steps": 2400}
TRIALS = ("call", "hard")
CALL_RATE = 48_000
READERS, AT_HOME = "Read English, good microphones", "English recorded at home"
# Each kind of speech: its corpus, and minutes of it. All but the last hold 2,000 words or more.
ENGLISH = {
    READERS: ("librispeech", 13),
    AT_HOME: ("common_voice", 18),
    "Non-native English, European and Indian": ("non_native", 19.5),
    "Non-native English, Chinese": ("speechocean762", 7),
}
LANGUAGES = {
    "de": "German", "es": "Spanish", "fr": "French", "it": "Italian", "pt": "Portuguese", "ru": "Russian",
    "zh": "Mandarin",
}  # fmt: skip
CORPORA = {speech: corpus for speech, (corpus, _) in ENGLISH.items()}
CORPORA |= {name: f"language_{code}" for code, name in LANGUAGES.items()}
MINUTES = {"zh": 2}  # each character counts as a word
VOICE_MINUTES, SOUND_CLIPS = 6, 20
SEEDS_TRIED = 12


@dataclass
class Subject:
    """One setting of the preset, and the evaluations of it so far."""

    run: Run
    name: str
    settings: Settings

    def __post_init__(self) -> None:
        self.figures: Result = {"attributes": [], "identity": [], "samples": {}}

    def evaluate(self, trial: str, clips: list[Clip], sample: Result, **options: Any) -> Result:
        """Without clips to score, the tables are empty."""
        options = {"judges": JUDGES_USED} | options
        if not any(clip.split != "train" for clip in clips):
            self.run.notes.append(f"Not measured: {trial}, since the corpus has no clips for it.")
            return {"attributes": [], "identity": [], "wer": [], "dnsmos": [], "samples": None}
        return evaluated(self.run, f"{self.name}: {trial}", Masking(self.settings), sample, clips, **options)

    def attributes(self, trial: str, clips: list[Clip], sample: Result, **options: Any) -> None:
        result = self.evaluate(trial, clips, sample, measures="attributes", **options)
        # Elsewhere a speaker has one clip, and so one emotion.
        rows = [
            row for row in result["attributes"] if (row["attribute"] == "emotion") == (trial == "emotion")
        ]
        self.figures["attributes"] += rows
        self.figures["samples"][trial] = result["samples"]

    def identity(self, trial: str, clips: list[Clip], sample: Result, **options: Any) -> None:
        result = self.evaluate(f"identity, {trial}", readers(clips), sample, measures="identity", **options)
        self.figures["identity"] += result["identity"]
        self.figures["samples"][f"identity, {trial}"] = result["samples"]

    def words(self, speech: str, minutes: float, **options: Any) -> list[Result]:
        clips, sample = spoken_by(self.run, speech), {"wer_minutes": minutes}
        trial = f"words, {speech}, {options.get('views', 'clips')}"
        rows = self.evaluate(trial, clips, sample, measures="wer", **options)["wer"]
        return [{"speech": speech} | row for row in rows]

    def sound(self, speech: str, **options: Any) -> list[Result]:
        clips, sample = spoken_by(self.run, speech), {"quality_clips": SOUND_CLIPS}
        rows = self.evaluate(f"sound, {speech}", clips, sample, measures="quality", **options)["dnsmos"]
        return [{"speech": speech} | row for row in rows]

    def finish(self) -> Result:
        return filed(self.run, self.name, self.settings) | self.figures


def settings_of(run: Run, kept: str | None = None, **options: Any) -> Settings:
    hide = tuple(name for name in EVERYTHING if name != kept)
    return Settings(preset=run.args.preset, hide=hide, model=run.args.model, **options)


def spoken_by(run: Run, speech: str) -> list[Clip]:
    more = (
        read_corpus(run.args.more_speech)
        if run.args.more_speech and speech not in (READERS, AT_HOME)
        else None
    )
    return scoring_only(more or run.clips, lambda clip: clip.corpus == CORPORA[speech])


def delay_ms(settings: Settings) -> float:
    return 1000 * Masker(sample_rate=CALL_RATE, **settings.used_options()).latency_samples / CALL_RATE


def callers(run: Run) -> list[Clip]:
    """Readers for the verifiers, and as many young speakers as old ones. Those with most speech go first."""
    scored = [clip for clip in run.clips if clip.split == "test"]
    chosen_voices = draw_voices(readers(scored), CALL_READERS, run.seed)
    for age in ("young", "old"):
        voices = draw_voices(
            (clip for clip in scored if clip.labels.get("age") == age), len(scored), run.seed
        )
        chosen_voices += sorted(voices, key=lambda own: -min(len(own), 3))[:CALLERS_OF_AN_AGE]
    names = {voice(own[0]) for own in chosen_voices}
    return scoring_only(run.clips, lambda clip: voice(clip) in names)


def protection(run: Run, kept: str | None = None) -> Result:
    subject = Subject(run, f"keeping {kept}" if kept else "everything", settings_of(run, kept))
    call = {"call_seconds": run.args.call_seconds}
    subject.attributes("clips", run.clips, CLIPS)
    subject.attributes("emotion", with_emotion(run.clips), EMOTION)
    if "call" in run.args.trials:
        subject.attributes("call", callers(run), CLIPS | call, views="call")
    if "hard" in run.args.trials:
        subject.attributes("hard", run.clips, HARD, views="hard")
    clips, attacker = run.clips, {"attacker": None if run.quick else run.args.attacker}
    if run.args.attacker_speech:
        clips = [clip for clip in clips if clip.split != "train"] + read_corpus(run.args.attacker_speech)
    subject.identity("clips", clips, SAMPLE_IDENTITY, **attacker)
    if "call" in run.args.trials:
        subject.identity("call", clips, SAMPLE_IDENTITY | call, views="call", **attacker)
    if "hard" in run.args.trials:
        subject.identity(
            "hard", clips, SAMPLE_IDENTITY | {"speakers": HARD_IDENTITY["speakers"]}, views="hard", **attacker
        )
    return subject.finish() | call


def cost(run: Run) -> Result:
    subject = Subject(run, "cost", settings_of(run))
    words = (subject.words(speech, minutes) for speech, (_, minutes) in ENGLISH.items())
    languages = (subject.words(name, MINUTES.get(code, 5), language=code) for code, name in LANGUAGES.items())
    return {
        "words": [row for rows in words for row in rows],
        "languages": [row for rows in languages for row in rows],
        "sound": subject.sound(READERS) + subject.sound(AT_HOME),
    }


def low_latency(run: Run) -> Result:
    settings = settings_of(run, latency="low")
    words = Subject(run, "low latency", settings).words(AT_HOME, ENGLISH[AT_HOME][1])
    return {"delay_ms": delay_ms(settings), "words": words}


def voices(run: Run) -> Result:
    """The lowest, the middle and the highest voice among some seeds, each saying the same sentences."""
    sample, pitches = read_sample()[: 2 * SPEECH_RATE], {}
    for seed in range(3 if run.quick else SEEDS_TRIED):
        spoken = run_engine(settings_of(run, seed=seed), sample, preview=[sample])
        pitches[seed] = float(np.exp(log_median_pitch(spoken)[0]))
    seeds = sorted(pitches, key=pitches.__getitem__)
    rows = []
    for name, seed in {"low": seeds[0], "middle": seeds[len(seeds) // 2], "high": seeds[-1]}.items():
        subject = Subject(run, f"{name} voice", settings_of(run, seed=seed))
        head = {"voice": name, "seed": seed, "pitch_hz": round(pitches[seed])}
        rows += [head | row for row in subject.words(READERS, VOICE_MINUTES)]
    return {"words": rows}


def development(run: Run) -> Result:
    """A short check to choose weights by. It touches neither the test speakers nor the final judges."""
    subject = Subject(run, "development", settings_of(run))
    checked = {"split": "valid", "whisper": "base"}
    sample = CLIPS | {"fit_speakers": 90, "speakers": 100, "clip_seconds": 4}
    judges = [judge for judge in DEVELOPMENT_JUDGES if judge in JUDGES_USED]
    subject.attributes("clips", run.clips, sample, split="valid", judges=judges)
    words = subject.words(READERS, 4, **checked)
    return {
        "everything": subject.figures | {"key": None},
        "cost": {"words": words, "sound": subject.sound(READERS, **checked)},
    }


CASES: dict[str, Callable[[Run], Result]] = {
    "everything": protection,
    "cost": cost,
    "low latency": low_latency,
    "keeping gender": partial(protection, kept="gender"),
    "keeping emotion": partial(protection, kept="emotion"),
    "voices": voices,
}


def measure(run: Run) -> Result:
    run.clips = with_splits(run.clips, run.seed)  # before any are left out, so that the parts agree
    if run.args.development:
        return {"preset": run.args.preset, "development": True, "cases": development(run)}
    usual = ["everything", "cost"]  # the others are measured only if --only names them
    if "latency" in registry.get(run.args.preset).options:
        usual.append("low latency")
    names = chosen(run, CASES, CASES) if run.args.only else usual
    cases = {name: CASES[name](run) for name in names}
    head = {"preset": run.args.preset, "development": False, "delay_ms": delay_ms(settings_of(run))}
    return head | {"cases": cases}


def command(argv: Sequence[str] | None = None) -> int:
    parser = evaluation_parser("Measure revoice's protection, word errors and sound.")
    add = parser.add_argument
    add("--development", action="store_true", help="a short check on other speakers, to choose weights by")
    add("--call-seconds", type=at_least(6), default=60, metavar="N", help="default: %(default)s")
    add(
        "--trials",
        nargs="*",
        choices=TRIALS,
        default=TRIALS,
        help="situations beside clips (default: all)",
    )
    add("--model", metavar="DIR", help="other weights than the bundled ones")
    add(
        "--more-speech",
        type=Path,
        metavar="MANIFEST",
        help="test speakers of the corpora non_native, speechocean762, language_de and so on, for the words",
    )
    add("--attacker", metavar="DIR", help="train the attacker's networks there, as `evaluate` does")
    add("--attacker-speech", type=Path, metavar="MANIFEST", help="the training speakers of the verifiers")
    add("--preset", default="revoice", help="put another preset through the same trials")
    return main("revoice", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
