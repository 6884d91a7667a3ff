"""Tells who each person is by their longest sure turn, since a first sound may be anyone's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.engines import registry
from streamsam.files.interview.passes import Passes
from streamsam.files.interview.report import describe_people
from streamsam.files.interview.turns.confirming import sample_of
from streamsam.settings import Settings
from streamsam.speech.excerpts import sounds_of
from streamsam.speech.text.words import Word, spoken, words_in
from streamsam.speech.turns import Turn


def hear_samples(recording: Passes, turns: Sequence[Turn], settings: Settings) -> list[Word]:
    """The words of the introductions alone, which is much quicker than hearing all."""
    samples = sorted(sample_of(turns, person, []) for person in {turn.person for turn in turns})
    blocks = recording.mono_blocks(SPEECH_RATE, counted=False)
    sounds = sounds_of(blocks, [(sample.start_s, sample.end_s) for sample in samples])
    words = [
        replace(word, start_s=sample.start_s + word.start_s, end_s=sample.start_s + word.end_s)
        for sample, sound in zip(samples, sounds, strict=False)
        for word in registry.word_finder().heard_words(settings, [sound], SPEECH_RATE)
    ]
    return sorted(words, key=lambda word: word.middle_s)


def introductions(turns: list[Turn], words: Sequence[Word]) -> Iterator[str]:
    for person in describe_people(turns, {}, []):
        sample = sample_of(turns, person.number, words)
        said = "".join(filter(str.isprintable, spoken(words_in(words, sample.start_s, sample.end_s))))
        yield person.speech() + (f': "{said}"' if said else ".")
