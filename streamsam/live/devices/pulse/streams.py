"""Streams on PulseAudio and PipeWire that the server may end, but may not move to another device.

No Python binding exposes PA_STREAM_DONT_MOVE, hence ctypes. Each stream has its own connection and main
loop, which runs only inside its methods: there are no callbacks and no threads.
"""

from __future__ import annotations

import ctypes
import time
from collections.abc import Collection, Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint8, c_uint32, c_void_p

import numpy as np

from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.live.devices.system import BLOCK, CLIENT_NAME, DEVICE_RATE, DeviceError

OPEN_TIMEOUT_S = 3.0

# From pulse/def.h and pulse/sample.h.
_NO_AUTOSPAWN, _CONTEXT_READY, _STREAM_READY, _FLOAT32_LE = 0x1, 4, 2, 5
_DONT_MOVE, _ADJUST_LATENCY, _EARLY_REQUESTS = 0x200, 0x2000, 0x4000
_SERVER_CHOOSES = 0xFFFFFFFF
_BYTES, _MOST_CHANNELS = 4, 32
# For WirePlumber 0.5: fail rather than open the default, and let no other program choose the device.
_STAY = {"node.dont-fallback": "true", "node.dont-move": "true"}


class _Format(ctypes.Structure):
    _fields_ = (("format", c_int), ("rate", c_uint32), ("channels", c_uint8))


class _ChannelMap(ctypes.Structure):
    _fields_ = (("channels", c_uint8), ("positions", c_int * _MOST_CHANNELS))


class _Buffering(ctypes.Structure):
    _fields_ = tuple((name, c_uint32) for name in ("maxlength", "tlength", "prebuf", "minreq", "fragsize"))


def _load() -> ctypes.CDLL:
    library, handle = ctypes.CDLL("libpulse.so.0"), c_void_p
    signatures: dict[str, tuple[type | None, list[type]]] = {
        "mainloop_new": (handle, []),
        "mainloop_get_api": (handle, [handle]),
        "mainloop_prepare": (c_int, [handle, c_int]),
        "mainloop_poll": (c_int, [handle]),
        "mainloop_dispatch": (c_int, [handle]),
        "mainloop_iterate": (c_int, [handle, c_int, handle]),
        "mainloop_free": (None, [handle]),
        "context_new": (handle, [handle, c_char_p]),
        "context_connect": (c_int, [handle, c_char_p, c_int, handle]),
        "context_get_state": (c_int, [handle]),
        "context_disconnect": (None, [handle]),
        "context_unref": (None, [handle]),
        "channel_map_parse": (handle, [POINTER(_ChannelMap), c_char_p]),
        "proplist_new": (handle, []),
        "proplist_sets": (c_int, [handle, c_char_p, c_char_p]),
        "proplist_free": (None, [handle]),
        "stream_new_with_proplist": (
            handle,
            [handle, c_char_p, POINTER(_Format), POINTER(_ChannelMap), handle],
        ),
        "stream_connect_record": (c_int, [handle, c_char_p, POINTER(_Buffering), c_int]),
        "stream_connect_playback": (c_int, [handle, c_char_p, POINTER(_Buffering), c_int, handle, handle]),
        "stream_get_state": (c_int, [handle]),
        "stream_get_device_name": (c_char_p, [handle]),
        "stream_get_buffer_attr": (POINTER(_Buffering), [handle]),
        "stream_readable_size": (c_size_t, [handle]),
        "stream_peek": (c_int, [handle, POINTER(handle), POINTER(c_size_t)]),
        "stream_drop": (c_int, [handle]),
        "stream_writable_size": (c_size_t, [handle]),
        "stream_get_underflow_index": (c_int64, [handle]),
        "stream_write": (c_int, [handle, c_char_p, c_size_t, handle, c_int64, c_int]),
        "stream_unref": (None, [handle]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, f"pa_{name}")
        function.restype, function.argtypes = result, arguments
    return library


_pa = _load()


class _Stream:
    """`filters` names the devices that WirePlumber may put between a stream and the device it asked for."""

    def __init__(
        self,
        device: str,
        filters: Collection[str],
        positions: Sequence[str] = ("mono",),
        properties: Mapping[str, str] | None = None,
    ) -> None:
        self.glitches = 0
        self._properties = {**_STAY, **(properties or {})}
        self._device = device.encode()
        self._allowed = {name.encode() for name in (device, *filters)}
        self._map = _ChannelMap()
        if not _pa.pa_channel_map_parse(self._map, ",".join(positions).encode()):
            raise DeviceError(f"the channels of {device!r} are not understood: {', '.join(positions)}")
        self._loop = _pa.pa_mainloop_new()
        self._context = _pa.pa_context_new(_pa.pa_mainloop_get_api(self._loop), CLIENT_NAME.encode())
        self._stream = None
        try:
            self._open()
        except DeviceError:
            self.close()
            raise

    def _open(self) -> None:
        deadline = time.monotonic() + OPEN_TIMEOUT_S
        _pa.pa_context_connect(self._context, None, _NO_AUTOSPAWN, None)
        while 0 < _pa.pa_context_get_state(self._context) < _CONTEXT_READY and time.monotonic() < deadline:
            self._turn(0.05)
        if _pa.pa_context_get_state(self._context) != _CONTEXT_READY:
            raise DeviceError("the sound server does not answer")
        format_ = _Format(_FLOAT32_LE, DEVICE_RATE, self._map.channels)
        properties = _pa.pa_proplist_new()
        for key, value in self._properties.items():
            _pa.pa_proplist_sets(properties, key.encode(), value.encode())
        name = self._properties.get("media.name", "Voice").encode()
        self._stream = _pa.pa_stream_new_with_proplist(self._context, name, format_, self._map, properties)
        _pa.pa_proplist_free(properties)
        self._connect()
        while 0 < _pa.pa_stream_get_state(self._stream) < _STREAM_READY and time.monotonic() < deadline:
            self._turn(0.05)
        self._check()

    def _connect(self) -> None:
        raise NotImplementedError

    def _turn(self, timeout_s: float) -> None:
        """Run the main loop once."""
        _pa.pa_mainloop_prepare(self._loop, int(timeout_s * 1e6))
        _pa.pa_mainloop_poll(self._loop)
        _pa.pa_mainloop_dispatch(self._loop)

    def _catch_up(self) -> None:
        while _pa.pa_mainloop_iterate(self._loop, 0, None) > 0:
            pass
        self._check()

    def _check(self) -> None:
        # PipeWire opens the default in place of a name that has just gone, so the flag alone is not enough.
        ready = _pa.pa_stream_get_state(self._stream) == _STREAM_READY
        if not ready or _pa.pa_stream_get_device_name(self._stream) not in self._allowed:
            raise DeviceError(f"the sound server has no stream for {self._device.decode()!r}")

    def close(self) -> None:
        if self._loop is not None:
            _pa.pa_context_disconnect(self._context)
            if self._stream is not None:
                _pa.pa_stream_unref(self._stream)
            _pa.pa_context_unref(self._context)
            _pa.pa_mainloop_free(self._loop)
            self._loop = None


class PulseCapture(_Stream):
    """Records all of the device's channels. The server's own mono leaves out numbered inputs."""

    def __init__(
        self, device: str, filters: Collection[str], positions: Sequence[str], properties: Mapping[str, str]
    ) -> None:
        self._downmix = Downmix()
        super().__init__(device, filters, positions, properties)

    def _connect(self) -> None:
        buffering = _Buffering(*[_SERVER_CHOOSES] * 4, BLOCK * _BYTES * self._map.channels)
        _pa.pa_stream_connect_record(self._stream, self._device, buffering, _DONT_MOVE | _ADJUST_LATENCY)

    def read(self, timeout_s: float) -> Samples:
        deadline = time.monotonic() + timeout_s
        while not _pa.pa_stream_readable_size(self._stream) and (left_s := deadline - time.monotonic()) > 0:
            self._turn(left_s)
        return self._downmix.process(np.frombuffer(self._arrived(), "<f4").reshape(-1, self._map.channels))

    def _arrived(self) -> bytearray:
        self._catch_up()
        data, start, size = bytearray(), c_void_p(), c_size_t()
        while _pa.pa_stream_peek(self._stream, byref(start), byref(size)) == 0 and size.value:
            data += ctypes.string_at(start, size.value) if start else bytes(size.value)  # else: a hole
            self.glitches += not start
            _pa.pa_stream_drop(self._stream)
        return data


class PulsePlayback(_Stream):
    """The server is told to ask for far more than it gets, so what it has not asked for is the queue."""

    _ran_dry_at = -1  # the stream's position then

    def _connect(self) -> None:
        block = BLOCK * _BYTES
        buffering = _Buffering(_SERVER_CHOOSES, 50 * block, 2 * block, block, _SERVER_CHOOSES)
        flags = _DONT_MOVE | _EARLY_REQUESTS
        _pa.pa_stream_connect_playback(self._stream, self._device, buffering, flags, None, None)

    def write(self, block: Samples) -> None:
        self._catch_up()
        if data := block.astype("<f4").tobytes():
            _pa.pa_stream_write(self._stream, data, len(data), None, 0, 0)
            self._catch_up()

    def queued(self) -> int:
        self._catch_up()
        before, self._ran_dry_at = self._ran_dry_at, _pa.pa_stream_get_underflow_index(self._stream)
        self.glitches += self._ran_dry_at != before
        buffering = _pa.pa_stream_get_buffer_attr(self._stream).contents
        asked = _pa.pa_stream_writable_size(self._stream) + buffering.minreq  # it asks in steps of minreq
        return max(0, buffering.tlength - asked) // _BYTES
