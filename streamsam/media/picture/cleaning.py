"""Takes all that is not the picture out of a coded frame: captions, clocks, and a camera's notes.

A unit stays only if it is listed here. The numbers are those of H.264 (table 7-1, annex D), H.265 (table 7-1,
annex D), AV1 (sections 6.2.2 and 6.7.1) and ISO/IEC 14496-15.
"""

import io
import re
from collections.abc import Callable, Iterator

CLEANABLE = ("h264", "hevc", "av1", "vp8", "vp9")  # the last two have no place for anything but the picture

_H264_UNITS, _H264_SEI = {1, 2, 3, 4, 5, 7, 8, 9, 10}, {6}  # slices, parameters and delimiters
_HEVC_UNITS, _HEVC_SEI = {*range(10), *range(16, 22), *range(32, 37)}, {39, 40}
_SEI_MESSAGES = {6, 45, 47, 137, 144, 147, 148}  # where to start, 3D, which way is up, and HDR
_AV1_UNITS, _AV1_METADATA = {1, 2, 3, 4, 6, 7}, 5
_AV1_HDR = (b"\x01", b"\x02")
_START_CODE = b"\0\0\0\1"


class MalformedError(ValueError):
    """The sizes inside a frame or header do not add up."""


class Cleaner:
    """For one stream of a CLEANABLE codec. `header` is FFmpeg's extradata, cleaned."""

    def __init__(self, codec: str, header: bytes | None) -> None:
        self._codec, self.header = codec, header or b""
        self._size_bytes = 0  # before each NAL unit; 0 if start codes part them
        self.found_extras = False  # in the header, or in any frame so far
        if codec in ("h264", "hevc"):
            is_record = len(self.header) > 3 and not self.header.startswith((b"\0\0\1", _START_CODE))
            self.header = self._record(self.header) if is_record else self.clean(self.header)
        elif codec == "av1":
            fixed = 4 if self.header[:1] == b"\x81" else 0
            self.header = self.header[:fixed] + self.clean(self.header[fixed:])

    def clean(self, frame: bytes) -> bytes:
        if self._codec == "av1":
            return b"".join(self._av1_units(frame))
        if self._codec not in ("h264", "hevc"):
            return frame
        if self._size_bytes:
            read, units = _reader(frame), []
            while size := read(self._size_bytes, or_end=True):
                units.append(self._unit(read(int.from_bytes(size))))
            return _sized(units, self._size_bytes)
        before, *units = (unit.rstrip(b"\0") for unit in frame.split(b"\0\0\1"))
        self.found_extras |= bool(before)
        return b"".join(_START_CODE + unit for unit in map(self._unit, units) if unit)

    def _record(self, header: bytes) -> bytes:
        """MP4's avcC or hvcC: some fixed fields, and then lists of units."""
        read = _reader(header)

        def units(count: int) -> list[bytes]:
            return list(filter(None, [self._unit(read(int.from_bytes(read(2)))) for _ in range(count)]))

        fixed = read(5 if self._codec == "h264" else 22)
        self._size_bytes = fixed[-1] % 4 + 1
        if self._codec == "hevc":
            lists = [(read(1), units(int.from_bytes(read(2)))) for _ in range(read(1)[0])]
            kept = [kind + len(each).to_bytes(2) + _sized(each, 2) for kind, each in lists if each]
            return fixed + bytes([len(kept)]) + b"".join(kept)
        sequences, pictures = units(read(1)[0] % 32), units(read(1)[0])
        depths = read(3, or_end=True)  # of the high profiles, whose list of extensions is left empty
        fixed += bytes([0xE0 + len(sequences)]) + _sized(sequences, 2)
        return fixed + bytes([len(pictures)]) + _sized(pictures, 2) + (depths and depths + b"\0")

    def _unit(self, unit: bytes) -> bytes:
        """One NAL unit, or nothing."""
        if not unit:
            return unit
        if self._codec == "h264":
            kind, head, wanted, sei = unit[0] % 32, 1, _H264_UNITS, _H264_SEI
        else:
            layer = int.from_bytes(unit[:2]) >> 3 & 63  # those above 0 hold another eye's view, or depth
            kind, head, wanted, sei = -1 if layer else unit[0] >> 1, 2, _HEVC_UNITS, _HEVC_SEI
        if kind in sei:
            return self._sei(unit[:head], unit[head:])
        self.found_extras |= kind not in wanted
        return unit if kind in wanted else b""

    def _sei(self, head: bytes, escaped: bytes) -> bytes:
        read, kept = _reader(escaped.replace(b"\0\0\3", b"\0\0").rstrip(b"\0").removesuffix(b"\x80")), b""
        try:
            while kind := _sei_number(read, or_end=True):
                size = _sei_number(read)
                message = kind + size + read(sum(size))
                kept += message if sum(kind) in _SEI_MESSAGES else b""
                self.found_extras |= sum(kind) not in _SEI_MESSAGES
        except MalformedError:  # cameras write wrong sizes here, and decoders pass over them
            self.found_extras = True
        return kept and head + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", kept) + b"\x80"

    def _av1_units(self, frame: bytes) -> Iterator[bytes]:
        read, place = _reader(frame), 0
        while head := read(1, or_end=True):
            head += read(head[0] >> 2 & 1)  # its extension
            size = b""
            while head[0] & 2 and (not size or size[-1] & 0x80):  # LEB128; the last unit need not have one
                size += read(1)
            stated = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(size))
            body = read(stated if size else len(frame) - place - len(head))
            place, kind = place + len(head + size) + len(body), head[0] >> 3 & 15
            if kind in _AV1_UNITS or (kind == _AV1_METADATA and body.startswith(_AV1_HDR)):
                yield head + size + body
            else:
                self.found_extras = True


def _reader(data: bytes) -> Callable[..., bytes]:
    file = io.BytesIO(data)

    def read(count: int, *, or_end: bool = False) -> bytes:
        taken = file.read(min(count, len(data)))
        if len(taken) < count and (taken or not or_end):
            raise MalformedError
        return taken

    return read


def _sei_number(read: Callable[..., bytes], *, or_end: bool = False) -> bytes:
    """The bytes of a number that is their sum."""
    number = read(1, or_end=or_end)
    while number.endswith(b"\xff"):
        number += read(1)
    return number


def _sized(units: list[bytes], size_bytes: int) -> bytes:
    return b"".join(len(unit).to_bytes(size_bytes) + unit for unit in units if unit)
