"""Respeak's word errors and wait for each recogniser size, and what the pace of speech alone gives away.

The wait is counted in CPU time, on one thread: what a call gets from one free core, however busy this
machine is. The errors are those of the words handed to the voice; `streamsam evaluate` adds a listener's.
"""

import json
import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.support.harness import (
    Result,
    Run,
    at_least,
    main,
    make_parser,
    markdown_table,
    printed,
    progress,
)
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.engines.respeak import models
from streamsam.engines.respeak.call_engine import CallEngine
from streamsam.engines.respeak.cutter import Cutter
from streamsam.engines.respeak.recogniser import load_recogniser
from streamsam.engines.respeak.stock_voice import load_voice
from streamsam.errors import SettingsError
from streamsam.evaluation.judges.probes import contrast
from streamsam.evaluation.material.assembly import read_part
from streamsam.evaluation.material.cache import package_digest
from streamsam.evaluation.material.sampling import by_voice, divide, shuffled, voice
from streamsam.evaluation.measures import statistics
from streamsam.evaluation.measures.word_errors import word_errors
from streamsam.settings import Settings
from streamsam.speech.text.transcript import TONES

BLOCK = SPEECH_RATE // 50
PACE_CLIPS = 2  # of each speaker


class Call:
    """Feeds a `CallEngine` in step with the CPU time that its models take."""

    def __init__(self, settings: Settings) -> None:
        folder, file = models.locate(settings)
        speaker = load_voice(file)
        self._engine = CallEngine(load_recogniser(folder, speaker.language), speaker, settings, SPEECH_RATE)

    def say(self, samples: Samples) -> list[tuple[str, float]]:
        """Each phrase that comes out, and its wait in seconds."""
        engine, spoken, done = self._engine, [], 0
        engine.reset()
        due_s = _worked_s()
        while done < len(samples) + SPEECH_RATE // 4 or engine.busy:
            block, before = samples[done : done + BLOCK], engine.phrases
            engine.process(np.pad(block, (0, BLOCK - len(block))))
            done, due_s = done + BLOCK, due_s + BLOCK / SPEECH_RATE
            while engine.working and _worked_s() < due_s:
                time.sleep(0.01)
            due_s = min(due_s, _worked_s())
            if engine.phrases is not before:
                spoken.append((engine.phrases[-1], engine.wait_s))
        return spoken


def _worked_s() -> float:
    return time.process_time() - time.thread_time()


def score(size: str, clips: Sequence[Clip]) -> Result:
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    settings = Settings(preset="respeak", recogniser=size)
    spellings = json.loads((models.locate(settings)[0] / "normalizer.json").read_bytes())
    normalise, call, sounds = EnglishTextNormalizer(spellings), Call(settings), list(map(read_part, clips))
    started_s = _worked_s()
    spoken = [call.say(sound) for sound in progress(sounds, size)]
    worked_s = _worked_s() - started_s
    said = [normalise(clip.text or "") for clip in clips]
    heard = [" ".join(text for text, _ in phrases if text not in TONES) for phrases in spoken]
    words, speakers = np.array([len(text.split()) for text in said]), np.array(list(map(voice, clips)))
    waits = [wait_s for phrases in spoken for text, wait_s in phrases if text not in TONES]
    return {
        "words": int(words.sum()),
        "wer": statistics.estimate(
            statistics.ratio_draws(word_errors(said, heard, normalise), words, speakers)
        ),
        "phrases": sum(map(len, spoken)),
        "tones": sum(map(len, spoken)) - len(waits),
        "median_wait_s": np.median(waits) if waits else None,
        "longest_wait_s": max(waits, default=None),
        "load": worked_s * SPEECH_RATE / sum(map(len, sounds)),
    }


def pace(clips: Sequence[Clip]) -> Result:
    """The AUC of letters per second of speech, which the times of the phrases betray, for each attribute."""
    rates = {}
    for clip in progress(clips, "pace"):
        cutter = Cutter(SPEECH_RATE)
        if found := cutter.cut(read_part(clip)) + cutter.finish():
            rates[clip] = sum(map(str.isalnum, clip.text or "")) / (found[-1].end_s - found[0].start_s)
    speakers, scores, rows = np.array(list(map(voice, rates))), np.array([*rates.values()])[:, None], {}
    for attribute in ("gender", "age", "accent"):
        classes = contrast(attribute, np.array([clip.labels.get(attribute, "") for clip in rates]))
        if len(names := sorted(set(classes) - {""})) == 2:
            known = classes != ""
            sample = scores[known], (classes[known] == names[1])[:, None], speakers[known]
            figures = statistics.auc_figures(statistics.auc_draws(*sample), statistics.leak_floor(*sample))
            faster = names[int(figures["auc"] > 0.5)]
            rows[attribute] = figures | {"speakers": len(set(speakers[known])), "faster": faster}
    return rows


def measure(run: Run) -> Result:
    _, scored = divide(run.clips, run.args.split, run.seed)
    texts = shuffled((clip for clip in scored if clip.text and any(map(str.isalnum, clip.text))), run.seed)
    if not texts:
        raise SettingsError(f"no clip in the {run.args.split} split has its text")
    voices = list(by_voice(texts).values())[: 2 if run.quick else None]
    clips, source = [own[0] for own in voices[: run.args.clips]], package_digest()
    sizes = {
        size: run.step(size, partial(score, size, clips), run.args.split, len(clips), source)
        for size in run.args.recognisers.split(",")
    }
    paced = [clip for own in voices for clip in own[:PACE_CLIPS]]
    paces = run.step("pace", partial(pace, paced), run.args.split, source)
    return {"split": run.args.split, "clips": len(clips), "recognisers": sizes, "pace": paces}


def tables(result: Result) -> dict[str, str]:
    def seconds(value: float | None) -> str:
        return "none spoken" if value is None else f"{value:.1f} s"

    def size_row(size: str, row: dict[str, Any]) -> list[str]:
        wer = "{:.1%} ({:.1%} to {:.1%})".format(row["wer"]["value"], *row["wer"]["interval"])
        waits = map(seconds, (row["median_wait_s"], row["longest_wait_s"]))
        return [size, wer, f"{row['tones']} of {row['phrases']}", *waits, f"{row['load']:.2f}"]

    def pace_row(attribute: str, row: dict[str, Any]) -> list[str]:
        leak = "{:.2f} ({:.2f} to {:.2f})".format(row["leak"], *row["leak_interval"])
        return [attribute, row["speakers"], leak, f"{row['floor']:.2f}", row["faster"]]

    sizes = markdown_table(
        ["recogniser", "WER", "tones", "median wait", "longest wait", "CPU s per s"],
        [size_row(*item) for item in result["recognisers"].items()],
    )
    paces = markdown_table(
        ["attribute", "speakers", "leak of pace", "floor", "faster class"],
        [pace_row(*item) for item in result["pace"].items()],
    )
    return {"Recognisers": sizes, "Pace": paces}


def command(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("Measure respeak's word errors and wait, with models from `streamsam download`.")
    add = parser.add_argument
    add("--recognisers", default=",".join(models.RECOGNISERS), metavar="A,B", help="default: %(default)s")
    add("--clips", type=at_least(1), default=200, help="one for each speaker (default: %(default)s)")
    add("--split", choices=("test", "valid"), default="test", help="default: test")
    return main("respeak", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(command())
