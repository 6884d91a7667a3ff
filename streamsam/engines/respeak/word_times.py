"""Finds the words of a recording and their times, so that names can be bleeped under any preset."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from streamsam.dsp.samples import Samples
from streamsam.engines.respeak.cutter import Cutter, Utterance
from streamsam.engines.respeak.models import locate_recogniser
from streamsam.engines.respeak.recogniser import OTHER_LANGUAGE, Recogniser, load_recogniser
from streamsam.speech.text.words import Word

if TYPE_CHECKING:
    from streamsam.settings import Settings

PASSAGE_S = 40  # of speech, from which the language is told
MEMORY = 0.5  # the weight of the passages before
LEAST_SWITCH_S = 1.5  # a shorter utterance says too little of its own language


def heard_words(
    settings: Settings, blocks: Iterable[Samples], sample_rate: int, language: str | None = None
) -> Iterator[Word]:
    """A missing model or an unknown language is an error at once, before any block is read."""
    recogniser = load_recogniser(locate_recogniser(settings), "en")
    if language is not None:
        recogniser.check_language(language)
    return _words(recogniser, _utterances(blocks, sample_rate), language)


def _words(recogniser: Recogniser, utterances: Iterator[Utterance], given: str | None) -> Iterator[Word]:
    """Told the wrong language, Whisper translates. One utterance often misleads it, so a passage votes."""
    votes: Counter[str] = Counter()
    for passage in _passages(utterances):
        encoded = [recogniser.encode(utterance.samples) for utterance in passage]
        votes = Counter({language: MEMORY * weight for language, weight in votes.items()})
        for utterance, heard in zip(passage, encoded, strict=True):
            votes.update({name: chance * _seconds(utterance) for name, chance in heard.chances.items()})
        usual = votes.most_common(1)[0][0]
        for utterance, heard in zip(passage, encoded, strict=True):
            own, first_s = max(heard.chances, key=heard.chances.__getitem__), utterance.samples_start_s
            switches = heard.chances[own] >= OTHER_LANGUAGE and _seconds(utterance) >= LEAST_SWITCH_S
            for word in recogniser.timed_words(heard, given or (own if switches else usual)):
                yield replace(word, start_s=first_s + word.start_s, end_s=first_s + word.end_s)


def _passages(utterances: Iterable[Utterance]) -> Iterator[list[Utterance]]:
    passage: list[Utterance] = []
    for utterance in utterances:
        passage.append(utterance)
        if sum(map(_seconds, passage)) >= PASSAGE_S:
            yield passage
            passage = []
    if passage:
        yield passage


def _seconds(utterance: Utterance) -> float:
    return utterance.end_s - utterance.start_s


def _utterances(blocks: Iterable[Samples], sample_rate: int) -> Iterator[Utterance]:
    cutter = Cutter(sample_rate)
    for block in blocks:
        yield from cutter.cut(block)
    yield from cutter.finish()
