"""The word error rate of clean and of masked speech, over clips packed alike into Whisper's windows."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.evaluation.extraction import WORD_GAP, Hearing
from streamsam.evaluation.judges.extractors import whisper_extractor
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.material.planning import Take
from streamsam.evaluation.material.sampling import draw_voices, shuffled
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.study import Row, Study

WINDOW_SECONDS = 28.0  # the encoder always pays for 30
FEW_WINDOWS = 10
UNSPACED_LANGUAGES = ("zh", "yue", "ja", "th", "lo", "my", "km")


def pack(clips: Iterable[tuple[Clip, float]], minutes: float) -> list[Take]:
    """Windows of whole clips, from (clip, seconds), until `minutes` are in.

    No window holds one sentence twice, since Whisper would write it once.
    """
    windows: list[list[tuple[Clip, float]]] = []
    left = 60 * minutes
    for clip, seconds in clips:
        if (room := seconds + WORD_GAP / SPEECH_RATE) > WINDOW_SECONDS:
            continue
        for window in [*windows, []]:
            if room + sum(s for _, s in window) <= WINDOW_SECONDS and all(
                c.text != clip.text for c, _ in window
            ):
                if not window:
                    windows.append(window)
                window.append((clip, room))
                break
        if (left := left - seconds) <= 0:
            break
    return [Take("words", tuple(clip for clip, _ in window), sum(s for _, s in window)) for window in windows]


def normaliser(language: str, whisper: Path) -> Callable[[str], str]:
    """Whisper's own. In a language that is written without spaces, each character counts as a word."""
    from transformers.models.whisper.english_normalizer import BasicTextNormalizer, EnglishTextNormalizer

    if language == "en":
        return EnglishTextNormalizer(json.loads((whisper / "normalizer.json").read_bytes()))
    return BasicTextNormalizer(split_letters=language in UNSPACED_LANGUAGES)


def word_errors(said: Sequence[str], heard: Iterable[str], normalise: Callable[[str], str]) -> np.ndarray:
    import jiwer

    results = [jiwer.process_words(a, normalise(str(b))) for a, b in zip(said, heard, strict=True)]
    return np.array([result.substitutions + result.deletions + result.insertions for result in results])


class Words:
    def __init__(self, study: Study) -> None:
        self._study, options = study, study.options
        spoken = [clip for clip in study.scored_clips if clip.text and any(map(str.isalnum, clip.text))]
        # Each speaker's first clip comes before anyone's second.
        voices = draw_voices(spoken, len(spoken), options.seed)
        ranks = {clip: rank for own in voices for rank, clip in enumerate(own)}
        spoken = sorted(shuffled(spoken, options.seed), key=lambda clip: ranks.get(clip, 0))
        self._takes = pack(
            ((clip, len(read_part(clip)) / SPEECH_RATE) for clip in spoken), options.wer_minutes
        )
        # Words are heard in ordinary clips, unless the hard view alone was asked for.
        self._views = {} if options.views == ("hard",) else {"clips": self._takes}
        if "hard" in options.views:
            self._views["hard"] = [
                replace(take, previous=study.planner.someone_else(take.clips)) for take in self._takes
            ]
        if self._takes:
            self._extractor = whisper_extractor(options)
            for takes in self._views.values():
                study.order(takes, study.ears([self._extractor]))
            study.order(self._takes, study.ears([self._extractor]), treated=False)
        else:
            study.note(f"WER was not measured: no clip of under {WINDOW_SECONDS:g} s has its text.")

    def tables(self, clean: Hearing, treated: Hearing) -> dict[str, list[Row]]:
        if not self._takes:
            return {}
        assert self._extractor.path is not None
        normalise = normaliser(self._extractor.language, self._extractor.path)
        said = [normalise(" ".join(clip.text or "" for clip in take.clips)) for take in self._takes]
        words, windows = np.array([len(text.split()) for text in said]), np.arange(len(said))
        if not words.any():
            self._study.note("WER was not measured: the clips' texts hold no words.")
            return {}
        if len(windows) < FEW_WINDOWS:
            self._study.note(
                f"WER rests on fewer than {FEW_WINDOWS} windows, so its intervals are too narrow."
            )
        rows = []
        for (view, takes), channel in product(self._views.items(), self._study.options.channels):
            ear, sides = (channel, self._extractor), ((clean, self._takes), (clean, takes), (treated, takes))
            heard = (hearing.rows(own, "whole", ear) for hearing, own in sides)
            before, unmasked, after = (
                statistics.ratio_draws(word_errors(said, h, normalise), words, windows) for h in heard
            )
            rows.append(
                {
                    "view": view,
                    "channel": channel,
                    "model": f"whisper-{self._study.options.whisper}",
                    "windows": len(windows),
                    "clips": sum(len(take.clips) for take in self._takes),
                    "words": int(words.sum()),
                    "clean": statistics.estimate(before),
                    "unmasked": statistics.estimate(unmasked),  # in this view's surroundings
                    "masked": statistics.estimate(after),
                    "rise": statistics.estimate(after - before),
                }
            )
        return {"wer": rows}
