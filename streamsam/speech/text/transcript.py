"""Phrases, and the text file in which users correct them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from streamsam.errors import StreamSamError
from streamsam.speech.text.subtitles import has_cues, read_cues
from streamsam.typed_text import read_typed_text

FORMAT_VERSION = 1
UNCLEAR, FOREIGN, SKIPPED, BLEEP = TONES = ("[unclear]", "[another language]", "[skipped]", "[bleep]")
MAX_CHARACTERS = 400  # in a phrase: about 25 s of speech
MAX_BYTES = 20_000_000

_TITLE = f"# StreamSAM transcript, version {FORMAT_VERSION}"
_HELP = (
    f"# Each line has a start time and a phrase. {UNCLEAR} plays a tone, also inside a line.\n"
    "# Proofread it: the recogniser can change a word. Save it as UTF-8 text."
)
_VERSION = re.compile(r"# ?StreamSAM transcript,? version (\S+)", re.IGNORECASE)
_TONE = re.compile(f"({'|'.join(map(re.escape, TONES))})", re.IGNORECASE)
_PHRASE = re.compile(r"(?:(\d{1,3}):)?(\d{1,5}):([0-5]\d(?:[.,]\d+)?)(?: (.*))?")
_SPEAKER = re.compile(r"\[[^][]*\] ")  # at the start of a subtitle


@dataclass(frozen=True)
class Phrase:
    """All that passes from the speaker to the stock voice."""

    start_s: float
    text: str  # words, among which may be TONES
    speaker: str | None = field(default=None, compare=False)  # a note for the reader


def parts(text: str) -> list[str]:
    """The runs of words and the TONES of a phrase, in order."""
    return [part.strip() for part in _TONE.split(text) if any(map(str.isalnum, part))]


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"


def format_transcript(phrases: Iterable[Phrase]) -> str:
    lines, speaker = [_TITLE, _HELP], None
    for phrase in sorted(phrases, key=lambda phrase: phrase.start_s):
        if phrase.speaker not in (None, speaker):
            lines += ["", f"# {phrase.speaker}:"]
        speaker = phrase.speaker
        lines.append(f"{clock(phrase.start_s)}  {phrase.text}")
    return "\n".join([*lines, ""])


def read_transcript(path: Path) -> list[Phrase]:
    """From this format, SRT or WebVTT, whatever the file's name."""
    text = read_typed_text(path, "a transcript", MAX_BYTES)
    phrases: list[Phrase] = []
    for number, start_s, words in _rows(path, [" ".join(line.split()) for line in text.split("\n")]):
        try:
            phrases.append(_checked(start_s, words, phrases[-1].start_s if phrases else 0.0))
        except ValueError as error:
            raise StreamSamError(f"{path}, line {number}: {error}") from None
    return [phrase for phrase in phrases if phrase.text]


def _rows(path: Path, lines: list[str]) -> Iterator[tuple[int, float, str]]:
    """The line's number, the start and the words of each phrase."""
    version = next((found[1] for line in lines if (found := _VERSION.match(line))), None)
    if version is None and has_cues(lines):
        return _subtitle_rows(path, lines)
    if version is None:
        raise StreamSamError(
            f"{path} is not a StreamSAM transcript, which begins with the line: {_TITLE}; nor SRT or WebVTT"
        )
    if version != str(FORMAT_VERSION):
        raise StreamSamError(f"{path} has version {version}, and this release reads {FORMAT_VERSION}")
    return _own_rows(path, lines)


def _own_rows(path: Path, lines: list[str]) -> Iterator[tuple[int, float, str]]:
    for number, line in enumerate(lines, 1):
        if found := _PHRASE.fullmatch(line):
            hours, minutes, seconds, text = found.groups("")
            yield number, 3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", ".")), text
        elif line and not line.startswith("#"):
            raise StreamSamError(
                f"{path}, line {number}: {line[:30]!r} must begin with a time and a space, "
                "as in: 1:05.20 Good morning."
            )


def _subtitle_rows(path: Path, lines: list[str]) -> Iterator[tuple[int, float, str]]:
    for number, start_s, text in read_cues(lines):
        if start_s is None:
            raise StreamSamError(f"{path}, line {number}: write times as in: 00:01:05,200 --> 00:01:07,000")
        speaker = None if _TONE.match(text) else _SPEAKER.match(text)
        yield number, start_s, text[speaker.end() :] if speaker else text


def _checked(start_s: float, text: str, earliest_s: float) -> Phrase:
    if (start_s := round(start_s, 2)) < earliest_s:
        raise ValueError(f"{clock(start_s)} is earlier than the phrase above it, at {clock(earliest_s)}")
    text = _TONE.sub(lambda tone: tone[0].lower(), text)
    if re.search(r"[][]", _TONE.sub("", text)):
        raise ValueError(f"words in square brackets would be read aloud; for a tone, write {UNCLEAR}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"over {MAX_CHARACTERS} characters; split the phrase, and give each part its time")
    return Phrase(start_s, text)
