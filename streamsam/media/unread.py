"""Finds the parts of a file that FFmpeg passes over without a word, such as an editor's own notes.

It knows the formats that StreamSAM writes. A part is named unless it is listed here, as one that is needed
to play the file, or whose content FFmpeg gives as tags.
"""

import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from streamsam.media.decode import open_container
from streamsam.media.framing import FileBytes, container_end, is_placeholder, stated_mp3_bytes

_WAV_CHUNKS = {b"fmt ", b"data", b"fact", b"ds64", b"PEAK"}
_FLAC_BLOCKS, _FLAC_PADDING = {0, 3, 4, 6}, 1  # the stream's facts, its index, tags and cover art
_ID3_TEXT_FRAMES = (b"T", b"COM", b"APIC", b"PIC", b"USLT", b"CHAP")
_MP4_PARENTS = b"moov trak edts mdia minf dinf stbl udta meta ilst mvex moof traf".split()
_MP4_BOXES = (
    b"ftyp mdat mvhd iods tkhd tapt elst mdhd hdlr vmhd smhd dref stsd stts ctts cslg stss stps sdtp stsc "
    b"stsz stco co64 sgpd sbgp mehd trex mfhd tfhd tfdt trun sidx mfra \xa9too \xa9swr"
).split()
_MP4_DEEPEST = 8
_SEGMENT, _VOID = 0x18538067, 0xEC
# SeekHead, Info, Tracks, Cluster, Cues, Chapters, Attachments, Tags and a checksum (RFC 9559)
_MATROSKA_ELEMENTS = {
    0x114D9B74,
    0x1549A966,
    0x1654AE6B,
    0x1F43B675,
    0x1C53BB6B,
    0x1043A770,
    0x1941A469,
    0x1254C367,
    0xBF,
}
_READ_BYTES = 1 << 20
_APPENDED = "data after the end of the recording"


def unread_parts(path: Path, kind: str) -> list[str]:
    """`kind` is FFmpeg's name of the format."""
    if kind not in _SEARCHES:
        return [f"whatever else a file in the {kind} format holds, which was not searched"]
    with path.open("rb") as file:
        data = FileBytes(file)
        if kind != "mp3" and data.at(0, 3) == b"ID3":
            return ["an ID3 tag before the start of the file"]
        end = min(container_end(data), data.size)
        found = [*_SEARCHES[kind](data, end)]
        if _holds_data(data, end, data.size) or data.at(max(0, data.size - 128), 3) == b"TAG":
            found.append(_APPENDED)
        if kind == "flac" and not _ends_with_a_flac_frame(path, data.size):
            found.append(_APPENDED)
        if b"APETAGEX" in data.at(max(0, data.size - 160), 160):
            found.append("an APE tag")
        if kind == "mov" and (spare := _spare_mp4_bytes(path, data, end)):
            found.append(f"{spare} bytes that no track plays")
    return found


def _holds_data(data: FileBytes, start: int, end: int) -> bool:
    places = range(start, min(end, data.size), _READ_BYTES)
    return any(data.at(place, min(_READ_BYTES, end - place)).strip(b"\0") for place in places)


def _part(name: bytes) -> str:
    return f"a part named {name.decode('latin-1').strip()!r}, which was not read"


def _wav(data: FileBytes, end: int) -> Iterator[str]:
    place, long_size = 12, 0
    while place + 8 <= end:
        name, size = struct.unpack("<4sI", data.at(place, 8))
        long_size = data.number(place + 16, 8, little=True) if name == b"ds64" else long_size
        size = (long_size or end) if name == b"data" and is_placeholder(size) else size
        is_known = name in _WAV_CHUNKS or (name == b"LIST" and data.at(place + 8, 4) == b"INFO")
        if not is_known and _holds_data(data, place + 8, place + 8 + size):
            yield _part(name)
        place += 8 + size + size % 2


def _flac(data: FileBytes, end: int) -> Iterator[str]:
    place, is_last = 4, 0
    while not is_last and place + 4 <= end:
        (is_last, kind), size = divmod(data.number(place, 1), 128), data.number(place + 1, 3)
        if kind not in _FLAC_BLOCKS and _holds_data(data, place + 4, place + 4 + size):
            yield (
                "data in its padding"
                if kind == _FLAC_PADDING
                else f"a block of type {kind}, which was not read"
            )
        place += 4 + size


def _ends_with_a_flac_frame(path: Path, size: int) -> bool:
    """A frame states no size, but ends in a CRC-16 of itself (RFC 9639, section 9.3)."""
    with open_container(path) as container:
        last = max(container.demux(audio=0), key=lambda packet: packet.pos or 0)
    remainder = 0
    for byte in bytes(last):
        remainder ^= byte << 8
        for _ in range(8):
            remainder = remainder << 1 ^ (0x18005 if remainder & 0x8000 else 0)
    return not remainder and (last.pos or 0) + last.size == size


def _mp3(data: FileBytes, end: int) -> Iterator[str]:
    tag_end = 0
    while data.at(tag_end, 3) == b"ID3":
        version, place = data.number(tag_end + 3, 1), tag_end + 10
        tag_end = place + data.syncsafe(tag_end + 6)
        name_bytes, head_bytes = (3, 6) if version < 3 else (4, 10)
        while place + head_bytes <= min(tag_end, end) and any(name := data.at(place, name_bytes)):
            if not name.startswith(_ID3_TEXT_FRAMES):
                yield _part(name)
            size = data.syncsafe(place + 4) if version > 3 else data.number(place + name_bytes, name_bytes)
            place += head_bytes + size
        if _holds_data(data, place, tag_end):
            yield "data in its padding"
    if (stated := stated_mp3_bytes(data, tag_end)) and _holds_data(data, tag_end + stated, end):
        yield _APPENDED


def _boxes(data: FileBytes, place: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each one's name, and where its content starts and ends."""
    while place + 8 <= end:
        size, name, start = data.number(place, 4), data.at(place + 4, 4), place + 8
        size, start = (data.number(start, 8), start + 8) if size == 1 else (size, start)
        place = min(place + size, end) if size >= 8 else end
        yield name, start, place
    if place < end:
        yield b"", place, end


def _mp4(data: FileBytes, end: int, start: int = 0, depth: int = 0) -> Iterator[str]:
    for name, first, last in _boxes(data, start, end):
        if name in _MP4_PARENTS and depth < _MP4_DEEPEST:
            has_version = name == b"meta" and not data.number(first, 4)  # QuickTime's has none
            yield from _mp4(data, last, first + 4 * has_version, depth + 1)
        elif name not in _MP4_BOXES and _holds_data(data, first, last):
            yield _part(name)


def _spare_mp4_bytes(path: Path, data: FileBytes, end: int) -> int:
    """An editor can drop a track from the index, and leave its data."""
    held = sum(last - first for name, first, last in _boxes(data, 0, end) if name == b"mdat")
    with open_container(path, ignore_editlist="1") as container:
        return max(0, held - sum(packet.size for packet in container.demux()))


def _matroska(data: FileBytes, end: int) -> Iterator[str]:
    """An editor can void an element and leave its content."""
    place, is_inside = 0, False
    while place < end and (name_bytes := 9 - data.number(place, 1).bit_length()) <= 4:
        name, size_bytes = data.number(place, name_bytes), 9 - data.number(place + name_bytes, 1).bit_length()
        unknown, start = (1 << 7 * size_bytes) - 1, place + name_bytes + size_bytes
        size = data.number(place + name_bytes, size_bytes) & unknown
        if name == _SEGMENT:
            place, is_inside = start, True
            continue
        if size == unknown:
            yield "whatever lies between the parts of a live recording, which was not searched"
            return
        if is_inside and name not in _MATROSKA_ELEMENTS and _holds_data(data, start, start + size):
            yield "data in its padding" if name == _VOID else f"an element {name:X}, which was not read"
        place = start + size
    if _holds_data(data, place, end):
        yield _APPENDED


_SEARCHES: dict[str, Callable[[FileBytes, int], Iterator[str]]] = {
    "wav": _wav,
    "flac": _flac,
    "mp3": _mp3,
    "ogg": lambda data, end: iter(()),  # all that its pages hold is a track or a tag
    "mov": _mp4,
    "matroska": _matroska,
}
