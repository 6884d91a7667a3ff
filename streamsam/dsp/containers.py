"""Tells a sound file from raw samples, by its first bytes."""

import re
from collections.abc import Callable

START_BYTES = 16_384  # enough to tell

# Each mark is long enough that raw sound will not spell it. Quiet A-law is all capital letters.
_MARKS = {
    "WAV": rb"(RIFF|RIFX|RF64|BW64)....WAVE|riff\x2e\x91\xcf\x11",
    "AIFF": rb"FORM....AIF[FC]",
    "IFF": rb"FORM....(8SVX|16SV|MAUD)",
    "AU": rb"\.snd\0\0|dns\...\0\0",
    "CAF": rb"caff\0\x01",
    "FLAC": rb"fLaC[\0\x80]",
    "Ogg": rb"OggS\0",
    "MP4 or QuickTime": rb"\0...(ftyp|styp|moov|moof|wide)|....mdat",
    "Matroska or WebM": rb"\x1a\x45\xdf\xa3",
    "MP3 or AAC": rb"ID3[\x02-\x04]\0",
    "AMR": rb"#!AMR",
    "SILK": rb"\x02?#!SILK",
    "NIST SPHERE": rb"NIST_1A\n",
    "Windows Media": rb"\x30\x26\xb2\x75\x8e\x66",
    "AVI": rb"RIFF....AVI ",
    "FLV": rb"FLV\x01.\0",
    "MPEG": rb"(....)?G@[\0\x11][\x10-\x1f]\0[\0B][\xb0\xf0]|\0\0\x01\xba.{8,17}\0\0\x01\xbb",
    "NUT": rb"nut/multimedia",
    "RealMedia": rb"\.RMF\0|\.ra\xfd\0",
    "WavPack": rb"wvpk...\0",
    "Monkey's Audio": rb"MAC .\x0f",
    "True Audio": rb"TTA1[\x01\x02]\0",
    "TrueHD": rb"....\xf8ro[\xba\xbb]",
    "DTS": rb"\x7f\xfe\x80\x01\xfc",
    "AC-3": rb"\x0b\x77..[\0-\x25\x40-\x65\x80-\xa5][\x30-\x47]|\x0b\x77[\0-\x07]..[\x80-\x87]",
    "DSD": rb"DSD \x1c\0|FRM8\0",
    "VOC": rb"Creative Voice File",
    "SoX": rb"\.SoX..\0\0|XoS\.\0\0",
    "IRCAM": rb"\x64\xa3[\x01-\x04]\0.{4}(.\0\0\0|\0\0\0.)",
    "MATLAB": rb"MATLAB 5|.{20}samplerate\0",
    "HTK": rb"....\0\0(\x04\xe2|\x02\x71|\x01\xc5|\0[\xd0\xe2])\0\x02\0\0",
    "MIDI sample dump": rb"\xf0\x7e.\x01.{16}\xf7",
    "NumPy": rb"\x93NUMPY",
    "PVF": rb"PVF[12]\n",
    "Psion": rb"ALawSoundFile",
    "sampler's": rb"2BIT.{8}(\0\0|\xff\xff)\0|( paf|fap )\0{4}|Extended Instrument|SOUND SAMPLE DATA",
}
_CHAINED_FRAMES = 4
# By a frame header's index, in kb/s (ISO 11172-3 and 13818-3).
_LAYER_2_KBPS = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
_LAYER_3_KBPS = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_LOW_RATE_KBPS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


def container(start: bytes) -> str | None:
    """The name of the kind of file that begins with `start`, or None if it may be raw samples."""
    for name, mark in _MARKS.items():
        if re.match(mark, start, re.DOTALL):
            return name
    for name, frame_bytes in ("MP3", _mpeg_frame_bytes), ("AAC", _aac_frame_bytes):
        if _is_chain(start, frame_bytes):
            return name
    return None


def _is_chain(start: bytes, frame_bytes: Callable[[bytes], int]) -> bool:
    """These formats begin as quiet sound can, so only frames that lead to each other give them away."""
    offset = 0
    for _ in range(_CHAINED_FRAMES):
        header = start[offset : offset + 6]
        if len(header) < 6 or (size := frame_bytes(header)) < len(header):
            return False
        offset += size
    return True


def _mpeg_frame_bytes(header: bytes) -> int:
    """Of layer 2 or 3; 0 for what is no such header."""
    halvings = (2, None, 1, 0)[header[1] >> 3 & 3]  # of the sample rate: MPEG 2.5, none, 2 and 1
    layer, bit_rate, rate = 4 - (header[1] >> 1 & 3), header[2] >> 4, header[2] >> 2 & 3
    if header[:2] < b"\xff\xe0" or halvings is None or layer in (1, 4) or bit_rate in (0, 15) or rate == 3:
        return 0
    kbps = (_LOW_RATE_KBPS if halvings else _LAYER_3_KBPS if layer == 3 else _LAYER_2_KBPS)[bit_rate - 1]
    samples = 576 if halvings and layer == 3 else 1152
    return 125 * kbps * samples // ((44_100, 48_000, 32_000)[rate] >> halvings) + (header[2] >> 1 & 1)


def _aac_frame_bytes(header: bytes) -> int:
    """Of ADTS or LOAS; 0 for what is no such header."""
    if header[0] == 0xFF and header[1] & 0xF6 == 0xF0 and header[2] >> 2 & 15 < 13:
        return int.from_bytes(header[3:6]) >> 5 & 0x1FFF
    if header[0] == 0x56 and header[1] >= 0xE0:
        return 3 + (int.from_bytes(header[1:3]) & 0x1FFF)
    return 0
