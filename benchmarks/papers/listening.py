"""The pretrained listeners of both papers' benchmarks: a recogniser for WER, and a speaker verifier."""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import jiwer
import numpy as np

from benchmarks.support.harness import Result, Run, at_least, make_parser, progress
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import StreamSamError
from streamsam.evaluation.extraction import WORD_GAP
from streamsam.evaluation.judges.extractors import Extractor, feature_extractor, whisper_extractor
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.word_errors import WINDOW_SECONDS, pack
from streamsam.evaluation.options import WHISPER_SIZES, Options

Window = tuple[Clip, ...]
Treat = Callable[[Clip], Samples]


def paper_parser(description: str) -> argparse.ArgumentParser:
    parser = make_parser(description)
    add = parser.add_argument
    add("--full", action="store_true", help="the paper's sample sizes, not a laptop's: days of CPU")
    add("--whisper", choices=(*WHISPER_SIZES, "none"), help="for WER; default: base, or small with --full")
    add("--windows", type=at_least(1), metavar="N", help="Whisper's 30 s windows for each WER")
    add("--download", action="store_true", help="fetch Whisper from huggingface.co if it is missing")
    return parser


def windows_of(clips: Iterable[Clip], count: int | None) -> list[Window]:
    """The first clips that have text, packed into `count` of Whisper's windows. None takes them all."""
    spoken = ((c, len(read_part(c)) / SPEECH_RATE) for c in clips if c.text and any(map(str.isalpha, c.text)))
    minutes = np.inf if count is None else count * WINDOW_SECONDS / 60
    return [take.clips for take in pack(spoken, minutes)][:count]


@dataclass
class Listeners:
    """Finds each model before any long step. A quick run notes a missing one and goes on without it."""

    run: Run

    def scribe(self) -> "Scribe | None":
        args = self.run.args
        size = args.whisper or ("tiny" if args.quick else "small" if args.full else "base")
        if size == "none":
            return None
        extractor = self._find(
            "WER", lambda: whisper_extractor(Options(whisper=size, download=args.download))
        )
        return Scribe(extractor, f"whisper-{size}") if extractor else None

    def verifier(self) -> Extractor | None:
        return self._find("The verifier's EER", lambda: feature_extractor("resemblyzer", Options()))

    def _find(self, figure: str, find: Callable[[], Extractor]) -> Extractor | None:
        try:
            return find()
        except StreamSamError as error:
            if not self.run.quick:
                raise
            self.run.notes.append(f"{figure} was not measured: {error}.")
            return None


class Scribe:
    def __init__(self, extractor: Extractor, name: str) -> None:
        from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

        assert extractor.path is not None
        self.name, self._extractor = name, extractor
        self._normalise = EnglishTextNormalizer(json.loads((extractor.path / "normalizer.json").read_bytes()))

    def transcribe(self, sounds: Iterable[Samples]) -> str:
        """The words of `sounds`, heard in a row in one window."""
        return str(self._extractor.hear([np.concatenate([np.pad(x, WORD_GAP // 2) for x in sounds])], [])[0])

    def count(self, windows: Sequence[Window], treat: Treat) -> np.ndarray:
        """Shape (clips, 2): the errors and the words of each clip, in the windows' order."""
        said = [[self._normalise(clip.text or "") for clip in window] for window in windows]
        heard = (self._normalise(self.transcribe(map(treat, w))) for w in progress(windows, "transcribing"))
        return np.concatenate([errors_by_clip(*pair) for pair in zip(said, heard, strict=True)])


def errors_by_clip(said: Sequence[str], heard: str) -> np.ndarray:
    """Shape (clips, 2). The window is aligned whole; an inserted word counts for the clip before it."""
    words = [len(text.split()) for text in said]
    owners, errors = np.repeat(np.arange(len(said)), words), np.zeros(len(said), int)
    for chunk in jiwer.process_words(" ".join(said), heard).alignments[0] if any(words) else ():
        if chunk.type == "insert":
            errors[owners[max(chunk.ref_start_idx - 1, 0)]] += chunk.hyp_end_idx - chunk.hyp_start_idx
        elif chunk.type != "equal":
            np.add.at(errors, owners[chunk.ref_start_idx : chunk.ref_end_idx], 1)
    return np.column_stack([errors, words])


def wer_figures(counts: np.ndarray, before: np.ndarray) -> Result:
    """The WER and its rise over `before`, on the same clips, with intervals from resampling them."""
    (errors, words), clips = counts.T, np.arange(len(counts))
    after = statistics.ratio_draws(errors, words, clips)
    rise = after - statistics.ratio_draws(before[:, 0], words, clips)
    return {"words": int(words.sum()), "wer": rounded(after), "rise": rounded(rise)}


def rounded(draws: np.ndarray) -> list[float]:
    """The value, then the ends of its 95% interval."""
    figures = statistics.estimate(draws)
    return [round(x, 4) for x in (figures["value"], *figures["interval"])]
