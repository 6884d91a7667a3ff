"""Conversations with the truth of who speaks when: real ones, and ones that are built from clips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from streamsam.corpora.clip import Clip
from streamsam.dsp.samples import SPEECH_RATE, Floats, Samples
from streamsam.media.decode import read_mono
from streamsam.speech.steps import bridged

STEP = 160  # the truth is kept for every 10 ms
CALM = ("neutral", "sad", "disgust")
TURN_S, INTERJECTION_S = (2.0, 10.0), (0.3, 0.8)
GAP_S, OVERLAP_S = (0.1, 0.7), (0.2, 1.0)
SPEECH_BELOW_DB = 25.0  # a step counts as speech within this of the person's mean level
NOISE_BELOW_DB = 50.0
ANNOUNCEMENT_S = 5
LEVEL, LEVEL_SPREAD_DB = 0.05, 3.0


@dataclass(frozen=True)
class Scene:
    sound: Samples
    speech: np.ndarray  # (people, steps): where each is audible
    turns: np.ndarray  # (people, steps): the same, with the pauses inside a turn


def make_scene(readers: Sequence[Sequence[Clip]], condition: str, seconds: float, seed: int) -> Scene:
    """The readers take turns.

    With "interjections", another says a word in a pause of every second turn. With "overlap", that word lies
    on top of the speech, and every second turn begins before the last has ended. With "third voice", the last
    of three readers speaks only once, at the start.
    """
    rng = np.random.default_rng(seed)
    sources = [_Reader(clips, rng) for clips in readers]
    tracks = np.zeros((len(readers), round((seconds + 20) * SPEECH_RATE)), np.float32)
    turns = np.zeros((len(readers), tracks.shape[1] // STEP), bool)

    def draw(span: tuple[float, float]) -> int:
        return round(rng.uniform(*span) * SPEECH_RATE)

    def say(person: int, start: int, length: int) -> int:
        sound = sources[person].take(length)
        tracks[person, start : start + len(sound)] += sound
        turns[person, start // STEP : (start + len(sound)) // STEP] = True
        return start + len(sound)

    end = 0
    if condition == "third voice":
        end = say(2, 0, ANNOUNCEMENT_S * SPEECH_RATE)
    for number, person in enumerate(cycle(range(2))):
        if end > seconds * SPEECH_RATE:
            break
        other, length = 1 - person, draw(TURN_S)
        start = end - draw(OVERLAP_S) if condition == "overlap" and number and rng.random() < 0.5 else end
        start += draw(GAP_S) * (start == end)
        if condition == "third voice" or not number or rng.random() < 0.5:
            end = say(person, start, length)
        elif condition == "overlap":
            end = say(person, start, length)
            say(other, (start + end) // 2, draw(INTERJECTION_S))
        else:
            end = say(other, say(person, start, length // 2) + draw(GAP_S) // 3, draw(INTERJECTION_S))
            end = say(person, end + draw(GAP_S) // 3, length // 2)
    steps = end // STEP + 30
    tracks, turns = tracks[:, : steps * STEP], turns[:, :steps]
    power = np.square(tracks).reshape(len(readers), steps, STEP).mean(axis=2)
    speech = [
        own > own[spoken].mean() * 10 ** (-SPEECH_BELOW_DB / 10)
        for own, spoken in zip(power, turns, strict=True)
    ]
    sound = tracks.sum(axis=0)
    return Scene(
        sound + _pink(len(sound), rng) * sound.std() * 10 ** (-NOISE_BELOW_DB / 20), np.array(speech), turns
    )


def acted_scene(host: Sequence[Clip], guest: Sequence[Clip]) -> Scene:
    """Two actors in one studio say six sentences each, in turn. For the last three, the guest is angry."""

    def said(clips: Sequence[Clip], emotions: Sequence[str], count: int) -> list[Samples]:
        return [read_mono(clip.path) for clip in clips if clip.labels.get("emotion") in emotions][:count]

    lines = zip(said(host, CALM, 6), said(guest, CALM, 3) + said(guest, ["anger"], 3), strict=False)
    sounds = [sound[: len(sound) // STEP * STEP] for pair in lines for sound in pair]
    powers = [sound.reshape(-1, STEP).var(axis=1) for sound in sounds]
    owners = np.concatenate([(power > power.mean() / 4) * (1 + n % 2) for n, power in enumerate(powers)])
    speech = np.array([owners == person for person in (1, 2)])
    return Scene(np.concatenate(sounds), speech, np.array([bridged(own, 50) for own in speech]))


def real_scenes(folder: Path) -> Iterator[tuple[str, Scene]]:
    """Each NAME.wav in `folder` that its RTTM files give turns of two people or more."""
    lines = [
        line.split()
        for path in sorted(folder.glob("*.rttm"))
        for line in path.read_text("utf-8").splitlines()
    ]
    for path in sorted(folder.glob("*.wav")):
        own = [line for line in lines if line[:2] == ["SPEAKER", path.stem]]
        if len(people := sorted({line[7] for line in own})) < 2:
            continue
        sound = read_mono(path)
        power = sound[: len(sound) // STEP * STEP].reshape(-1, STEP).var(axis=1)
        turns = np.zeros((len(people), len(power)), bool)
        for line in own:
            start, length = (round(float(seconds) * SPEECH_RATE / STEP) for seconds in line[3:5])
            turns[people.index(line[7]), start : start + length] = True
        yield path.stem, Scene(sound, turns & (power > np.median(power[turns.any(axis=0)]) / 10), turns)


class _Reader:
    """Hands out a reader's speech in order, cut at quiet moments."""

    def __init__(self, clips: Sequence[Clip], rng: np.random.Generator) -> None:
        self._clips: Iterator[Clip] = cycle([clips[n] for n in rng.permutation(len(clips))])
        self._level = LEVEL * 10 ** (rng.uniform(-1, 1) * LEVEL_SPREAD_DB / 20)
        self._left = np.zeros(0, np.float32)

    def take(self, length: int) -> Samples:
        while len(self._left) < length + 3 * SPEECH_RATE:
            sound = read_mono(next(self._clips).path)
            self._left = np.concatenate([self._left, sound * np.float32(self._level / sound.std())])
        power = np.square(self._left[: len(self._left) // STEP * STEP]).reshape(-1, STEP).mean(axis=1)
        loud = np.flatnonzero(power > self._level**2 * 10 ** (-SPEECH_BELOW_DB / 10))
        start = loud[np.argmax(power[loud] > self._level**2 / 10)]
        start = max(0, loud[loud >= start - 10][0] - 2)
        near = start + length // STEP
        reach = min(30, length // STEP // 4)
        end = near - reach + np.convolve(power[near - reach : near + reach], np.ones(3), "same").argmin()
        end = min(end, loud[loud <= end][-1] + 3)
        sound, self._left = self._left[start * STEP : end * STEP], self._left[end * STEP :]
        ramp = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) / STEP
        return sound * np.minimum(1, ramp).astype(np.float32)


def _pink(length: int, rng: np.random.Generator) -> Floats:
    size = 1 << length.bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(size)) / np.sqrt(np.fft.rfftfreq(size, 1 / SPEECH_RATE) + 50)
    noise = np.fft.irfft(spectrum)[:length]
    return (noise / noise.std()).astype(np.float32)
