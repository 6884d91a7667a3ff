"""Follows the sizes in a container's headers, to find what the decoder would pass over without a word.

That is a file that was cut short, sound beyond the length in a header, and files joined end to end.
"""

import os
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from streamsam.corpora.signatures import HEAD_BYTES, container_of
from streamsam.errors import FileError
from streamsam.media.amr import frame_bytes

CUT_SHORT = "it is truncated: the file ends in the middle of its sound"
# A program that writes WAV into a pipe cannot go back to its header, so it claims 2 or 4 GB.
_PLACEHOLDERS = (range(0x7F00_0000, 0x8000_0001), range(0xFFFF_0000, 0x1_0000_0000))
_PADDING_BYTES = 4096  # some recorders fill the last disk block with zeros
_CHUNK_NAME = re.compile(rb"[A-Za-z_(][\w )-]{3}")
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LIST", b"id3 ")
_XING_HEADER = re.compile(rb"\xff.{12,37}(Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(?P<bytes>.{4})", re.DOTALL)
_MP3_SLACK_BYTES = 400
_FLAC_HEADER = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_SEARCH_BYTES = 1 << 20
_AC3_KILOBITS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640)
_EBML_HEADER, _SEGMENT = 0x1A45DFA3, 0x18538067


@dataclass(frozen=True)
class Piece:
    """The bytes of one whole container. A file has several if others were appended to it."""

    start: int
    end: int
    overruns: bool = False  # its sound goes on past the length in its header


class FileBytes:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, os.fstat(file.fileno()).st_size

    def at(self, place: int, count: int) -> bytes:
        self._file.seek(min(place, self.size))
        return self._file.read(count)

    def number(self, place: int, count: int, *, little: bool = False) -> int:
        return int.from_bytes(self.at(place, count), "little" if little else "big")

    def syncsafe(self, place: int) -> int:
        """A size in an ID3 tag: four bytes of seven bits."""
        return sum(byte << 7 * n for n, byte in enumerate(reversed(self.at(place, 4))))

    def container(self, place: int) -> str | None:
        return container_of(self.at(place, HEAD_BYTES))


def find_pieces(path: Path, name: str) -> list[Piece]:
    """The containers in the file, in order. Raises FileError if the file ends inside one."""
    pieces: list[Piece] = []
    with path.open("rb") as file:
        data, start = FileBytes(file), 0
        while not pieces or data.container(start) in _STRONG_SIGNATURES:
            kind = data.container(start) or ""
            end = max(start + 1, _ENDS[kind](data, start)) if kind in _ENDS else data.size
            if end > data.size:
                raise FileError(name, CUT_SHORT)
            overruns = kind in _CHUNKED and _is_sound(data, end)
            if kind == "wav" and stated_wav_bytes(data.at(start, _PADDING_BYTES)) == 0:
                overruns = end - start > _PLACEHOLDERS[0].start
            elif overruns and kind != "wav":
                raise FileError(name, "its sound runs past the length in its header; save it again")
            start = end if data.container(end) in _STRONG_SIGNATURES else data.size
            pieces.append(Piece(pieces[-1].end if pieces else 0, start, overruns))
        return pieces


def container_end(data: FileBytes) -> int:
    """Where the file's first container ends, by its own sizes."""
    kind = data.container(0) or ""
    return _ENDS[kind](data, 0) if kind in _ENDS else data.size


def stated_wav_bytes(head: bytes) -> int | None:
    """The length of the sound by the header of a WAV file: 0 if it does not know, None if `head` has none."""
    place = 12
    while head.startswith(b"RIFF") and len(chunk := head[place : place + 8]) == 8:
        name, size = struct.unpack("<4sI", chunk)
        if name == b"data":
            return 0 if is_placeholder(size) else size
        place += 8 + size + size % 2
    return None


def stated_mp3_bytes(data: FileBytes, place: int) -> int:
    """The length of the sound by the Xing header in the frame at `place`, or 0 if that has none."""
    header = _XING_HEADER.match(data.at(place, 64))
    return int.from_bytes(header["bytes"]) if header else 0


def is_placeholder(size: int) -> bool:
    return not size or any(size in span for span in _PLACEHOLDERS)


def begins_a_chunk(head: bytes) -> bool:
    """Whether the bytes after the stated end of a WAV file's sound are tags, rather than more sound."""
    return head.startswith(_TAGS) or bool(_CHUNK_NAME.match(head) and head[6:8] == b"\0\0")


def _is_sound(data: FileBytes, place: int) -> bool:
    rest = data.at(place, _PADDING_BYTES + 1)
    is_padding = len(rest) <= 8 or (len(rest) <= _PADDING_BYTES and not any(rest))
    return not (is_padding or rest.startswith(_TAGS) or data.container(place) in _STRONG_SIGNATURES)


def _chunks_end(data: FileBytes, start: int, *, first: int, header: str, align: int, counted: int = 0) -> int:
    """Of WAV, AIFF, CAF and Wave64. `counted` is how much of a chunk's header its size includes."""
    place, length = start + first, struct.calcsize(header)
    long_size, has_sound = 0, False
    while len(head := data.at(place, length)) == length:
        name, size = struct.unpack(header, head)
        end = place + length + size - counted
        if has_sound and (
            end > data.size or not _CHUNK_NAME.match(name) or data.container(place) in _CHUNKED
        ):
            break
        if name == b"ds64":
            long_size = data.number(place + 16, 8, little=True)
        if name in (b"data", b"SSND") and not has_sound:
            if is_placeholder(size) or size >= 2**63 - 1:
                end = place + length + long_size if long_size else data.size
            if end >= data.size:
                return end
            has_sound = True
        # Some programs leave out the byte that pads a chunk of odd length.
        unpadded = has_sound and align == 2 and begins_a_chunk(data.at(end, 8))
        place = max(place + length, end if unpadded else end + (start - end) % align)
    return min(place, data.size) if has_sound else data.size


def _avi_end(data: FileBytes, place: int) -> int:
    while not is_placeholder(size := data.number(place + 4, 4, little=True)):
        place += 8 + size + size % 2
        if data.at(place + 8, 4) != b"AVIX":
            return place
    return data.size


def _au_end(data: FileBytes, start: int) -> int:
    size = data.number(start + 8, 4)
    return data.size if is_placeholder(size) else start + data.number(start + 4, 4) + size


def _sphere_end(data: FileBytes, start: int) -> int:
    head = data.at(start, 1024)
    fields = dict(re.findall(rb"\n(\w+) -i (\d+)", head))
    length = re.match(rb"NIST_1A\n *(\d+)", head)
    if not (length and b"sample_count" in fields) or b"embedded" in head:  # the last is compressed
        return data.size
    width = int(fields.get(b"sample_n_bytes", 2)) * int(fields.get(b"channel_count", 1))
    return start + int(length[1]) + width * int(fields[b"sample_count"])


def _flac_end(data: FileBytes, start: int) -> int:
    """Its frames state no sizes, so the header of another file is looked for."""
    for place in range(start + 1, data.size, _SEARCH_BYTES):
        if found := _FLAC_HEADER.search(data.at(place, _SEARCH_BYTES + 8)):
            return place + found.start()
    return data.size


def _ogg_end(data: FileBytes, place: int) -> int:
    # The end-of-stream flag is no guide: some phones' voice notes never set it.
    has_begun = False
    while (page := data.at(place, 27 + 255)).startswith(b"OggS"):
        if len(page) < 27:
            return data.size + 1
        if page[5] & 2 and has_begun:  # the first page of another stream
            return place
        has_begun = not page[5] & 2
        place += 27 + page[26] + sum(page[27 : 27 + page[26]])
    return place


def _amr_end(data: FileBytes, start: int) -> int:
    wide = data.at(start + 5, 1) == b"-"
    place = start + (9 if wide else 6)
    while (head := data.at(place, 5)) and head != b"#!AMR":
        place += frame_bytes(head[0], wide=wide)
    return place


def _mp4_end(data: FileBytes, start: int) -> int:
    place = start
    while len(head := data.at(place, 8)) == 8 and (place == start or head[4:] != b"ftyp"):
        size = int.from_bytes(head[:4])
        size = data.number(place + 8, 8) if size == 1 else size
        if size < 8 or (place + size > data.size and head[4:] not in (b"mdat", b"moov", b"moof")):
            return data.size  # the box runs to the end, or a phone has appended notes of its own
        place += size
    return place


def _matroska_end(data: FileBytes, start: int) -> int:
    """A live recording leaves the sizes of its outer elements unknown, so the inner ones are followed."""
    place = start
    while head := data.at(place, 12):
        name_length = 9 - head[0].bit_length()
        name = int.from_bytes(head[:name_length])
        if name_length > 4 or (name == _EBML_HEADER and place > start):
            return place
        if len(head) <= name_length:
            return data.size + 1
        size_length = 9 - head[name_length].bit_length()
        unknown = (1 << 7 * size_length) - 1
        size = int.from_bytes(head[name_length : name_length + size_length]) & unknown
        place += name_length + size_length + (0 if size == unknown else size)
        if name == _SEGMENT and size not in (0, unknown):
            return place
    return place


def _asf_end(data: FileBytes, start: int) -> int:
    place = start
    while (size := data.number(place + 16, 8, little=True)) >= 24:
        if place > start and (data.container(place) or size >= 2**40):
            break
        place += size
    return place


def _flv_end(data: FileBytes, start: int) -> int:
    place = start + data.number(start + 5, 4) + 4
    while data.at(place, 1) in (b"\x08", b"\x09", b"\x12"):
        place += 15 + data.number(place + 1, 3)
    return place


def _mpeg_end(data: FileBytes, place: int) -> int:
    while len(head := data.at(place, 14)) >= 6 and head.startswith(b"\0\0\x01") and head[3] >= 0xBA:
        if head[3] != 0xBA:
            place += 6 + int.from_bytes(head[4:6])
        else:  # the header of a pack, in MPEG-2 or MPEG-1
            place += 14 + (head[-1] & 7) if head[4] >> 6 == 1 else 12
    return max(place, data.size)


def _packets_end(data: FileBytes, start: int, *, length: int) -> int:
    return data.size + (start - data.size) % length


def _ac3_end(data: FileBytes, place: int) -> int:
    """The frame sizes are those of ATSC A/52, table 5.18 and annex E."""
    while len(head := data.at(place, 6)) == 6 and head.startswith(b"\x0b\x77"):
        rate, code = divmod(head[4], 64)
        if head[5] >> 3 > 10:
            place += 2 * (int.from_bytes(head[2:4]) % 2048 + 1)
        elif rate < 3 and code // 2 < len(_AC3_KILOBITS):
            words = _AC3_KILOBITS[code // 2] * 96_000 // (48_000, 44_100, 32_000)[rate]
            place += 2 * (words + (rate == 1 and code % 2))
        else:
            break
    return max(place, data.size)


def _mp3_end(data: FileBytes, start: int) -> int:
    """By the byte count in the Xing header, which is the first frame after an ID3 tag."""
    tag = 10 + data.syncsafe(start + 6) if data.at(start, 3) == b"ID3" else 0
    claimed = stated_mp3_bytes(data, start + tag)
    # Some encoders count the tags too, and an editor may have dropped the one at the end.
    missing = claimed - (data.size - start - tag)
    return data.size + (missing > _MP3_SLACK_BYTES and abs(missing - tag) > _MP3_SLACK_BYTES)


_CHUNKED: dict[str, Callable[[FileBytes, int], int]] = {
    "wav": partial(_chunks_end, first=12, header="<4sI", align=2),
    "aiff": partial(_chunks_end, first=12, header=">4sI", align=2),
    "caf": partial(_chunks_end, first=8, header=">4sQ", align=1),
    "w64": partial(_chunks_end, first=40, header="<4s12xQ", align=8, counted=24),
}
_ENDS: dict[str, Callable[[FileBytes, int], int]] = _CHUNKED | {
    "avi": _avi_end,
    "au": _au_end,
    "sphere": _sphere_end,
    "flac": _flac_end,
    "ogg": _ogg_end,
    "amr": _amr_end,
    "mp4": _mp4_end,
    "matroska": _matroska_end,
    "asf": _asf_end,
    "flv": _flv_end,
    "mpeg": _mpeg_end,
    "mpegts": partial(_packets_end, length=188),
    "m2ts": partial(_packets_end, length=192),
    "ac3": _ac3_end,
    "mp3": _mp3_end,
}
# Those that samples or a tag would not imitate. The decoder finds the joins of the others by itself.
_STRONG_SIGNATURES = _ENDS.keys() - {"mp3", "ac3", "mpeg", "mpegts", "m2ts"}
