"""Groups a recording's words by person and sentence, for a transcript or for subtitles."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from streamsam.errors import SettingsError
from streamsam.files.interview.timeline import steps_in, voice_owners
from streamsam.files.interview.words.bleeps import Bleep, without_bleeped
from streamsam.speech.text.subtitles import LINE_CHARACTERS, Cue, format_srt, format_vtt
from streamsam.speech.text.transcript import Phrase, format_transcript
from streamsam.speech.text.words import Word, spoken
from streamsam.speech.turns import MAX_PEOPLE, Turn

SUBTITLE_FORMATS = {".srt": format_srt, ".vtt": format_vtt}
# The most characters and seconds. A subtitle has two lines, with room for a name.
CUE, PHRASE = (2 * LINE_CHARACTERS - 18, 7.0), (200, 14.0)
PAUSE_S = 0.8
WORD_END_S = 0.15  # a word's start often takes in the pause before it, so its end tells whose it is
LONGEST_PSEUDONYM = 40


def is_subtitles(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in SUBTITLE_FORMATS


def pseudonym(person: int, chosen: Mapping[int, str]) -> str:
    """Never a label from a file of turns or the name of a voice, which may be a real name."""
    return chosen.get(person) or f"Person {person}"


def checked_pseudonym(text: str) -> str:
    text = " ".join(text.split())
    if not (0 < len(text) <= LONGEST_PSEUDONYM and text.isprintable()) or set(text) & set("[]"):
        raise SettingsError(f"a pseudonym has 1 to {LONGEST_PSEUDONYM} characters, and no square brackets")
    return text


def read_pseudonyms(given: Mapping[int, str] | Iterable[str] | str | None) -> dict[int, str]:
    """From {2: "Anna"} or "2=Anna,3=Ben"."""
    if isinstance(given, Mapping):
        pairs = [(str(person), str(name)) for person, name in given.items()]
    else:
        texts = [given] if isinstance(given, str) else given or []
        pairs = [item.partition("=")[::2] for text in texts for item in text.split(",")]
    if wrong := [person for person, _ in pairs if person.strip() not in map(str, range(1, MAX_PEOPLE + 1))]:
        raise SettingsError(f"--pseudonym takes a person's number and a name, as in 2=Anna, not {wrong[0]!r}")
    return {int(person): checked_pseudonym(name) for person, name in pairs}


def speakers(words: Sequence[Word], turns: Sequence[Turn]) -> list[int]:
    """The person of each word, or 0 for all if there are no turns."""
    if not (turns and words):
        return [0] * len(words)
    steps = steps_in(max(*(turn.end_s for turn in turns), *(word.end_s for word in words))) + 1
    owners = voice_owners(turns, sorted({turn.person for turn in turns}), steps)
    return [int(owners[steps_in(max(word.middle_s, word.end_s - WORD_END_S))]) for word in words]


def format_words(
    path: str | os.PathLike[str],
    words: Sequence[Word],
    turns: Sequence[Turn],
    bleeps: Iterable[Bleep],
    pseudonyms: Mapping[int, str],
) -> str:
    """In the format that `path`'s extension names, and without the words that are bleeped."""
    words = without_bleeped(words, bleeps)
    cues = [
        Cue(run[0].start_s, run[-1].end_s, spoken(run), pseudonym(person, pseudonyms) if person else None)
        for person, run in _runs(words, speakers(words, turns), *(CUE if is_subtitles(path) else PHRASE))
    ]
    if is_subtitles(path):
        return SUBTITLE_FORMATS[Path(path).suffix.lower()](cues)
    return format_transcript(Phrase(cue.start_s, cue.text, cue.speaker) for cue in cues)


def _runs(
    words: Sequence[Word], people: Sequence[int], characters: int, seconds: float
) -> Iterator[tuple[int, list[Word]]]:
    run: list[Word] = []
    for place, word in enumerate(words):
        if run and (
            people[place] != people[place - 1]
            or word.start_s - run[-1].end_s > PAUSE_S
            or word.end_s - run[0].start_s > seconds
            or len(spoken([*run, word])) > characters
            or (run[-1].text[-1:] in ".?!。？！" and len(spoken(run)) > characters / 3)
        ):
            yield people[place - 1], run
            run = []
        run.append(word)
    if run:
        yield people[-1], run
