"""Plans the takes of each view. A take is what one engine hears between two resets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Samples
from streamsam.errors import StreamSamError
from streamsam.evaluation.material.cache import derived_seed, digest, file_digest
from streamsam.evaluation.material.sampling import draw_voices, labelled, may_be_recognised, shuffled, voice
from streamsam.evaluation.options import Options

CALL_CLIPS = 30  # more than a minute, even of short clips
TWO_CALLS_CLIPS = 16  # from this many on, a speaker's call is made of every other clip, as for the verifiers
QUALITY_SECONDS = 15.0  # PESQ is defined for short recordings


@dataclass(frozen=True)
class Take:
    kind: str  # "clip", "start", "call", "turns", "hard", or "words" for clips packed for the recogniser
    clips: tuple[Clip, ...]
    seconds: float = 0.0  # a clip's cap, or a call's length
    half: int | None = None  # use only this half of each clip
    calibration_clip: Clip | None = None
    previous: Clip | None = None  # in the hard view, the other person who has just spoken
    start: float = 0.0  # the seconds of the clip that are left out at its beginning
    repeat: int = 0  # the same sound is treated again under each number, with another seed

    def __hash__(self) -> int:
        return hash((self.kind, self.clips[0].name, self.half, self.start, self.repeat))  # few, for speed

    @cached_property
    def content(self) -> str:
        """A digest of everything but the seed that the clean sound depends on."""
        clips = [(file_digest(clip.path), clip.name, sorted(clip.labels.items())) for clip in self.clips]
        previous = self.previous and file_digest(self.previous.path)
        return digest(self.kind, clips, float(self.seconds), self.half, previous, self.start)

    @cached_property
    def parts(self) -> frozenset[tuple[str, int]]:
        """The halves of clips that it may hold."""
        halves = (0, 1) if self.half is None else (self.half,)
        return frozenset((str(clip.path), half) for clip in self.clips for half in halves)

    def seed(self, evaluation_seed: int) -> int:
        names = [clip.name for clip in self.clips]
        return derived_seed(evaluation_seed, self.kind, names, self.half, self.start, self.repeat)

    def trimmed(self, samples: Samples) -> Samples:
        """The part of its clip's `samples` that it holds."""
        return samples[round(self.start * SPEECH_RATE) :][: round(self.seconds * SPEECH_RATE) or None]


@dataclass(frozen=True)
class Scene:
    """One row of the report: which takes, which cuts of them, and the scene that its judges learn from."""

    name: str
    view: str
    kind: str
    cut: str
    fitted_on: str
    calibrated: bool = False


SCENES = {
    scene.name: scene
    for scene in (
        Scene("clips", "clips", "clip", "whole", "clips"),
        Scene("start-cold", "start", "start", "first", "start-cold"),
        Scene("start-calibrated", "start", "start", "first", "start-calibrated", calibrated=True),
        Scene("call-excerpts", "call", "call", "excerpt", "clips"),
        Scene("call-whole", "call", "call", "whole", "clips"),
        Scene("turns-first", "turns", "turns", "first", "start-cold"),
        Scene("turns-later", "turns", "turns", "later", "clips"),
        Scene("hard", "hard", "hard", "whole", "hard"),
    )
}


class Planner:
    """Plans takes. The same clips always give the same takes, so measures and evaluations share them."""

    def __init__(
        self,
        fit_clips: Sequence[Clip],
        scored_clips: Sequence[Clip],
        options: Options,
        *,
        varies: bool = False,
    ) -> None:
        """`varies` says that the treatment draws a voice for each take."""
        self._fit_clips, self._scored_clips, self._options = fit_clips, scored_clips, options
        self._voices = options.voices_per_speaker if varies else 1

    def fit_takes(self, scene: Scene) -> list[Take]:
        voices = self._draw(labelled(self._fit_clips), self._options.fit_speakers)
        if scene.kind == "hard":  # its judges learn from ordinary clips too, which are heard anyway
            return self._singles(SCENES["clips"], voices) + self._singles(scene, voices[: len(voices) // 4])
        return self._singles(scene, voices)

    def scored_takes(self, scene: Scene) -> list[Take]:
        voices = self._draw(labelled(self._scored_clips), self._speakers(scene))
        if scene.kind == "call":
            calls = (self._call(own[1::2] if len(own) >= TWO_CALLS_CLIPS else own) for own in voices)
            return [take for call in calls for take in self._in_several_voices([call])]
        if scene.kind != "turns":
            return [take for own in voices for take in self._in_several_voices(self._singles(scene, [own]))]
        women, men = ([own for own in voices if own[0].labels.get("gender") == g] for g in ("female", "male"))
        pairs = [pair[:: (-1) ** n] for n, pair in enumerate(zip(women, men, strict=False))]  # who starts
        return [Take("turns", _in_runs(first) + _in_runs(second)) for first, second in pairs]

    def identity_takes(self, scene: Scene) -> tuple[list[Take], list[Take]]:
        """The takes to enrol and those to test. Each tested take has an enrolled one of other speech."""
        if scene.kind == "turns":
            return [], []
        voices = self._draw(filter(may_be_recognised, self._scored_clips), self._speakers(scene))
        if scene.kind != "call":
            enrolled = SCENES["clips"] if scene.kind == "hard" else scene
            return self._two_or_more(enrolled, voices), self._two_or_more(scene, voices)
        halves = [
            [self._call(own[side::2]) if own[1:] else self._call(own, half=side) for own in voices]
            for side in (0, 1)
        ]
        return halves[0], halves[1]

    def verifier_takes(self) -> list[Take]:
        """What the retrained verifiers learn from: two takes or more of each speaker."""
        clips = [clip for clip in self._fit_clips if may_be_recognised(clip)]
        # Speakers of the corpora that are scored teach the most, so they come first.
        scored = {clip.corpus for clip in self._scored_clips}
        wanted = self._options.verifier_speakers
        voices = self._draw((clip for clip in clips if clip.corpus in scored), wanted)
        voices += self._draw((clip for clip in clips if clip.corpus not in scored), wanted - len(voices))
        return self._two_or_more(SCENES["clips"], voices)

    def quality_takes(self) -> list[Take]:
        drawn = shuffled(self._scored_clips, self._options.seed)[: self._options.quality_clips]
        return [Take("clip", (clip,), min(self._options.clip_seconds, QUALITY_SECONDS)) for clip in drawn]

    def someone_else(self, clips: Sequence[Clip]) -> Clip:
        """A clip by none of these speakers, drawn without regard to any label, if the corpus has one."""
        start, taken = derived_seed(self._options.seed, "previous", clips[0].name), set(map(voice, clips))
        others = (self._others[(start + step) % len(self._others)] for step in range(len(self._others)))
        if (found := next((clip for clip in others if voice(clip) not in taken), None)) is None:
            raise StreamSamError(
                "the hard view needs another speaker to speak first, and the corpus has none"
            )
        return found

    @cached_property
    def _others(self) -> list[Clip]:
        return shuffled(self._fit_clips or self._scored_clips, self._options.seed)

    def _speakers(self, scene: Scene) -> int:
        return self._options.call_speakers if scene.kind in ("call", "turns") else self._options.speakers

    def _draw(self, clips: Iterable[Clip], count: int) -> list[list[Clip]]:
        return draw_voices(clips, count, self._options.seed)

    def _call(self, own: Sequence[Clip], half: int | None = None) -> Take:
        return Take("call", _in_runs(own), self._options.call_seconds, half)

    def _in_several_voices(self, takes: list[Take]) -> list[Take]:
        """With one drawn voice for each speaker, a judge can be right by the luck of the draw."""
        again = (replace(take, repeat=repeat) for repeat in range(self._voices) for take in takes)
        return list(islice(again, max(len(takes), self._voices)))

    def _two_or_more(self, scene: Scene, voices: list[list[Clip]]) -> list[Take]:
        """A speaker's only clip is cut in two."""
        takes = []
        for own in voices:
            whole = self._singles(scene, [own], at_least=2)
            takes += whole if len(own) > 1 else [replace(x, half=half) for x in whole for half in (0, 1)]
        return takes

    def _singles(self, scene: Scene, voices: list[list[Clip]], at_least: int = 1) -> list[Take]:
        seconds = 0.0 if scene.kind == "start" else self._options.clip_seconds
        return [
            Take(
                scene.kind,
                (clip,),
                seconds,
                calibration_clip=own[index - 1] if scene.calibrated else None,
                previous=self.someone_else([clip]) if scene.kind == "hard" else None,
            )
            for own in voices
            if len(own) > 1 or not scene.calibrated
            for index, clip in enumerate(own[: max(self._options.clips_per_speaker, at_least)])
        ]


def _in_runs(own: Sequence[Clip]) -> tuple[Clip, ...]:
    """Clips with the same labels next to each other, so that an excerpt seldom holds two emotions."""
    kinds = [dict(clip.labels) for clip in own]
    return tuple(sorted(own[:CALL_CLIPS], key=lambda clip: kinds.index(dict(clip.labels))))
