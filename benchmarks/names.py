"""How often --bleep finds a name in real speech, and how often it bleeps something else.

python -m benchmarks.names --corpus CORPUS --out DIR [--split train] [--clips 120]

It takes sentences that hold a name, by its capitals. Each name is sought in its own sentence, and in all
those that hold no word of it.
"""

import re
import sys
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from benchmarks.support.harness import Result, Run, at_least, main, make_parser, markdown_table, printed
from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines import registry
from streamsam.errors import StreamSamError
from streamsam.files.interview.words.bleeps import search_names
from streamsam.files.interview.words.likeness import letters
from streamsam.media.decode import read_mono
from streamsam.settings import Settings
from streamsam.speech.text.words import Word, spoken, words_in

GAP = 6000  # samples on either side of a sentence
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*\b")

Sentence = tuple[float, float, str]


def hear(clips: Sequence[Clip]) -> Result:
    """The clips in a row, as one recording."""
    sounds = [np.pad(read_mono(clip.path), GAP) for clip in clips]
    edges_s = np.cumsum([0, *map(len, sounds)]) / SPEECH_RATE
    words = registry.word_finder().heard_words(Settings(), sounds, SPEECH_RATE)
    sentences = list(zip(edges_s, edges_s[1:], [clip.text for clip in clips], strict=False))
    return {"sentences": sentences, "words": [astuple(word) for word in words]}


def score(sentences: Sequence[Sentence], words: Sequence[Word]) -> Result:
    said = [(name, sentence) for sentence in sentences for name in _NAME.findall(sentence[2])]
    rows = []
    for (name, (start_s, end_s, _)), search in zip(
        said, search_names([n for n, _ in said], words), strict=True
    ):
        related = [s for s in sentences if any(part in s[2] for part in name.split())]
        found, listed = (
            any(start_s <= (bleep.start_s + bleep.end_s) / 2 <= end_s for bleep in bleeps)
            for bleeps in (search.bleeps, search.others)
        )
        wrong = [
            b for b in search.bleeps if not any(s <= (b.start_s + b.end_s) / 2 <= e for s, e, _ in related)
        ]
        exact = letters(name) in letters(spoken(words_in(words, start_s, end_s)))
        rows.append((exact, found, listed and not found, not (found or search.bleeps), len(wrong)))
    counts = dict(zip(("exact", "found", "listed", "refused", "wrong"), np.sum(rows, axis=0), strict=True))
    return {"names": len(rows), "seconds": sentences[-1][1], **counts}


def measure(run: Run) -> Result:
    clips = [c for c in run.clips if c.split in (run.args.split, None) and _NAME.search(c.text or "")]
    if not clips:
        raise StreamSamError("the corpus has no text with capitals in that split; use Common Voice")
    order = np.random.default_rng(run.seed).permutation(len(clips))[: 3 if run.quick else run.args.clips]
    heard = run.step("hear", partial(hear, [clips[place] for place in order]), run.args.split, len(order))
    return score(heard["sentences"], [Word(*word) for word in heard["words"]])


def tables(result: Result) -> dict[str, str]:
    names, missed = result["names"], result["names"] - result["found"]
    rows = [
        ("spelled right by the recogniser", f"{result['exact']} of {names}"),
        ("bleeped, whole or by a part", f"{result['found']} of {names}"),
        ("of the rest, stopped with an error", f"{result['refused']} of {missed}"),
        ("of the rest, listed among the nearest things", f"{result['listed']} of {missed}"),
        (
            "other words bleeped, for each name in an hour",
            f"{result['wrong'] / names * 3600 / result['seconds']:.1f}",
        ),
    ]
    return {"Names": markdown_table(("names", f"in {result['seconds'] / 60:.0f} minutes"), rows)}


def run_benchmark(argv: list[str] | None = None) -> int:
    parser = make_parser("Measure the search for names.")
    parser.add_argument("--split", default="test", help="whose sentences to use (default: test)")
    parser.add_argument("--clips", type=at_least(1), default=120, help="default: 120")
    return main("names", parser, measure, printed(tables), argv)


if __name__ == "__main__":
    sys.exit(run_benchmark())
