"""The messages of a call: plain PCM frames, or those of Twilio's Media Streams."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from websockets import CloseCode

from streamsam.dsp import pcm
from streamsam.dsp.samples import Samples
from streamsam.errors import SettingsError
from streamsam.pcm_stream import NotRawError, PcmReader
from streamsam.serve.limits import RATES_HZ, HangUp
from streamsam.settings import Settings

TWILIO_FORMAT = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}


@dataclass(frozen=True)
class Start:
    seed: int | None = None
    pair: str | None = None  # two calls that name the same one hear each other, and not themselves


class Stop:
    """No more sound will come."""


class Pcm:
    """Binary messages of mono samples. The address says how they are written."""

    def __init__(self, query: Mapping[str, str]) -> None:
        if not {"rate", "format"} <= query.keys() <= {"rate", "format", "seed"}:
            raise SettingsError("give rate, format and at most a seed, as in /pcm?rate=16000&format=s16le")
        if query["rate"] not in map(str, RATES_HZ):
            raise SettingsError(f"rate must be one of {', '.join(map(str, RATES_HZ))}")
        self.sample_rate, self._reader = int(query["rate"]), PcmReader(query["format"])
        self.start: Start | None = Start(_seed(query.get("seed")))

    def read(self, message: str | bytes) -> Samples | Stop:
        if isinstance(message, str):
            if _json_object(message).get("event") != "stop":
                raise _malformed('send sound in binary messages; the only text is {"event": "stop"}')
            return Stop()
        try:
            samples = self._reader.read(message)[:, 0]
        except NotRawError as error:
            raise _malformed(f"this is a file ({error.kind}); send raw samples, with no header") from None
        if self._reader.looks_wrong:
            raise _malformed("these are not 32-bit floats from -1 to 1; check the format")
        return samples

    def write(self, masked: Samples) -> bytes:
        return pcm.encode(masked, self._reader.sample_format)


class Twilio:
    """JSON messages with base64 mu-law, as `<Connect><Stream>` sends them and plays them to its caller."""

    sample_rate = 8000
    start: Start | None = None  # a message brings it

    def __init__(self, query: Mapping[str, str]) -> None:
        if query:
            raise SettingsError("Twilio sends no query; give seed or pair as a <Parameter>")
        self._stream_sid: str | None = None

    def read(self, message: str | bytes) -> Start | Samples | Stop | None:
        """None for a message that asks nothing of us."""
        fields = _json_object(message)
        event = _field(fields, "event", str)
        if event == "start":
            return self._start(_field(fields, "start", dict), fields.get("streamSid"))
        if event == "media":
            return self._media(_field(fields, "media", dict))
        return Stop() if event == "stop" else None  # connected, dtmf, mark, and what Twilio may add

    def write(self, masked: Samples) -> str:
        payload = base64.b64encode(pcm.encode(masked, "mulaw")).decode()
        return json.dumps({"event": "media", "streamSid": self._stream_sid, "media": {"payload": payload}})

    def _start(self, start: dict[str, Any], stream_sid: object) -> Start:
        start = {"streamSid": stream_sid, "tracks": ["inbound"], "customParameters": {}} | start
        if self._stream_sid is not None:
            raise _malformed("a stream starts only once")
        if not TWILIO_FORMAT.items() <= _field(start, "mediaFormat", dict).items():
            raise _malformed("mediaFormat must be audio/x-mulaw at 8000 Hz, in 1 channel")
        if start["tracks"] != ["inbound"]:
            raise _malformed("only the inbound track can be masked; use <Connect><Stream>")
        parameters = _field(start, "customParameters", dict)
        if options := sorted(parameters.keys() & Settings().options().keys() - {"seed"}):
            raise _malformed(f"a call cannot choose {options[0]}; give it to `streamsam serve`")
        self._stream_sid = _field(start, "streamSid", str)
        if len(self._stream_sid) > 128:
            raise _malformed("streamSid is too long")
        pair = _field(parameters, "pair", str) if "pair" in parameters else None
        if pair is not None and not pair.strip():  # or a missing value would join strangers
            raise _malformed("pair is empty")
        return Start(_seed(parameters.get("seed")), pair)

    def _media(self, media: dict[str, Any]) -> Samples:
        if self._stream_sid is None:
            raise _malformed("media came before start")
        if media.get("track", "inbound") != "inbound":
            raise _malformed("only the inbound track can be masked; use <Connect><Stream>")
        try:
            return pcm.decode(base64.b64decode(_field(media, "payload", str), validate=True), "mulaw")
        except ValueError:
            raise _malformed("payload is not base64") from None


Dialect = Pcm | Twilio
DIALECTS: dict[str, type[Dialect]] = {"pcm": Pcm, "twilio": Twilio}


def _malformed(reason: str) -> HangUp:
    return HangUp(reason, CloseCode.INVALID_DATA)


def _json_object(message: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(message)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _field(fields: dict[str, Any], name: str, kind: type) -> Any:
    if not isinstance(fields.get(name), kind):
        raise _malformed(f"expected a Media Streams message in JSON, with {name}")
    return fields[name]


def _seed(text: object) -> int | None:
    if text is None:
        return None
    if not (isinstance(text, str) and text.isdecimal() and len(text) <= 80):
        raise SettingsError("seed must be a whole number of 0 or more, in at most 80 digits")
    return int(text)
