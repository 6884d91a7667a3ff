"""Lists what a file holds beside its sound and the picture that a viewer sees, or may hold unseen."""

import re
from collections.abc import Iterator
from pathlib import Path

import av

from streamsam.errors import FileError
from streamsam.media.decode import Place, open_container
from streamsam.media.picture.cleaning import CLEANABLE
from streamsam.media.picture.survey import survey
from streamsam.media.track import LENGTH_SLACK_S, find_picture, find_sounds
from streamsam.media.unread import unread_parts

SHOWN_CHARACTERS = 60

# What containers need, and what FFmpeg writes whatever the recording. They say nothing of its origin.
_NEUTRAL = {
    "major_brand": r".{4}",
    "minor_version": r"\d+",
    "compatible_brands": r"(isom|iso\d|mp4\d|avc1|av01|M4A |qt  |dby1)*",
    "duration": r"[\d:.]+",
    "language": r"und",
    "handler_name": r"(Sound|Video)Handler",
    "vendor_id": r"(\[0\]){4}|FFMP",
    "encoder": r"Lav[fc][\d.]*( [\w-]+)?|ffmpeg|libsndfile",
}


def find_leftovers(path: Place) -> list[str]:
    """A printable line for each. Data that someone hid on purpose in coded sound or pixels is not found."""
    try:
        with open_container(path) as container:
            found = [*_beside_the_tracks(container)]
            kind, has_picture = container.format.name.partition(",")[0], find_picture(container) is not None
        found += _in_the_picture(path) if has_picture else []
        found += _behind_edit_lists(path) if kind == "mov" else []
        found += unread_parts(Path(path), kind)
    except (av.FFmpegError, OSError) as error:
        raise FileError(str(path), f"cannot search it: {error.strerror}") from error
    return list(dict.fromkeys("".join(c if c.isprintable() else " " for c in line) for line in found))


def _beside_the_tracks(container: av.container.InputContainer) -> Iterator[str]:
    yield from _tags(container.metadata)
    readable = [*find_sounds(container), find_picture(container)]
    for stream in container.streams:
        yield from _tags(stream.metadata)
        if av.stream.Disposition.attached_pic in stream.disposition:
            yield "cover art"
        elif stream.type == "attachment":
            yield "an attached file"
        elif stream not in readable:
            yield f"a further track ({stream.type}), which was not checked"
    for chapter in container.chapters():
        yield f"chapter: {chapter['metadata'].get('title', '')[:SHOWN_CHARACTERS]}"


def _tags(metadata: dict[str, str]) -> Iterator[str]:
    for key, value in metadata.items():
        if not re.fullmatch(_NEUTRAL.get(key.lower(), ""), value):
            yield f"{key[:SHOWN_CHARACTERS]}: {value[:SHOWN_CHARACTERS]}"


def _in_the_picture(path: Place) -> list[str]:
    if (found := survey(path)) is None:
        return ["a picture that cannot be decoded"]
    findings = {
        f"{found.codec} frames, which can carry sound or notes unseen": found.codec not in CLEANABLE,
        "captions, clocks or notes inside the picture's frames": found.has_extras,
        "frames that were trimmed away": found.has_hidden_frames,
        "edges of the picture that were cropped away": found.has_hidden_edges,
        "a colour profile, which can name a device": found.first.side_data.get("ICC_PROFILE") is not None,
    }
    return [finding for finding, holds in findings.items() if holds]


def _behind_edit_lists(path: Place) -> Iterator[str]:
    """An MP4 can be trimmed by a list of what to play, and still hold all the rest."""
    played, held = _lengths(path), _lengths(path, ignore_editlist="1")
    for (kind, index), (packets, seconds) in held.items():
        played_packets, played_s = played.get((kind, index), (0, 0.0))
        if kind == "video" and packets > played_packets:
            yield "frames that were trimmed away"
        elif kind == "audio" and seconds - played_s > LENGTH_SLACK_S:
            yield f"{seconds - played_s:.1f} s of sound that was trimmed away, and not checked"


def _lengths(path: Place, **options: str) -> dict[tuple[str, int], tuple[int, float]]:
    """The packets and seconds that are played of each stream, by its type and index."""
    lengths: dict[tuple[str, int], tuple[int, float]] = {}
    with open_container(path, **options) as container:
        for packet in container.demux():
            if packet.size and not packet.is_discard:
                packets, seconds = lengths.get(key := (packet.stream.type, packet.stream.index), (0, 0.0))
                lengths[key] = packets + 1, seconds + float((packet.duration or 0) * packet.time_base)
    return lengths
