"""Every experiment of "Voice Anonymization by Multimodal Adaptive Noise", with stronger attackers beside it.

python -m benchmarks.noise_paper --corpus PATH --out DIR [--quick | --full]
"""

import sys
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from benchmarks.papers.listening import Listeners, Window, paper_parser, rounded, wer_figures, windows_of
from benchmarks.papers.noise import attackers
from benchmarks.papers.noise.mixture_timing import compare_fits
from benchmarks.papers.noise.noises import ADDED, CLEAN, DEFAULTS, PUBLISHED, Anonymiser, Method
from benchmarks.papers.noise.report import draw_spectrograms, report
from benchmarks.support import harness
from benchmarks.support.harness import Result, Run, at_least, progress
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.sampling import by_voice, shuffled
from streamsam.runtime.model import load_model

SEEDS = (1234, 42, 0)  # the paper's; --seed is added to each
VERIFIED_SAMPLES = 44_640  # 2.8 s: two of the verifier's overlapping stretches
TRANSCRIBED = (CLEAN, *(PUBLISHED[row] for row in (1, 4, 5, 6, 7)))  # the paper's table 1


class Sample(NamedTuple):
    """How much each seed hears. Seeds get different clips while there are enough; None is everything."""

    methods: tuple[Method, ...] = (*PUBLISHED, *ADDED)
    clips_per_speaker: int | None = 3
    windows: int | None = 4
    timed_clips: int | None = 40
    verified_samples: int | None = VERIFIED_SAMPLES
    epochs: int = 200  # scikit-learn's default


FULL = Sample(clips_per_speaker=None, windows=None, timed_clips=None, verified_samples=None)
QUICK = Sample((*DEFAULTS, ADDED[2], ADDED[4], *ADDED[-2:]), 2, 1, 1, attackers.SHORTEST, 20)
QUICK_SPEAKERS = 3


def papers_clips(clips: Sequence[Clip]) -> list[Clip]:
    """LibriSpeech's test part if the corpus has one, as in the shared speech; else all named speakers'."""
    named = [clip for clip in clips if clip.speaker]
    read = [clip for clip in named if clip.corpus == "librispeech"]
    return [clip for clip in read if clip.split == "test"] or read or named


def share(items: Sequence[harness.T], turn: int, size: int | None) -> list[harness.T]:
    """The `turn`th run of `size` items, starting over when they run out."""
    size = min(size or len(items), len(items))
    return [items[(turn * size + n) % len(items)] for n in range(size)]


def across_seeds(values: Sequence[float] | np.ndarray, baselines: Sequence[float] | np.ndarray) -> Result:
    """Mean, deviation, and the two-tailed p of a t-test on each seed's difference from its own baseline."""
    gaps = np.subtract(values, baselines)
    p = stats.ttest_1samp(gaps, 0).pvalue if np.ptp(gaps) > 1e-12 else None
    return {
        "seeds": np.round(values, 4),
        "mean": np.mean(values),
        "deviation": np.std(values, ddof=1),
        "p": p,
    }


class Experiment:
    def __init__(self, run: Run) -> None:
        self.run, args = run, run.args
        sample = QUICK if run.quick else FULL if args.full else Sample()
        self.sample = sample._replace(
            clips_per_speaker=args.clips or sample.clips_per_speaker, windows=args.windows or sample.windows
        )
        listeners = Listeners(run)
        self.scribe, self.verifier = listeners.scribe(), listeners.verifier()
        self.read = lru_cache(4096)(read_part)
        voices = list(by_voice(shuffled(papers_clips(run.clips), run.seed)).values())
        voices = [own[:6] for own in voices if len(own) > 1][:QUICK_SPEAKERS] if run.quick else voices
        self.clips = [clip for turn in zip_longest(*voices) for clip in turn if clip]
        self.lengths = {clip: len(self.read(clip)) for clip in progress(self.clips, "reading")}
        usable = [[clip for clip in own if self.lengths[clip] >= attackers.SHORTEST] for own in voices]
        self.voices = [own for own in usable if len(own) > 1]
        if len(self.voices) < 2:
            raise StreamSamError("this needs two speakers with ids, each with two clips of 1.6 s or more")
        self.anonymiser = Anonymiser(self.clips)
        self.windows = windows_of(self.clips, self.sample.windows and self.sample.windows * len(SEEDS))
        if self.scribe and not self.windows:
            run.notes.append("WER was not measured: no clip has its text.")
            self.scribe = None
        self._enrolled = cache(lambda turn: self._embed(self._heard(CLEAN, turn)))

    def row(self, method: Method) -> Result:
        voices, clean = (self._each_seed("speakers", m) for m in (method, CLEAN))
        row: Result = {
            "name": method.name,
            **method._asdict(),
            "snr_db": np.mean([v["snr_db"] for v in voices]),
        }
        if method.level is None:
            row["snr_db"] = None
        for attacker in ("coded", "described"):
            row[attacker] = across_seeds(*([seed[attacker] for seed in side] for side in (voices, clean)))
        for enrolment in ("clean_enrolment", "treated_enrolment") if self.verifier else ():
            draws, before = (np.array([seed[enrolment] for seed in side]) for side in (voices, clean))
            row[enrolment] = across_seeds(draws[:, 0], before[:, 0]) | {"eer": rounded(draws.mean(axis=0))}
        if self.scribe:
            counts = [list(map(np.array, self._each_seed("words", m))) for m in (method, CLEAN)]
            rates = [[seed[:, 0].sum() / seed[:, 1].sum() for seed in side] for side in counts]
            row["words"] = across_seeds(*rates) | wer_figures(*map(self._pooled, counts))
        return row

    def transcripts(self) -> Result | None:
        """One sentence under the settings of the paper's table 1; its own sentence if the corpus has it."""
        if not (scribe := self.scribe):
            return None
        spoken = sorted((clip for clip in self.clips if clip.text), key=lambda clip: clip.name)
        clip = max(
            spoken, key=lambda c: ("MISTER CARKER" in (c.text or ""), 20 <= len((c.text or "").split()) <= 30)
        )

        def hear() -> dict[str, str]:
            methods = TRANSCRIBED[:2] if self.run.quick else TRANSCRIBED
            return {method.name: scribe.transcribe([self.treat(method, 0, clip)]) for method in methods}

        return {
            "clip": clip.path.stem,
            "said": clip.text,
            "heard": self.run.step("transcripts", hear, scribe.name),
        }

    def spectrograms(self) -> str:
        """Draws figure 3 for the paper's clip, or else for its reader's shortest, and names the clip."""
        clip = min(
            (clip for own in self.voices for clip in own),
            key=lambda c: (
                c.path.stem != "84-121123-0007",
                not c.path.stem.startswith("84-"),
                self.lengths[c],
            ),
        )
        draw_spectrograms({m.name: self.treat(m, 0, clip) for m in (CLEAN, *DEFAULTS)}, self.run.out)
        return clip.path.stem

    def data(self) -> Result:
        """What figures 1 and 2 show."""
        voices, frames = (
            by_voice(self.clips).values(),
            np.array([*self.lengths.values()]) // attackers.HOP + 1,
        )
        return {
            "clips": len(self.clips),
            "speakers": len(voices),
            "hours": sum(self.lengths.values()) / SPEECH_RATE / 3600,
            "frames": {
                "mean": frames.mean(),
                "deviation": frames.std(),
                "histogram": np.histogram(frames, 20),
            },
            "seconds_by_speaker": [
                round(sum(self.lengths[clip] for clip in own) / SPEECH_RATE) for own in voices
            ],
            "words_by_speaker": [sum(len((clip.text or "").split()) for clip in own) for own in voices],
            "clips_per_seed": len(self._clips(0)),
            "clips_attacked": len({clip for turn in range(len(SEEDS)) for clip in self._clips(turn)}),
            "windows_per_seed": len(self._windows(0)),
        }

    def treat(self, method: Method, turn: int, clip: Clip, length: int | None = None) -> Samples:
        return self.anonymiser.treat(method, SEEDS[turn] + self.run.seed, clip, self.read(clip), length)

    def _pooled(self, seeds: list[np.ndarray]) -> np.ndarray:
        """Each clip's mean counts, so that a clip which several seeds heard is resampled as one."""
        names = [c.name for turn in range(len(SEEDS)) for window in self._windows(turn) for c in window]
        _, places, times = np.unique(names, return_inverse=True, return_counts=True)
        return np.column_stack([np.bincount(places, column) / times for column in np.concatenate(seeds).T])

    def _each_seed(self, what: str, method: Method) -> list[Any]:
        sample, engine = self.sample, (package_digest(), load_model().digest) if method.uses_engine else None
        steps: dict[str, tuple[Any, ...]] = {
            "words": (self._words, sample.windows, self.scribe and self.scribe.name),
            "speakers": (
                self._speakers,
                sample.clips_per_speaker,
                sample.verified_samples,
                bool(self.verifier),
            ),
        }
        work, *inputs = steps[what]
        return [
            self.run.step(f"{what}: {method.name}, seed {seed}", partial(work, method, turn), inputs, engine)
            for turn, seed in enumerate(SEEDS)
        ]

    def _clips(self, turn: int) -> list[Clip]:
        return [clip for own in self.voices for clip in share(own, turn, self.sample.clips_per_speaker)]

    def _windows(self, turn: int) -> list[Window]:
        return share(self.windows, turn, self.sample.windows)

    def _heard(self, method: Method, turn: int) -> list[Samples]:
        clips = progress(self._clips(turn), method.name)
        return [self.treat(method, turn, clip, self.sample.verified_samples) for clip in clips]

    def _embed(self, sounds: Sequence[Samples]) -> np.ndarray:
        assert self.verifier is not None
        return self.verifier.hear(sounds, sounds)

    def _words(self, method: Method, turn: int) -> object:
        return self.scribe and self.scribe.count(self._windows(turn), partial(self.treat, method, turn))

    def _speakers(self, method: Method, turn: int) -> object:
        clips, sounds = self._clips(turn), self._heard(method, turn)
        lesson = attackers.first_frames(sounds), np.array([clip.speaker for clip in clips])
        training = (SEEDS[turn] + self.run.seed) % 2**32, self.sample.epochs
        ratios = [
            (self.read(clip).var() + 1e-12) / ((sound - self.read(clip)[: len(sound)]).var() + 1e-12)
            for clip, sound in zip(clips, sounds, strict=True)
        ]
        figures: Result = {
            "snr_db": np.median(10 * np.log10(ratios)),
            "coded": attackers.coded_eer(*lesson, *training),
            "described": attackers.described_eer(*lesson, *training),
        }
        if self.verifier:
            tested = self._embed(sounds)
            figures["clean_enrolment"] = attackers.verifier_draws(self._enrolled(turn), tested, clips)
            figures["treated_enrolment"] = attackers.verifier_draws(tested, tested, clips)
        return figures


def measure(run: Run) -> Result:
    experiment = Experiment(run)
    sample, scribe = experiment.sample, experiment.scribe
    timed = [experiment.read(clip) for clip in experiment.clips[: sample.timed_clips]]
    return {
        "sample": sample._asdict() | {"methods": len(sample.methods)},
        "recogniser": scribe and scribe.name,
        "data": experiment.data(),
        "spectrogram_clip": experiment.spectrograms(),
        "transcripts": experiment.transcripts(),
        "fits": [
            run.step(f"fitting {n} components", partial(compare_fits, timed, n, run.seed % 2**32), len(timed))
            for n in ((3,) if run.quick else (3, 5, 8))
        ],
        "rows": [experiment.row(method) for method in (CLEAN, *sample.methods)],
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = paper_parser("Every experiment of the noise anonymisation paper.")
    parser.add_argument("--clips", type=at_least(2), metavar="N", help="attack this many a speaker and seed")
    return harness.main("noise_paper", parser, measure, report, argv)


if __name__ == "__main__":
    sys.exit(main())
