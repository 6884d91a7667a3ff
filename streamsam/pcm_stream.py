"""Masks raw, interleaved PCM as it arrives: bytes in, bytes out."""

import secrets

import numpy as np

from streamsam.dsp import pcm
from streamsam.dsp.containers import START_BYTES, container
from streamsam.dsp.downmix import Downmix
from streamsam.dsp.samples import Samples
from streamsam.engines import registry
from streamsam.engines.voices import distinct_voices
from streamsam.errors import SettingsError, StreamSamError
from streamsam.masker import MaskerPool
from streamsam.settings import Settings

MAX_CHANNELS = 256
LOUDEST_FLOAT = 100.0  # no sound is this far past full scale, but other bytes read as floats are

WRONG_FORMAT = "The input does not look like 32-bit floats. Check its format."
CUT_FRAME = "The input ended in the middle of a frame. Check --format and --channels."


class NotRawError(StreamSamError):
    """What was given as raw samples is a sound file."""

    def __init__(self, kind: str) -> None:
        super().__init__(
            f"the input is a file ({kind}), not raw samples. Use `streamsam mask` for it, "
            "or have the program before this one write raw PCM, as `ffmpeg -f s16le` does"
        )
        self.kind = kind


class PcmReader:
    """Turns bytes, however they are cut, into whole frames."""

    def __init__(self, sample_format: str, channels: int = 1) -> None:
        if not 1 <= channels <= MAX_CHANNELS:
            raise SettingsError(f"channels must be from 1 to {MAX_CHANNELS}, not {channels}")
        self.sample_format, self.channels = pcm.check_format(sample_format), channels
        self.pending = b""  # the start of a frame that is not yet whole
        self.looks_wrong = False
        self._start: bytes | None = b""  # None once it is known to be raw

    def read(self, data: bytes) -> Samples:
        """(frames, channels): every frame that `data` completes.

        It holds nothing back to wait for a header, so one that comes in pieces is refused at its last piece.
        """
        if self._start is not None:
            start = self._start + data[:START_BYTES]
            if kind := container(start):
                raise NotRawError(kind)
            self._start = start if len(start) < START_BYTES else None
        data = self.pending + data
        whole = len(data) - len(data) % (pcm.SAMPLE_BYTES[self.sample_format] * self.channels)
        self.pending = data[whole:]
        samples = pcm.decode(data[:whole], self.sample_format)
        if self.sample_format == "f32le":
            samples[~np.isfinite(samples)] = 0
            self.looks_wrong |= bool((np.abs(samples) > LOUDEST_FLOAT).any())
        return samples.reshape(-1, self.channels)


def check_streamable(settings: Settings) -> None:
    if not registry.get(settings.preset).fixed_delay:
        usable = ", ".join(preset.name for preset in registry.offered() if preset.fixed_delay)
        raise SettingsError(f"{settings.preset} waits for whole phrases; for a stream, choose from {usable}")


class PcmStream:
    """The output lags the input by the preset's delay, so it begins with that much silence.

    As in a recording, the channels hold one person and get one voice; some presets then mix them into one.
    If they are `separate`, each is another person, and gets another voice.
    """

    def __init__(
        self,
        settings: Settings,
        sample_rate: int,
        sample_format: str,
        channels: int = 1,
        *,
        separate: bool = False,
    ) -> None:
        self._reader = PcmReader(sample_format, channels)
        check_streamable(settings)
        preset = registry.get(settings.preset)
        if settings.seed is None:
            settings = settings.changed(seed=secrets.randbits(128))
        if separate:
            voices = distinct_voices(preset, settings, channels)
        else:
            voices = [settings] * (1 if preset.mixes_channels else channels)
        self._downmix = Downmix() if len(voices) < channels else None
        self._pool = MaskerPool(sample_rate=sample_rate, **voices[0].used_options())
        for voice in voices:
            self._pool.add(**voice.used_options())
        self._has_sound = False
        self._last_warnings: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        engines = [text for stream in self._pool for text in self._pool[stream].warnings]
        own = [WRONG_FORMAT] * self._reader.looks_wrong
        return tuple(dict.fromkeys([*engines, *own, *self._last_warnings]))

    def process(self, data: bytes) -> bytes:
        """Every frame that `data` completes, masked."""
        frames = self._reader.read(data)
        if not len(frames):
            return b""
        self._has_sound = True
        if self._downmix is None:
            blocks = list(np.ascontiguousarray(frames.T))
        else:
            blocks = [self._downmix.process(frames.clip(-LOUDEST_FLOAT, LOUDEST_FLOAT))]
        masked = self._pool.process(dict(zip(self._pool, blocks, strict=True)))
        return self._interleaved([masked[stream] for stream in self._pool])

    def finish(self, *, flush: bool = True) -> bytes:
        """The sound that is still inside, if `flush`, and silence in place of a frame that was cut short."""
        cut = len(self._reader.pending)
        self._last_warnings = (*self.warnings, *[CUT_FRAME] * bool(cut))  # flushing makes the engines forget
        silence = self._interleaved([np.zeros(1, np.float32)])[:cut]
        if not (flush and self._has_sound):
            return silence
        return self._interleaved([self._pool.flush(stream) for stream in self._pool]) + silence

    def _interleaved(self, channels: list[Samples]) -> bytes:
        """A single one goes to every channel."""
        frames = np.broadcast_to(np.column_stack(channels), (len(channels[0]), self._reader.channels))
        return pcm.encode(frames, self._reader.sample_format)
