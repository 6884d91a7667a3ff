"""The speech that the protection benchmarks draw: sizes that suit two cores, and parts of a corpus."""

from collections.abc import Callable

from streamsam.corpora.clip import Clip

CLIPS = {"speakers": 200, "fit_speakers": 260, "clips_per_speaker": 1, "clip_seconds": 6.0}
IDENTITY = CLIPS | {"clips_per_speaker": 2, "verifier_speakers": 50}
HARD, HARD_IDENTITY = CLIPS | {"speakers": 100}, IDENTITY | {"speakers": 30}
EMOTION = CLIPS | {
    "fit_speakers": 16,
    "speakers": 12,
    "clips_per_speaker": 6,
}  # each speaker acts every emotion


def scoring_only(clips: list[Clip], wanted: Callable[[Clip], bool]) -> list[Clip]:
    """The training clips all stay, so that the judges and the cached takes are the same."""
    return [clip for clip in clips if clip.split == "train" or wanted(clip)]


def readers(clips: list[Clip]) -> list[Clip]:
    """Identity is scored on LibriSpeech if the corpus has any, as is usual in the field."""
    if any(clip.corpus == "librispeech" for clip in clips):
        return scoring_only(clips, lambda clip: clip.corpus == "librispeech")
    return clips


def with_emotion(clips: list[Clip]) -> list[Clip]:
    return [clip for clip in clips if "emotion" in clip.labels]
