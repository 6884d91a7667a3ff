"""The public face of the engines: one stream, or many."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, Self

from streamsam.calibration import Calibration
from streamsam.dsp.pcm import check_format
from streamsam.dsp.samples import check_sample_rate
from streamsam.dsp.streaming.block_kind import Block, BlockKind
from streamsam.engines import registry
from streamsam.engines.protocol import Engine
from streamsam.engines.rows import make_rows
from streamsam.engines.verdicts import exposure
from streamsam.errors import SettingsError
from streamsam.settings import Settings


class Masker:
    """Masks one mono stream with a fixed delay. Call it from one thread at a time.

    The options are described in docs/masking.md, and the methods in docs/library.md.
    A wrong option, or one that the preset has no use for, raises `SettingsError`.
    """

    def __init__(
        self,
        *,
        sample_rate: int = 16_000,
        sample_format: str = "s16le",
        hide: Iterable[str] | None = None,
        preset: str = registry.DEFAULT_PRESET,
        **options: Any,
    ) -> None:
        sample_rate, self._kind = check_sample_rate(sample_rate), BlockKind(check_format(sample_format))
        settings = Settings().chosen(hide=hide, preset=preset, **options)
        self._engine = registry.get(settings.preset).build(settings, sample_rate)

    @classmethod
    def _around(cls, engine: Engine, sample_format: str) -> Self:
        masker = cls.__new__(cls)
        masker._engine, masker._kind = engine, BlockKind(sample_format)
        return masker

    @property
    def sample_rate(self) -> int:
        return self._engine.sample_rate

    @property
    def latency_samples(self) -> int:
        """How many samples after a sound goes in it comes out."""
        return self._engine.latency_samples

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    @property
    def steps(self) -> int:
        """The steps of projected gradient descent per frame; 0 for a preset that takes none."""
        return self._engine.steps

    @property
    def warnings(self) -> tuple[str, ...]:
        """What weakens the masking, as sentences for the user. If identity is not hidden, that is first."""
        exposed = exposure(self.settings)
        return (exposed, *self._engine.warnings) if exposed else self._engine.warnings

    def process(self, block: Block) -> Any:
        """Mask a mono block of shape (n,), (n, 1) or (1, n), and return one of the same shape.

        Floats from -1 to 1 give float32, int16 gives int16, and bytes in `sample_format` give the same.
        """
        samples, self._kind = self._kind.read(block)
        return self._kind.write(self._engine.process(samples))

    def update(self, **changes: Any) -> None:
        """Change options mid-stream, without a click. After an error, the old ones still hold."""
        for name, fixed in ("sample_rate", self.sample_rate), ("sample_format", self._kind.sample_format):
            if changes.pop(name, fixed) != fixed:
                raise SettingsError(
                    f"the {name.replace('_', ' ')} cannot change mid-stream; make another Masker"
                )
        settings = self.settings.chosen(**changes)
        if registry.get(self.settings.preset).needs_rebuild(self.settings, settings):
            raise SettingsError("the engine and its delay cannot change mid-stream; make another Masker")
        self._engine.prepare(settings)()

    def flush(self) -> Any:
        """The last `latency_samples` samples, in the kind of the last block; afterwards as after `reset`."""
        self._kind = replace(self._kind, cut=b"")
        return self._kind.write(self._engine.flush())

    def reset(self) -> None:
        """Forget the sound and the speaker; keep the settings and the drawn voice."""
        self._kind = replace(self._kind, cut=b"")
        self._engine.reset()

    def discard(self) -> None:
        """Forget the sound, as after a gap in the input, but keep what is known of the speaker."""
        self._kind = replace(self._kind, cut=b"")
        self._engine.discard()

    def learned(self) -> Calibration | None:
        """What is known of the speaker, to start another stream from; None before enough speech."""
        return self._engine.learned()


class MaskerPool:
    """Masks many mono streams, together where the preset gains from it. Call it from one thread at a time.

    It takes the options of `Masker`, which hold for every stream that does not name its own.
    `pool[stream]` is the `Masker` of one stream.
    """

    def __init__(self, *, sample_rate: int = 16_000, sample_format: str = "s16le", **options: Any) -> None:
        self.settings, self.sample_rate = Settings().chosen(**options), check_sample_rate(sample_rate)
        self._sample_format = check_format(sample_format)
        preset = registry.get(self.settings.preset)
        self._rows = make_rows(preset, self.settings, self.sample_rate, recordings=False)
        self._maskers: dict[int, Masker] = {}
        self._ids = count()
        first = self._rows.add(self.settings)  # so that wrong options are refused now, and models are loaded
        self._latency_samples = first.latency_samples
        first.close()

    @property
    def latency_samples(self) -> int:
        """The delay of a stream that has the pool's own options."""
        return self._latency_samples

    @property
    def block_samples(self) -> int | None:
        """The input that makes one step. None if the preset runs each stream by itself."""
        return self._rows.step_samples

    def add(self, **options: Any) -> int:
        """Start a stream, and return its id, which is never given again."""
        sample_format = check_format(options.pop("sample_format", self._sample_format))
        for name, fixed in ("sample_rate", self.sample_rate), ("preset", self.settings.preset):
            if options.pop(name, fixed) != fixed:
                raise SettingsError(f"the streams of a pool share one {name}; make another MaskerPool")
        engine = self._rows.add(self.settings.chosen(**options))
        self._maskers[stream := next(self._ids)] = Masker._around(engine, sample_format)
        return stream

    def process(self, blocks: Mapping[int, Block]) -> dict[int, Any]:
        """Each block masked, as by `Masker.process`. Streams that are left out wait.

        A wrong block or id is refused before any stream has moved.
        """
        read = {stream: self[stream]._kind.read(block) for stream, block in blocks.items()}
        masked, answers = self._rows.process({self[stream]._engine: read[stream][0] for stream in read}), {}
        for stream, (_, kind) in read.items():
            self[stream]._kind = kind
            answers[stream] = kind.write(masked[self[stream]._engine])
        return answers

    def flush(self, stream: int) -> Any:
        """The sound that is still inside one stream; afterwards as after `reset`."""
        return self[stream].flush()

    def reset(self, stream: int) -> None:
        """Forget one stream's sound and speaker; keep its settings and its drawn voice."""
        self[stream].reset()

    def remove(self, stream: int) -> None:
        """End a stream, and forget all of it. To hear its last sound, `flush` it first."""
        engine = self[stream]._engine
        del self._maskers[stream]
        engine.close()

    def close(self) -> None:
        """Remove every stream."""
        for stream in self:
            self.remove(stream)

    def __getitem__(self, stream: int) -> Masker:
        if stream not in self._maskers:
            raise SettingsError(f"the pool has no stream {stream!r}; it was removed, or never added")
        return self._maskers[stream]

    def __contains__(self, stream: object) -> bool:
        return stream in self._maskers

    def __iter__(self) -> Iterator[int]:
        return iter(list(self._maskers))

    def __len__(self) -> int:
        return len(self._maskers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
